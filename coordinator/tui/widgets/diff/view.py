"""The diff widget. It draws only the lines in view, so the size of a diff does not slow it."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate
from pathlib import PurePosixPath

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from coordinator.domain.patches.diff import FileDiff, parse_diff
from coordinator.tui.widgets.diff.highlight import lexer_for
from coordinator.tui.widgets.diff.paint import Painter
from coordinator.tui.widgets.diff.rows import Note, Place, Row, lay_out

STYLES = {
    "plain": "",
    "added": "background: $success 14%;",
    "added-word": "background: $success 36%; text-style: bold;",
    "removed": "background: $error 14%;",
    "removed-word": "background: $error 36%; text-style: bold;",
    "file": "background: $foreground 12%;",
    "hunk": "color: $foreground 55%; background: $primary 8%;",
    "gutter": "color: $foreground 50%;",
    "cursor": "color: $text-primary; text-style: bold;",
    "plus": "color: $text-success;",
    "minus": "color: $text-error;",
    "finding": "color: $text-warning;",
    "untested": "color: $text-warning; text-style: bold reverse;",
    "yours": "color: $text-primary;",
    "hidden": "color: $text-warning; text-style: reverse;",
    "comment": "color: $foreground 60%; text-style: italic;",
    "keyword": "color: $text-accent;",
    "string": "color: $text-success;",
    "constant": "color: $text-warning;",
    "name": "color: $text-primary;",
}


def read_diff(text: str) -> list[FileDiff]:
    """For a thread: it also loads the lexer that the first frame needs."""
    files = parse_diff(text)
    for file in files[:1]:
        lexer_for(PurePosixPath(file.path).name)
    return files


class DiffView(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS = [
        ("down,j", "step(1)"),
        ("up,k", "step(-1)"),
        ("pagedown", "page(1)"),
        ("pageup", "page(-1)"),
        ("home,g", "edge(0)"),
        ("end,G", "edge(1)"),
    ]
    COMPONENT_CLASSES = {f"diff--{name}" for name in STYLES}
    DEFAULT_CSS = "DiffView { overflow-x: hidden; scrollbar-gutter: stable; }" + "".join(
        f"DiffView > .diff--{name} {{ {rules} }}" for name, rules in STYLES.items()
    )

    class Moved(Message):
        """The cursor is on another row, or the rows have changed."""

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.files: Sequence[FileDiff] = ()
        self.rows: list[Row] = []
        self.cursor = 0
        self.split = False
        self.seen: set[str] = set()
        self.untested: Mapping[str, Collection[int]] = {}  # set it before showing the files
        self.verdicts: Mapping[tuple[str, int], bool] = {}  # whether the tests notice each hunk
        self.anchor_at: Place | None = None  # where a selection began
        self._filled = False
        self.text: str | None = None
        self._notes: Sequence[Note] = ()
        self._tops = [0]  # the first line of each row, then the end
        self._painter: Painter | None = None
        self._painted: LRUCache[int, list[Strip]] = LRUCache(400)

    @property
    def row(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def quote(self) -> str:
        """The text of the line that the cursor is on, or under."""
        rows = (self.rows[at] for at in range(self.cursor, -1, -1))
        lines = next(row for row in rows if row.kind != "note").lines
        return lines[-1].text if lines else ""

    def show(self, diff_text: str) -> None:
        """Read it off the UI thread, then show it, keeping the reader's place if it is there."""
        if diff_text != self.text:
            self.text = diff_text
            self.run_worker(self._read(), group="diff", exclusive=True)

    async def _read(self) -> None:
        self.show_files(await asyncio.to_thread(read_diff, self.text or ""))

    def show_files(self, files: Sequence[FileDiff]) -> None:
        self.files, self._filled = files, True
        self._lay_out()

    def annotate(self, notes: Sequence[Note]) -> None:
        self._notes = notes
        self._lay_out()

    def mark_seen(self, paths: set[str]) -> None:
        self.seen.clear()  # the painter holds this very set
        self.seen |= paths
        self._painted.clear()
        self.refresh()

    def go_to(self, place: Place) -> None:
        """A file's heading goes to the top, and a line a little below it."""
        if self.rows:
            self._move(self._find(place))
            self.scroll_to(y=self._tops[self.cursor] - (3 if place.line else 0), animate=False)

    def show_verdicts(self, verdicts: Mapping[tuple[str, int], bool]) -> None:
        if verdicts != self.verdicts:
            self.verdicts = verdicts
            self._lay_out()

    def search(self, text: str, step: int) -> bool:
        """To the next or the previous row that holds it, in any case, going round at the end."""
        sought, count = text.casefold(), len(self.rows)
        for at in ((self.cursor + step * n) % count for n in range(1, count + 1)):
            row = self.rows[at]
            texts = [row.file.path] if row.kind == "file" else [line.text for line in row.lines]
            if any(sought in each.casefold() for each in texts):
                self._move(at)
                self._reveal()
                return True
        return False

    def toggle_selection(self) -> None:
        self.anchor_at = None if self.anchor_at or not self.row else self.row.places[-1]
        self.refresh()

    def selected_places(self) -> list[Place]:
        """The lines from the anchor to the cursor, or else the cursor's."""
        rows = (self.rows[at] for at in self._selected_rows() if self.rows[at].kind == "code")
        return [row.places[-1] for row in rows]

    def _selected_rows(self) -> range:
        anchor = self._find(self.anchor_at) if self.anchor_at else self.cursor
        return range(min(anchor, self.cursor), min(max(anchor, self.cursor) + 1, len(self.rows)))

    def toggle_split(self) -> None:
        self.split = not self.split
        self._lay_out()

    def action_step(self, rows: int) -> None:
        """Within a row that is higher than the view, it scrolls first."""
        top, bottom = self._tops[self.cursor], self._tops[min(self.cursor + 1, len(self.rows))]
        view = self.scrollable_content_region.height
        more = bottom > self.scroll_y + view if rows > 0 else top < self.scroll_y
        if bottom - top > view and more:
            self.scroll_to(y=self.scroll_y + rows, animate=False)
        else:
            self._move(self.cursor + rows)
            self._reveal()

    def action_page(self, pages: int) -> None:
        lines = pages * max(1, self.scrollable_content_region.height - 1)
        self._move(self._row_at(self._tops[self.cursor] + lines))
        self.scroll_to(y=self.scroll_y + lines, animate=False)

    def action_edge(self, end: int) -> None:
        self._move(len(self.rows) * end)
        self.scroll_to(y=self._tops[-1] * end, animate=False)

    def jump(self, kind: str, step: int) -> None:
        """To the next or the previous file, hunk or note."""
        ahead = range(self.cursor + step, len(self.rows) if step > 0 else -1, step)
        if (found := next((at for at in ahead if self.rows[at].kind == kind), None)) is not None:
            self._move(found)
            above = {"file": 0, "hunk": 1}.get(kind, 6)
            self.scroll_to(y=self._tops[found] - above, animate=False)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self._move(self._row_at(offset.y + self.scroll_offset.y))

    def on_resize(self) -> None:
        if not self._painter or self._painter.width != self._width:
            self._lay_out()
        self.call_after_refresh(self._reveal)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """The cursor stays in view, so that no key acts on a line that the wheel scrolled away."""
        super().watch_scroll_y(old_value, new_value)
        top, height = round(new_value), self.scrollable_content_region.height
        if height > 0:
            self._move(max(self._row_at(top), min(self.cursor, self._row_at(top + height - 1))))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted.clear()

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        base, width = self.rich_style, self.scrollable_content_region.width
        if not self._painter or y >= self._tops[-1]:
            empty = " No changes." if y == 0 and self._filled else ""
            return Strip([Segment(empty)]).extend_cell_length(width).apply_style(base)
        at = self._row_at(y)
        if at not in self._painted:
            self._painted[at] = [
                Strip(line).apply_style(base) for line in self._painter.paint(self.rows[at])
            ]
        line = self._painted[at][y - self._tops[at]]
        here = at in self._selected_rows() and line.cell_length
        mark = Segment("▌", base + self._style("cursor")) if here else Segment(" ", base)
        return Strip.join([Strip([mark], 1), line]).adjust_cell_length(width, base)

    @property
    def _width(self) -> int:
        return self.scrollable_content_region.width - 1

    def _style(self, name: str) -> Style:
        """Colours as blended with the background, but only those that the rule itself sets."""
        whole = self.get_component_rich_style(f"diff--{name}")
        own = self.get_component_rich_style(f"diff--{name}", partial=True)
        return own + Style(color=own.color and whole.color, bgcolor=own.bgcolor and whole.bgcolor)

    def _lay_out(self) -> None:
        was, offset = self.row, self._tops[self.cursor] - self.scroll_offset.y
        self.rows = lay_out(self.files, self._notes, self.split, self.verdicts)
        width = self._width if self._width > 0 else self.app.size.width  # hidden, for now
        self._painter = Painter(
            self.files, self.seen, self.untested, width, self.app.console, self._style
        )
        self._tops = [0, *accumulate(map(self._painter.height, self.rows))]
        self._painted.clear()
        self.cursor = self._find_again(was) if was else 0
        self.virtual_size = Size(width, self._tops[-1])
        self.scroll_to(y=self._tops[self.cursor] - offset, animate=False, force=True)
        self.refresh()
        self.post_message(self.Moved())

    def _find_again(self, was: Row) -> int:
        if was.kind == "hunk":
            key = was.kind, was.file.path, was.hunk
            return self._first(lambda row: (row.kind, row.file.path, row.hunk) == key) or 0
        return self._find(was.places[-1])

    def _find(self, place: Place) -> int:
        """Its line, or else its file, or else the start."""
        exact = self._first(lambda row: row.file.path == place.path and place in row.places)
        in_file = self._first(lambda row: row.file.path == place.path)
        return (place.line and exact) or in_file or 0

    def _first(self, wanted: Callable[[Row], bool]) -> int | None:
        return next((at for at, row in enumerate(self.rows) if wanted(row)), None)

    def _row_at(self, y: int) -> int:
        return bisect_right(self._tops, y) - 1

    def _move(self, row: int) -> None:
        row = max(0, min(row, len(self.rows) - 1))
        if row != self.cursor:
            for at in (self.cursor, row):
                self.refresh_lines(self._tops[at], self._tops[at + 1] - self._tops[at])
            self.cursor = row
            if self.anchor_at:
                self.refresh()
            self.post_message(self.Moved())

    def _reveal(self) -> None:
        if self.rows and self.size:
            top, bottom = self._tops[self.cursor : self.cursor + 2]
            around = Region(0, max(0, top - 2), 1, min(bottom - top + 4, self.size.height))
            self.scroll_to_region(around, animate=False, immediate=True)
