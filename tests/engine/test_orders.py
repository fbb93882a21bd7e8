"""Orders that reach a running engine."""

import pytest

from coordinator.domain.errors import UsageError
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import (
    Amend,
    Answer,
    Drop,
    EditPlan,
    Say,
    SetLimits,
    Steer,
    Stop,
)
from coordinator.domain.session.plan import Plan
from tests.support import endpoint
from tests.support.team import EVERYTHING, SUBMIT, edit, one_file, shell, task, write

pytestmark = pytest.mark.slow


def running_commands(team):
    return [event for event in team.events(ev.ToolStarted) if event.tool == "run"]


async def test_a_message_stops_the_reply_that_is_being_written(team):
    def executor(request):
        steps = [write("tax.py", "A = 2\n"), SUBMIT]
        return steps[request.turn] if "Make it two." in request.text else endpoint.Say(silent=True)

    team.plans((task("tax", "tax.py"), executor))
    async with team.engine(*EVERYTHING) as engine:
        await team.until(lambda: team.asked("executor"))
        team.session.send(Say(task="tax", text="Make it two."))
        await engine

    assert (team.repo.path / "tax.py").read_text() == "A = 2\n"


async def test_a_message_ends_a_command_and_the_calls_after_it_but_not_the_background(team):
    steps = [
        shell("exec sleep 301", background=True),
        endpoint.Say(shell("echo begun; exec sleep 302"), write("wrong.py", "")),
        shell("ps -A -o args; ls"),
        write("tax.py", ""),
        SUBMIT,
    ]
    team.plans((task("tax", "*.py"), steps))
    async with team.engine("plan"):
        log = team.session.folder.logs / "tax.log"
        await team.until(lambda: log.exists() and "| begun" in log.read_text())
        team.session.send(Say(task="tax", text="Stop."))
        await team.until(lambda: team.session.requests())

    told, seen = (request.news for request in team.asked("executor")[2:4])
    assert "was interrupted" in told and "Not run" in told and "Stop." in told
    assert "sleep 301" in seen and "sleep 302" not in seen and "wrong.py" not in seen


async def test_a_message_for_a_waiting_patch_sends_it_back(team):
    team.plans(
        (task("tax", "tax.py"), [write("tax.py", "A = 1\n"), SUBMIT, write("tax.py", ""), SUBMIT])
    )
    await team.run("plan")
    first = team.waiting("patch")
    team.session.send(Say(task="tax", text="Empty it."))
    await team.run()

    assert team.waiting("patch").commit != first.commit


async def test_pausing_ends_a_command_and_resuming_says_that_it_was_interrupted(team):
    team.plans((task("tax", "tax.py"), [shell("sleep 300"), write("tax.py", ""), SUBMIT]))
    async with team.engine(*EVERYTHING) as engine:
        await team.until(lambda: running_commands(team))
        team.session.send(Steer(task="tax", action="pause"))
        await team.until(lambda: team.states["tax"] == "waiting")
        team.session.send(Steer(task="tax", action="resume"))
        await engine

    assert "interrupted" in team.asked("executor")[1].news and len(running_commands(team)) == 1


async def test_cancelling_keeps_the_work_and_a_retry_starts_afresh(team):
    team.plans(
        (task("tax", "tax.py"), [write("tax.py", "HALF\n"), shell("sleep 300")]), one_file("b")
    )
    async with team.engine(*EVERYTHING) as engine:
        await team.until(lambda: running_commands(team))
        team.session.send(Steer(task="tax", action="cancel"))
        await team.until(lambda: team.session.requests() and team.state.phase == "awaiting_landing")
        team.executors["tax"] = one_file("tax")[1]
        team.session.send(Steer(task="tax", action="retry"))
        await engine

    saved = [e.saved_as for e in team.events(ev.WorktreeRemoved) if "/tax-" in e.path]
    assert team.repo.git("show", f"{saved[0]}:tax.py") == "HALF"
    assert team.session.status == "done"


async def test_parallelism_changes_live_and_stop_pauses(team):
    team.plans(*((task(id, f"{id}.py"), [shell("sleep 300")]) for id in "ab"))
    async with team.engine("plan", max_parallel=1) as engine:
        await team.until(lambda: running_commands(team))
        assert team.states == {"a": "running", "b": "pending"}
        team.session.send(SetLimits(max_parallel=2))
        await team.until(lambda: len(running_commands(team)) == 2)
        team.session.send(Stop())
        await engine

    assert team.session.status == "paused"


async def test_an_edited_plan_is_validated_and_asked_about_again(team):
    team.plans(one_file("a"), one_file("b"))
    await team.run()
    id = team.waiting("plan").id
    with pytest.raises(UsageError, match="unknown task"):
        team.session.send(
            EditPlan(request=id, plan=Plan(summary="", tasks=[task("b", "b.py", after=["a"])]))
        )
    team.session.send(EditPlan(request=id, plan=Plan(summary="Less.", tasks=[one_file("b")[0]])))
    await team.run()
    team.answer("plan", "approve")

    assert await team.run(*EVERYTHING) == "done" and team.states == {"b": "merged"}


async def test_a_persons_changes_to_a_patch_are_checked_like_any_other(team):
    steps = [
        write("a.py", "A\n"),
        write("b.py", "B\n"),
        SUBMIT,
        edit("a.py", "BROKEN", "OK"),
        SUBMIT,
    ]
    team.plans((task("ab", "a.py", "b.py"), steps))
    await team.run("plan")
    team.session.send(Amend(request=team.waiting("patch").id, drops=[Drop(path="b.py")]))
    await team.run()
    work = team.state.tasks["ab"].work
    assert work.patch.submitted.paths == ["a.py"] and len(team.asked("reviewer")) == 2

    (team.session.folder.worktrees / work.agent / "a.py").write_text("BROKEN\n")
    team.session.send(Amend(request=team.waiting("patch").id))
    assert await team.run(*EVERYTHING) == "done"
    assert "changed the patch themselves, in b.py" in team.asked("executor")[3].news
    assert (team.repo.path / "a.py").read_text() == "OK\n" and "b.py" not in team.merged_files()


async def test_an_order_is_held_against_those_that_wait_before_it(team):
    team.plans(one_file("tax"))
    await team.run("plan", "patch")
    stale = team.waiting("land")
    team.session.send(Steer(task="tax", action="undo"))

    assert team.session.requests() == []
    with pytest.raises(UsageError, match="out of date"):
        team.session.send(Answer(request=stale.id, decision="approve"))


async def test_a_stop_for_an_engine_that_died_does_not_stop_the_next(team):
    team.plans(one_file("tax"))
    team.start().send(Stop())

    assert await team.run(*EVERYTHING, candidates=2) == "done"
    assert "frozen" in team.state.engine.warnings[0]


async def test_ending_a_session_keeps_its_work_and_needs_no_model(team, monkeypatch):
    team.plans(one_file("a"), one_file("b"))
    await team.run("plan")
    team.answer("patch", "approve", task="a")
    await team.run()
    unmerged = team.waiting("patch", "b").commit
    monkeypatch.delenv("COORDINATOR_MODEL")
    monkeypatch.delenv("OPENAI_API_KEY")

    assert "The session was ended." in team.cli("end")
    assert team.states == {"a": "merged", "b": "failed"} and "a.py" in team.merged_files()
    assert team.repo.git("for-each-ref", "--contains", unmerged)
    assert len(team.repo.git("worktree", "list").splitlines()) == 1
