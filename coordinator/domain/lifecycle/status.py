"""The words that people see for where a task and a session stand."""

from collections.abc import Collection
from typing import Literal

from coordinator.domain.lifecycle import schedule
from coordinator.domain.patches.scope import overlap
from coordinator.domain.session.graph import blocked
from coordinator.domain.session.phases import TaskPhase
from coordinator.domain.session.state import State, TaskState

TaskStatus = Literal[
    "pending", "running", "checking", "reviewing", "waiting", "merging",
    "merged", "failed", "rejected", "blocked", "undone",
]  # fmt: skip
SessionStatus = Literal["running", "waiting", "paused", "done", "failed"]

STATUS_OF_PHASE: dict[TaskPhase, TaskStatus] = {
    "pending": "pending", "preparing": "running", "executing": "running", "dropped": "running",
    "amending": "checking", "checking": "checking", "competing": "reviewing",
    "reviewing": "reviewing", "awaiting_approval": "waiting", "queued": "merging",
    "merged": "merged", "failed": "failed", "rejected": "rejected", "undone": "undone",
}  # fmt: skip


def task_statuses(state: State) -> dict[str, TaskStatus]:
    stranded = blocked(state)
    asking = {request.task for request in state.requests.values()}

    def status(task: TaskState) -> TaskStatus:
        if task.id in stranded:
            return "blocked"
        if task.under_way and (task.paused or task.id in asking):
            return "waiting"
        busiest = next((w for w in task.candidates if schedule.is_active(task, w)), task.work)
        return STATUS_OF_PHASE[busiest.phase]

    return {id: status(task) for id, task in state.tasks.items()}


def why_waiting(state: State, task: TaskState, stranded: Collection[str]) -> str:
    """Why nobody works on this task, or nothing if somebody does. `stranded` is `blocked()`."""
    if task.outcome:
        return ""
    if task.paused:
        return "paused"
    if task.under_way:
        asked = next((r.kind for r in state.requests.values() if r.task == task.id), None)
        return f"your call: {asked}" if asked else ""
    needs = schedule.unmerged_dependencies(state, task)
    if task.id in stranded:
        lost = [
            id for id in needs if id in stranded or id not in state.tasks or state.tasks[id].outcome
        ]
        return f"blocked by {', '.join(lost)}" if lost else "never started"
    return f"waits for {', '.join(needs) or _obstacle(state, task)}"


def _obstacle(state: State, task: TaskState) -> str:
    holders = [t.id for t in state.tasks.values() if t.under_way and overlap(t.scope, task.scope)]
    obstacles = {
        "the plan": state.planning,
        "the baseline checks": not state.baseline_accepted,
        "the undo": state.undoing,
        "more budget": state.over_budget,
        f"files held by {', '.join(holders)}": holders,
        "your reviews": schedule.too_many_unreviewed(state),
    }
    return next((name for name, holds in obstacles.items() if holds), "a free slot")


def merged_so_far(state: State) -> str:
    count = sum(task.outcome == "merged" for task in state.tasks.values())
    return f"{count}/{len(state.tasks)} merged" if state.tasks else ""


def session_status(state: State, engine_alive: bool) -> SessionStatus:
    if state.end:
        return "done" if state.all_merged and state.end.ending != "abandoned" else "failed"
    if state.paused:
        return "paused"
    if engine_alive and (schedule.due_jobs(state, ()) or not state.requests):
        return "running"
    return "waiting" if state.requests else "paused"
