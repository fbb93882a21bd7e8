"""One scripted session through the installed command."""

import asyncio
import json
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from coordinator.client.create import create_session
from coordinator.domain.session.orders import End
from coordinator.engine.session import run_engine
from coordinator.workspace.git.locate import locate
from tests.support.endpoint import Endpoint, Request, Say
from tests.support.team import APPROVE, KEY, REPORT, SUBMIT, edit, plan, task, write
from trials.checkout import PROGRAMS, Checkout
from trials.outcome import Json, Outcome
from trials.projects import Edit, TrialError

GOAL = "Make a small change"
LIMIT = 900  # seconds for one command


def play(checkout: Checkout, change: Edit, record: Path) -> Outcome:
    """Have a team make this change, for a person who approves all that is not high risk."""
    steps = [edit(change.path, change.old, change.new)]
    with (
        TemporaryDirectory(dir=checkout.cache, prefix="state-") as state,
        Endpoint(lambda request: _reply(request, [change.path], steps)) as model,
    ):
        coordinator = _Coordinator(checkout, state, model.url)
        try:
            # It waits at the patch first, since only an open request shows `untested`.
            said = coordinator.run("run", GOAL, "--approve=plan").stderr
            requests = coordinator.requests()
            measured = any(request.get("untested") is not None for request in requests)
            if any(request["kind"] == "patch" for request in requests):
                said = coordinator.run("run", "--resume", "--approve=plan,patch,land").stderr
                requests = coordinator.requests()
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(said + coordinator.run("logs").stdout)
            landed = checkout.holds(change)
            stop = "" if landed else _cause(requests) or said.strip()
            return Outcome(landed, stop, measured, coordinator.events())
        finally:
            checkout.reset()


def risks_of(
    checkout: Checkout, patches: Mapping[str, Mapping[str, str]]
) -> Iterator[tuple[str, str]]:
    """Each patch's risk as the person would see it, or what kept it from them.

    The engine runs in this process, which saves starting it a hundred times.
    """
    with TemporaryDirectory(dir=checkout.cache, prefix="state-") as state:
        for name, files in patches.items():
            steps = [write(path, text) for path, text in files.items()]
            with (
                Endpoint(partial(_reply, scope=list(files), steps=steps)) as model,
                patch.dict(os.environ, _Coordinator(checkout, state, model.url).env, clear=True),
            ):
                risk = asyncio.run(_risk_of(checkout.path))
            yield name, risk
    checkout.reset()


async def _risk_of(root: Path) -> str:
    with closing(create_session(locate(root), GOAL, {"max_attempts": 1})) as session:
        await run_engine(session.folder, {}, ["plan"])
        session.refresh()
        requests = session.requests()
        returned = [work.returned for t in session.state.tasks.values() for work in t.candidates]
        session.send(End())
        await run_engine(session.folder, {}, [])
    if requests and requests[0].kind == "patch":
        return requests[0].risk
    if any(each and each.by == "checks" for each in returned):
        return "sent back"
    return f"stopped: {_cause([request.model_dump() for request in requests])}"


def _reply(request: Request, scope: Sequence[str], steps: Sequence[Say]) -> Say:
    """The executor insists on its edit, and every reviewer approves, so only checks stop it."""
    if "submit_plan" in request.tools:
        return plan(task("change", *scope, title="Make a small change"))
    if "submit_work" in request.tools:
        return steps[request.turn] if request.turn < len(steps) else SUBMIT
    if "submit_review" in request.tools:
        return APPROVE
    if "submit_report" in request.tools:
        return REPORT
    # Answering an agent that looks for the test command would hand the product the answer.
    return Say(status=400, text=f"The trials script no {request.role}.")


def _cause(requests: list[Json]) -> str:
    return "\n".join(
        f"{request['kind']}: {' '.join([request['summary'], *request['reasons']])}"
        for request in requests
    )


@dataclass(frozen=True)
class _Coordinator:
    checkout: Checkout
    state: str
    model_url: str

    @property
    def env(self) -> dict[str, str]:
        return {
            **(self.checkout.shell.env or {}),
            "COORDINATOR_HOME": self.state,
            "COORDINATOR_MODEL": "openai/scripted",
            "COORDINATOR_API_BASE": self.model_url,
            "OPENAI_API_KEY": KEY,
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [PROGRAMS / "coordinator", *arguments],
                cwd=self.checkout.path,
                env=self.env,
                input="",
                capture_output=True,
                errors="replace",
                timeout=LIMIT,
            )
        except subprocess.TimeoutExpired:
            raise TrialError(f"`coordinator {arguments[0]}` took over {LIMIT} s.") from None

    def requests(self) -> list[Json]:
        done = self.run("status", "--json")
        if done.returncode:  # it refused to start a session
            return []
        status = json.loads(done.stdout)
        if status["sandbox"] == "none":
            raise TrialError("No sandbox works on this machine, so no result would count.")
        return list(status["approvals"])

    def events(self) -> list[Json]:
        return [json.loads(line) for line in self.run("audit", "--json").stdout.splitlines()]
