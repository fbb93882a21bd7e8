"""How each row of the graph stands. A row is a task, or else is named after its log."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from coordinator.domain.lifecycle.schedule import awaits_baseline, merge_queue
from coordinator.domain.lifecycle.stack import directly_under
from coordinator.domain.lifecycle.status import task_label, task_statuses, why_waiting
from coordinator.domain.session.graph import blocked
from coordinator.domain.session.state import AgentState, TaskState
from coordinator.domain.text import first_line, listing
from coordinator.domain.usage import Usage
from coordinator.journal.logs import BRANCH_LOG, PLANNER_LOG, REPORTER_LOG
from coordinator.reports.spans import row_of
from coordinator.tui.live_session import LiveSession
from coordinator.tui.widgets.glyphs import ASKING, BUSY, DONE, FAILED, GONE, IDLE, PAUSED, Glyph

NAMES = {PLANNER_LOG: "plan", REPORTER_LOG: "report", BRANCH_LOG: "branch"}


GLYPHS = {
    "pending": IDLE, "merged": DONE, "failed": FAILED, "rejected": FAILED,
    "blocked": GONE, "undone": GONE,
}  # fmt: skip
ROLES = {"checking": "checks", "reviewing": "reviewer", "merging": "checks"}


class RowStatus(NamedTuple):
    glyph: Glyph
    role: str
    words: str
    seconds: int | None = None
    usage: Usage | None = None
    title: str = ""
    under: str = ""  # the unmerged tasks that it builds on


class RowStatuses:
    """Holds for one state. Only the rows in view are ever worked out."""

    def __init__(self, live: LiveSession) -> None:
        self.live, self.state = live, live.state
        self.statuses, self.blocked_tasks = task_statuses(self.state), blocked(self.state)
        self.asking = {row_of(request) for request in live.requests}

    @property
    def skipped(self) -> set[str]:
        """The rows that a small job has no use for."""
        if not self.state.small:
            return set()
        return {REPORTER_LOG} if self.state.planning else {PLANNER_LOG, REPORTER_LOG}

    def of(self, row: str) -> RowStatus:
        others = {PLANNER_LOG: self._plan, REPORTER_LOG: self._report, BRANCH_LOG: self._branch}
        status = others[row]() if row in others else self._task(self.state.tasks[row])
        if row in self.asking:
            status = status._replace(glyph=ASKING, words="your call")
        elif status.glyph == BUSY and self.live.engine != "running":
            status = status._replace(glyph=PAUSED, words="stopped")
        if not (task := self.state.tasks.get(row)):
            return status
        lower = directly_under(self.state, task)
        under = listing(lower, 2) if lower else ""
        return status._replace(title=first_line(task.spec.title), under=under)

    def _task(self, task: TaskState) -> RowStatus:
        status, why = self.statuses[task.id], why_waiting(self.state, task, self.blocked_tasks)
        glyph = PAUSED if task.paused else GLYPHS.get(status, BUSY)
        if (label := task_label(task, status)) != status:
            return RowStatus(GONE, task.spec.role, label, usage=task.usage)
        if task.started_at is None:
            return RowStatus(glyph, task.spec.role, why or status)
        words: str = "paused" if task.paused else "answered" if status == "waiting" else status
        if status == "waiting" and task.phase == "queued" and not task.paused:
            glyph, words = IDLE, "approved"
        if status == "running" and awaits_baseline(self.state, task.work):
            glyph, words = IDLE, "waits for setup"
        agents = (agent for agent in self.state.agents.values() if agent.task == task.id)
        if task.under_way and (limit := self._limit(agents)):
            glyph, words = PAUSED, limit
        if task.id in self.state.undoing:
            glyph, words = BUSY, "undoing"
        seconds = round((task.ended_at or self.live.now) - task.started_at)
        return RowStatus(glyph, ROLES.get(status, task.spec.role), words, seconds, task.usage)

    def _plan(self) -> RowStatus:
        if self.state.goal.no_change and not self.state.plans:
            return self._agent("planner", IDLE, "answered")
        if self.state.plans and not self.state.planning:
            return self._agent("planner", DONE, "approved")
        return self._agent("planner", *((GONE, "ended") if self.state.end else (BUSY, "planning")))

    def _report(self) -> RowStatus:
        if self.state.report:
            return self._agent("reporter", DONE, "written")
        if not (self.state.planning or self.state.phase == "working"):
            return RowStatus(GONE, "reporter", "skipped")
        settled = all(GLYPHS.get(status) not in (None, IDLE) for status in self.statuses.values())
        if settled and not self.state.planning:
            return self._agent("reporter", BUSY, "writing")
        return RowStatus(IDLE, "reporter", "waits for the tasks")

    def _agent(self, role: str, glyph: Glyph, words: str) -> RowStatus:
        agents = [agent for agent in self.state.agents.values() if agent.role == role]
        if glyph == BUSY and (limit := self._limit(agents)):
            glyph, words = PAUSED, limit
        return RowStatus(glyph, role, words, usage=sum((a.usage for a in agents), Usage()))

    def _limit(self, agents: Iterable[AgentState]) -> str | None:
        until = max((agent.limited_until for agent in agents), default=0)
        if until <= self.live.now:
            return None
        time, now = datetime.fromtimestamp(until), datetime.fromtimestamp(self.live.now)
        return f"limit until {time:{'%H:%M' if time.date() == now.date() else '%a %H:%M'}}"

    def _branch(self) -> RowStatus:
        state = self.state
        if state.end:
            unmoved = {"abandoned": "ended", "nothing to change": "unchanged"}
            words = unmoved.get(state.end.ending, state.end.ending)
            has_result = state.end.ending in ("landed", "pull request", "kept")
            return RowStatus(DONE if has_result else GONE, "checks", words)
        doing = {
            "baseline checks": state.start.base not in state.checked,
            "landing": state.landing,
            "undoing": state.undoing,
            "merging": merge_queue(state),
            "preparing to land": state.phase == "reported" and not state.requests,
        }
        if busy := next((words for words, holds in doing.items() if holds), None):
            return RowStatus(BUSY, "checks", busy)
        return RowStatus(IDLE, "checks", f"at {state.tip[:7]}")
