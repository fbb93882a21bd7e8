"""Runs commands through a back end."""

from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager

from coordinator.workspace.sandbox import process
from coordinator.workspace.sandbox.backend import SHELL, Backend
from coordinator.workspace.sandbox.host import Host
from coordinator.workspace.sandbox.process import Launch, Listener, Outcome
from coordinator.workspace.sandbox.process_tree import Limits
from coordinator.workspace.sandbox.spec import SandboxSpec

CANNOT_START = 126
LONGEST_COMMAND = 120_000  # bytes; Linux takes 128 KiB in one argument


class Sandbox:
    def __init__(self, backend: Backend, host: Host, limits: Limits) -> None:
        self._backend, self._host, self._limits = backend, host, limits
        self.name = backend.name
        self.gaps = backend.gaps
        self.confinement = backend.confinement

    async def run(
        self, command: str, spec: SandboxSpec, *, timeout: float, on_output: Listener | None = None
    ) -> Outcome:
        """Run a shell command. One that cannot start is an outcome too, with the reason."""
        with ExitStack() as stack:
            try:
                _check(command)
                launch = stack.enter_context(self._launch([SHELL, "-c", "--", command], spec))
            except (OSError, ValueError) as error:
                message = f"The command could not start: {error}\n"
                if on_output:
                    on_output(message)
                return Outcome(CANNOT_START, message, seconds=0.0, timed_out=False)
            return await process.run(launch, timeout, on_output)

    @asynccontextmanager
    async def spawn(
        self, argv: Sequence[str], spec: SandboxSpec, *, on_stderr: Listener | None = None
    ) -> AsyncIterator[Process]:
        """Start a long-lived program, its input and output piped. Its tree is gone on exit."""
        with self._launch(argv, spec) as launch:
            async with process.spawn(launch, on_stderr) as started:
                yield started

    @contextmanager
    def _launch(self, argv: Sequence[str], spec: SandboxSpec) -> Iterator[Launch]:
        if not spec.worktree.is_dir():
            raise FileNotFoundError(f"its worktree {spec.worktree} is gone")
        spec.prepare()
        self._host.furnish_home(spec)
        temp = self._backend.temp(spec)
        env = self._host.environment(spec, self._backend.seen_as(temp))
        with self._backend.wrap(argv, spec, self._host.view(spec, temp)) as (wrapped, descriptors):
            yield Launch(wrapped, env, self._limits, descriptors)


def _check(command: str) -> None:
    if "\0" in command:
        raise ValueError("it holds a NUL character")
    if len(command.encode()) > LONGEST_COMMAND:
        raise ValueError(f"it is over {LONGEST_COMMAND:,} bytes long; put it in a script")
