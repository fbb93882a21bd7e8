"""What the user has done to the branch that a session lands on, since it started."""

from coordinator.domain.session.state import State
from coordinator.domain.text import first_line
from coordinator.workspace.git.repository import Repository


def missing_branch(state: State) -> str:
    start = state.start
    return (
        f"The branch {start.start_branch} no longer exists. Make it again with `git branch "
        f"{start.start_branch} COMMIT`, or reject to keep the result on {start.branch}."
    )


def dropped_commits(state: State, repository: Repository, theirs: str | None) -> list[str]:
    """Blocks. A concern for each commit that the session took from their branch, and they undid."""
    taken = [entry.merged for entry in state.history if entry.merged]
    if not state.start.unborn:
        taken.append(state.start.base)
    return [
        f"{state.start.start_branch} no longer holds {commit[:7]} "
        f"({first_line(repository.subjects(commit, 1)[0], 60)}), which landing would bring back. "
        f"To leave it out, reject, and cherry-pick the tasks' commits from {state.start.branch}."
        for commit in taken
        if theirs and not repository.is_ancestor(commit, theirs)
    ]
