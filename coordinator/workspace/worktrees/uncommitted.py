"""The user's checkout as it is now, as a commit. Their files and index are only read."""

from coordinator.workspace.git.repository import Repository
from coordinator.workspace.worktrees.snapshot import stage


def commit_checkout(repository: Repository, message: str, sign: bool = False) -> str:
    """Untracked files are included, and ignored ones are not. With no edit, it is HEAD."""
    head = repository.resolve("HEAD")
    with repository.git.scratch_index(copy_of=repository.own_git_dir / "index") as git:
        stage(git, leave_out=(), include=())
        tree = git.write_tree()
    if head and tree == repository.tree(head):
        return head
    return repository.commit(tree, [head] if head else [], message, sign=sign)
