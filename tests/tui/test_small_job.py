"""What a day's small jobs cost, from the box to the user's branch, with no mode chosen."""

import pytest

from coordinator.client.find import find_session
from coordinator.domain.session import events as ev
from coordinator.workspace.git.locate import locate
from tests.support.app import NARROW, open_app
from tests.support.endpoint import Say, call
from tests.support.team import SUBMIT, edit, plan, task, write

pytestmark = pytest.mark.slow

OPTIONS = "1. A flat fee.\n2. A rate of one, in a module of its own."


async def says(user, text):
    await user.press(*text, "enter")


async def begins(user):
    await user.sees("Check command")
    await user.press("enter")
    await user.sees("New goal")


async def lands(user, shown):
    await user.sees("enter Open request")
    await user.press("enter")
    await user.sees("Approve and land", shown)
    await user.press("A", "enter")
    await user.sees("Landed on")


def decisions(team):
    return len(
        [answer for answer in team.events(ev.RequestOpened) if answer.request.kind != "land"]
    )


async def test_a_typo_takes_one_decision(team, monkeypatch):
    monkeypatch.setattr("coordinator.tui.app.WARM_AFTER", 0.01)
    team.repo.commit({"README.md": "Teh shop\n"})
    team.roles["planner"] = [plan(task("typo", "README.md"), small=True)]
    team.executors["typo"] = [edit("README.md", "Teh", "The"), SUBMIT]
    async with open_app(team.repo.path, size=NARROW) as user:
        await begins(user)
        spare = await user.until(lambda: user.app._spare)
        await user.press(*"Typo", "enter")
        await lands(user, "The shop")
        await user.press("escape", "escape")
        await user.sees("Tasks", "typo")
        assert "planner" not in user.screen and "reporter" not in user.screen

    session = find_session(locate(team.repo.path))
    agents = [event.role for event in team.events(ev.AgentStarted)]
    assert agents == ["planner", "executor", "reviewer"] and decisions(team) == 1
    assert (team.repo.path / "README.md").read_text() == "The shop\n"
    assert session.state.engine.pid == spare.pid


async def test_a_question_becomes_work_with_nothing_typed_twice_and_one_decision(team):
    team.roles["planner"] = [
        call("ask", question="For whom?", choices=["Everyone", "Only firms"]),
        call("submit_plan", summary=OPTIONS, tasks=[]),
        plan(task("rate", "tax.py"), small=True),
    ]
    team.executors["rate"] = [write("tax.py", "RATE = 1\n"), SUBMIT]
    async with open_app(team.repo.path, size=NARROW) as user:
        await begins(user)
        await says(user, "Earn more?")
        await user.sees("For whom?", "Only firms", "Press 1 to 2")
        await user.press("2")
        await user.sees("› Only firms", "A rate of one", "Go on")
        await user.until(lambda: user.app._spare)  # for the next turn, before a key is pressed
        assert user.app.sent == ["Earn more?"]
        await says(user, "do option 2")
        await lands(user, "RATE = 1")
        assert user.screen.startswith(" Do rate")
        assert user.app.live.state.start.branch.startswith("coordinator/do-rate-")

    for role in ("executor", "reviewer"):
        told = team.asked(role)[0].text
        assert "A rate of one" in told and "Earn more?" in told and "do option 2" in told
    assert decisions(team) == 2  # the planner's own question, and the patch
    assert (team.repo.path / "tax.py").exists()


async def test_escape_stops_the_planner_and_its_answers_sources_open(team):
    team.repo.commit({"app/(shop)/[id].py": "ONE = 1\nTWO = 2\n"})
    answer = "See (`./app/(shop)/[id].py:2-3`), not shop.py:900, gone.py:1 or localhost:80."

    def planner(request):
        is_told = "I meant two" in request.text
        return call("submit_plan", summary=answer, tasks=[]) if is_told else Say(silent=True)

    team.roles["planner"] = planner
    async with open_app(team.repo.path, size=NARROW) as user:
        await begins(user)
        await says(user, "One?")
        await user.until(lambda: team.asked("planner"))
        await user.sees("tab Leave the box", "esc Stop")
        await user.press("escape")
        await user.sees("is paused. Say what to do", "enter Resume")
        await says(user, "I meant two")
        await user.sees("enter Sources")
        await user.press("enter")
        await user.sees("TWO = 2")

    (cited,) = team.state.thread[-1].citations
    assert (cited.path, cited.line) == ("app/(shop)/[id].py", 2)
