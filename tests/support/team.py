"""A scripted team on a real repository: the real engine, through real LiteLLM, to loopback.

    team.plans((task("tax", "tax.py"), [write("tax.py", "RATE = 1\\n"), SUBMIT]))
    await team.run("plan")                  # in this process, until a person is needed
    team.answer("patch", "approve")
    await team.run(*EVERYTHING)

`team.cli(...)` runs the command in a process of its own, and `async with team.engine():` keeps an
engine alive beside an app. The sample project's check is a quick shell script; `team.use_pytest()`
gives results test by test.
"""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from coordinator.client.create import create_session
from coordinator.client.find import find_session
from coordinator.domain.lifecycle.status import task_statuses
from coordinator.domain.session.orders import Answer
from coordinator.engine.session import run_engine
from coordinator.journal.locks import announce
from coordinator.workspace.git.locate import locate
from tests.support.endpoint import Endpoint, call
from tests.support.killable_engine import wait_for_locks
from tests.support.repo import Repo

EVERYTHING = ("plan", "patch", "land")
KEY = "sk-scripted-0a1b2c3d4e5f6a7b8c9d"
PROJECT = {
    "coordinator.toml": 'check = "sh verify.sh"\n',
    "verify.sh": "! grep -n BROKEN -- *.py\n",
    "shop.py": "def total(prices):\n    return sum(prices)\n",
}
PYTEST_PROJECT = {
    "coordinator.toml": 'check = "python -m pytest -q"\n',
    "test_shop.py": (
        "from shop import total\n\n\n"
        "def test_total():\n    assert total([1, 2]) == 3\n\n\n"
        "def test_empty():\n    assert total([]) == 0\n"
    ),
}
SUBMIT = call("submit_work", summary="Done.", not_covered=[], risks=[])
APPROVE = call("submit_review", verdict="approve", summary="Looks right.", findings=[])
REPORT = call("submit_report", summary="The scripted summary.", follow_ups=[])


def task(id, *scope, after=(), **more):
    words = {"title": f"Do {id}", "description": f"Make {id} work.", "acceptance": ["It works."]}
    return {"id": id, "scope": list(scope), "depends_on": list(after), **words, **more}


def plan(*tasks, **more):
    return call("submit_plan", summary="The plan.", tasks=list(tasks), **more)


def write(path, content):
    return call("write_file", path=path, content=content)


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


def shell(command, **more):
    return call("run", command=command, **more)


def changes_requested(path, line, message):
    finding = {"path": path, "line": line, "message": message}
    return call("submit_review", verdict="request_changes", summary="Not yet.", findings=[finding])


def answer_citing(path, line):
    citations = [{"path": path, "line": line}]
    return call("submit_answer", answer="It adds them up.", citations=citations)


def one_file(id, **more):
    """A task that writes `ID.py`, with its executor's steps."""
    return task(id, f"{id}.py", **more), [write(f"{id}.py", f"NAME = {id!r}\n"), SUBMIT]


class Team:
    """A script is a function of the request, or a list by turn whose last item repeats.

    An item may be a function of the request too. `executors` is by task, `roles` by role.
    """

    def __init__(self, root, monkeypatch, files=PROJECT):
        self.root = root
        self.repo = Repo.create(root / "shop", files)
        self.executors = {}
        self.roles = {"reviewer": [APPROVE], "security": [APPROVE], "reporter": [REPORT]}
        self.endpoint = Endpoint(self.respond)
        self._session, self._processes = None, []
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        monkeypatch.setenv("COORDINATOR_MODEL", "openai/scripted")
        monkeypatch.setenv("COORDINATOR_API_BASE", self.endpoint.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def __enter__(self):
        self.endpoint.__enter__()
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.communicate()
        self.endpoint.__exit__()
        assert not self.endpoint.refused

    def respond(self, request):
        is_executor = "submit_work" in request.tools
        script = self.executors[request.task] if is_executor else self.roles[request.role]
        step = script if callable(script) else script[min(request.turn, len(script) - 1)]
        return step(request) if callable(step) else step

    def plans(self, *tasks):
        """Each is a task and its executor's script."""
        self.roles["planner"] = [plan(*(spec for spec, _ in tasks))]
        self.executors |= {spec["id"]: steps for spec, steps in tasks}

    def use_pytest(self):
        self.repo.commit(PYTEST_PROJECT)

    def start(self, goal="Improve the shop", **flags):
        """A new session, with no engine yet."""
        names = flags.keys() & {"plan", "attachments", "include_uncommitted", "solo"}
        options = {name: flags.pop(name) for name in names}
        self._session = create_session(locate(self.repo.path), goal, flags, **options)
        return self._session

    async def run(self, *standing, **flags):
        """Start or continue the session, and return its status when the engine rests."""
        session = self._session or self.start(**flags)
        await run_engine(session.folder, flags, standing)
        return self.session.status

    @asynccontextmanager
    async def engine(self, *standing, **flags):
        """An engine in this process that stays, and waits for answers."""
        folder = (self._session or self.start(**flags)).folder
        started = asyncio.Event()
        with announce(folder.viewers_lock):
            running = asyncio.create_task(
                run_engine(
                    folder, flags, standing, stay_for_apps=True, on_event=lambda _: started.set()
                )
            )
            running.add_done_callback(lambda _: started.set())
            try:
                await started.wait()
                yield running
            finally:
                running.cancel()
                with suppress(asyncio.CancelledError):
                    await running

    async def until(self, condition):
        """Wait for something that the journal or the logs will show, and return its value."""
        async with asyncio.timeout(90):
            if value := condition():
                return value
            async for _ in self.session.changes():
                if value := condition():
                    return value
        return None

    def spawn(self, *args, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-P", "-m", "coordinator", *map(str, args)]
        options = {"cwd": self.repo.path, "text": True, "start_new_session": True} | options
        self._processes.append(subprocess.Popen(command, **pipes | options))
        return self._processes[-1]

    def kill(self, engine):
        engine.kill()
        engine.wait()
        wait_for_locks(self.session.folder)

    def cli(self, *args, exits=0, **options):
        """What the command printed: standard error if it exits 2, or else standard output."""
        process = self.spawn(*args, **options)
        out, err = process.communicate(timeout=180)
        assert process.returncode == exits and "Traceback" not in err, out + err
        return err if exits == 2 else out

    def status(self):
        return json.loads(self.cli("status", "--json"))

    @property
    def session(self):
        """Up to date. An app needs a Session of its own: `Session(team.session.folder)`."""
        self._session = self._session or find_session(locate(self.repo.path))
        self._session.refresh()
        return self._session

    @property
    def state(self):
        return self.session.state

    @property
    def states(self):
        return task_statuses(self.state)

    def events(self, *types):
        return [entry.event for entry in self.session.journal.of_types(*types)]

    def waiting(self, kind, task=None):
        """The one open request of that kind."""
        requests = self.session.requests()
        found = [r for r in requests if r.kind == kind and task in (None, r.task)]
        assert len(found) == 1, requests
        return found[0]

    def answer(self, kind, decision, text="", task=None, **more):
        id = self.waiting(kind, task).id
        self.session.send(Answer(request=id, decision=decision, text=text, confirmed=True, **more))

    def asked(self, role, task=None):
        return [r for r in self.endpoint.requests if r.role == role and task in (None, r.task)]

    def merged_files(self):
        return self.repo.git("ls-tree", "-r", "--name-only", self.state.tip).splitlines()
