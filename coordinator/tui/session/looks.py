"""How each row of the graph stands. A row is a task, or else is named after its log."""

from typing import NamedTuple

from coordinator.domain.lifecycle.schedule import merge_queue
from coordinator.domain.lifecycle.status import task_statuses, why_waiting
from coordinator.domain.session.graph import blocked
from coordinator.domain.session.requests import Request
from coordinator.domain.session.state import TaskState
from coordinator.domain.usage import Usage
from coordinator.journal.logs import BRANCH_LOG, PLANNER_LOG, REPORTER_LOG
from coordinator.tui.link import Link

NAMES = {PLANNER_LOG: "plan", REPORTER_LOG: "report", BRANCH_LOG: "branch"}


class Sign(NamedTuple):
    glyph: str
    style: str


IDLE, BUSY = Sign("○", "$text-muted"), Sign("●", "$primary")
DONE, FAILED = Sign("✓", "$success"), Sign("✗", "$error")
ASKING, PAUSED, GONE = Sign("◆", "$warning"), Sign("‖", "$accent"), Sign("⊘", "$text-muted")
SIGNS = {
    "pending": IDLE, "merged": DONE, "failed": FAILED, "rejected": FAILED,
    "blocked": GONE, "undone": GONE,
}  # fmt: skip
ROLES = {"checking": "checks", "reviewing": "reviewer", "merging": "checks"}


class Look(NamedTuple):
    sign: Sign
    role: str
    words: str
    seconds: int | None = None
    usage: Usage | None = None


def row_of(request: Request) -> str:
    kind = request.job.kind if request.job else ""
    return request.task or {"plan": PLANNER_LOG, "report": REPORTER_LOG}.get(kind, BRANCH_LOG)


class Looks:
    """Holds for one state. Only the rows in view are ever worked out."""

    def __init__(self, link: Link) -> None:
        self.link, self.state = link, link.state
        self.statuses, self.stranded = task_statuses(self.state), blocked(self.state)
        self.asking = {row_of(request) for request in link.requests}

    def of(self, row: str) -> Look:
        others = {PLANNER_LOG: self._plan, REPORTER_LOG: self._report, BRANCH_LOG: self._branch}
        look = others[row]() if row in others else self._task(self.state.tasks[row])
        if row in self.asking:
            return look._replace(sign=ASKING, words="your call")
        if look.sign == BUSY and self.link.engine != "running":
            return look._replace(sign=PAUSED, words="stopped")
        return look

    def _task(self, task: TaskState) -> Look:
        status, why = self.statuses[task.id], why_waiting(self.state, task, self.stranded)
        sign = PAUSED if task.paused else SIGNS.get(status, BUSY)
        if task.started_at is None:
            return Look(sign, task.spec.role, why or status)
        words: str = "paused" if task.paused else "answered" if status == "waiting" else status
        if task.id in self.state.undoing:
            sign, words = BUSY, "undoing"
        seconds = round((task.ended_at or self.link.now) - task.started_at)
        return Look(sign, ROLES.get(status, task.spec.role), words, seconds, task.usage)

    def _plan(self) -> Look:
        if self.state.plans and not self.state.planning:
            return self._agent("planner", DONE, "approved")
        return self._agent("planner", *((GONE, "ended") if self.state.end else (BUSY, "planning")))

    def _report(self) -> Look:
        if self.state.report:
            return self._agent("reporter", DONE, "written")
        if not (self.state.planning or self.state.phase == "working"):
            return Look(GONE, "reporter", "skipped")
        settled = all(SIGNS.get(status) not in (None, IDLE) for status in self.statuses.values())
        if settled and not self.state.planning:
            return self._agent("reporter", BUSY, "writing")
        return Look(IDLE, "reporter", "waits for the tasks")

    def _agent(self, role: str, sign: Sign, words: str) -> Look:
        spent = (agent.usage for agent in self.state.agents.values() if agent.role == role)
        return Look(sign, role, words, usage=sum(spent, Usage()))

    def _branch(self) -> Look:
        state = self.state
        if state.end:
            lost = state.end.ending in ("abandoned", "nothing merged")
            return Look(GONE if lost else DONE, "checks", state.end.ending)
        doing = {
            "baseline checks": state.start.base not in state.checked,
            "landing": state.landing,
            "undoing": state.undoing,
            "merging": merge_queue(state),
        }
        if words := next((words for words, holds in doing.items() if holds), None):
            return Look(BUSY, "checks", words)
        return Look(IDLE, "checks", f"at {state.tip[:7]}")


def spent(usage: Usage | None) -> str:
    """Dollars, or tokens where a price is unknown."""
    if not (usage and usage.tokens):
        return ""
    return tokens(usage.tokens) if usage.cost_usd is None else f"${usage.cost_usd:.2f}"


def tokens(number: int) -> str:
    if number >= 999_500:
        return f"{round(number / 1e6, 1):g}M"
    return f"{number / 1e3:.0f}k" if number >= 1000 else str(number)
