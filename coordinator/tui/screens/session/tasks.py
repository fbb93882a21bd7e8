"""The task graph, as a list."""

from functools import lru_cache

from textual.content import Content

from coordinator.domain.session.graph import Edges, dependencies, reachable, reverse
from coordinator.domain.text import duration
from coordinator.journal.logs import PLANNER_LOG
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.session.graph_rows import GraphRow, lay_out
from coordinator.tui.screens.session.row_status import NAMES, RowStatus, RowStatuses
from coordinator.tui.widgets.glyphs import DONE, Glyph, spent
from coordinator.tui.widgets.text import column, literal, one_line, spread, update_title
from coordinator.tui.widgets.virtual_list import VirtualList

FOLD_ABOVE = 24  # tasks; fewer fit a screen, and their rows stay where they are
WIDEST_COLUMN = 16
ROOM_FOR_TITLES = 64  # a list is this wide only where no detail pane shows the title
MUTED = "$text-muted"


class TaskList(VirtualList):
    def __init__(self, live: LiveSession) -> None:
        super().__init__(classes="pane")
        self.live, self.rows = live, RowStatuses(live)
        self.filter = ""
        self._folding: bool | None = None  # None: by the number of tasks
        self._edges: Edges = {}
        self._rows: list[GraphRow] = []
        self._shape: object = None
        self._related: set[str] = set()

    @property
    def selected(self) -> str:
        return self._rows[self.cursor].ids[-1] if self._rows else PLANNER_LOG

    @property
    def on_a_fold(self) -> bool:
        return bool(self._rows) and len(self._rows[self.cursor].ids) > 1

    @property
    def folding(self) -> bool:
        return len(self._edges) > FOLD_ABOVE if self._folding is None else self._folding

    def toggle_folds(self) -> None:
        self._folding = not self.folding
        self.update()

    def update(self) -> None:
        self.rows, self._edges = RowStatuses(self.live), dependencies(self.live.state)
        statuses, folds = self.rows.statuses, self.folding and not self.filter
        shown = {id for id in statuses if not self.filter or self._matches(id)}
        finished = {id for id in shown if folds and statuses[id] == "merged"}
        if (shape := (self._edges, shown, finished, self.rows.skipped)) != self._shape:
            selected, self._shape, self._rows = self.selected, shape, lay_out(*shape)
            roles = (task.spec.role for task in self.live.state.tasks.values())
            self._widths = _width([*NAMES.values(), *shown]), _width(["reporter", *roles])
            self.set_count(len(self._rows))
            self.select(selected)
        matching = f" · {len(shown)} matching {self.filter}" if self.filter else ""
        update_title(self, literal(f"Tasks{matching}"))
        self.redraw()

    def select(self, id: str) -> None:
        """Or else the first task, if that one is not shown."""
        first = int(PLANNER_LOG not in self.rows.skipped)
        self.place(next((n for n, row in enumerate(self._rows) if id in row.ids), first))

    def place(self, index: int) -> None:
        start = self._rows[max(0, min(index, self.count - 1))].ids[-1:]
        needs, feeds = reachable(self._edges, start), reachable(reverse(self._edges), start)
        self._related = {*start, *needs, *feeds}
        super().place(index)

    def _matches(self, id: str) -> bool:
        spec = self.live.state.tasks[id].spec
        text = f"{id} {spec.title} {spec.role} {self.rows.statuses[id]}"
        return self.filter.casefold() in text.casefold()

    def row(self, index: int, width: int) -> Content:
        ids, before, after = self._rows[index]
        bright = not self._related.isdisjoint(ids)
        if len(ids) > 1:
            fold = Content.assemble(f"▸ {len(ids)} merged  ", (f"{ids[0]} … {ids[-1]}", MUTED))
            return _graph(before, DONE, after) + fold.stylize_before("bold" if bright else MUTED)
        name = NAMES.get(ids[0], ids[0])
        return _row(before, after, name, self._widths, bright, self.rows.of(ids[0]), width)


@lru_cache(maxsize=512)  # every change redraws the rows in view, and few of them differ
def _row(
    before: str,
    after: str,
    name: str,
    widths: tuple[int, int],
    bright: bool,
    status: RowStatus,
    width: int,
) -> Content:
    left = Content.assemble(
        _graph(before, status.glyph, after),
        column(name, widths[0], "bold" if bright else MUTED),
        column(status.role, widths[1], MUTED),
    )
    words, figures = status.words, _figures(status)
    room = width - left.cell_length - figures.cell_length - 1
    if status.under and len(whole := f"{words}, on {status.under}") <= room:
        words = whole
    title = " " + one_line(status.title, MUTED) if width >= ROOM_FOR_TITLES else ""
    return spread(left + literal(f"{words:10}", status.glyph.style) + title, figures, width)


def _width(texts: list[str]) -> int:
    return min(WIDEST_COLUMN, max(map(len, texts)))


def _graph(before: str, glyph: Glyph, after: str) -> Content:
    return Content.assemble((before, MUTED), glyph, (after, MUTED), " ")


def _figures(status: RowStatus) -> Content:
    time = "" if status.seconds is None else duration(status.seconds)
    return literal(f"{time} {spent(status.usage):>5}" if time else spent(status.usage), MUTED)
