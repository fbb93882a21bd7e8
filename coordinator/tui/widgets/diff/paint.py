"""Rows as lines of a given width. Long lines wrap, so nothing can hide beyond the edge."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate, zip_longest

from rich.cells import chop_cells
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from coordinator.checks.code_hunks import NOTICED, UNNOTICED
from coordinator.domain.patches.diff import FileDiff, Line
from coordinator.domain.text import counted, visible
from coordinator.tui.widgets.diff import highlight
from coordinator.tui.widgets.diff.rows import YOU, Row

TINTS = {"+": "added", "-": "removed", " ": "plain"}


class Painter:
    def __init__(
        self,
        files: Sequence[FileDiff],
        seen: Collection[str],
        untested: Mapping[str, Collection[int]],
        width: int,
        console: Console,
        style: Callable[[str], Style],
    ) -> None:
        self.seen, self.width, self.console, self.style = seen, width, console, style
        self.untested = untested
        self.first = files[0] if files else None
        last_lines = (line for file in files for hunk in file.hunks[-1:] for line in hunk.lines)
        highest = max((max(line.old or 0, line.new or 0) for line in last_lines), default=0)
        self.digits = max(2, len(str(highest)))
        self._room = {
            1: max(2, width - 2 * self.digits - 4),
            2: max(2, (width - 1) // 2 - self.digits - 3),
        }
        self._syntax: dict[tuple[int, int], dict[int, list[highlight.Span]]] = {}

    def height(self, row: Row) -> int:
        """Asked of every row, so it colours nothing."""
        if row.hunk is None or not row.cells:
            return 1 if row.kind == "hunk" else len(self._lines(row))
        lines, room = row.file.hunks[row.hunk].lines, self._room[len(row.cells)]
        height = 1
        for at in row.cells:
            if at is not None and not _fits(lines[at].text, room):
                height = max(height, len(_chop(highlight.shown(lines[at]), room)))
        return height

    def paint(self, row: Row) -> list[list[Segment]]:
        return [list(Text.assemble(line).render(self.console)) for line in self._lines(row)]

    def _lines(self, row: Row) -> list[Text]:
        if row.kind == "file":
            gap = [] if row.file is self.first else [Text()]
            return gap + self._heading(row.file)
        if row.kind == "code":
            return self._code(row)
        if row.kind == "note":
            return self._note(row)
        margin = " " * (2 * self.digits + 4)
        if row.kind == "hunk":
            verdict = Text()
            if row.noticed is not None:
                words, style = (
                    (f"✓ {NOTICED}", "plus") if row.noticed else (f"! {UNNOTICED}", "finding")
                )
                verdict = Text(f"{words}  ", self.style(style))
            header = Text.assemble(margin, verdict, visible(row.text).expandtabs(4))
            return [self._padded(header, "hunk")]
        text = Text(visible(row.text), self.style("gutter") + Style(italic=True))
        return [Text(margin) + line for line in text.wrap(self.console, self._room[1])]

    def _heading(self, file: FileDiff) -> list[Text]:
        text = Text.assemble(
            ("✓ " if file.path in self.seen else "  ", self.style("plus")),
            (f"{file.status[0].upper()} {visible(file.path)} ", Style(bold=True)),
            (f" +{file.added}" if file.added else "", self.style("plus")),
            (f" -{file.removed}" if file.removed else "", self.style("minus")),
        )
        if untested := self.untested.get(file.path):
            text.append("  ").append("!", self.style("untested"))
            text.append(
                f" {counted(len(untested), 'line')} that no test ran", self.style("finding")
            )
        return [self._padded(line, "file") for line in text.wrap(self.console, self.width)]

    def _note(self, row: Row) -> list[Text]:
        assert row.note
        style = self.style("yours" if row.note.author == YOU else "finding")
        author = f"{visible(row.note.author)}: ", style + Style(bold=True)
        lines = Text.assemble(author, (visible(row.text), style)).wrap(self.console, self._room[1])
        margin = Text.assemble(" " * (2 * self.digits + 2), ("┃ ", style))
        return [margin + line for line in lines]

    def _code(self, row: Row) -> list[Text]:
        if len(row.cells) == 1:
            return self._cell(row, row.cells[0], ("old", "new"))
        left, right = (
            self._cell(row, row.cells[n], (side,)) for n, side in enumerate(("old", "new"))
        )
        blank = Text(" " * (self._room[2] + self.digits + 3))
        divider = Text("│", self.style("gutter"))
        pairs = zip_longest(left, right, fillvalue=blank)
        return [Text.assemble(one, divider, other) for one, other in pairs]

    def _cell(self, row: Row, at: int | None, sides: tuple[str, ...]) -> list[Text]:
        if at is None or row.hunk is None:
            return []
        lines, room = row.file.hunks[row.hunk].lines, self._room[len(row.cells)]
        line, text = lines[at], self._coloured(row.file.path, lines, at)
        numbers = " ".join(f"{getattr(line, side) or '':>{self.digits}}" for side in sides)
        is_untested = line.kind == "+" and line.new in self.untested.get(row.file.path, ())
        mark = ("!", self.style("untested")) if is_untested else " "
        sign = f"{line.kind} ", self.style("plus" if line.kind == "+" else "minus")
        first = Text.assemble((numbers, self.style("gutter")), mark, sign)
        further = Text(" " * len(numbers) + " ↪ ", self.style("gutter"))
        breaks = list(accumulate(map(len, _chop(text.plain, room))))[:-1]
        pieces = []
        for number, piece in enumerate(text.divide(breaks)):
            piece.truncate(room, pad=True)
            tint = self.style(TINTS[line.kind])
            pieces.append(Text.assemble(further if number else first, piece, style=tint))
        return pieces

    def _coloured(self, path: str, lines: Sequence[Line], at: int) -> Text:
        key = id(lines), at // highlight.BLOCK
        if key not in self._syntax:
            self._syntax[key] = highlight.syntax(path, lines, key[1])
        text = Text(highlight.shown(lines[at]))
        for start, end, name in self._syntax[key].get(at, ()):
            text.stylize(self.style(name), start, end)
        for start, end in highlight.changed_words(lines, at):
            text.stylize(self.style(f"{TINTS[lines[at].kind]}-word"), start, end)
        for start, end in highlight.hidden_characters(lines[at]):
            text.stylize(self.style("hidden"), start, end)
        return text

    def _padded(self, text: Text, style: str) -> Text:
        text.truncate(self.width, overflow="ellipsis", pad=True)
        return Text.assemble(text, style=self.style(style))


def _fits(text: str, room: int) -> bool:
    return len(text) <= room and text.isascii() and text.isprintable()


def _chop(text: str, room: int) -> list[str]:
    if text.isascii():
        after_a_word = rf".{{{room * 2 // 3},{room - 1}}}[ ,.(]"
        return re.findall(rf".{{1,{room}}}$|{after_a_word}|.{{{room}}}", text)
    return chop_cells(text, room)
