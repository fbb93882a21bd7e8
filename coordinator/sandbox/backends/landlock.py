"""Linux, with nothing installed: the kernel's Landlock. See landlock(7) for the numbers."""

import os
import stat
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from coordinator.domain.command_policy import Confinement
from coordinator.sandbox.backends.base import Backend, Wrapped, supervised
from coordinator.sandbox.network.refusals import machine_ports
from coordinator.sandbox.paths import View, is_within
from coordinator.sandbox.scripts.supervisor import call
from coordinator.sandbox.spec import SandboxSpec

CREATE_RULESET, ADD_RULE = 444, 445
PATH_RULE, PORT_RULE = 1, 2
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
TRUNCATE, IOCTL, RESOLVE_UNIX = 1 << 14, 1 << 15, 1 << 16
READ, EVERYTHING = EXECUTE | READ_FILE | READ_DIR, (1 << 17) - 1
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL | RESOLVE_UNIX
CONNECT_TCP = 2
SCOPE_ABSTRACT_SOCKETS, SCOPE_SIGNALS = 1, 2

# The version of the interface that brought each ability.
MOVES, TRUNCATION, PORTS, IOCTLS, SCOPES, SOCKETS = 2, 3, 4, 5, 6, 9
RIGHTS_KNOWN = {1: 13, MOVES: 14, TRUNCATION: 15, IOCTLS: 16, SOCKETS: 17}

OPEN_SOCKETS = "the machine's Unix sockets can be reached"
NO_MOVES = "no file can be moved or linked to another folder, which breaks cargo"

DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
# The rest of /dev stays shut: root could read any file from the disk's own device.
KERNEL_VIEW: View = {Path("/proc"): "read", **{Path("/dev", name): "write" for name in DEVICES}}


def kernel_abi() -> int:
    return call("syscall", CREATE_RULESET, 0, 0, 1)


class Landlock(Backend):
    name = "landlock"

    def __init__(self, *, own_network: bool) -> None:
        self._abi, self.own_loopback = kernel_abi(), own_network
        count = max(count for abi, count in RIGHTS_KNOWN.items() if abi <= self._abi)
        self._known = (1 << count) - 1
        self.confinement = Confinement(
            files=self._abi >= TRUNCATION, network=own_network, signals=self._abi >= SCOPES
        )
        gaps = {
            "the network is open": not own_network and self._abi < PORTS,
            "UDP and high TCP ports are open": not own_network and self._abi >= PORTS,
            "any file can be emptied": self._abi < TRUNCATION,
            "other processes can be signalled": self._abi < SCOPES,
            OPEN_SOCKETS: self._abi < SOCKETS,
            NO_MOVES: self._abi < MOVES,
            "file names, modes and times are not guarded": True,
        }
        if self._abi < SOCKETS:
            self.way_out = f"{OPEN_SOCKETS}, such as Docker's or your desktop's"
        elif not own_network:
            self.way_out = "without user namespaces, it cannot shut the network"
        if self._abi < MOVES:
            why = f"Under this kernel's Landlock, {NO_MOVES}. Use bubblewrap, or Linux 5.19."
            self.hints = {"cross-device link": why}
        self.gaps = tuple(gap for gap, applies in gaps.items() if applies)

    @contextmanager
    def wrap(self, argv: Sequence[str], spec: SandboxSpec, view: View) -> Iterator[Wrapped]:
        by_port = not self.own_loopback and self._abi >= PORTS
        scopes = SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS if self._abi >= SCOPES else 0
        handled = struct.pack("QQQ", self._known, CONNECT_TCP if by_port else 0, scopes)
        ruleset = call("syscall", CREATE_RULESET, handled, len(handled), 0)
        try:
            for path, rights in _grants({**KERNEL_VIEW, **view}):
                _allow_path(ruleset, path, rights & self._known)
            if by_port:
                _allow_ports(ruleset, spec.ports)
            yield supervised(argv, spec, ruleset, self.own_loopback), (ruleset,)
        finally:
            os.close(ruleset)


def _grants(view: View) -> Iterator[tuple[Path, int]]:
    yield Path("/"), READ_DIR  # tools list the folders above their own
    hidden = [path for path, access in view.items() if access not in ("read", "write")]
    for path, access in view.items():
        if access == "write":
            yield path, EVERYTHING
        elif access == "read":
            yield from ((part, READ) for part in _around(path, hidden))


def _around(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """All of `path` but what is hidden. Landlock can only allow, so name each neighbour."""
    inside = [entry for entry in hidden if is_within(entry, path)]
    if not inside:
        yield path
    elif path not in inside:
        with suppress(OSError):
            for child in path.iterdir():
                yield from _around(child, inside)


def _allow_path(ruleset: int, path: Path, rights: int) -> None:
    with suppress(OSError):  # what cannot be allowed stays forbidden
        handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            rights &= EVERYTHING if stat.S_ISDIR(os.fstat(handle).st_mode) else FILE_RIGHTS
            call("syscall", ADD_RULE, ruleset, PATH_RULE, struct.pack("=Qi", rights, handle), 0)
        finally:
            os.close(handle)


def _allow_ports(ruleset: int, opened: Sequence[int]) -> None:
    """Landlock knows ports, not hosts. A test's own server usually listens on an ephemeral one."""
    first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    for port in {*range(first, last + 1)} - machine_ports() | {*opened}:
        call("syscall", ADD_RULE, ruleset, PORT_RULE, struct.pack("QQ", CONNECT_TCP, port), 0)
