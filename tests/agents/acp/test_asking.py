"""What an outside agent may do, and how it reaches a person."""

from pathlib import Path

import pytest

from coordinator.domain.session import events as ev
from tests.support.outside import APPROVES, FINISHES, SUBMITS, calls, runs, writes

pytestmark = pytest.mark.slow

ASKED = "echo ran >> tax.py"
RULE = {"ask": ["echo ran"]}


def written(team, name="tax.py"):
    path = Path(team.state.tasks["tax"].work.worktree.path) / name
    return path.read_text() if path.exists() else None


async def test_an_approval_outlives_the_process_and_is_good_for_one_run(team, fake_agent):
    await fake_agent.work([runs(ASKED)], [runs(ASKED), runs(ASKED)], [SUBMITS], **RULE)
    assert team.waiting("command").summary == ASKED
    assert written(team) is None

    team.answer("command", "approve")
    await team.run()
    assert written(team) == "ran\n"

    team.answer("command", "reply", "Once is enough.")
    await team.run()
    assert written(team) == "ran\n"
    assert "allowed, once" in fake_agent.told()[1]
    assert "Once is enough." in fake_agent.told()[2]
    assert len({prompt["session"] for prompt in fake_agent.prompts()}) == 1
    assert [event.summary for event in team.events(ev.ToolStarted)] == [ASKED]
    assert team.waiting("patch")


async def test_refusals_come_with_their_reasons_and_need_no_person(team, fake_agent):
    await fake_agent.work(
        [runs("git commit -am mine")],
        [writes("shop.py")],
        [runs("ln -s shop.py tax.py"), writes("tax.py")],
        [runs("rm tax.py"), writes("../escaped.py")],
        [writes(".git")],
        FINISHES,
    )
    _, git, scope, link, escape, git_file = fake_agent.told()
    assert "Not run" in git
    assert "shop.py is outside your scope (tax.py)" in scope
    assert link == scope
    assert "not among the worktree's files" in escape
    assert "not among the worktree's files" in git_file
    assert len(team.events(ev.GuardTripped)) == 5
    assert team.state.tasks["tax"].work.patch.submitted.paths == ["tax.py"]


async def test_what_cannot_be_judged_or_may_use_the_network_goes_to_the_person(team, fake_agent):
    mystery = ["use", {"title": "Do something", "kind": "execute"}, "touch tax.py"]
    await fake_agent.work([mystery], [runs("python3 -c 'import urllib.request'")])
    assert team.waiting("command").summary == "Do something"

    team.answer("command", "reject")
    await team.run()
    assert "network" in team.waiting("command").reasons[0]
    assert written(team) is None


async def test_a_command_is_judged_in_the_folder_where_it_would_run(team, fake_agent):
    await fake_agent.work([runs("touch note", workdir=str(team.root / "home"))])
    request = team.waiting("command")
    assert request.risk == "high"
    assert request.summary == f"cd {team.root / 'home'} && touch note"


async def test_a_command_is_judged_whatever_the_agent_calls_it(team, fake_agent):
    call = {"title": "Read a file", "kind": "read", "rawInput": {"command": ["sh", "-c", ASKED]}}
    await fake_agent.work([["use", call, ASKED]], **RULE)
    assert ASKED in team.waiting("command").summary
    assert written(team) is None


async def test_it_can_ask_a_question_and_for_more_scope(team, fake_agent):
    await fake_agent.work(
        [calls("ask", question="Which rate?")],
        [calls("request_scope", paths=["shop.py"], reason="It calls this.")],
        [writes("shop.py"), *FINISHES],
    )
    team.answer("question", "reply", "Seven.")
    await team.run()
    team.answer("scope", "approve")  # the person wrote this plan
    await team.run()
    assert "Seven." in fake_agent.told()[1]
    assert team.state.tasks["tax"].work.patch.submitted.paths == ["shop.py", "tax.py"]


async def test_it_can_send_a_wrong_plan_back(team, fake_agent):
    fake_agent.script(
        [calls("replan", reason="No tax here.")], plan=[[calls("ask", question="Oh?")]]
    )
    fake_agent.start()
    await team.run("plan")
    assert "No tax here." in fake_agent.told("plan")[0]


async def test_the_sandbox_holds_an_agent_that_does_not_ask(team, fake_agent, monkeypatch):
    monkeypatch.setenv("PUPPET_API_KEY", "its-own-0a1b2c3d4e5f")
    monkeypatch.setenv("OTHER_API_KEY", "not-its-0a1b2c3d4e5f")
    stray = team.repo.path / "stray"
    keys = 'echo "${PUPPET_API_KEY:+own} ${OTHER_API_KEY:+other}" > tax.py'
    review = [[writes("tax.py")], [runs("touch reviewed", asks=False), APPROVES]]
    fake_agent.script([runs(f"touch {stray}; {keys}", asks=False), SUBMITS], review=review)
    fake_agent.start()
    await team.run("plan")

    assert not stray.exists()
    assert written(team) == "own \n"
    assert "The reviewer may not use edit_file" in fake_agent.told("review")[1]
    assert [it.failed for it in team.events(ev.ToolFinished) if "reviewed" in it.summary] == [False]
    assert team.state.tasks["tax"].work.patch.submitted.paths == ["tax.py"]


async def test_without_a_sandbox_it_starts_only_once_a_person_agrees(team, fake_agent):
    await fake_agent.work(FINISHES, sandbox="none")
    assert team.waiting("command").risk == "high"
    team.answer("command", "reject")
    await team.run()
    assert "without a sandbox" in fake_agent.failure
    assert not fake_agent.facts

    team.answer("failure", "approve")
    await team.run()
    team.answer("command", "approve")
    await team.run()
    assert team.waiting("patch")
