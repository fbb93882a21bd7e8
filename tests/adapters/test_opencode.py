"""The real OpenCode, in the sandbox, on a scripted model."""

import json
import os
import re
import socketserver
import threading
from pathlib import Path

import pytest

from coordinator.domain.session import events as ev
from tests.support.endpoint import Say, call
from tests.support.outside import add_agent, block, leave_home
from tests.support.sandboxes import missing
from tests.support.team import task

OPENCODE = Path(__file__).parents[2] / ".venv/agents/node_modules/.bin/opencode"
ASKED = "echo approved >> tip.py"
SUBMIT = Say(text=block("submit_work", summary="Done."))
TASKS = [task("tax", "tax.py"), task("tip", "tip.py", after=["tax"])]
SCRIPTS = {
    "plan": [
        call("read", filePath="shop.py"),
        Say(text=block("submit_plan", summary="Two tasks.", tasks=TASKS)),
    ],
    "tax": [
        call("write", filePath="shop.py", content="OUT_OF_SCOPE = 1\n"),
        call("write", filePath="tax.py", content="RATE = BROKEN\n"),
        SUBMIT,
        call("edit", filePath="tax.py", oldString="BROKEN", newString="7"),
        SUBMIT,
    ],
    "tip": [*[call("bash", command=ASKED, description="Append")] * 2, SUBMIT],
    "review": [Say(text=block("submit_review", verdict="approve", summary="Looks right."))],
    "report": [Say(text=block("submit_report", summary="OpenCode's summary."))],
}


def who(request):
    tool = re.search(r"```submit_(\w+)", request.text)[1]
    return re.search(r"# Task (\w+)", request.text)[1] if tool == "work" else tool


@pytest.fixture
def downloads():
    """What was asked of any host but this one. A proxy notes it, and hangs up."""
    asked = []

    class Note(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline())

    with socketserver.TCPServer(("127.0.0.1", 0), Note) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield asked, f"http://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


@pytest.fixture
def opencode(team, downloads, monkeypatch):
    if not OPENCODE.exists():
        missing("OpenCode is not installed; `make agents` does that")
    asked, proxy = downloads
    leave_home(team.root, monkeypatch)
    for name, value in {"HTTP": proxy, "HTTPS": proxy, "NO": "127.0.0.1,localhost"}.items():
        monkeypatch.setenv(f"{name}_PROXY", value)
    add_agent("opencode", command=[str(OPENCODE), "acp"])
    configure(team.endpoint.url)
    team.endpoint.respond = lambda request: SCRIPTS[who(request)][request.turn]
    yield
    assert not asked


def configure(url):
    """As a user might have it: with everything allowed."""
    model = {"cost": {"input": 1, "output": 2}, "limit": {"context": 100_000, "output": 4000}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "none"},
        "models": {"scripted": model},
    }
    settings = {
        "model": "local/scripted",
        "enabled_providers": ["local"],
        "provider": {"local": provider},
        "permission": {"bash": "allow", "edit": "allow"},
    }
    folder = Path(os.environ["XDG_CONFIG_HOME"]) / "opencode"
    folder.mkdir()
    (folder / "opencode.json").write_text(json.dumps(settings))


@pytest.mark.timeout(900)
async def test_opencode_in_every_role_lands_two_tasks_through_a_failed_check_and_a_request(
    team, opencode
):
    await team.run("plan", "patch", agent="opencode", ask=["echo approved"])
    assert team.waiting("command", "tip").summary == ASKED
    assert team.states == {"tax": "merged", "tip": "waiting"}

    team.answer("command", "approve")
    await team.run("patch", "land")

    files = {path.name: path.read_text() for path in team.repo.path.glob("*.py")}
    assert (files["tax.py"], files["tip.py"]) == ("RATE = 7\n", "approved\n")
    assert "OUT_OF_SCOPE" not in files["shop.py"]
    news = {(who(request), request.turn): request.news for request in team.endpoint.requests}
    assert "outside your scope" in news["tax", 1]
    assert "RATE = BROKEN" in news["tax", 3]
    assert "allowed, once" in news["tip", 1]
    sessions = [event.agent for event in team.events(ev.OutsideSessionOpened)]
    assert len(sessions) == len(set(sessions))
    assert team.state.report.summary == "OpenCode's summary."
    assert team.state.usage.cost_usd > 0
