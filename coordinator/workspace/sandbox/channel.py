"""The engine's side of the socket to a sandbox's first process, server.py."""

import asyncio
import json
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
PYTHON = Path(sys.executable).resolve()
NEEDED = (Path(sys.base_prefix), PYTHON, SCRIPTS)  # what the server must be able to read


def script(name: str, *descriptors: int) -> list[str]:
    return [str(PYTHON), "-ESsB", str(SCRIPTS / name), *map(str, descriptors)]


class Channel:
    def __init__(self, control: socket.socket) -> None:
        self._control = control

    async def send(self, request: Mapping[str, object], *descriptors: int) -> socket.socket:
        """Returns the line on which the answer comes."""
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self._control, [b"\n"], [theirs.fileno(), *descriptors])
            ours.setblocking(False)
            await asyncio.get_running_loop().sock_sendall(ours, f"{json.dumps(request)}\n".encode())
        except BaseException:
            ours.close()
            raise
        return ours

    async def descriptors(self, request: Mapping[str, object]) -> list[int]:
        with await self.send(request) as line:
            return await received(line)

    async def answers(self, port: int) -> bool:
        """Whether something in the sandbox listens on that port."""
        with await self.send({"probe": port}) as line:
            return bool(await asyncio.get_running_loop().sock_recv(line, 1))


async def received(line: socket.socket) -> list[int]:
    """The descriptors that the other side sends; none if it hangs up."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(line, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(line)
    with suppress(ConnectionError):
        return socket.recv_fds(line, 1, 2)[1]
    return []
