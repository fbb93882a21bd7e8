"""Working ahead: which unmerged patches a task is built on, and when it must be built again."""

from coordinator.domain.lifecycle.requests import withdraw_requests
from coordinator.domain.patches.scope import overlap
from coordinator.domain.session import events as ev
from coordinator.domain.session.state import State, TaskState

REVIEWED = ("awaiting_approval", "queued")
WITHOUT_A_BASE = ("pending", "restacking")


def unmerged_dependencies(state: State, task: TaskState) -> list[TaskState]:
    needed = (state.tasks.get(id) or state.replaced[id] for id in task.spec.depends_on)
    return [other for other in needed if other.phase != "merged"]


def scope_holders(state: State) -> list[TaskState]:
    return [task for task in state.tasks.values() if task.under_way and task.phase != "restacking"]


def needed_by(state: State, task: TaskState, holders: list[TaskState]) -> list[TaskState]:
    """The unmerged tasks that it depends on, or shares files with."""
    sharing = [other for other in holders if overlap(other.scope, task.scope)]
    return list({t.id: t for t in unmerged_dependencies(state, task) + sharing}.values())


def may_build_on(state: State, task: TaskState, other: TaskState) -> bool:
    return state.works_ahead and not task.waits_for_merges and other.phase in REVIEWED


def start_task(state: State, task: TaskState) -> ev.Event:
    """Pins the patches that its base will hold, each after those that it rests on itself."""
    needed = needed_by(state, task, scope_holders(state))
    stack = [lower for other in needed for lower in (*under(state, other), other)]
    patches = {lower.id: lower.work.patches[-1].commit for lower in stack}
    started = ev.TaskStarted if task.phase == "pending" else ev.RestackStarted
    return started(task=task.id, under=patches)


def under(state: State, task: TaskState) -> list[TaskState]:
    """The unmerged tasks whose patches its base holds, lowest first."""
    if not task.under_way or task.phase == "restacking":
        return []
    return [state.tasks[id] for id in task.under if state.tasks[id].phase != "merged"]


def directly_under(state: State, task: TaskState) -> list[str]:
    lower = under(state, task)
    return [other.id for other in lower if not any(other.id in t.under for t in lower)]


def above(state: State, task: TaskState) -> list[TaskState]:
    """The tasks that would be restacked if its patch changed."""
    return [other for other in scope_holders(state) if task.id in other.under]


def is_outdated(state: State, task: TaskState) -> bool:
    """Whether its base holds a patch that will not merge as it was."""

    def stands(id: str, commit: str) -> bool:
        lower = state.tasks.get(id)
        if not (lower and lower.phase in (*REVIEWED, "merged")):
            return False
        return lower.work.patches[-1].commit == commit

    return not all(stands(id, commit) for id, commit in task.under.items())


def restacks(state: State) -> list[ev.Event]:
    """Stops each task whose base is outdated. A person's own change is made first."""
    events: list[ev.Event] = []
    for task in scope_holders(state):
        if task.phase != "amending" and is_outdated(state, task):
            events += restack(state, task)
    return events


def restack(state: State, task: TaskState, wait_for_merges: bool = False) -> list[ev.Event]:
    withdrawn = withdraw_requests(state, lambda request: request.task == task.id)
    return [*withdrawn, ev.RestackNeeded(task=task.id, wait_for_merges=wait_for_merges)]
