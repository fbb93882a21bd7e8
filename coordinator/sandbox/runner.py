"""Runs commands through a back end."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from coordinator.domain.network import Allowlist, Service
from coordinator.domain.text import first_line
from coordinator.sandbox.backends.base import Backend
from coordinator.sandbox.kept import Background, CannotStart, Finished, KeptSandbox, Shared
from coordinator.sandbox.libraries import ShownLibraries
from coordinator.sandbox.processes.process import Listener
from coordinator.sandbox.processes.process_tree import Limits
from coordinator.sandbox.running import RunningSandbox
from coordinator.sandbox.spec import SandboxSpec
from coordinator.sandbox.what_commands_see import Host
from coordinator.workspace.files import Libraries

CANNOT_START = 126
LONGEST_COMMAND = 120_000  # bytes; Linux takes 128 KiB in one argument


class Sandbox:
    def __init__(
        self,
        backend: Backend,
        host: Host,
        limits: Limits,
        services: Mapping[str, Service],
        allowlist: Callable[[], Allowlist],
    ) -> None:
        self._shared, self.services = Shared(backend, host, limits, allowlist), services
        self._kept: dict[Path, KeptSandbox] = {}  # by scratch folder
        self._machine_ports = asyncio.Lock()
        self.name, self.confinement, self.allowlist = backend.name, backend.confinement, allowlist
        self.gaps = (*backend.gaps, *(first_line(why, 200) for why in backend.passed_over))
        if allowlist().addresses and not backend.confinement.network:
            self.gaps += ("commands are not held to `allow_hosts` and `local_ports`",)

    def may_show(self, path: Path) -> bool:
        """Whether the user may be asked for it."""
        return self._shared.host.may_offer(path)

    def fingerprint(self) -> object:
        """Blocks. It differs when a command may behave differently."""
        return [self.name, self._shared.host.fingerprint(self.allowlist())]

    @asynccontextmanager
    async def keep(self, spec: SandboxSpec, *, checks: bool = False) -> AsyncIterator[KeptSandbox]:
        """Until the block ends, commands with this scratch folder share a sandbox and its services.

        `checks` take their turn, and do not run without the services.
        """
        async with AsyncExitStack() as stack:
            if spec.scratch not in self._kept:
                if checks:
                    await stack.enter_async_context(self.turn())
                self._kept[spec.scratch] = KeptSandbox(self._shared, stack, self.services, checks)
                stack.callback(self._kept.pop, spec.scratch)
            yield self._kept[spec.scratch]

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Two runs of the tests would spoil each other's data in a database on the machine."""
        async with AsyncExitStack() as stack:
            if self.allowlist().ports:
                await stack.enter_async_context(self._machine_ports)
            yield

    async def run(
        self,
        command: str,
        spec: SandboxSpec,
        *,
        timeout: float,
        on_output: Listener | None = None,
        whole: bool = False,
    ) -> Finished:
        """Run a shell command. One that cannot start is an outcome too, with the reason."""
        async with AsyncExitStack() as stack:
            kept = self._kept.get(spec.scratch) or KeptSandbox(self._shared, stack, {})
            try:
                _check(command)
                return await kept.run(command, spec, timeout, on_output, whole)
            except OSError as error:
                outcome = _not_started(error)
                if on_output:
                    on_output(outcome.output)
                return outcome

    async def start(
        self, command: str, spec: SandboxSpec, patience: float
    ) -> Background | Finished:
        """Leave a shell command running until the `keep` around this call ends."""
        try:
            _check(command)
            if spec.scratch not in self._kept:
                raise CannotStart("no sandbox is kept for it to go on in")
            return await self._kept[spec.scratch].start(command, spec, patience)
        except OSError as error:
            return _not_started(error)

    async def wait(
        self, spec: SandboxSpec, pid: int | None, seconds: float
    ) -> Background | Finished | None:
        """For a command that `start` left running. None if it is gone with its sandbox."""
        kept = self._kept.get(spec.scratch)
        return await kept.wait(pid, seconds) if kept else None

    def save(self, text: str, spec: SandboxSpec) -> Path:
        """Blocks. Put it in a new file in the temp folder, and name that as commands see it."""
        spec.prepare()
        temp = self._shared.backend.temp(spec)
        descriptor, path = tempfile.mkstemp(".log", "output-", temp)
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        return self._shared.backend.seen_as(temp) / Path(path).name

    def libraries(self, spec: SandboxSpec) -> Libraries:
        return ShownLibraries(self._shared, spec)

    @asynccontextmanager
    async def spawn(
        self, argv: Sequence[str], spec: SandboxSpec, *, on_stderr: Listener | None = None
    ) -> AsyncIterator[RunningSandbox]:
        """Start a long-lived program, its input and output piped. Its tree is gone on exit."""
        async with AsyncExitStack() as stack:
            alone = KeptSandbox(self._shared, stack, {})
            sandbox, env = await alone.open(spec, on_stderr or (lambda _: None))
            await sandbox.become(argv, env)
            yield sandbox


def _not_started(error: Exception) -> Finished:
    message = f"The command could not start: {error}\n"
    return Finished(CANNOT_START, message, seconds=0.0, timed_out=False)


def _check(command: str) -> None:
    if "\0" in command:
        raise CannotStart("it holds a NUL character")
    if len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise CannotStart(f"it is over {LONGEST_COMMAND:,} bytes long; put it in a script")
