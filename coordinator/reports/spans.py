"""Who worked when, taken from the events."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Request
from coordinator.domain.session.state import PLANNER
from coordinator.journal.logs import BRANCH_LOG, PLANNER_LOG, REPORTER_LOG
from coordinator.journal.store import Journal


def row_of(request: Request) -> str:
    kind = request.job.kind if request.job else ""
    return request.task or {"plan": PLANNER_LOG, "report": REPORTER_LOG}.get(kind, BRANCH_LOG)


Kind = Literal["model", "tools", "checks", "you"]
TIMED = (
    ev.ModelReplied, ev.ToolFinished, ev.ChecksFinished,
    ev.PatchSubmitted, ev.PatchChecked, ev.EngineStarted,
    ev.RequestOpened, ev.RequestAnswered, ev.RequestWithdrawn,
)  # fmt: skip


class Span(NamedTuple):
    kind: Kind
    start: float
    end: float


class Spans:
    def __init__(self) -> None:
        self._rows: defaultdict[str, list[Span]] = defaultdict(list)
        self._asked: dict[str, tuple[str, float]] = {}  # open requests: the row, and since when
        self._submitted: dict[tuple[str, int], float] = {}  # patches that are being checked
        self._seq = 0

    def read(self, path: Path) -> None:
        """Take in what is new. It has a connection of its own, so that a thread can call it."""
        with closing(Journal(path)) as journal:
            for entry in journal.of_types(*TIMED, after=self._seq):
                self._seq = entry.seq
                self._add(entry.at, entry.event)

    def of(self, row: str, now: float) -> list[Span]:
        waits = [Span("you", since, now) for at, since in [*self._asked.values()] if at == row]
        return self._rows[row] + waits

    def _add(self, at: float, event: ev.Event) -> None:
        match event:
            case ev.RequestOpened():
                self._asked[event.request.id] = row_of(event.request), at
            case ev.RequestAnswered() | ev.RequestWithdrawn():
                row, since = self._asked.pop(event.request)
                self._rows[row].append(Span("you", since, at))
            case ev.PatchSubmitted():
                self._submitted[event.task, event.candidate] = at
            case ev.EngineStarted():  # checks that were cut off start again
                self._submitted = dict.fromkeys(self._submitted, at)
            case ev.PatchChecked():
                since = self._submitted.pop((event.task, event.candidate), at)
                self._rows[event.task].append(Span("checks", since, at))
            case ev.ChecksFinished(task=None):
                self._rows[BRANCH_LOG].append(Span("checks", at - event.seconds, at))
            case ev.ModelReplied() | ev.ToolFinished():
                row = event.task or (PLANNER_LOG if event.agent == PLANNER else REPORTER_LOG)
                kind: Kind = "model" if isinstance(event, ev.ModelReplied) else "tools"
                self._rows[row].append(Span(kind, at - event.seconds, at))


def totals(spans: list[Span]) -> dict[Kind, float]:
    seconds: defaultdict[Kind, float] = defaultdict(float)
    for kind, start, end in spans:
        seconds[kind] += end - start
    return seconds
