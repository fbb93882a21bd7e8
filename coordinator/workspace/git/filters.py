"""What clean and smudge filters need in order to work outside the user's checkout."""

from pathlib import Path

from coordinator.workspace.git.repository import Repository


def lend_filter_keys(repository: Repository, git_dir: Path) -> None:
    """git-crypt looks for its keys in a worktree's own git directory, not in the shared one."""
    link = git_dir / "git-crypt"
    places = (repository.own_git_dir / link.name, repository.location.git_dir / link.name)
    if not link.exists() and (keys := next(filter(Path.is_dir, places), None)):
        link.unlink(missing_ok=True)
        link.symlink_to(keys)  # no copy, so that `git-crypt lock` takes them back
