"""A tiny repository, a scratch home and a scripted model, for real commands to run against."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.model import Model, Script
from coordinator.journal.folder import SessionFolder
from tests.support.endpoint import Request, Say
from tests.support.repo import Repo
from tests.support.team import APPROVE, REPORT, SUBMIT, task, write

PROGRAMS = Path(sys.executable).parent
PROJECT = {
    "coordinator.toml": 'check = "true"\n',
    "shop.py": "def total(prices):\n    return sum(prices)\n",
}
WAITING = 3  # the exit status of a `run` that needs a person

Graph = Mapping[str, Sequence[str]]  # each task, and those that it depends on


class Stage(ExitStack):
    def __init__(self, script: Script) -> None:
        super().__init__()
        self.root = Path(self.enter_context(TemporaryDirectory(prefix="coordinator-bench-")))
        self.callback(self._wait_for_the_trash)
        self.repo = Repo.create(self.root / "shop", PROJECT)
        self.model = self.enter_context(Model(script))
        (self.root / "home").mkdir()
        self.env = {
            "PATH": os.pathsep.join([str(PROGRAMS), os.environ["PATH"]]),
            "HOME": str(self.root / "home"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COORDINATOR_HOME": str(self.root / "state"),
            "COORDINATOR_MODEL": "openai/scripted",
            "COORDINATOR_API_BASE": self.model.url,
            "OPENAI_API_KEY": "sk-scripted-0a1b2c3d4e5f",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }

    def _wait_for_the_trash(self) -> None:
        """A process that outlives the command empties it, and would race with our own deleting."""
        deadline = time.monotonic() + 300
        while any(self.root.glob("state/trash/*")) and time.monotonic() < deadline:
            time.sleep(0.2)

    def run(self, *command: str | Path, exits: int = 0) -> float:
        """Seconds from launch to exit."""
        began = time.monotonic()
        done = subprocess.run(
            command, cwd=self.repo.path, env=self.env, input=b"", capture_output=True
        )
        seconds = time.monotonic() - began
        if done.returncode != exits:
            said = (done.stdout + done.stderr)[-3000:].decode(errors="replace")
            raise RuntimeError(f"{command[0]} exited with {done.returncode}:\n{said}")
        return seconds

    def plan(self, graph: Graph) -> list[str]:
        """The flags that give a session this plan, approved."""
        tasks = [
            task(id, f"{id}.py", after=after, acceptance=[f"Aim{number} is met."])
            for number, (id, after) in enumerate(graph.items())
        ]
        path = self.root / "plan.json"
        path.write_text(json.dumps({"summary": "Improve the shop", "tasks": tasks}))
        return [f"--plan={path}", "--approve=plan"]

    def work(self, graph: Graph, *flags: str, exits: int = WAITING) -> None:
        """Run a session on this plan, and see that it ran in a sandbox."""
        self.run("coordinator", "run", *self.plan(graph), *flags, exits=exits)
        if self.status()["sandbox"] == "none":
            raise RuntimeError("No sandbox works on this machine, so no figure would count.")

    def status(self) -> dict:
        command = ["coordinator", "status", "--json"]
        return json.loads(subprocess.check_output(command, cwd=self.repo.path, env=self.env))

    @property
    def session(self) -> SessionFolder:
        return SessionFolder(max(self.root.glob("state/repositories/*/sessions/*")))


def one_file_each(request: Request) -> Say:
    """Each executor writes its file and submits, and its reviewer approves."""
    if request.role == "executor":
        return SUBMIT if request.turn else write(f"{request.task}.py", "READY = True\n")
    return REPORT if request.role == "reporter" else APPROVE


def independent(count: int) -> Graph:
    return {f"t{number}": [] for number in range(count)}
