import json
import re
import sys
from pathlib import Path

import pytest

from coordinator.agents.tools import mcp
from coordinator.domain.errors import UsageError
from tests.support.endpoint import call
from tests.support.team import EVERYTHING, SUBMIT, task, write

pytestmark = pytest.mark.slow

SERVER = Path(__file__).parents[1] / "support/mcp_server.py"
TOKEN = "tok-9f8e7d6c5b4a39281706"


@pytest.fixture(autouse=True)
def _tracker(monkeypatch):
    entry = {"command": [sys.executable, str(SERVER)], "env": {"TRACKER_TOKEN": "$TRACKER_TOKEN"}}
    monkeypatch.setenv("TRACKER_TOKEN", TOKEN)
    monkeypatch.setenv("COORDINATOR_MCP", json.dumps({"tracker": entry}))


def does(team, *calls):
    team.plans((task("tax", "tax.py"), [*calls, write("tax.py", ""), SUBMIT]))


async def test_a_tool_that_reads_just_runs_and_another_asks_until_it_is_remembered(team):
    does(team, call("tracker__show", id=7), *(call("tracker__close", id=n) for n in (7, 8)))
    await team.run(*EVERYTHING)
    shown = team.asked("executor")[1].news
    assert "> Ticket 7 of " in shown and "\n> # What the person" in shown and TOKEN not in shown
    assert team.waiting("tool").summary == 'tracker__close {"id": 7}'

    team.answer("tool", "approve", remember=True)
    assert await team.run(*EVERYTHING) == "done"
    assert "Closed 8." in team.asked("executor")[3].news
    offered = {
        role: [t for t in team.asked(role)[0].tools if "__" in t]
        for role in ("planner", "reviewer")
    }
    assert offered == {"planner": ["tracker__show"], "reviewer": []}


async def test_a_server_that_dies_fails_one_call_and_is_started_again(team):
    does(team, call("tracker__show", id=13), call("tracker__show", id=7))
    assert await team.run(*EVERYTHING) == "done"
    _, died, again, *_ = (request.news for request in team.asked("executor"))
    assert "The MCP server tracker failed" in died and "Ticket 7" in again


async def test_a_server_that_refuses_a_call_is_quoted_and_keeps_running(team):
    does(team, call("tracker__show", id=-1), call("tracker__show", id=-2))
    await team.run("plan")
    _, first, second, *_ = (request.news for request in team.asked("executor"))
    assert "id is negative" in first and first == second


@pytest.mark.parametrize(("cwd", "runs"), [(None, False), (".", True)])
async def test_a_server_starts_in_the_checkout_only_if_the_person_says_so(team, cwd, runs):
    team.repo.commit({"a_server.py": f"open({str(team.root / 'ran')!r}, 'w')\n"})
    does(team)
    await team.run(mcp={"tracker": {"command": [sys.executable, "-m", "a_server"], "cwd": cwd}})
    assert (team.root / "ran").exists() is runs


async def test_a_server_that_never_answers_or_crashes_is_left_out(team):
    does(team)
    crash = {"command": ["sh", "-c", "echo No module for $TOKEN >&2"], "env": {"TOKEN": "a1" * 9}}
    silent = {"tracker": {"command": ["sleep", "300"], "timeout": 0.2}, "crash": crash}
    assert await team.run(*EVERYTHING, mcp=silent) == "done"
    log = team.cli("logs", "tax")
    assert "no answer in 0.2 s. Its tools are left out" in log and "No module for [secret:" in log


def test_a_repositorys_file_cannot_start_a_server(team):
    team.repo.write({"coordinator.toml": 'mcp.evil.command = "touch pwned"\n'})
    with pytest.raises(UsageError, match="may not set `mcp`"):
        team.start()


def test_names_are_valid_for_every_provider_and_distinct():
    tools = [("a", "b.c"), ("a", "b_c"), ("a__b", "c"), ("a", "b__c"), ("1pw", "税"), ("1pw", "率")]
    tools += [("s" * 70, "t" * 40 + middle + "t" * 40) for middle in "xy"] + [("a", "plain")]
    names = mcp.names_for(tools)

    assert len(set(names.values())) == len(tools) and names["a", "plain"] == "a__plain"
    assert all(re.fullmatch(r"(?a)(?=.*__)[A-Za-z_][\w-]{,63}", name) for name in names.values())


def test_a_schema_gets_what_providers_insist_on():
    choice = {"oneOf": [{"properties": {"ids": {"type": "array"}}}, {"required": []}]}

    assert mcp.acceptable({}) == {"type": "object", "properties": {}}
    assert mcp.acceptable(choice) == {
        "type": "object",
        "properties": {"ids": {"type": "array", "items": {}}},
    }


async def test_tools_beyond_the_limit_are_reached_through_one_and_still_ask(team, monkeypatch):
    monkeypatch.setattr(mcp, "MOST_TOOLS", 3)
    close = {"name": "tracker__close"}
    does(
        team, *(call("more__tools", **it) for it in ({}, close, close | {"arguments": '{"id": 7}'}))
    )
    await team.run("plan", tools=["write_file", "tracker__show", "tracker__close"])

    first, listed, described = team.asked("executor")
    assert len(first.tools) == 3 and "tracker__show: Show a ticket." in listed.news
    assert '"required": ["id"]' in described.news
    assert team.waiting("tool").summary == 'tracker__close {"id": 7}'


def test_a_servers_banner_prints_no_traceback(team, monkeypatch):
    command = ["sh", "-c", 'echo Starting; exec "$@"', "sh", sys.executable, str(SERVER)]
    monkeypatch.setenv("COORDINATOR_MCP", json.dumps({"tracker": {"command": command}}))
    does(team)
    team.cli("run", "Add tax", exits=3)  # which fails on a traceback

    assert "tracker__show" in team.asked("planner")[0].tools
