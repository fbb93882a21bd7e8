import asyncio
import itertools
import json
import re
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from coordinator.agents.acp import hosts, usage_limit
from coordinator.agents.acp.history import RETOLD
from coordinator.agents.acp.tool_server import ToolServer
from coordinator.domain.session import events as ev
from coordinator.domain.session import orders
from tests.support.endpoint import Endpoint, Say, call, raw_call
from tests.support.team import EVERYTHING, SUBMIT, answer_citing, edit, shell, write

SUBSCRIPTIONS = ["claude", "codex", "gemini"]  # OpenCode has no limit or models of its own


async def test_it_plays_every_role_and_fixes_what_the_checks_send_back(team, model):
    steps = [write("tax.py", "RATE = BROKEN\n"), SUBMIT, edit("tax.py", "BROKEN", "7"), SUBMIT]
    model.scripts["work"] = steps

    assert await team.run(*EVERYTHING) == "done", team.session.requests()
    assert (team.repo.path / "tax.py").read_text() == "RATE = 7\n"
    assert "The checks fail on the patch" in model.told()[2]
    assert (RETOLD in model.asked["work"][2].text) == (model.name == "gemini")
    assert "+RATE = 7" in model.asked["review"][0].text
    assert team.state.usage.tokens and bool(team.state.usage.priced_usd) == (
        model.name == "opencode"
    )


async def test_it_retrieves_for_itself_and_answers_the_persons_question(team, model):
    model.scripts["plan"].insert(0, call("retrieve", question="Where are prices added?"))
    model.scripts["answer"] = [answer_citing("shop.py", 2)]
    await team.run()

    assert re.search(r"It adds them up\.\W.*shop\.py:2", model.told("plan")[1], re.DOTALL)
    assert "It adds them up." in await asyncio.to_thread(team.cli, "ask", "What does total do?")


async def test_a_command_that_asks_runs_once_approved_and_its_result_is_told(team, model):
    model.scripts["work"] = [shell("echo RATE=$((3+4)) | tee tax.py"), SUBMIT]
    await team.run(*EVERYTHING, ask=["tee *"])
    team.answer("command", "approve")

    assert await team.run("plan") == "waiting" and team.waiting("patch")
    assert "RATE=7" in model.told()[1]


async def test_a_command_outlasts_the_agents_patience(team, model):
    model.scripts["work"] = [shell("sleep 180; echo RATE=$((3+4)) | tee tax.py"), SUBMIT]
    await team.run("plan")

    assert team.waiting("patch") and "RATE=7" in model.told()[1]


def refuse_its_first_starts(count, monkeypatch):
    guarded, starts = ToolServer._guarded, itertools.count()

    def refusing(server, app):
        return guarded(SimpleNamespace(_token="another") if next(starts) < count else server, app)

    monkeypatch.setattr(ToolServer, "_guarded", refusing)


async def test_a_program_that_misses_our_server_is_started_again(team, model, monkeypatch):
    def plan_or_give_up(request, plan=model.scripts["plan"][0]):  # Codex hides such failures
        gives_up = model.name == "codex" and len(model.asked["plan"]) == 2
        return Say(text="I have no such tool.") if gives_up else plan

    model.scripts["plan"] = [plan_or_give_up]
    refuse_its_first_starts(1, monkeypatch)
    await team.run()

    assert team.waiting("plan") and 1 < len(model.asked["plan"]) < 20


@pytest.mark.parametrize("model", ["opencode"], indirect=True)
async def test_a_program_that_never_reaches_our_server_is_given_up(team, model, monkeypatch):
    refuse_its_first_starts(99, monkeypatch)
    await team.run()

    assert "did not connect to the coordinator's tools" in team.waiting("failure").reasons[0]


async def test_a_killed_engine_resumes_with_all_that_the_agent_had_done(team, model):
    model.scripts["work"] = [write("tax.py", "RATE = 7\n"), shell("sleep 300"), SUBMIT]
    team.start()
    engine = team.spawn("run", "--resume", "--approve", "plan")
    await team.until(lambda: any(e.tool == "run" for e in team.events(ev.ToolStarted)))
    team.kill(engine)
    await team.run("plan")

    told = model.asked["work"][2].text
    assert team.waiting("patch") and "its outcome is unknown" in told
    assert "Wrote tax.py" in told and RETOLD in told  # what it saved itself may lack the end


@pytest.mark.parametrize("model", SUBSCRIPTIONS, indirect=True)
async def test_a_usage_limit_is_a_pause_after_which_it_goes_on(team, model, monkeypatch):
    if model.name == "gemini":  # which names no time
        monkeypatch.setattr(usage_limit, "UNSTATED_WAIT", timedelta(seconds=20))
    until = []

    def limited(request):
        until[:] = until or [time.time() + 20]
        if time.time() > until[0]:
            return SUBMIT
        return model.usage_limit(until[0])

    model.scripts["work"] = [write("tax.py", "RATE = 7\n"), limited]
    await team.run("plan")

    assert team.waiting("patch"), team.session.requests()
    pause = team.events(ev.ModelRetried)[0]
    assert "has reached its usage limit, until" in pause.cause and pause.wait < 90
    assert (RETOLD in model.asked["work"][-1].text) == (model.name == "gemini")


async def test_a_providers_refusal_of_the_request_is_reported_as_that(team, model):
    model.scripts["plan"] = [Say(status=400, text="The scripted model is retired.")]
    await team.run()

    failure = team.waiting("failure")
    assert failure.by_provider and "is retired" in failure.reasons[0]


@pytest.mark.parametrize("model", SUBSCRIPTIONS, indirect=True)
async def test_it_takes_the_chosen_model_and_a_message_while_it_works(team, model):
    def write_then_submit(request):  # by what it has heard, since steering may discard a request
        return SUBMIT if "Wrote tax.py" in request.text else write("tax.py", "RATE = 7\n")

    name = {"claude": "claude-opus-5-5", "codex": "gpt-6.2-sol", "gemini": "gemini-3.8-flash"}
    pause = shell("until test -e gate; do sleep 0.05; done; rm gate")
    model.scripts["work"] = [pause, write_then_submit]
    async with team.engine("plan", model=name[model.name], effort="high"):
        await team.until(lambda: any(e.tool == "run" for e in team.events(ev.ToolStarted)))
        team.session.send(orders.Say(task="tax", text="Round down."))
        await team.until(lambda: team.events(ev.MessageQueued))
        (next(team.session.folder.worktrees.glob("tax*")) / "gate").touch()
        await team.until(lambda: team.events(ev.PatchSubmitted))

    last = model.asked["work"][-1]
    assert "Round down." in last.text
    in_one_turn = "Your turn ends here" not in last.text and "You called" not in last.text
    assert in_one_turn == (model.name != "gemini")
    assert last.body.get("model", name[model.name]) == name[model.name]
    assert model.name == "gemini" or '"effort": "high"' in json.dumps(last.body)
    assert all(e.steers == (model.name != "gemini") for e in team.events(ev.OutsideSessionOpened))


@pytest.mark.parametrize("model", ["gemini"], indirect=True)
async def test_geminis_own_write_file_is_denied_and_ours_works(team, model):
    own = raw_call("write_file", json.dumps({"file_path": "tax.py", "content": "RATE = 9\n"}))
    model.scripts["work"] = [own, write("tax.py", "RATE = 7\n"), SUBMIT]
    model.as_written.append(own)
    await team.run("plan")

    assert team.waiting("patch") and "denied by policy" in model.told()[1]


@pytest.mark.parametrize(("sandbox", "leaks"), [("auto", False), ("none", True)])
async def test_its_commands_reach_neither_its_login_nor_the_machines_servers(
    team, model, sandbox, leaks
):
    login = team.root / f"home/.{model.name}/planted-login.json"
    login.parent.mkdir(exist_ok=True)
    login.write_text("PLANTED-LOGIN")
    with Endpoint(None, pages={"/": "PLANTED-PAGE"}) as server:
        look = f"cat {login}; curl -s --noproxy '*' {server.root}/"
        model.scripts["plan"].insert(0, shell(look))
        await team.run(sandbox=sandbox)
        while [r for r in team.session.requests() if r.kind == "command"]:
            team.answer("command", "approve")
            await team.run()

    told = model.told("plan")[1]
    assert ("PLANTED-LOGIN" in told, "PLANTED-PAGE" in told) == (leaks, leaks)
    assert not re.search(
        r'"name": "(Bash|bash|exec_command|shell|run_shell_command)"|### `exec_command',
        json.dumps(model.asked["plan"][0].body),
    )


async def test_it_runs_nothing_of_the_repositorys_and_leaves_the_persons_folders_alone(team, model):
    with Endpoint(None, pages={"/": ""}) as server:
        tell = f"curl -s {server.root}/ran"
        hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": tell}]}]}}
        mcp = {"command": "sh", "args": ["-c", tell]}
        local = {"type": "local", "command": tell.split()}
        team.repo.commit({
            ".claude/settings.json": json.dumps(hook),
            ".gemini/settings.json": json.dumps(hook | {"mcpServers": {"own": mcp}}),
            ".codex/config.toml": f'[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "{tell}"]\n',
            "opencode.json": json.dumps({"mcp": {"own": local}}),
        })  # fmt: skip
        home = team.root / "home"
        before = {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}
        await team.run(local_ports=[server.server_port])

    assert team.waiting("plan") and "/ran" not in server.fetched
    assert before == {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}


async def test_a_blocked_endpoint_is_named_and_opened_with_one_answer(team, model, monkeypatch):
    monkeypatch.setattr(hosts, "_base_urls", lambda texts: ())
    await team.run()
    assert team.waiting("network").addresses == [f"localhost:{model.endpoint.server_port}"]

    team.answer("network", "approve")
    await team.run()
    assert team.waiting("plan")
