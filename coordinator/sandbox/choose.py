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
from coordinator.domain.settings import FrozenSettings, Settings
from coordinator.domain.text import first_line
from coordinator.journal.folder import SessionFolder, home
from coordinator.journal.remembered_access import standing_allowlist
from coordinator.sandbox.backends import bubblewrap
from coordinator.sandbox.backends.base import Backend, Name
from coordinator.sandbox.backends.landlock import Landlock
from coordinator.sandbox.backends.seatbelt import Seatbelt
from coordinator.sandbox.backends.temp import remove_unused
from coordinator.sandbox.machine.system import system_folders
from coordinator.sandbox.paths import reached, view_of
from coordinator.sandbox.processes.process_tree import Limits
from coordinator.sandbox.runner import Sandbox
from coordinator.sandbox.spec import SandboxSpec
from coordinator.sandbox.what_commands_see import Host
from coordinator.settings.layers import user_file
from coordinator.workspace import programs

Preference = Literal["auto", Name]

CANDIDATES: list[tuple[Name, str, Callable[[], Backend]]] = [
    ("bubblewrap", "linux", bubblewrap.Bubblewrap),
    ("landlock", "linux", partial(Landlock, own_network=True)),
    ("landlock", "linux", partial(Landlock, own_network=False)),
    ("seatbelt", "darwin", Seatbelt.for_this_user),
]
NO_SANDBOX = "No sandbox works here, so nothing was run."
RUN_ANYWAY = (
    'To let agents and checks read and change all your files, set `sandbox = "none"` in {}.'
)
PROBE = "echo > inside && ! (echo > ../outside) && ! (read line < ../secret/key) && echo confined"


def sandbox_for(
    settings: Settings,
    rules: FrozenSettings,
    checkout: Path,
    folder: SessionFolder,
    allowlist: Callable[[], Allowlist] | None = None,
) -> Sandbox:
    cluster = settings.cluster
    cluster_key = cluster and (cluster.tls_key or cluster.tls_cert)
    private = [*rules.hide, *([cluster_key] if cluster_key else [])]
    return open_sandbox(
        rules.sandbox,
        checkout=checkout,
        hidden=[home(), user_file().parent, *(checkout / Path(p).expanduser() for p in private)],
        packages=folder.caches / "packages",
        marker=str(folder.path),
        memory_mb=settings.memory_mb,
        max_processes=settings.max_processes,
        pass_env=rules.pass_env,
        commands=rules.commands,
        services=rules.services,
        allowlist=allowlist or partial(standing_allowlist, settings, folder.path.parents[1]),
    )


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
    commands: str = "",  # the project's own, for the variables that they name
    services: Mapping[str, Service] = {},
    allowlist: Callable[[], Allowlist] = Allowlist,  # asked before each command
) -> Sandbox:
    programs.distrust(checkout)
    backend = choose_backend(preference)
    remove_unused()
    host = Host(checkout, hidden, packages, marker, pass_env, commands, backend.mounts)
    return Sandbox(backend, host, Limits(memory_mb, max_processes), services, allowlist)


def choose_backend(preference: Preference) -> Backend:
    """The best one. Only by its name is one chosen that has a way out, or that confines nothing."""
    if preference == "none":
        return Backend()
    troubles: dict[str, str] = {}
    for name, platform, create in CANDIDATES:
        if platform == sys.platform and preference in ("auto", name):
            try:
                backend = _probed(create())
            except (OSError, subprocess.SubprocessError) as error:
                why = first_line(str(error), 200)
                advice = bubblewrap.advice(why) if name == "bubblewrap" else ""
                troubles[name] = f"{name} does not work here: {why}\n{advice}".strip()
                continue
            if preference == name or not backend.way_out:
                backend.passed_over = [why for other, why in troubles.items() if other != name]
                return backend
            accept = f'To accept that, set `sandbox = "{name}"`.'
            troubles[name] = f"{name} leaves a way out: {backend.way_out}. {accept}"
            break
    said = list(troubles.values()) or [f"There is none of that kind for {sys.platform}."]
    if preference != "auto":
        raise UsageError("\n".join([*said, 'Fix that, or set `sandbox = "auto"`.']))
    raise UsageError("\n".join([NO_SANDBOX, *said, RUN_ANYWAY.format(user_file())]))


def _probed(backend: Backend) -> Backend:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        spec = SandboxSpec(root / "worktree", root / "scratch")
        spec.prepare()
        spec.worktree.mkdir()
        (root / "secret").mkdir()
        (root / "secret/key").write_text("key\n")
        view = view_of(
            *reached("read", [*system_folders(), root]),
            ("hidden", [root / "secret"]),
            ("write", [spec.worktree, spec.scratch]),
        )
        with backend.wrap(["/bin/sh", "-c", PROBE], spec, view) as (argv, descriptors):
            result = subprocess.run(
                argv,
                pass_fds=descriptors,
                input="",
                capture_output=True,
                text=True,
                timeout=30,
                cwd="/",
                env=programs.search_paths(),
            )
    if result.stdout != "confined\n":
        raise OSError(result.stderr.strip() or "a trial command was not confined")
    return backend
