"""An engine in a process of its own, which is killed with SIGKILL at a chosen step.

A step is the moment before a journal write, the moment after it, or the moment after a git command
with a side effect. A world plays the model (`reply`) and the person, who acts when the
engine rests (`answers`), and perhaps while a model thinks (`meanwhile`).
"""

import asyncio
import itertools
import json
import multiprocessing
import os
import signal
from contextlib import closing

import psutil

from coordinator.checks import selection
from coordinator.client.session import Session
from coordinator.domain.usage import Usage
from coordinator.engine.jobs import baseline
from coordinator.engine.session import run_engine
from coordinator.journal.locks import wait_until_free
from coordinator.journal.store import Journal
from coordinator.models.calls import Abilities, ModelUnavailable, Reply
from coordinator.sandbox.machine import fingerprint
from coordinator.workspace.git.command import Git
from tests.support.endpoint import Request, broken_pairing

SIDE_EFFECTS = {"checkout", "cherry-pick", "commit-tree", "merge", "update-ref"}
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["coordinator.engine.session", "coordinator.client.session"])


def live(folder, world, die_at=None):
    """Play the session to its end, or to that step. Returns whether it was killed."""
    process = PROCESSES.Process(target=_live, args=(folder, world, die_at, dict(os.environ)))
    process.start()
    process.join(240)
    process.kill()
    assert process.exitcode in (0, -signal.SIGKILL if die_at else 0)
    wait_for_locks(folder)
    return process.exitcode != 0


def wait_for_locks(folder):
    """A child that a killed engine was just starting shares its locks for a moment longer."""
    wait_until_free(folder.engine_lock)
    wait_until_free(folder.engine_lock.with_suffix(".claim"))


def noted(folder, name):
    """What the process wrote down outside the journal: `calls`, `answers` or `steps`."""
    path = folder.path / f"test-{name}"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def processes_in(folder):
    found = psutil.process_iter(["cwd", "cmdline", "status"])
    alive = (p.info for p in found if p.info["status"] != psutil.STATUS_ZOMBIE)
    return [p for p in alive if str(folder.path) in f"{p['cwd']} {p['cmdline']}"]


def _note(folder, name, value):
    with (folder.path / f"test-{name}").open("a") as file:
        file.write(json.dumps(value) + "\n")


def _live(folder, world, die_at, environment):
    os.environ.clear()
    os.environ.update(environment)
    baseline.PATIENCE = 600  # the steps are to be the same on a busy machine
    fingerprint.MOST_FILES, fingerprint.THIS_PROCESS = 0, ""  # listing Python takes seconds
    if getattr(world, "has_long_suite", False):
        selection.QUICK_SUITE = 0
    steps = _count_steps(die_at)
    session = Session(folder)
    while not asyncio.run(run_engine(folder, gateway=ScriptedGateway(folder, world))).end:
        session.refresh()
        answers = world.answers(session)
        assert answers, f"nothing can go on: {session.requests()}"
        _send(session, answers)
    _note(folder, "steps", next(steps) - 1)


def _send(session, orders):
    for order in orders:
        session.send(order)
        _note(session.folder, "answers", order.model_dump(mode="json"))


def _count_steps(die_at):
    steps, append, run = itertools.count(1), Journal.append, Git.run

    def step():
        if next(steps) == die_at:
            os.kill(os.getpid(), signal.SIGKILL)

    def killable_append(*args):
        step()
        entries = append(*args)
        step()
        return entries

    def killable_run(git, *args, **options):
        try:
            return run(git, *args, **options)
        finally:
            if args[0] in SIDE_EFFECTS:
                step()

    Journal.append, Git.run = killable_append, killable_run
    return steps


class ScriptedGateway:
    def __init__(self, folder, world):
        self.folder, self.world = folder, world

    async def abilities(self, model):
        return Abilities(window=200_000, sees_images=False)

    async def complete(self, call, listener):
        assert not broken_pairing(call.messages)
        headers = {"X-Coordinator-Role": call.role, "X-Coordinator-Task": call.task}
        request = Request(headers, {}, call.messages, [t["function"]["name"] for t in call.tools])
        _note(self.folder, "calls", [call.role, call.task, request.turn])
        if meanwhile := getattr(self.world, "meanwhile", None):
            with closing(Session(self.folder)) as session:
                _send(session, meanwhile(session))
                while session.journal.inbox.waiting():
                    await asyncio.sleep(0.02)
        say = await self.world.reply(request)
        if say.status != 200:
            raise ModelUnavailable(f"status {say.status}")
        message = {"role": "assistant", "content": say.text or None}
        if say.calls:
            message["tool_calls"] = [
                {
                    "id": id,
                    "type": "function",
                    "function": {"name": c.name, "arguments": c.arguments},
                }
                for id, c in say.identified()
            ]
        return Reply(message, call.model, Usage(input_tokens=1, unpriced_calls=1))
