"""What a back end is, and the one that confines nothing."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from coordinator.domain.command_policy import Confinement
from coordinator.sandbox.backends.temp import short_temp
from coordinator.sandbox.paths import View
from coordinator.sandbox.spec import SandboxSpec
from coordinator.workspace import programs

Name = Literal["bubblewrap", "landlock", "seatbelt", "none"]
Wrapped = tuple[list[str], tuple[int, ...]]  # a command line, and the descriptors it inherits
SHELL = programs.which("bash") or "/bin/sh"
PROXY = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)


class Backend:
    name: Name = "none"
    gaps: tuple[str, ...] = ("commands can read and change your files", "the network is open")
    confinement = Confinement(files=False, network=False, signals=False)
    own_loopback = False
    mounts = False  # whether it can show one file in another's place
    system_temp: tuple[Path, ...] = ()  # shared folders without which the system's own tools fail
    way_out: str | None = None  # a gap through which a command could control the machine
    passed_over: Sequence[str] = ()  # why no better one is used, and what to do about it
    hints: Mapping[str, str] = {}  # by the words of an error that this back end causes

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """With no sandbox there is no proxy of ours, so commands get the user's."""
        proxies = {name: value for name, value in os.environ.items() if PROXY.fullmatch(name)}
        return {**(proxies if self.name == "none" else {}), **env}

    def temp(self, spec: SandboxSpec) -> Path:
        """The sandbox's temp folder on this machine."""
        return short_temp(spec)

    def seen_as(self, temp: Path) -> Path:
        """The same folder, as its commands name it."""
        return temp

    @contextmanager
    def wrap(self, argv: Sequence[str], spec: SandboxSpec, view: View) -> Iterator[Wrapped]:
        yield supervised(argv, spec), ()


def supervised(
    argv: Sequence[str], spec: SandboxSpec, ruleset: int = -1, own_network: bool = False
) -> list[str]:
    """The command line that runs `argv` under supervisor.py."""
    supervisor = Path(__file__).parents[1] / "scripts/supervisor.py"
    options = (os.getpid(), spec.worktree.resolve(), ruleset, int(own_network))
    return [sys.executable, "-ISB", str(supervisor), *map(str, options), *argv]
