"""Working ahead, where it takes real git."""

from pathlib import Path

import pytest

from coordinator.client.memory import memory_of
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Steer
from coordinator.sandbox.runner import Sandbox
from coordinator.workspace.git.locate import locate
from tests.support.endpoint import call
from tests.support.repo import Repo
from tests.support.team import (
    APPROVE,
    EVERYTHING,
    SUBMIT,
    changes_requested,
    edit,
    one_file,
    task,
    write,
)

pytestmark = pytest.mark.slow

RATE = (
    task("rate", "rate.py"),
    [write("rate.py", "RATE = 2\n"), SUBMIT, write("rate.py", "RATE = 3\n"), SUBMIT],
)


async def test_a_change_underneath_is_carried_up_through_patches_edits_and_conflicts(team):
    half_done = [write("half.py", "HALF = 1\n"), call("ask", question="Go on?"), SUBMIT]
    clash = [edit("rate.py", "2", "2.5"), SUBMIT, write("rate.py", "RATE = 3.5\n"), SUBMIT]
    team.plans(
        RATE,
        one_file("tax", after=["rate"]),
        (task("half", "half.py", after=["rate"]), half_done),
        (task("clash", "rate.py", after=["rate"]), clash),
    )
    team.cli("run", "Improve the shop", "--approve", "plan", "--work-ahead", exits=3)
    assert [r["after"] for r in team.status()["approvals"] if r["task"] == "tax"] == [["rate"]]
    team.answer("patch", "reply", "Make it three.", task="rate")
    await team.run(max_attempts=1)
    team.answer("question", "approve")

    assert await team.run(*EVERYTHING) == "done"
    assert len(team.asked("executor", "tax")) == 2
    assert "+RATE = 3" in team.asked("reviewer", "tax")[-1].text
    assert "has changed, in rate.py" in team.asked("executor", "half")[-1].news
    assert "<<<<<<<" in team.asked("executor", "clash")[2].news
    assert (team.repo.path / "half.py").read_text() == "HALF = 1\n"
    assert (team.repo.path / "rate.py").read_text() == "RATE = 3.5\n"


async def test_what_a_restack_breaks_goes_to_the_executor_whatever_attempts_it_had_spent(team):
    pins = task("pin", "pin.py", after=["rate"], checks=["cmp rate.py pin.py"])
    team.plans(
        RATE, (pins, [write("pin.py", "RATE = 2\n"), SUBMIT, edit("pin.py", "2", "3"), SUBMIT])
    )
    await team.run("plan", work_ahead=True, max_attempts=1)
    team.answer("patch", "reply", "Make it three.", task="rate")
    await team.run()

    assert team.states == {"rate": "waiting", "pin": "waiting"} and team.waiting("patch", "pin")


async def test_a_patch_above_one_that_is_undone_and_retried_is_restacked(team):
    team.plans(RATE, one_file("tax", after=["rate"]), one_file("fee"))
    await team.run("plan", work_ahead=True)
    team.answer("patch", "approve", task="rate")
    for action in (None, "undo", "retry"):
        if action:
            team.session.send(Steer(task="rate", action=action))
        await team.run()

    assert team.waiting("patch", "tax") and len(team.asked("executor", "tax")) == 2


async def test_a_worktree_whose_record_of_its_base_was_cut_short_is_made_again(team):
    team.plans(RATE, one_file("tax", after=["rate"]))
    await team.run("plan", work_ahead=True)
    worktree = Repo(Path(team.state.tasks["tax"].work.worktree.path))
    Path(worktree.git("rev-parse", "--absolute-git-dir"), "coordinator-base").write_text("")
    team.answer("patch", "reply", "Make it three.", task="rate")

    assert await team.run(*EVERYTHING) == "done"
    assert (team.repo.path / "tax.py").exists() and len(team.asked("executor", "tax")) == 2


async def test_setup_never_has_the_network_on_a_patch_that_nobody_approved(team, monkeypatch):
    online, run = [], Sandbox.run

    async def watch(sandbox, command, spec, **options):
        if spec.network:
            online.append((spec.worktree / "requirements.txt").exists())
        return await run(sandbox, command, spec, **options)

    monkeypatch.setattr(Sandbox, "run", watch)
    needs = task("needs", "requirements.txt"), [write("requirements.txt", "# None.\n"), SUBMIT]
    team.plans(needs, one_file("tax", after=["needs"]))
    await team.run("plan", work_ahead=True, setup="true")

    assert team.states == {"needs": "waiting", "tax": "waiting"}
    assert team.events(ev.TaskStarted)[-1].under and online and not any(online)


async def test_a_second_review_knows_the_first_and_no_change_is_reviewed_twice(team):
    def reviewer(request):
        fixed = "+RATE = 3" in request.text
        return APPROVE if fixed else changes_requested("rate.py", 1, "Make it three.")

    team.plans(RATE)
    team.roles["reviewer"] = reviewer
    await team.run("plan")
    assert "rate.py:1: Make it three." in team.asked("reviewer")[1].text

    team.start()
    await team.run("plan")
    assert team.waiting("patch") and len(team.events(ev.PatchReviewed)) == 2
    assert len(team.asked("reviewer")) == 2

    team.start(model="openai/another")
    await team.run("plan", model="openai/another")
    assert len(team.asked("reviewer")) == 4

    memory_of(locate(team.repo.path)).remember("Never use floats.")
    team.start()
    await team.run("plan")
    assert len(team.asked("reviewer")) == 6
