"""Linux, with bubblewrap: a command gets its own mounts, processes and network."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from coordinator.domain.command_policy import Confinement
from coordinator.sandbox.backends.base import Backend, Wrapped
from coordinator.sandbox.paths import Access, View, access_to, is_within, real
from coordinator.sandbox.spec import SandboxSpec
from coordinator.workspace import programs
from coordinator.workspace.paths import read_line

TMP = Path("/tmp")
ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
SYSTEM = ("--dev", "/dev", "--proc", "/proc")
# With a shell as process 1, bubblewrap returns only when the kernel has ended all the others.
INIT = ("/bin/sh", "-c", '"$@"; exit', "sandbox")

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR = """AppArmor forbids it to make user namespaces, as on Ubuntu from 23.10. Allow it with:
  echo 'abi <abi/4.0>, profile bwrap {0} flags=(unconfined) {{ userns, }}' |
    sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"""
NO_NAMESPACES = """It needs user namespaces. On a machine of your own, allow them with:
  sudo sysctl -w user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1
Start a Docker container with:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\
  --security-opt systempaths=unconfined"""


def advice(complaint: str) -> str:
    """What to type, given what bubblewrap said."""
    if not (program := programs.which("bwrap")):
        return "Install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`."
    is_restricted = read_line(APPARMOR_SWITCH) == "1"
    if "RTM_NEWADDR" in complaint or (is_restricted and "bwrap:" in complaint):
        return APPARMOR.format(Path(program).resolve())
    return NO_NAMESPACES if re.search("namespace|uid map|mount proc", complaint) else ""


class Bubblewrap(Backend):
    name = "bubblewrap"
    gaps = ()
    confinement = Confinement(files=True, network=True)
    own_loopback = mounts = True

    def __init__(self) -> None:
        if not (program := programs.which("bwrap")):
            raise OSError("bwrap is not installed")
        self._program = str(Path(program).absolute())

    def temp(self, spec: SandboxSpec) -> Path:
        return spec.temp

    def seen_as(self, temp: Path) -> Path:
        return TMP

    @contextmanager
    def wrap(self, argv: Sequence[str], spec: SandboxSpec, view: View) -> Iterator[Wrapped]:
        mounts = _mounts({**view, **dict.fromkeys(_host_sockets(view), "hidden")}, spec.temp)
        start = ["--chdir", str(spec.worktree.resolve()), "--as-pid-1", "--", *INIT, *argv]
        yield [self._program, *ISOLATION, *SYSTEM, *mounts, *start], ()


def _mounts(view: View, temp: Path) -> list[str]:
    # A command must not be able to swap a link in where the next one's mounts start or end.
    # A mount point cannot be moved, so `temp` is one, as is each folder in it that holds others.
    holders = {TMP / path.parts[2] for path in view if is_within(path.parent, TMP)}
    for holder in holders:
        if (planted := temp / holder.name).is_symlink():
            planted.unlink()
    entries: View = {**dict.fromkeys(holders, "hidden"), **view, temp: "write"}
    entries.pop(TMP, None)
    mounts = [word for path, access in entries.items() for word in _mount(path, access)]
    emptied = [path for path, access in entries.items() if access == "hidden" and path.is_dir()]
    # A mere holder stays writable, as its name may be one that tools use: pytest-of-USER, say.
    sealed = [word for path in emptied if path in view for word in ("--remount-ro", str(path))]
    return ["--bind", str(temp), str(TMP), *mounts, *sealed, "--remount-ro", "/"]


def _mount(path: Path, access: Access) -> tuple[str, ...]:
    if isinstance(access, Path):
        return ("--ro-bind", str(access), str(path))
    if access == "link":
        return ("--symlink", str(path.readlink()), str(path))
    if access != "hidden":
        return ("--bind" if access == "write" else "--ro-bind", str(path), str(path))
    return ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", "/dev/null", str(path))


def _host_sockets(view: View) -> list[Path]:
    """Those left in sight: a read-only mount does not stop a connection."""
    table = Path("/proc/net/unix").read_text(errors="surrogateescape").splitlines()
    names = {name for line in table if (name := line.split(maxsplit=7)[-1]).startswith("/")}
    in_sight = (path for path in real(map(Path, names)) if access_to(path, view) == "read")
    return [path for path in in_sight if os.access(path, os.W_OK) and path.is_socket()]
