"""A worktree's sandbox, kept from one command to the next."""

import asyncio
import os
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from coordinator.domain.access import Blocked, HiddenPath, IndexPasswords, Signs
from coordinator.domain.network import Allowlist, Service
from coordinator.domain.text import Excerpt
from coordinator.sandbox.backends.base import SHELL, Backend
from coordinator.sandbox.machine import indexes
from coordinator.sandbox.paths import View
from coordinator.sandbox.processes.command import KILLED, Command
from coordinator.sandbox.processes.process import STREAMED_CHARS, Listener
from coordinator.sandbox.processes.process_tree import Limits
from coordinator.sandbox.running import RunningSandbox
from coordinator.sandbox.services import Services, is_held
from coordinator.sandbox.spec import SandboxSpec
from coordinator.sandbox.what_commands_see import Host

OUTCOME_CHARS = (6_000, 10_000)  # head and tail; test runners sum up at the end
WHOLE_CHARS = (10_000_000, 100_000)  # all of any output but a flood
MOST_BLOCKED = 10


@dataclass(frozen=True)
class Finished:
    exit_code: int
    output: str
    seconds: float
    timed_out: bool
    blocked: tuple[Blocked, ...] = ()  # what the sandbox kept from it


@dataclass(frozen=True)
class Background:
    """A command that goes on. `log` gets its output, and is named as the sandbox sees it."""

    pid: int | None
    log: Path
    output: str


@dataclass
class _Going:
    """A background command, and what it has printed since anyone last looked."""

    log: Path
    unseen: Excerpt = field(default_factory=lambda: Excerpt(*OUTCOME_CHARS))
    command: Command = field(init=False)
    began: float = field(default_factory=time.monotonic)

    async def after(self, seconds: float) -> Background | Finished:
        if ended := await self.command.wait(seconds):
            await asyncio.sleep(0.1)  # its last output comes by another pipe than its status
        output, self.unseen = self.unseen.text(), Excerpt(*OUTCOME_CHARS)
        if not ended:
            return Background(self.command.pid, self.log, output)
        status = KILLED if self.command.status is None else self.command.status
        return Finished(status, output, time.monotonic() - self.began, False)


class CannotStart(OSError):
    pass


@dataclass
class Shared:
    """What all of a session's sandboxes have in common."""

    backend: Backend
    host: Host
    limits: Limits
    allowlist: Callable[[], Allowlist]
    # Without a loopback of their own, two sandboxes cannot run the same service at once.
    service_ports: asyncio.Lock = field(default_factory=asyncio.Lock)
    taken_ports: set[int] = field(default_factory=set)  # of services, by programs not ours


@dataclass(frozen=True)
class _Started:
    sandbox: RunningSandbox
    services: Services
    trouble: Excerpt
    view: View


def _identity(path: Path) -> int | None:
    with suppress(OSError):
        return path.lstat().st_ino
    return None


class KeptSandbox:
    """`stack` ends it. A command with another view, or with the network, gets a second one."""

    def __init__(
        self,
        shared: Shared,
        stack: AsyncExitStack,
        services: Mapping[str, Service],
        needs_services: bool = False,
    ) -> None:
        self._shared, self._stack = shared, stack
        self._services, self._needs_services = services, needs_services
        self._started: dict[Hashable, _Started] = {}
        self._starting = asyncio.Lock()
        self._background: list[_Going] = []
        self.blocked: list[Blocked] = []  # what was kept from its commands

    async def run(
        self,
        command: str,
        spec: SandboxSpec,
        timeout: float,
        on_output: Listener | None,
        whole: bool = False,
    ) -> Finished:
        output = Excerpt(*(WHOLE_CHARS if whole else OUTCOME_CHARS))
        stream, signs = Excerpt(*STREAMED_CHARS, on_output), Signs()

        def record(text: str) -> None:
            output.add(text)
            stream.add(text)
            signs.read(text)

        try:
            started, env = await self._ready(spec)
            async with self._with_services(started, spec, env, record):
                began, argv = time.monotonic(), [SHELL, "-c", "--", command]
                async with started.sandbox.command(argv, env, record) as ran:
                    timed_out = not await ran.wait(timeout)
                seconds = time.monotonic() - began
            if ran.status is None and not timed_out:
                record(started.trouble.text())
            signs.read("\n")
            blocked = tuple(islice(self._blocked(started, spec, signs, ran.status), MOST_BLOCKED))
            self.blocked += [each for each in blocked if each not in self.blocked]
            hints = self._shared.backend.hints if ran.status else {}
            notes = [hint for words, hint in hints.items() if words in output.text()]
            for note in (*notes, *(each.explained for each in blocked)):
                record(f"\n[{note}]\n")
        finally:
            stream.close()
        # A command that ends well just as its deadline passes has still missed it.
        exit_code = KILLED if ran.status is None else ran.status or int(timed_out)
        return Finished(exit_code, output.text(), seconds, timed_out, blocked)

    async def start(
        self, command: str, spec: SandboxSpec, patience: float
    ) -> Background | Finished:
        """Leave a command running. One that fails within `patience` seconds has an outcome."""
        started, env = await self._ready(spec)
        descriptor, path = tempfile.mkstemp(".log", "background-", self._shared.backend.temp(spec))
        log = self._stack.enter_context(os.fdopen(descriptor, "w", 1, "utf-8"))
        going = _Going(Path(env["TMPDIR"], Path(path).name))

        def record(text: str) -> None:
            going.unseen.add(text)
            print(text, end="", file=log, flush=True)

        if self._shared.backend.own_loopback:
            await self._start_services(started.services, spec, env, record)
        running = started.sandbox.command([SHELL, "-c", "--", command], env, record)
        going.command = await self._stack.enter_async_context(running)
        self._background.append(going)
        ran = await going.after(patience)
        if isinstance(ran, Finished) and ran.exit_code == 0:  # what it started goes on
            return Background(going.command.pid, going.log, ran.output)
        return ran

    async def wait(self, pid: int | None, seconds: float) -> Background | Finished | None:
        """For that background command, or else the latest. None if there is no such one."""
        named = [going for going in self._background if pid in (None, going.command.pid)]
        return await named[-1].after(seconds) if named else None

    async def open(
        self, spec: SandboxSpec, on_trouble: Listener
    ) -> tuple[RunningSandbox, dict[str, str]]:
        """A sandbox for one program alone, and its variables."""
        started, env = await self._ready(spec, on_trouble)
        return started.sandbox, env

    @asynccontextmanager
    async def entered(
        self, spec: SandboxSpec, on_output: Listener
    ) -> AsyncIterator[tuple[RunningSandbox, dict[str, str]]]:
        """The sandbox itself and its variables, with the services running."""
        started, env = await self._ready(spec)
        async with self._with_services(started, spec, env, on_output):
            yield started.sandbox, env

    def _allowlist(self, spec: SandboxSpec) -> Allowlist:
        allowlist = self._shared.allowlist().plus(spec.hosts)
        return replace(allowlist, indexes=tuple(indexes.addresses())) if spec.network else allowlist

    def _blocked(
        self, started: _Started, spec: SandboxSpec, signs: Signs, status: int | None
    ) -> Iterator[Blocked]:
        allowlist, confinement = self._allowlist(spec), self._shared.backend.confinement
        yield from started.sandbox.take_blocked()
        if confinement.network and not spec.network:
            yield from (host for host in sorted(signs.hosts) if not allowlist.names(host.host))
        if status == 0:
            return
        if self._shared.backend.name != "none":
            hidden = self._shared.host.hidden_among(sorted(signs.paths), spec, started.view)
            yield from (HiddenPath(str(path)) for path in hidden)
        could_help = spec.gets_index_passwords(replace(allowlist, index_passwords=True))
        was_turned_away = signs.login or not started.sandbox.reached.isdisjoint(allowlist.indexes)
        if (
            could_help
            and was_turned_away
            and not allowlist.index_passwords
            and any(indexes.secrets())
        ):
            yield IndexPasswords()

    async def _ready(
        self, spec: SandboxSpec, on_trouble: Listener | None = None
    ) -> tuple[_Started, dict[str, str]]:
        backend, host = self._shared.backend, self._shared.host
        if not spec.worktree.is_dir():
            raise FileNotFoundError(f"its worktree {spec.worktree} is gone")
        spec.prepare()
        allowlist = self._allowlist(spec)
        if not backend.own_loopback:
            ports = allowlist.ports | await self._free_service_ports()
            spec = replace(spec, ports=tuple(sorted(ports)))
        if backend.name != "none":
            await host.lend_history(spec, self._stack)
        temp = backend.temp(spec)
        view = host.view(spec, [temp, *backend.system_temp], allowlist)
        env = backend.environment(host.environment(spec, backend.seen_as(temp), allowlist))
        # A sandbox holds on to the very files that it started with, and git replaces its own.
        key = (*view.items(), *map(_identity, view), spec.network, spec.ports)
        host.fill_home(spec, allowlist)
        async with self._starting:
            if key not in self._started or not self._started[key].sandbox.is_alive:
                self._started[key] = await self._start_sandbox(spec, view, env, on_trouble)
            await self._started[key].sandbox.allow(allowlist)
        return self._started[key], env

    async def _free_service_ports(self) -> set[int]:
        """A repository names them, so one that another program holds must stay shut."""
        shared, ports = self._shared, {service.port for service in self._services.values()}
        if ports and not shared.service_ports.locked():  # or one of ours may be what answers
            async with shared.service_ports:
                shared.taken_ports = {port for port in ports if await is_held(port)}
        return ports - shared.taken_ports

    async def _start_sandbox(
        self, spec: SandboxSpec, view: View, env: Mapping[str, str], on_trouble: Listener | None
    ) -> _Started:
        stack = await self._stack.enter_async_context(AsyncExitStack())
        sandbox, trouble = RunningSandbox(self._shared.backend, spec, stack), Excerpt(500, 1500)
        try:
            await sandbox.start(view, env, self._shared.limits, on_trouble or trouble.add)
        except ConnectionError:
            await stack.aclose()  # which reads its error output to the end
            raise CannotStart(f"the sandbox failed. {trouble.text().strip()}") from None
        return _Started(sandbox, Services(self._services, sandbox, self._stack), trouble, view)

    @asynccontextmanager
    async def _with_services(
        self, started: _Started, spec: SandboxSpec, env: Mapping[str, str], record: Listener
    ) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            services = started.services
            if self._services and not self._shared.backend.own_loopback:
                await stack.enter_async_context(self._shared.service_ports)
                services = Services(self._services, started.sandbox, stack)
            await self._start_services(services, spec, env, record)
            yield

    async def _start_services(
        self, services: Services, spec: SandboxSpec, env: Mapping[str, str], record: Listener
    ) -> None:
        """A command with the network has a sandbox apart, which they would start in again."""
        if not spec.network and (trouble := await services.start(env, self._shared.taken_ports)):
            if self._needs_services:
                raise CannotStart(trouble)
            record(f"[{trouble.strip()}]\n")
