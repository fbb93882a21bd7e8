"""A detached worktree in which an agent works or checks run.

Every command here uses an index that only this class writes, so nothing that someone stages,
commits or marks as unchanged in the worktree can slip into a patch or stay out of it.
"""

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from coordinator.domain.patches.left_out import LeftOut
from coordinator.journal.whole_file import write_whole
from coordinator.workspace.git.command import Git, GitError
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.git.three_way import Conflict, combine
from coordinator.workspace.paths import delete, is_folder, make_writable, read_line
from coordinator.workspace.worktrees.copy_files import copy_ignored
from coordinator.workspace.worktrees.git_dir import Registration
from coordinator.workspace.worktrees.left_out import find_left_out
from coordinator.workspace.worktrees.snapshot import DEPENDENCIES, excluding, stage
from coordinator.workspace.worktrees.submodules import fill_submodules

__all__ = ["Conflict", "Worktree", "finish_removals"]

_CONFIG = {
    # Files hold the bytes and modes that were committed, and every edit is noticed.
    "core.autocrlf": "false",
    "core.checkStat": "default",
    "core.fileMode": "true",
    "core.trustctime": "true",
    "checkout.workers": "0",  # one for each core
    # A large file that the user has not fetched stays a pointer.
    "lfs.skipDownloadErrors": "true",
}


class Worktree:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.path = path
        self.repository = repository
        self.before_overwriting: Callable[[], None] = lambda: None

    @cached_property
    def git(self) -> Git:
        """Others use it only to read, as with `grep` and `ls-files`."""
        location = self.repository.location
        config = _CONFIG | {"lfs.url": location.git_dir.as_uri()}  # offline
        git = Git(self._registration.git_dir, self._real_path, config, checkout=location.root)
        return git.with_index(self._index)

    def exists(self) -> bool:
        return is_folder(self.path) and bool(self.base)

    @property
    def base(self) -> str:
        return read_line(self._base_file)

    def create(self, commit: str) -> None:
        self.before_overwriting()
        self._discard()
        self._registration.add(commit)
        self.checkout(commit)

    def copy_in(self, globs: Sequence[str]) -> list[str]:
        """Copy the ignored files and folders that match from the user's checkout."""
        return copy_ignored(self.repository, globs, self.path) if globs else []

    def untracked(self) -> list[str]:
        """Ignored paths too. A folder with nothing tracked in it is one path."""
        listing = ("ls-files", "-z", "--others", "--directory", "--no-empty-directory")
        return [path.rstrip("/") for path in self.git.fields(*listing)]

    def checkout(
        self, commit: str, *, setup_files: Sequence[str] = (), named: Sequence[str] = DEPENDENCIES
    ) -> None:
        """Hold exactly that commit, the spared paths, and any folder that is `named`."""
        self.before_overwriting()
        try:
            self._force(commit, setup_files, named)
        except GitError:
            if not is_folder(self.path):
                raise
            make_writable(self.path)
            self._force(commit, setup_files, named)
        self._settle(commit)

    def snapshot(self, *, leave_out: Sequence[str] = (), most_bytes: int | None = None) -> str:
        """The tree of the files as they are. Changes nothing, so any process may ask."""
        with self.git.scratch_index(copy_of=self._index) as git:
            stage(git, leave_out, self._listed("included"), most_bytes)
            return git.write_tree()

    def left_out(
        self, *, leave_out: Sequence[str] = (), written: Collection[str] = ()
    ) -> list[LeftOut]:
        """The files that a snapshot would miss."""
        with self.git.scratch_index(copy_of=self._index) as git:
            stage(git, leave_out, self._listed("included"))
            return find_left_out(git, leave_out, written)

    def include(self, paths: Sequence[str]) -> None:
        """From now on, snapshots hold these files although they look like build output."""
        self._add_to("included", paths)

    def spare(self, paths: Sequence[str]) -> None:
        """From now on, a checkout leaves these untracked paths alone."""
        self._add_to("spared", paths)

    def restore(self, base: str, tree: str, *, leave_out: Sequence[str] = ()) -> None:
        """Put HEAD at base and the files as in tree. What is no part of a patch stays."""
        self._registration.follow_sparse_checkout(base, tree)
        for _ in range(2):  # the first may change a .gitignore, which brings other files to light
            stage(self.git, leave_out, self._listed("included"))
            self.git.run("read-tree", "--reset", "-u", tree)
        self.git.run("update-ref", "--no-deref", "HEAD", base)
        self._settle(base)
        self._unstage(base)

    def rebase(self, onto: str, commit: str, *, setup_files: Sequence[str] = ()) -> Conflict | None:
        """Put HEAD at onto and commit's change in the files, with markers where they conflict."""
        self.checkout(onto, setup_files=setup_files)
        self._registration.follow_sparse_checkout(commit, commit)
        conflict = None
        try:
            combine(self.repository, self.git, commit)
        except Conflict as error:
            conflict = error
        self._settle(onto)
        self._unstage(onto)
        return conflict

    def remove(
        self, *, save_as: str | None, leave_out: Sequence[str] = (), safe: str | None = None
    ) -> str | None:
        """Remove the worktree. Returns the commit under save_as that keeps its changes, if any.

        `safe` is a tree that is kept elsewhere, and so needs no saving.
        """
        saved = self.repository.resolve(save_as) if save_as else None
        if save_as and is_folder(self.path):
            saved = self._save(save_as, saved, leave_out, safe)
        self._discard()
        return saved

    def repair(self) -> None:
        """After a crash, or a move of the repository. Nothing may be running in the worktree."""
        if self.exists():
            self._registration.link()
        for lock in self._registration.git_dir.rglob("*.lock"):
            lock.unlink(missing_ok=True)

    @cached_property
    def _real_path(self) -> Path:
        return self.path.parent.resolve() / self.path.name

    @cached_property
    def _registration(self) -> Registration:
        return Registration(self.repository, self._real_path)

    @property
    def _index(self) -> Path:
        return self._registration.git_dir / "coordinator-index"

    @property
    def _base_file(self) -> Path:
        """Names the commit that the patch is built on. Written last, so it marks a whole one."""
        return self._registration.git_dir / "coordinator-base"

    def _listed(self, name: str) -> list[str]:
        return read_line(self._registration.git_dir / f"coordinator-{name}").split("\0")[1:]

    def _add_to(self, name: str, paths: Sequence[str]) -> None:
        if paths:
            text = "".join(f"\0{path}" for path in sorted({*self._listed(name), *paths})) + "\n"
            write_whole(self._registration.git_dir / f"coordinator-{name}", os.fsencode(text))

    def _force(self, commit: str, setup_files: Sequence[str], named: Sequence[str]) -> None:
        self._registration.follow_sparse_checkout(commit, commit)
        self.git.run("checkout", "--quiet", "--force", "--detach", commit, "--")
        clean = ("clean", "-ffdx", *excluding(named, [*setup_files, *self._listed("spared")]))
        if doomed := self.git.text(*clean, "--dry-run"):
            for folder in re.findall(r"(?m)^Would remove (.+)/$", doomed):
                delete(self.path / folder)  # git would keep us waiting for a large one
            self.git.run(*clean, "--quiet")

    def _settle(self, base: str) -> None:
        fill_submodules(self.git, self.repository.location.root, self._registration.git_dir)
        self._registration.link()
        self._registration.publish(self._index)
        write_whole(self._base_file, base.encode())

    def _unstage(self, base: str) -> None:
        """So that a plain `git diff` in the worktree shows the patch."""
        self.git.with_index(self._registration.git_dir / "index").run("read-tree", "--reset", base)

    def _save(
        self, ref: str, earlier: str | None, leave_out: Sequence[str], safe: str | None
    ) -> str | None:
        if not (base := self.base):  # half made, or its git directory is gone
            base = self.repository.empty_commit()
            self._registration.add(base)
        make_writable(self.path, skip=DEPENDENCIES)
        tree = self.snapshot(leave_out=leave_out)
        parents = [base, earlier] if earlier else [base]
        if tree == safe or tree in map(self.repository.tree, parents):
            return earlier
        saved = self.repository.commit(tree, parents, f"Keep unmerged work of {self.path.name}")
        self.repository.keep(ref, saved)
        return saved

    def _discard(self) -> None:
        # Moved aside first, so that a half-deleted folder is never taken for someone's work.
        aside = self.path.with_name(f".{self.path.name}.removed")
        delete(aside)
        if os.path.lexists(self.path):
            self.path.rename(aside)
        self._registration.remove()
        delete(aside)


def finish_removals(worktrees: Path) -> None:
    """Of those in this folder that a killed process had moved aside."""
    for aside in worktrees.glob(".*.removed"):
        with suppress(OSError):  # it stays for the next time
            delete(aside)
