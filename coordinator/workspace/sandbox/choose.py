"""Finds the best back end that really confines a command on this machine."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from coordinator.domain.errors import UsageError
from coordinator.domain.network import Allowlist, Service
from coordinator.domain.text import first_line
from coordinator.workspace.sandbox.backends.base import Backend, Name
from coordinator.workspace.sandbox.backends.bubblewrap import Bubblewrap
from coordinator.workspace.sandbox.backends.landlock import Landlock
from coordinator.workspace.sandbox.backends.seatbelt import Seatbelt
from coordinator.workspace.sandbox.backends.temp import remove_unused
from coordinator.workspace.sandbox.machine.host import Host
from coordinator.workspace.sandbox.processes.process_tree import Limits
from coordinator.workspace.sandbox.runner import Sandbox
from coordinator.workspace.sandbox.spec import SandboxSpec
from coordinator.workspace.sandbox.view import real, shared_folders, view_of

Preference = Literal["auto", Name]

CANDIDATES: list[tuple[Name, str, Callable[[], Backend]]] = [
    ("bubblewrap", "linux", Bubblewrap),
    ("landlock", "linux", partial(Landlock, own_network=True)),
    ("landlock", "linux", partial(Landlock, own_network=False)),
    ("seatbelt", "darwin", Seatbelt.for_this_user),
]
PROBE = "echo > inside && ! (echo > ../outside) && ! (read line < ../secret/key) && echo confined"


def open_sandbox(
    preference: Preference,
    *,
    checkout: Path,
    hidden: Sequence[Path],
    packages: Path,
    marker: str,
    memory_mb: int,
    max_processes: int,
    pass_env: Sequence[str] = (),
    services: Mapping[str, Service] = {},
    allowlist: Callable[[], Allowlist] = Allowlist,  # asked before each command
) -> Sandbox:
    backend = _choose(preference)
    remove_unused()
    host = Host(checkout, hidden, packages, marker, pass_env)
    return Sandbox(backend, host, Limits(memory_mb, max_processes), services, allowlist)


def _choose(preference: Preference) -> Backend:
    troubles: dict[str, str] = {}
    for name, platform, create in CANDIDATES:
        if platform == sys.platform and preference in ("auto", name):
            try:
                return _probed(create())
            except (OSError, subprocess.SubprocessError) as error:
                troubles[name] = first_line(str(error), 200)
    if preference == "none":
        return Backend()
    if preference == "auto":
        tried = ", ".join(f"{name} failed ({why})" for name, why in troubles.items())
        backend = Backend()
        backend.gaps += (f"no sandbox works here: {tried or f'there is none for {sys.platform}'}",)
        return backend
    trouble = troubles.get(preference, f"it does not exist on {sys.platform}")
    raise UsageError(
        f"The {preference} sandbox does not work here: {trouble}. "
        'Fix that, or set sandbox to "auto" to use the best one that does.'
    )


def _probed(backend: Backend) -> Backend:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        spec = SandboxSpec(root / "worktree", root / "scratch")
        spec.prepare()
        spec.worktree.mkdir()
        (root / "secret").mkdir()
        (root / "secret/key").write_text("key\n")
        view = view_of(
            ("hidden", [*real(shared_folders()), root / "secret"]),
            ("read", [root]),
            ("write", [spec.worktree, spec.scratch]),
        )
        with backend.wrap(["/bin/sh", "-c", PROBE], spec, view) as (argv, descriptors):
            result = subprocess.run(
                argv, pass_fds=descriptors, input="", capture_output=True, text=True, timeout=30
            )
    if result.stdout != "confined\n":
        raise OSError(result.stderr.strip() or "a trial command was not confined")
    return backend
