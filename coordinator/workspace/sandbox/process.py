"""Runs a tree of processes so that it always comes back, and leaves nothing behind."""

import asyncio
import codecs
import os
import signal
import sys
import time
import uuid
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from coordinator.workspace.sandbox.output import Excerpt
from coordinator.workspace.sandbox.process_tree import (
    COMMAND_MARK,
    GRACE_SECONDS,
    Limits,
    children,
    end_marked,
    kill,
    limit_passed,
)

OUTCOME_CHARS = (6_000, 10_000)  # head and tail; test runners sum up at the end
STREAMED_CHARS = (500_000, 50_000)
LONGEST_MESSAGE = 64 * 2**20  # an outside agent sends a whole file as one line
SAMPLE_SECONDS = 0.25

Listener = Callable[[str], None]


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    output: str
    seconds: float
    timed_out: bool


@dataclass(frozen=True)
class Launch:
    """`argv` starts a keeper: a process that ends all its descendants once its child has ended."""

    argv: Sequence[str]
    env: Mapping[str, str]
    limits: Limits
    pass_fds: Sequence[int] = ()


async def run(launch: Launch, timeout: float, on_output: Listener | None = None) -> Outcome:
    began = time.monotonic()
    output = Excerpt(*OUTCOME_CHARS)
    stream = Excerpt(*STREAMED_CHARS, on_output)

    def record(text: str) -> None:
        output.add(text)
        stream.add(text)

    try:
        async with _started(launch, record, interactive=False) as (process, exited):
            timed_out = not await _happens(exited, timeout)
    finally:
        stream.close()
    status = process.returncode if process.returncode is not None else -signal.SIGKILL
    exit_code = 128 - status if status < 0 else status
    # A command that ends well just as its deadline passes has still missed it.
    return Outcome(exit_code or int(timed_out), output.text(), time.monotonic() - began, timed_out)


@asynccontextmanager
async def spawn(launch: Launch, on_stderr: Listener | None = None) -> AsyncIterator[Process]:
    stream = Excerpt(*STREAMED_CHARS, on_stderr)
    try:
        async with _started(launch, stream.add, interactive=True) as (process, _):
            yield process
    finally:
        stream.close()


class _Streams(SubprocessStreamProtocol):
    """Tells when the process ends. `Process.wait` also waits for its pipes to close."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit, asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


@asynccontextmanager
async def _started(
    launch: Launch, listener: Listener, *, interactive: bool
) -> AsyncIterator[tuple[Process, asyncio.Event]]:
    loop, mark = asyncio.get_running_loop(), uuid.uuid4().hex
    transport, streams = await loop.subprocess_exec(
        lambda: _Streams(LONGEST_MESSAGE if interactive else 2**16),
        *launch.argv,
        stdin=PIPE if interactive else DEVNULL,
        stdout=PIPE,
        stderr=PIPE if interactive else STDOUT,
        cwd="/",  # the keeper is not confined, so it must load nothing from the worktree
        env={**launch.env, COMMAND_MARK: mark},
        pass_fds=launch.pass_fds,
        start_new_session=True,
    )
    process = Process(transport, streams, loop)
    reading = asyncio.create_task(_read(streams.stderr or streams.stdout, listener))
    policing = asyncio.create_task(_police(process, launch.limits, listener))

    async def finish() -> None:
        policing.cancel()
        await _stop(process, streams.exited, mark)
        await asyncio.wait([reading], timeout=GRACE_SECONDS)
        transport.close()
        await reading

    try:
        yield process, streams.exited
    finally:
        await asyncio.shield(finish())


async def _read(pipe: asyncio.StreamReader | None, listener: Listener) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while pipe and (data := await pipe.read(2**16)):
        listener(decoder.decode(data))
    listener(decoder.decode(b"", final=True))


async def _happens(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def _stop(keeper: Process, exited: asyncio.Event, mark: str) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    while not exited.is_set() and time.monotonic() < deadline:
        kill(children(keeper.pid))  # again and again: a new keeper may have no child yet
        await _happens(exited, 0.05)
    # A keeper that is stuck or was killed has ended nothing, and macOS gives it no orphans.
    if keeper.returncode is None or keeper.returncode < 0 or sys.platform != "linux":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(keeper.pid, signal.SIGKILL)
        await asyncio.to_thread(end_marked, COMMAND_MARK, mark)
        await _happens(exited, GRACE_SECONDS)


async def _police(keeper: Process, limits: Limits, listener: Listener) -> None:
    """Sample the tree. Rlimits count one process, spare root, and break node, go and the JVM."""
    breach = None
    while not breach:
        await asyncio.sleep(SAMPLE_SECONDS)
        breach = await asyncio.to_thread(limit_passed, keeper.pid, limits)
    kill(children(keeper.pid))
    listener(f"\n[stopped: the command used more than {breach}]\n")
