"""Move a branch without harming anything in a checkout of it."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from coordinator.domain.text import listing
from coordinator.workspace.git import trees
from coordinator.workspace.git.checkouts import checkout_of, under_way
from coordinator.workspace.git.command import Git, GitError
from coordinator.workspace.git.over_snapshot import edited_since, replace_snapshot
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import folders_of, occupants, within

LOCK_SECONDS = 1.0  # an editor's background `git status` holds the index for a moment
TURN_SECONDS = 15.0  # for another session's landing

_FAST_FORWARD = (
    *("merge", "--quiet", "--ff-only", "--strategy=ort"),
    *("--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"),
)


class InTheWay(Exception):
    """The branch cannot move until the user does something. Nothing was changed."""

    def __init__(self, message: str, paths: list[str] | None = None) -> None:
        super().__init__(message)
        self.paths = paths or []


class BranchMoved(GitError):
    """The branch is not where the caller last saw it."""


def move_branch(
    repository: Repository, branch: str, old: str | None, new: str, snapshot: str | None = None
) -> None:
    """Move it from old (None: it does not exist yet) to new. Where it is checked out, files too.

    `snapshot` is a commit of the uncommitted work that `new` was built on.
    """
    ref, checkout = f"refs/heads/{branch}", checkout_of(repository, branch)
    with _one_at_a_time(checkout) if checkout else nullcontext():
        now = repository.resolve(ref)
        if now == new:
            return None
        if now != old:
            raise BranchMoved(f"{branch} has moved: it is at {now or 'no commit'}, not at {old}")
        if checkout:
            _require_idle(repository, checkout, ref)
            _require_room(repository, checkout, branch, old, new, snapshot)
            if not snapshot:
                return _fast_forward(checkout, branch, new)
            replace_snapshot(repository, checkout, old or checkout.text("mktree"), snapshot, new)
        repository.git.run("update-ref", "--no-deref", "-m", "coordinator", ref, new, old or "")


def in_the_way(
    repository: Repository, branch: str, new: str, snapshot: str | None = None
) -> list[str]:
    """The user's edited, untracked and ignored files that moving the branch would overwrite."""
    checkout = checkout_of(repository, branch)
    if not checkout:
        return []
    old = repository.resolve(f"refs/heads/{branch}") or checkout.text("mktree")
    if snapshot:
        return edited_since(repository, checkout, old, snapshot, new)
    changes = trees.changes(checkout, old, new)
    added = [c.path for c in changes if c.status == "A" and c.mode != trees.SUBMODULE]
    edits = _edits(checkout, new, {change.path for change in changes})
    return sorted({*edits, *_untracked(repository, checkout, added)})


@contextmanager
def _one_at_a_time(checkout: Git) -> Iterator[None]:
    """Git locks the index and the ref in turn, so two sessions' moves could mix their files."""
    folder = os.open(checkout.git_dir, os.O_RDONLY)  # leaves no file of ours there
    deadline = time.monotonic() + TURN_SECONDS
    try:
        while not _took_lock(folder):
            if time.monotonic() > deadline:
                raise InTheWay(f"Another session is landing in {checkout.work_tree}. Try again.")
            time.sleep(0.05)
        yield
    finally:
        os.close(folder)


def _took_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _require_idle(repository: Repository, checkout: Git, ref: str) -> None:
    if operation := under_way(checkout):
        raise InTheWay(f"{checkout.work_tree} is in the middle of {operation}. Finish it first.")
    # Git moves the files before the ref, so a lock on the ref would stop it half way.
    locks = [checkout.git_dir / "index.lock", checkout.git_dir / "HEAD.lock"]
    locks.append(repository.location.git_dir / f"{ref}.lock")
    deadline = time.monotonic() + LOCK_SECONDS
    while lock := next(filter(Path.exists, locks), None):
        if time.monotonic() > deadline:
            raise InTheWay(f"{lock} exists. If no git command is running there, delete it.")
        time.sleep(0.05)


def _require_room(
    repository: Repository,
    checkout: Git,
    branch: str,
    old: str | None,
    new: str,
    snapshot: str | None,
) -> None:
    where = checkout.work_tree
    if old and not repository.is_ancestor(old, new):
        raise InTheWay(
            f"{branch} is checked out in {where}, so it can only move forward. "
            "Switch to another branch there."
        )
    if paths := in_the_way(repository, branch, new, snapshot):
        raise InTheWay(
            f"Uncommitted files in {where} would be overwritten: {listing(paths, 20)}. "
            "Commit them or move them away.",
            paths,
        )


def _fast_forward(checkout: Git, branch: str, new: str) -> None:
    git = checkout.configured({f"branch.{branch}.mergeOptions": ""})
    try:
        git.with_env(GIT_REFLOG_ACTION="coordinator").run(*_FAST_FORWARD, new)
    except GitError as error:
        if not re.search(r"would be (overwritten|removed)|unmerged files|\.lock'", str(error)):
            raise
        raise InTheWay(str(error), re.findall(r"^\t(.+)", str(error), re.MULTILINE)) from error


def _edits(checkout: Git, new: str, changed: set[str]) -> Iterator[str]:
    """An edit that is staged and already what the new commit holds is in nobody's way."""
    quiet = ("-z", "--no-renames", "--ignore-submodules=all")
    unlike_new = set(checkout.fields("diff-index", "--cached", "--name-only", *quiet, new, "--"))
    folders = {folder for path in changed for folder in folders_of(path)}
    for entry in checkout.fields("status", "--porcelain", "--untracked-files=no", *quiet):
        unstaged, path = entry[1] != " ", entry[3:]
        if (unstaged or path in unlike_new) and (within(path, changed) or path in folders):
            yield path


def _untracked(repository: Repository, checkout: Git, added: list[str]) -> list[str]:
    found = [file for path in added for file in occupants(checkout.work_tree, path)]
    if not found:
        return []
    spelling = str.lower if repository.enabled("core.ignoreCase") else str
    tracked = set(map(spelling, checkout.fields("ls-files", "-z")))
    return [path for path in found if spelling(path) not in tracked]
