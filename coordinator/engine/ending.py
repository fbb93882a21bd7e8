"""What is done once, when a session has just ended."""

from coordinator.domain.memory import reporters_note
from coordinator.domain.session.state import State
from coordinator.journal.memory import Memory
from coordinator.workspace.git.checkouts import checkout_of
from coordinator.workspace.git.repository import Repository


def wrap_up(state: State, repository: Repository) -> None:
    """Blocks."""
    if note := reporters_note(state):
        Memory(repository.location.git_dir).add(note)
    if state.end and state.end.ending == "nothing to change":
        _drop_unused_branch(repository, state.start.branch, state.start.base)


def _drop_unused_branch(repository: Repository, branch: str, base: str) -> None:
    ref = f"refs/heads/{branch}"
    if repository.resolve(ref) == base and not checkout_of(repository, branch):
        repository.drop(ref)
