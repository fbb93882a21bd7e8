"""The task graph, as a list."""

from functools import lru_cache

from textual.content import Content

from coordinator.domain.session.graph import Edges, dependencies, reachable, reverse
from coordinator.domain.text import duration
from coordinator.journal.logs import PLANNER_LOG
from coordinator.tui.link import Link
from coordinator.tui.rows import Rows
from coordinator.tui.session.layout import GraphRow, lay_out
from coordinator.tui.session.looks import DONE, NAMES, Look, Looks, Sign, spent
from coordinator.tui.text import column, literal, retitle, spread

FOLD_ABOVE = 24  # tasks; fewer fit a screen, and their rows stay where they are
WIDEST_COLUMN = 16
MUTED = "$text-muted"


class TaskList(Rows):
    def __init__(self, link: Link) -> None:
        super().__init__(classes="pane")
        self.link, self.looks = link, Looks(link)
        self.filter = ""
        self._folding: bool | None = None  # None: by the number of tasks
        self._edges: Edges = {}
        self._rows: list[GraphRow] = []
        self._shape: object = None
        self._kin: set[str] = set()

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
        self.looks, self._edges = Looks(self.link), dependencies(self.link.state)
        statuses, folds = self.looks.statuses, self.folding and not self.filter
        shown = {id for id in statuses if not self.filter or self._matches(id)}
        finished = {id for id in shown if folds and statuses[id] == "merged"}
        if (shape := (self._edges, shown, finished)) != self._shape:
            selected, self._shape, self._rows = self.selected, shape, lay_out(*shape)
            roles = (task.spec.role for task in self.link.state.tasks.values())
            self._widths = _width([*NAMES.values(), *shown]), _width(["reporter", *roles])
            self.set_count(len(self._rows))
            self.select(selected)
        matching = f" · {len(shown)} matching {self.filter}" * bool(self.filter)
        retitle(self, literal(f"Tasks{matching}"))
        self.redraw()

    def select(self, id: str) -> None:
        """Or else the first task, if that one is not shown."""
        self.place(next((n for n, row in enumerate(self._rows) if id in row.ids), 1))

    def place(self, index: int) -> None:
        start = self._rows[max(0, min(index, self.count - 1))].ids[-1:]
        needs, feeds = reachable(self._edges, start), reachable(reverse(self._edges), start)
        self._kin = {*start, *needs, *feeds}
        super().place(index)

    def _matches(self, id: str) -> bool:
        spec = self.link.state.tasks[id].spec
        text = f"{id} {spec.title} {spec.role} {self.looks.statuses[id]}"
        return self.filter.casefold() in text.casefold()

    def row(self, index: int, width: int) -> Content:
        ids, before, after = self._rows[index]
        bright = not self._kin.isdisjoint(ids)
        if len(ids) > 1:
            fold = Content.assemble(f"▸ {len(ids)} merged  ", (f"{ids[0]} … {ids[-1]}", MUTED))
            return _graph(before, DONE, after) + fold.stylize_before("bold" if bright else MUTED)
        name = NAMES.get(ids[0], ids[0])
        return _row(before, after, name, self._widths, bright, self.looks.of(ids[0]), width)


@lru_cache(maxsize=512)  # every change redraws the rows in view, and few of them differ
def _row(
    before: str,
    after: str,
    name: str,
    widths: tuple[int, int],
    bright: bool,
    look: Look,
    width: int,
) -> Content:
    left = Content.assemble(
        _graph(before, look.sign, after),
        column(name, widths[0], "bold" if bright else MUTED),
        column(look.role, widths[1], MUTED),
        (look.words, look.sign.style),
    )
    return spread(left, _figures(look), width)


def _width(texts: list[str]) -> int:
    return min(WIDEST_COLUMN, max(map(len, texts)))


def _graph(before: str, sign: Sign, after: str) -> Content:
    return Content.assemble((before, MUTED), sign, (after, MUTED), " ")


def _figures(look: Look) -> Content:
    time = "" if look.seconds is None else duration(look.seconds)
    return literal(f"{time} {spent(look.usage):>5}" if time else spent(look.usage), MUTED)
