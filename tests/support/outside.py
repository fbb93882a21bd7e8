"""Outside agents for a `Team`: the steps of the fake agent, and an empty home folder."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from coordinator.domain.session.plan import Plan
from coordinator.settings.layers import user_file
from tests.support.team import task

KEPT = ("PATH", "TMPDIR", "COORDINATOR_HOME", "XDG_CONFIG_HOME", "PYTEST_CURRENT_TEST")


def leave_home(root, monkeypatch):
    """No model, no key and none of the developer's own agents' state."""
    for name in set(os.environ) - set(KEPT):
        if not name.startswith("COORDINATOR_TEST_"):
            monkeypatch.delenv(name)
    (root / "home").mkdir()
    monkeypatch.setenv("HOME", str(root / "home"))


def add_agent(name, **entry):
    user_file().parent.mkdir(parents=True, exist_ok=True)
    lines = (f"{key} = {json.dumps(value)}" for key, value in entry.items())
    user_file().write_text("\n".join([f"[agents.{name}]", *lines]))


def block(tool, **arguments):
    return f"Here it is.\n\n```{tool}\n{json.dumps(arguments, indent=1)}\n```\n"


def calls(tool, **arguments):
    return ["say", block(tool, **arguments)]


def runs(command, asks=True, **given):
    call = {"title": "A command", "kind": "execute", "rawInput": {"command": command, **given}}
    return ["use", call, command, asks]


def writes(path, line="x = 1"):
    call = {"title": "An edit", "kind": "edit", "locations": [{"path": path}]}
    return ["use", call, f"echo {shlex.quote(line)} > {path}"]


SUBMITS = calls("submit_work", summary="Done.")
APPROVES = calls("submit_review", verdict="approve", summary="Looks right.")
REPORTS = calls("submit_report", summary="The summary.")
FINISHES = [writes("tax.py"), SUBMITS]
TAX = {"summary": "The plan.", "tasks": [task("tax", "tax.py")]}


class FakeAgent:
    def __init__(self, team):
        self.team, self.folder = team, team.root / "puppet"
        self.folder.mkdir()
        script = shutil.copy(Path(__file__).with_name("fake_acp_agent.py"), self.folder)
        self.command = [sys.executable, "-IS", str(script), str(self.folder)]
        self.configure()

    def configure(self, **more):
        known = {"state": [str(self.folder)], "pass_env": ["PUPPET_API_KEY"]}
        add_agent("puppet", command=self.command, **known, **more)

    def script(self, *tax, abilities=None, **others):
        """The turns of the task `tax`, and those of other roles by what they submit."""
        turns = {"tax": tax, "review": [[APPROVES]], "report": [[REPORTS]], **others}
        abilities = {"loadSession": True} if abilities is None else abilities
        (self.folder / "script.json").write_text(
            json.dumps({"turns": turns, "abilities": abilities})
        )

    def start(self, **flags):
        self.team.start(plan=Plan.model_validate(TAX), **{"agent": "puppet"} | flags)

    async def work(self, *turns, **flags):
        """Give it the one task, until a person is needed."""
        self.script(*turns)
        self.start(**flags)
        await self.team.run("plan")

    @property
    def facts(self):
        file = self.folder / "heard.jsonl"
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []

    def prompts(self, who="tax"):
        return [fact for fact in self.facts if fact.get("who") == who]

    def told(self, who="tax"):
        return [prompt["text"] for prompt in self.prompts(who)]

    @property
    def log(self):
        file = self.team.session.folder.logs / "tax.log"
        return file.read_text() if file.exists() else ""

    @property
    def failure(self):
        return " ".join(self.team.waiting("failure").reasons)
