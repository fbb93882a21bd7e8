"""Where a branch is checked out, and whether git is busy there."""

from pathlib import Path

from coordinator.workspace.git.command import Git
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import read_line

_UNDER_WAY = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or `git am`",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_START": "a bisection",
}
# These detach HEAD, and come back to the branch that they name when they finish.
_RETURNS_TO = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def checkout_of(repository: Repository, branch: str) -> Git | None:
    shared = repository.location.git_dir
    for git_dir in (repository.own_git_dir, shared, *shared.glob("worktrees/*")):
        if _holds(git_dir, branch) and (folder := _folder(repository, git_dir)):
            return Git(git_dir, folder)
    return None


def under_way(checkout: Git) -> str | None:
    return next(
        (what for name, what in _UNDER_WAY.items() if (checkout.git_dir / name).exists()), None
    )


def _holds(git_dir: Path, branch: str) -> bool:
    names = [_head(git_dir), *(read_line(git_dir / file) for file in _RETURNS_TO)]
    return branch in (name.removeprefix("refs/heads/") for name in names)


def _head(git_dir: Path) -> str:
    # Reading the file spares a process for each of a session's worktrees.
    head = read_line(git_dir / "HEAD").partition("ref: ")[2]
    if head == "refs/heads/.invalid":  # the refs are in a reftable
        return Git(git_dir, git_dir).ask("symbolic-ref", "--quiet", "HEAD") or ""
    return head


def _folder(repository: Repository, git_dir: Path) -> Path | None:
    """None for a bare repository, and for a worktree that has been deleted."""
    if git_dir == repository.own_git_dir:
        return repository.location.root
    if link := read_line(git_dir / "gitdir"):
        return (git_dir / link).parent if (git_dir / link).exists() else None
    main = Git(git_dir, git_dir)
    if main.ask("config", "--type=bool", "core.bare") == "true":
        return None
    return (git_dir / (main.ask("config", "core.worktree") or "..")).resolve()
