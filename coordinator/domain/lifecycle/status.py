"""The words that people see for where a task and a session stand."""

from collections.abc import Collection
from typing import Literal

from coordinator.domain.lifecycle import schedule, stack
from coordinator.domain.session.graph import blocked, dependents
from coordinator.domain.session.phases import TaskPhase
from coordinator.domain.session.state import State, TaskState
from coordinator.domain.text import cost, listing
from coordinator.domain.usage import Usage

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
    "restacking": "pending",
}  # fmt: skip


def task_statuses(state: State) -> dict[str, TaskStatus]:
    stranded = blocked(state)
    asking = {request.task for request in state.requests.values()}

    def status(task: TaskState) -> TaskStatus:
        if task.id in stranded:
            return "blocked"
        if task.under_way and (task.paused or task.id in asking):
            return "waiting"
        if task.phase == "queued" and _unapproved_under(state, task):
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
    if task.phase == "queued" and (lower := _unapproved_under(state, task)):
        return f"approved, waits for {', '.join(lower)}"
    if task.phase not in stack.WITHOUT_A_BASE:
        asked = next((r.kind for r in state.requests.values() if r.task == task.id), None)
        return f"your call: {asked}" if asked else ""
    needs = stack.unmerged_dependencies(state, task)
    if task.id in stranded:
        lost = [other.id for other in needs if other.id in stranded or other.outcome]
        return f"blocked by {', '.join(lost)}" if lost else "never started"
    unready = [other.id for other in needs if not stack.may_build_on(state, task, other)]
    return f"waits for {', '.join(unready) or _obstacle(state, task)}"


def stack_lines(state: State, task: TaskState) -> list[str]:
    """What its patch rests on, and what a change to it or a rejection would cost."""
    lines = []
    if lower := stack.directly_under(state, task):
        lines.append(f"It is built on {listing(lower)}, and merges only after that.")
    if higher := stack.above(state, task):
        needing = dependents(state, [task.id])
        lost = [other for other in higher if other.id in needing]
        lines.append(f"A change to it restacks {listing(other.id for other in higher)}.")
        if lost:
            spent = sum((other.usage for other in lost), Usage())
            amount = f"{spent.tokens:,} tokens" if spent.cost_usd is None else cost(spent)
            lines[-1] += f" Rejecting it blocks {listing(t.id for t in lost)} ({amount} so far)."
    return lines


def _unapproved_under(state: State, task: TaskState) -> list[str]:
    return [lower.id for lower in stack.under(state, task) if lower.phase != "queued"]


def _obstacle(state: State, task: TaskState) -> str:
    needed = stack.needed_by(state, task, stack.scope_holders(state))
    holders = [other.id for other in needed if not stack.may_build_on(state, task, other)]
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
    if state.end and state.end.ending == "nothing to change":
        return "done"
    if state.end:
        return "done" if state.all_merged and state.end.ending != "abandoned" else "failed"
    if state.paused:
        return "paused"
    if engine_alive and (schedule.due_jobs(state, ()) or not state.requests):
        return "running"
    return "waiting" if state.requests else "paused"
