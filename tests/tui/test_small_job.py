"""What a typo costs, from the goal box to the user's branch."""

from coordinator.client.find import find_session
from coordinator.domain.session import events as ev
from coordinator.workspace.git.locate import locate
from tests.support.app import NARROW, open_app
from tests.support.team import SUBMIT, edit


async def test_a_typo_takes_one_executor_one_review_and_one_decision(team):
    team.repo.commit({"README.md": "Teh shop\n"})
    team.executors["goal"] = [edit("README.md", "Teh", "The"), SUBMIT]
    async with open_app(team.repo.path, size=NARROW) as user:
        await user.sees("Check command")
        await user.press("enter")
        await user.sees("New goal")
        await user.press("ctrl+s", *"Typo")
        spare = await user.until(lambda: user.app._spare)
        await user.press("enter")
        await user.sees("1 needs you")
        await user.press("n")
        await user.sees("Approve and land", "The shop")
        await user.press("A")
        await user.sees("Landed on")

    session = find_session(locate(team.repo.path))
    agents = [entry.event.role for entry in session.journal.of_types(ev.AgentStarted)]
    assert agents == ["executor", "reviewer"] and len(team.endpoint.requests) == 3
    assert (team.repo.path / "README.md").read_text() == "The shop\n"
    assert session.state.engine.pid == spare.pid
