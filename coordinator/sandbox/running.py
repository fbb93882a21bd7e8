"""A sandbox that has started, and runs commands until it is closed."""

import socket
from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

import psutil

from coordinator.domain.network import Address, Allowlist
from coordinator.sandbox.backends.base import Backend
from coordinator.sandbox.network.connections import Connections
from coordinator.sandbox.network.refusals import Refusals, machine_ports, watched
from coordinator.sandbox.paths import View
from coordinator.sandbox.processes import command, process
from coordinator.sandbox.processes.channel import Channel, script
from coordinator.sandbox.processes.command import Command
from coordinator.sandbox.processes.process import Launch, Listener
from coordinator.sandbox.processes.process_tree import SESSION_MARK, Limits, children, ports_held_by
from coordinator.sandbox.spec import SandboxSpec
from coordinator.workspace import programs


def _for_the_keeper(env: Mapping[str, str]) -> dict[str, str]:
    """It starts outside the sandbox, so no search path may lead it to the repository's files."""
    paths = {name: path for name, path in programs.search_paths().items() if "LD_" in name}
    return paths | {SESSION_MARK: env[SESSION_MARK], "LC_ALL": "C.UTF-8"}


class RunningSandbox:
    process: Process

    def __init__(self, backend: Backend, spec: SandboxSpec, stack: AsyncExitStack) -> None:
        """`stack` closes it. A ConnectionError from any method means that it has died."""
        self._backend, self._spec, self._stack = backend, spec, stack
        self._control, self._servers_end = map(stack.enter_context, socket.socketpair())
        self.channel = Channel(self._control)
        self._connections = Connections(self.channel, stack, backend.own_loopback, spec.network)
        self._refusals = Refusals([])
        self._commands = 0
        self._inside: list[psutil.Process] = []  # its first process, once that is needed

    async def start(
        self, view: View, env: Mapping[str, str], limits: Limits, on_trouble: Listener
    ) -> None:
        given = self._servers_end.fileno()
        written = (self._spec.scratch, self._backend.temp(self._spec))
        server = script("server.py", given)
        with self._servers_end, self._backend.wrap(server, self._spec, view) as (argv, descriptors):
            launch = Launch(argv, _for_the_keeper(env), limits, written, (given, *descriptors))
            launch = replace(launch, is_busy=lambda: self._commands > 0)
            self.process = await self._stack.enter_async_context(process.spawn(launch, on_trouble))
        (await self.channel.send({})).close()  # it has started
        if self._backend.own_loopback:
            self._refusals = await self._stack.enter_async_context(watched(self.channel))

    @property
    def is_alive(self) -> bool:
        try:
            return bool(self._control.recv(1, socket.MSG_DONTWAIT))
        except OSError as error:
            return isinstance(error, BlockingIOError)

    async def allow(self, allowlist: Allowlist) -> None:
        if self._backend.name != "none":
            await self._connections.allow(allowlist)

    @property
    def reached(self) -> set[Address]:
        return self._connections.reached

    def take_blocked(self) -> list[Address]:
        """What it has kept its commands from reaching, since it was last asked."""
        local = [Address("localhost", port) for port in self._refusals.take()]
        return [*local, *self._connections.take_blocked()]

    def listening(self) -> set[int]:
        """Blocks. Its ports, and never those of the person's own programs."""
        if not self._backend.own_loopback:
            return ports_held_by(children(self.process.pid, recursive=True))
        self._inside = self._inside or children(self.process.pid)
        with suppress(OSError, IndexError):  # it has died
            return machine_ports(self._inside[0].pid)
        return set()

    @asynccontextmanager
    async def command(
        self, argv: Sequence[str], env: Mapping[str, str], listener: Listener
    ) -> AsyncIterator[Command]:
        folder, env = self._spec.worktree.resolve(), self._connections.environment(env)
        self._commands += 1
        try:
            async with command.started(self.channel, argv, folder, env, listener) as started:
                yield started
        finally:
            self._commands -= 1

    async def become(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        """Put this program in the server's place, so that `process` is the program's."""
        if self._backend.name != "none" and not self._spec.network:
            await self._connections.open_proxy()  # which learns the name of a blocked host
        folder, env = str(self._spec.worktree.resolve()), self._connections.environment(env)
        self._commands += 1
        line = await self.channel.send({"become": {"command": argv, "folder": folder, "env": env}})
        line.close()
