"""Outside text on a screen: never markup, and never a command to the terminal."""

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from coordinator.domain.text import visible


def literal(text: str, style: str = "") -> Content:
    return Content.styled(visible(text).expandtabs(4), style)


def one_line(text: str, style: str = "") -> Content:
    return literal(text.strip().replace("\n", " ↵ "), style)


def spread(left: Content, right: Content, width: int) -> Content:
    """One line of exactly `width` cells. The left part gives way."""
    if right:
        right = " " + right
    room = max(0, width - right.cell_length)
    return (left.truncate(room, ellipsis=True, pad=True) + right).truncate(width)


def column(text: str, width: int, style: str = "") -> Content:
    """Cut or padded to `width` cells, with a gap after it."""
    return one_line(text, style).truncate(width, ellipsis=True, pad=True) + " "


def tail(text: Content, width: int) -> Content:
    """Its end, which in a path or a test's name says the most."""
    return text if len(text) <= width else Content("…") + text[len(text) - max(1, width - 1) :]


def update_text(widget: Static, text: Content, layout: bool = True) -> None:
    """Update it only if that changes something: a layout is the dearest part of a frame."""
    if not (isinstance(widget.content, Content) and text.is_same(widget.content)):
        widget.update(text, layout=layout)


def update_title(widget: Widget, title: Content) -> None:
    """Likewise: a new title repaints the whole pane."""
    if widget.border_title != title.markup:
        widget.border_title = title
