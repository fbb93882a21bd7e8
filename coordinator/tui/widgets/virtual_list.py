"""Lists of any length. They draw only the lines in view, and only when those change."""

from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from coordinator.tui.widgets.text import literal


class DrawnLine(NamedTuple):
    text: Content
    selected: bool = False


class LineView(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"list--cursor"}
    BINDINGS = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("pageup", "page(-1)"),
        Binding("home,g", "first"),
        Binding("end,G", "last"),
    ]

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._drawn: dict[int, DrawnLine] = {}

    def shown_at(self, y: int, width: int) -> DrawnLine | None:
        raise NotImplementedError

    def empty(self) -> str:
        """What to say when there is nothing to show."""
        return ""

    def redraw(self) -> None:
        width = self.scrollable_content_region.width
        for y, old in list(self._drawn.items()):
            new = self._shown(y, width)
            if new.selected != old.selected or not new.text.is_same(old.text):
                del self._drawn[y]
                self.refresh(Region(0, y, width, 1))

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        text, selected = self._drawn[y] = self._shown(y, width)
        style = self.get_visual_style("list--cursor") if selected else self.visual_style
        # The cursor is a mark as well as a colour, for terminals that show none.
        line = Content.styled("▌" if selected and self.has_focus else " ", "$primary") + text
        return Strip(line.truncate(width, ellipsis=True, pad=True).render_segments(style), width)

    def _shown(self, y: int, width: int) -> DrawnLine:
        return self.shown_at(y, width - 2) or DrawnLine(
            literal(self.empty() if y == 0 else "", "$text-muted")
        )


class Bar(Widget):
    """A line or two that are fitted to the width, and likewise drawn only when they change."""

    _drawn = Content()

    def text(self, width: int) -> Content:
        raise NotImplementedError

    def redraw(self) -> None:
        if not self.text(self.size.width).is_same(self._drawn):
            self.refresh()

    def render(self) -> Content:
        self._drawn = self.text(self.size.width)
        return self._drawn


class VirtualList(LineView):
    """Give it `row`, and tell it `set_count` whenever its rows change."""

    class Moved(Message):
        """The person moved the cursor."""

    class Chosen(Message):
        """The person double-clicked a row."""

    @dataclass
    class Left(Message):
        """The person moved on past the first or the last row."""

        step: int

    count = 0
    cursor = 0

    def row(self, index: int, width: int) -> Content:
        raise NotImplementedError

    def shown_at(self, y: int, width: int) -> DrawnLine | None:
        index = y + self.scroll_offset.y
        return (
            DrawnLine(self.row(index, width), index == self.cursor) if index < self.count else None
        )

    def set_count(self, count: int) -> None:
        self.count, self.cursor = count, max(0, min(self.cursor, count - 1))
        self.virtual_size = Size(0, count)
        self.redraw()

    def place(self, index: int) -> None:
        self.cursor = max(0, min(index, self.count - 1))
        self._show_cursor()
        self.redraw()

    def _show_cursor(self) -> None:
        if self.size:
            self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, immediate=True)

    def on_resize(self) -> None:
        self._show_cursor()

    def move_to(self, index: int) -> None:
        self.place(index)
        self.post_message(self.Moved())

    def action_move(self, step: int) -> None:
        if 0 <= self.cursor + step < self.count:
            self.move_to(self.cursor + step)
        else:
            self.post_message(self.Left(step))

    def action_page(self, step: int) -> None:
        self.move_to(self.cursor + step * self.size.height)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.count - 1)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < self.count:
            self.move_to(index)
            if event.chain == 2:
                self.post_message(self.Chosen())
