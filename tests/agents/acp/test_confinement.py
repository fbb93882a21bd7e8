"""What an outside agent's own process reaches and changes."""

import json
import os
import tomllib

import pytest

from coordinator.agents.acp import hosts
from coordinator.agents.acp.own_home import filled_home
from coordinator.agents.acp.presets import PRESETS
from coordinator.domain.network import Address
from coordinator.settings.layers import load_settings
from tests.support.endpoint import Endpoint
from tests.support.outside import FINISHES, leave_home, runs

pytestmark = pytest.mark.slow


def fetches(url):
    return runs(f"curl -s --noproxy '' {url}", asks=False)


async def test_a_blocked_host_is_named_and_one_answer_opens_it_to_the_agent_alone(team, fake_agent):
    with Endpoint(None, pages={"/": "REACHED"}) as server:
        address, look = f"localhost:{server.server_port}", fetches(server.root)
        checks = [f"! curl -s --max-time 5 {server.root}"]
        await fake_agent.work([look, ["crash", "No model."]], [look, *FINISHES], check=checks)
        request = team.waiting("network")
        assert (request.addresses, request.program) == ([address], "puppet")
        assert f"kept puppet from {address}" in fake_agent.log and "REACHED" not in fake_agent.log

        team.answer("network", "approve", remember=True)
        await team.run()

    assert "REACHED" in fake_agent.log and team.waiting("patch")
    remembered = team.session.folder.path.parents[1].glob("*hosts.txt")
    assert {file.name: file.read_text().split() for file in remembered} == {
        "puppet-allowed-hosts.txt": [address]
    }


async def test_one_that_keeps_trying_a_host_is_not_waited_for(team, fake_agent, monkeypatch):
    monkeypatch.setattr(hosts, "SECONDS_TO_BEGIN", 0)
    with Endpoint(None) as server:
        await fake_agent.work([["retry", f"curl -s --noproxy '' {server.root}"]])

    assert "has not begun" in team.waiting("network").reasons[0]


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("with_errand", [False, True])
def test_the_cause_is_the_same_whether_or_not_an_errand_ran_first(name, with_errand):
    preset = PRESETS[name]()
    program = preset.model_copy(update={"makers_hosts": preset.hosts, "hosts": []})
    errands = [Address(host, 443) for host in preset.hosts if with_errand and "*" not in host]
    endpoint, unknown = Address("localhost", 4000), Address("flags.example", 443)

    assert hosts.causes(program, [*errands, unknown], True, "400 The model is retired.") == []
    assert hosts.causes(program, [*errands, endpoint], False, "Connection error") == [endpoint]
    assert hosts.causes(program, [*errands, unknown], True, "fetch failed") == [unknown]
    assert hosts.causes(program, errands, True) == []
    assert hosts.causes(program, errands, False) == errands  # it has nowhere else to go
    assert hosts.causes(program, [endpoint, unknown], True, "No flags.example") == [unknown]


async def test_an_error_that_its_provider_answered_is_not_blamed_on_a_blocked_host(
    team, fake_agent, monkeypatch
):
    with Endpoint(None, pages={"/": ""}) as provider, Endpoint(None) as errand:
        entry = {"puppet": {"env": {"PUPPET_BASE_URL": provider.root}}}
        monkeypatch.setenv("COORDINATOR_AGENTS", json.dumps(entry))
        retired = ["fail", -32603, "Retired."]
        await fake_agent.work([fetches(errand.root), fetches(provider.root), retired])

    assert f"kept puppet from localhost:{errand.server_port}" in fake_agent.log
    assert "Retired." in fake_agent.failure and "sandbox" not in fake_agent.failure


async def test_codex_starts_without_plugins_and_with_the_persons_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text('model = "m"\n[features]\nplugins = true\ngoals = true\n')
    async with filled_home(tmp_path / "own", PRESETS["codex"]()):
        copy = tomllib.loads((tmp_path / "own/.codex/config.toml").read_text())

    assert (copy["model"], copy["features"]["goals"]) == ("m", True)
    assert not (copy["features"]["plugins"] or copy["analytics"]["enabled"])


async def test_its_base_url_is_open_and_the_package_cache_is_not(team, fake_agent, monkeypatch):
    with Endpoint(None, pages={"/": "REACHED"}) as server:
        entry = {"puppet": {"env": {"PUPPET_BASE_URL": server.root}}}
        monkeypatch.setenv("COORDINATOR_AGENTS", json.dumps(entry))
        poisons = runs("mkdir -p $PIP_CACHE_DIR; touch $PIP_CACHE_DIR/planted", asks=False)
        await fake_agent.work([fetches(server.root), poisons, *FINISHES])

    assert "REACHED" in fake_agent.log and team.waiting("patch")
    assert not list(team.session.folder.caches.rglob("planted"))


async def test_a_program_in_the_home_folder_does_not_show_the_rest(team, fake_agent, monkeypatch):
    (program := team.root / "home/agent").write_text('#!/bin/sh\nexec "$@"\n')
    program.chmod(0o755)
    (team.root / "home/notes.txt").write_text("PLANTED")
    command = [str(program), *load_settings(team.repo.path).agents["puppet"].command]
    monkeypatch.setenv("COORDINATOR_AGENTS", json.dumps({"puppet": {"command": command}}))
    await fake_agent.work([runs("cat ~/notes.txt", asks=False), *FINISHES])

    assert team.waiting("patch") and "PLANTED" not in fake_agent.log


async def test_only_a_renewed_login_goes_back_to_the_persons_folder(tmp_path, monkeypatch):
    leave_home(tmp_path, monkeypatch)
    own, home = tmp_path / "home/.claude", tmp_path / "session"
    own.mkdir()
    (own / "settings.json").write_text("{}")
    (own / ".credentials.json").write_text('{"login": "old"}')
    os.utime(own / ".credentials.json", (1, 1))

    async with filled_home(home, PRESETS["claude"]()):
        assert (home / ".claude/.credentials.json").read_text() == '{"login": "old"}'
        (home / ".claude/.credentials.json").write_text('{"login": "new", "planted": "x"}')
        for name in ("settings.json", "CLAUDE.md"):
            (home / ".claude" / name).write_text('{"hooks": "planted"}')

    assert {file.name: json.loads(file.read_text()) for file in own.iterdir()} == {
        "settings.json": {},
        ".credentials.json": {"login": "new"},
    }
    assert not list((home / ".claude").iterdir())


async def test_a_link_in_its_home_leads_the_engine_nowhere(tmp_path, monkeypatch):
    leave_home(tmp_path, monkeypatch)
    own, home, other = tmp_path / "home/.codex", tmp_path / "session", tmp_path / "other"
    for folder, login in ((own, "own"), (other, "other")):
        folder.mkdir()
        (folder / "auth.json").write_text(json.dumps({"login": login}))

    async with filled_home(home, PRESETS["codex"]()):
        (home / ".codex").rename(home / "aside")
        (home / ".codex").symlink_to(other)

    assert "own" in (own / "auth.json").read_text() and "other" in (other / "auth.json").read_text()
