"""A worktree's own git directory, laid out as gitrepository-layout(5) describes.

`git worktree add` fails when two run at once, and records the directory's name only in a file
that an agent can rewrite. Here the name follows from the worktree's path, and the directory
appears and disappears by a rename.
"""

import hashlib
import os
import shutil
from pathlib import Path

from coordinator.journal.whole_file import write_whole
from coordinator.workspace.git import trees
from coordinator.workspace.git.command import require_present
from coordinator.workspace.git.filters import lend_filter_keys
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import delete, exact_pattern, read_line, write_line

_SPARSE_PATTERNS = "info/sparse-checkout"
# Follows the user's own per-worktree config. Cone mode could not name single files.
_OWN_CONFIG = """
[core]
bare = false
sparseCheckoutCone = false
worktree = "{path}"
[index]
sparse = false"""


class Registration:
    def __init__(self, repository: Repository, worktree: Path) -> None:
        self._repository = repository
        self._worktree = worktree
        name = "coordinator-" + hashlib.sha256(os.fsencode(worktree)).hexdigest()[:16]
        self.git_dir = repository.location.git_dir / "worktrees" / name
        self._draft = repository.location.git_dir / name

    def add(self, commit: str) -> None:
        require_present(self._repository.location.git_dir)  # or this would make it again
        self.remove()
        write_line(self._draft / "HEAD", commit)
        write_line(self._draft / "commondir", "../..")
        write_line(self._draft / "gitdir", self._worktree / ".git")
        if (self._repository.location.git_dir / "reftable").is_dir():
            (self._draft / "reftable").mkdir()
        if config := read_line(self._repository.own_git_dir / "config.worktree"):
            path = str(self._worktree).replace("\\", "\\\\").replace('"', '\\"')
            write_line(self._draft / "config.worktree", config + _OWN_CONFIG.format(path=path))
        lend_filter_keys(self._repository, self._draft)
        self.link()  # first, or `git worktree prune` would take the directory for a leftover
        self.git_dir.parent.mkdir(exist_ok=True)
        self._draft.rename(self.git_dir)

    def link(self) -> None:
        """Write the `.git` file. Only git commands that others run in the worktree read it."""
        if self.git_dir.is_dir():  # the repository may have moved
            lend_filter_keys(self._repository, self.git_dir)
        delete(self._worktree / ".git")
        write_line(self._worktree / ".git", f"gitdir: {self.git_dir}")

    def remove(self) -> None:
        delete(self._draft)
        if self.git_dir.exists():
            delete(self.git_dir.rename(self._draft))

    def publish(self, index: Path) -> None:
        """Make a copy of this index the one that other git commands see."""
        Path(shutil.copy2(index, self.git_dir / "index.new")).replace(self.git_dir / "index")

    def follow_sparse_checkout(self, commit: str, tree: str) -> None:
        """Hold what the user's checkout holds, and every file that the session has changed."""
        repository = self._repository
        if not (patterns := read_line(repository.own_git_dir / _SPARSE_PATTERNS)):
            return
        start = repository.resolve("HEAD")
        fork = start and repository.git.ask("merge-base", start, commit)
        changes = trees.changes(repository.git, fork or commit, tree)
        lines = [patterns, *(exact_pattern(change.path) for change in changes)]
        write_whole(self.git_dir / _SPARSE_PATTERNS, os.fsencode("\n".join([*lines, ""])))
