"""What `setup` installed and what builds cached, kept for a repository's later worktrees."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from coordinator.checks.environment.setup_commands import shapes_install
from coordinator.checks.probes.python.check_probe.marks import SAVED_CODE
from coordinator.domain.errors import UsageError
from coordinator.sandbox.spec import SandboxSpec
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.worktrees import saved_files

KEPT = 4
LIFETIME = 7 * 24 * 3600  # seconds; a dependency that is not pinned moves on
TOOLS = ("python3", "node", "npm", "pnpm", "yarn", "bun", "uv", "poetry", "cargo", "go", "ruby")


@dataclass(frozen=True)
class InstallCache:
    """Only what was made from a commit that the person approved may be saved."""

    folder: Path
    repository: Repository

    def save(self, command: str, commit: str, spec: SandboxSpec, installed: Sequence[str]) -> None:
        paths = [f"worktree/{path}" for path in installed] + [f"scratch/{spec.home.name}"]
        with suppress(OSError, UsageError):  # the next worktree then installs for itself
            saved_files.save(self._entry(command, commit), _roots(spec), paths)
            entries = sorted((self.folder / "installs").iterdir(), key=os.path.getmtime)
            for entry in entries[:-KEPT]:
                saved_files.discard(entry)

    def restore(self, command: str, commit: str, spec: SandboxSpec) -> bool:
        entry = self._entry(command, commit)
        fresh = entry.exists() and time.time() - entry.stat().st_mtime < LIFETIME
        return fresh and saved_files.restore(entry, _roots(spec))

    def save_build_caches(self, spec: SandboxSpec) -> None:
        """Cargo's, Go's and our Python probe's, which all know what is out of date."""
        paths = [f"worktree/{target}" for target in cargo_targets(spec.worktree)]
        own = ("cache/go-build", SAVED_CODE)
        paths += (f"scratch/{folder}" for folder in own if (spec.scratch / folder).is_dir())
        if paths:
            with suppress(OSError, UsageError):
                saved_files.save(self.folder / "builds", _roots(spec), paths)

    def restore_build_caches(self, spec: SandboxSpec) -> None:
        """Only into a new worktree, whose files are all newer than any build."""
        saved_files.restore(self.folder / "builds", _roots(spec))

    def _entry(self, command: str, commit: str) -> Path:
        files = self.repository.files(commit)
        manifests = [(path, blob) for path, blob in files.items() if shapes_install(path)]
        programs = [Path(path).resolve() for path in map(shutil.which, TOOLS) if path]
        tools = [(program, program.stat().st_mtime) for program in programs]
        key = ascii((command, manifests, tools)).encode()
        return self.folder / "installs" / sha256(key).hexdigest()[:16]


def cargo_targets(worktree: Path) -> list[str]:
    """Any other tool's `target` may hold what an earlier commit built, and so is never kept."""
    marks = (f"{folders}target/.rustc_info.json" for folders in ("", "*/"))
    found = (mark.parent for pattern in marks for mark in worktree.glob(pattern))
    return [str(target.relative_to(worktree)) for target in found]


def _roots(spec: SandboxSpec) -> saved_files.Roots:
    return {"worktree": spec.worktree.resolve(), "scratch": spec.scratch.resolve()}
