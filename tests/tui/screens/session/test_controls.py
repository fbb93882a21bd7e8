"""Keys against a real engine and repository."""

from pathlib import Path

import pytest

from coordinator.domain.session import events as ev
from tests.support.endpoint import call
from tests.support.team import SUBMIT, one_file, shell, task, write

pytestmark = pytest.mark.slow

# Blocks until the test makes the file `go` in its worktree.
GATE = shell("echo at the gate; while [ ! -e go ]; do sleep 0.05; done; rm go")


def gated(team):
    steps = [write("tax.py", "RATE = 1\n"), GATE, write("tax.py", "RATE = 2\n"), GATE, SUBMIT]
    team.plans((task("tax", "tax.py"), steps))


def open_gate(team):
    Path(team.state.tasks["tax"].work.worktree.path, "go").touch()


async def select(user, id):
    await user.sees(f" {id} ", "approved")
    await user.press("/", *id, "enter", "g", "down", "escape")
    await user.sees(f"Do {id}")


async def test_two_keys_approve_a_patch_and_more_of_them_do_nothing(team, supervise):
    team.plans(one_file("tax"), one_file("vat"))
    async with supervise("plan") as user:
        await user.sees("2 need you")
        await user.press("n")
        await user.sees("a Approve")
        await user.press("a", "a", "a", "y", "x", "r")
        await user.sees("1/2 merged", "1 needs you")
    assert [e.decision for e in team.events(ev.RequestAnswered) if e.by == "person"] == ["approve"]


async def test_a_message_reaches_the_agent_and_the_diff_follows_its_edits(team, supervise):
    gated(team)
    async with supervise("plan") as user:
        await user.sees("│ at the gate")
        await user.press("3")
        await user.sees("RATE = 1")
        await user.press("m", *"Be", "ctrl+j", *"[kind]", "enter")
        await team.until(lambda: team.events(ev.CorrectionMade))
        open_gate(team)
        await user.sees("RATE = 2")
    assert "Be\n[kind]" in team.asked("executor")[2].body["messages"][-1]["content"]


async def test_a_task_pauses_goes_on_is_cancelled_and_starts_again(team, supervise):
    team.plans(one_file("vat"), (task("tax", "tax.py"), [GATE]))
    async with supervise("plan") as user:
        await select(user, "tax")
        await user.sees("│ at the gate")
        await user.press("p")
        await user.sees("‖ tax", "p Go on")
        await user.press("p")
        await user.sees("● tax")

        await user.press("C", "enter")
        await user.sees("Cancel tax?")
        await user.press("y")
        await user.sees("rejected")
        team.executors["tax"] = [write("tax.py", "RATE = 1\n"), SUBMIT]
        await user.press("T", "y")
        await user.sees("2 need you")
    assert team.states == {"vat": "waiting", "tax": "waiting"}


async def test_undo_takes_a_merged_task_off_the_branch(team, supervise):
    team.plans(one_file("tax"), one_file("vat"))
    async with supervise("plan", "patch") as user:
        await user.sees("2/2 merged", "1 needs you")
        await select(user, "tax")
        await user.press("U", "y")
        await user.sees("undone", "1/2 merged")
    assert "tax.py" not in team.merged_files() and "vat.py" in team.merged_files()


async def test_limits_change_live_and_a_bad_one_is_explained(team, supervise):
    team.roles["planner"] = [call("ask", question="Which tax?")]
    async with supervise() as user:
        await user.press("L", "0", "enter")
        await user.sees("give a whole number above zero")
        await user.press("backspace", "7", "tab", *"2.5", "enter")
        await team.until(lambda: team.events(ev.LimitsChanged))
    assert team.events(ev.LimitsChanged)[0].changes == {"max_parallel": 7, "budget_usd": 2.5}


async def test_quitting_asks_and_can_leave_the_agents_working(team, supervise):
    gated(team)
    async with supervise("plan") as user:
        await user.sees("│ at the gate")
        await user.press("q", "escape", "ctrl+c")
        await user.sees("Pause, or keep working?")
        await user.press("k")
        assert team.session.status == "running"
    assert "work on" in user.app.return_value and team.session.id in user.app.return_value


async def test_ending_the_session_asks_first_and_stops_the_agents(team, supervise):
    gated(team)
    async with supervise("plan") as user:
        await user.sees("│ at the gate")
        await user.press("X", "enter")
        await user.sees("End the session?")
        assert not team.state.end
        await user.press("y")
        await user.sees("The session was ended.")
    assert team.state.end.ending == "abandoned"


async def test_an_ended_session_says_where_the_result_is(team, supervise):
    team.plans(one_file("tax"))
    async with supervise("plan", "patch", "land") as user:
        await user.sees("✓ Landed on trunk.")
        await user.press("o")
        await user.sees("The scripted summary.")
        await user.press("escape", "q")
    assert user.app.return_value.startswith("✓ Landed on trunk.")


async def test_one_key_copies_the_env_file_that_the_checks_lack(team, supervise):
    team.repo.commit({".gitignore": ".env\n", "verify.sh": ". ./.env\n"})
    team.repo.write({".env": "CURRENCY=EUR\n"})
    team.plans(one_file("tax"))
    async with supervise("plan") as user:
        await user.sees("1 needs you")
        await user.press("n")
        await user.sees("Worktrees get .env")
        await user.press("y")
        await team.until(lambda: team.events(ev.PatchChecked))
    assert team.events(ev.PatchChecked)[0].evidence.passed


async def test_the_checks_change_in_mid_session_and_the_waiting_patch_meets_them(team, supervise):
    team.plans(one_file("tax"))
    async with supervise("plan") as user:
        await team.until(lambda: team.events(ev.PatchReviewed))
        await user.press("K")
        await user.sees("sh verify.sh", "Accept as they are")
        await user.press("end", "enter", *"false", "ctrl+s")
        await team.until(lambda: team.events(ev.WorkReturned))
    assert team.state.start.rules.check == ["sh verify.sh", "false"]
