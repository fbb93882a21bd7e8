"""The two plain kinds of pane: a text to read, and a list to pick from."""

import re
from collections.abc import Callable

from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from coordinator.tui.widgets.text import one_line
from coordinator.tui.widgets.virtual_list import VirtualList

ITEM = re.compile(r"[✓✗!•$+] ")


class WrappedText(Widget):
    """Text that wraps. An item's further lines hang under its first."""

    DEFAULT_CSS = "WrappedText { height: auto; }"

    text = Content()

    def show(self, text: Content) -> None:
        if not text.is_same(self.text):
            self.text = text
            self.refresh(layout=self.styles.auto_dimensions)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        return Content("\n").join(self._lines(self.size.width))

    def _lines(self, width: int) -> list[Content]:
        lines = []
        for line in self.text.split("\n", allow_blank=True):
            hang = 2 if ITEM.match(line.plain) else 0
            first, *rest = line[hang:].wrap(max(2, width - hang)) or [Content()]
            lines += [line[:hang] + first, *(Content(" " * hang) + more for more in rest)]
        return lines


class TextPane(VerticalScroll):
    """With a title, it is a pane of its own."""

    BINDINGS = [("j", "scroll_down"), ("k", "scroll_up"), ("g", "scroll_home"), ("G", "scroll_end")]
    DEFAULT_CSS = "TextPane { padding: 0 1; }"

    def __init__(
        self, title: str = "", body: Content | Widget | None = None, id: str | None = None
    ) -> None:
        self.prose = WrappedText()
        super().__init__(body if isinstance(body, Widget) else self.prose, id=id)
        if isinstance(body, Content):
            self.prose.text = body
        if title:
            self.add_class("pane").border_title = one_line(title)

    def show(self, text: Content) -> None:
        if not text.is_same(self.prose.text):
            self.prose.show(text)
            self.scroll_home(animate=False)


class ListPane(VirtualList):
    """Its screen draws the rows."""

    def __init__(self, title: str, draw: Callable[[int, int], Content]) -> None:
        super().__init__(classes="pane")
        self.border_title, self._draw = title, draw

    def row(self, index: int, width: int) -> Content:
        return self._draw(index, width)
