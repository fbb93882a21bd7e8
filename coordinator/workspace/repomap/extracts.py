"""The lines of a file that a task is about, and an outline of the rest."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import Match, SequenceMatcher
from functools import cached_property

from coordinator.domain.patches.file_kinds import is_changelog, is_inert
from coordinator.workspace.files.text import clip, fitting
from coordinator.workspace.repomap.symbols import Symbol, symbols_in

Lines = range  # of line numbers, from 1

_RANGE = re.compile(r"L?(\d{1,9})(?:-L?(\d{1,9}))?")
_HEADING = re.compile(r"#{1,3} +(.+)")
_IMPORT = re.compile(
    r"""\s*(?:(?:import|use|using|require|#include)\b|from \S+ import|(?:\w+ )?"[\w./-]+"$)"""
    r"|.*\brequire\("
)
_AROUND = 2  # lines on each side of one that matters
_UNKNOWN_LENGTH = 30  # lines of a definition whose end no grammar tells
_LONG_DEFINITION, _OPENING = 80, 20
_COMMON = 25  # a name on more lines than this points nowhere
_WIDEST, _OUTLINE = 400, 600  # characters


@dataclass
class Extract:
    path: str
    rows: Sequence[str]
    earlier: Sequence[str] = ()  # the rows as the planner numbered them, if they have changed
    chosen: set[int] = field(default_factory=set)

    @property
    def whole(self) -> Lines:
        return range(1, len(self.rows) + 1)

    @property
    def opening(self) -> Lines:
        """Where imports are, or a changelog's newest entries."""
        if is_changelog(self.path):
            return self.whole[:_OPENING]
        if is_inert(self.path):  # its imports are an example's
            return range(0)
        bodies = (symbol.line for symbol in self._symbols if symbol.last > symbol.line)
        top = self.rows[: next(bodies, 2 * _OPENING)]  # a constant may stand among the imports
        imports = [n for n, row in enumerate(top, 1) if _IMPORT.match(row)]
        return range(imports[0], imports[-1] + 2) if imports else range(0)

    @property
    def ending(self) -> Lines:
        return self.whole[-_OPENING // 2 :]

    def at(self, place: str) -> list[Lines]:
        """`FIRST-LAST`, a line or a symbol. Numbers are those of the `earlier` rows."""
        if numbers := _RANGE.fullmatch(place):
            first, last = int(numbers[1]), min(int(numbers[2] or 0), len(self.earlier or self.rows))
            return [self.moved(range(first, last + 1) if last else _from(first))]
        name = place.removesuffix("()").replace("::", ".")
        defined = [self._extent(symbol) for symbol in self._named([name])]
        used = self._lines_with(name.rpartition(".")[2])
        return defined or [_from(line) for line in used[:3]]

    def definitions(self, names: Collection[str]) -> list[Lines]:
        """A long one, such as a class, gives its opening."""
        found = map(self._extent, self._named(names))
        return [lines if len(lines) <= _LONG_DEFINITION else lines[:_OPENING] for lines in found]

    def uses(self, names: Iterable[str], most: int | None = None) -> list[Lines]:
        """The rarest name's first, and at `most` so many of each."""
        found = sorted(map(self._lines_with, names), key=len)
        return [around(line) for lines in found if len(lines) <= _COMMON for line in lines[:most]]

    def moved(self, lines: Lines) -> Lines:
        """Where these of the `earlier` rows are now."""
        if not (self.earlier and lines):
            return lines
        above = [same.b - same.a for same in self._unchanged if same.a < lines[0]]
        below = [same.b - same.a for same in self._unchanged if same.a + same.size >= lines[-1]]
        return range(lines.start + [0, *above][-1], lines.stop + [*below, 0][0])

    def size(self, lines: Iterable[int]) -> int:
        """The characters that these lines would add."""
        return sum(len(row) + 1 for row in self._numbered(self._new(lines)))

    def take(self, lines: Lines, room: int) -> int:
        """As many of these lines as fit. Returns the room that is left."""
        new = self._new(lines)
        taken = new[: len(fitting(self._numbered(new), room))]
        room -= self.size(taken)
        self.chosen.update(taken)
        return room

    def outline(self) -> str:
        """The symbols that are not shown: the outer ones, if there is no room for all."""
        hidden = [symbol for symbol in self._symbols if symbol.line not in self.chosen]
        outer_first = sorted(hidden, key=lambda symbol: symbol.name.count("."))
        count = len(fitting(map(_entry, outer_first), _OUTLINE))
        kept = sorted(outer_first[:count], key=lambda symbol: symbol.line)
        return " ".join([*map(_entry, kept), *["…"] * (count < len(hidden))])

    def __str__(self) -> str:
        numbers, rows = sorted(self.chosen), []
        for number, row in zip(numbers, self._numbered(numbers), strict=True):
            rows += [row] if number == 1 or number - 1 in self.chosen else ["…", row]
        if len(self.rows) not in self.chosen:
            rows.append(f"[{len(self.rows)} lines in all.]")
        return "\n".join(rows)

    @cached_property
    def _unchanged(self) -> list[Match]:
        return SequenceMatcher(None, self.earlier, self.rows).get_matching_blocks()

    @cached_property
    def _symbols(self) -> list[Symbol]:
        if not self.path.endswith((".md", ".mdx")):
            return symbols_in("\n".join(self.rows).encode(), self.path.rpartition(".")[2])
        titles = {
            n: found[1] for n, row in enumerate(self.rows, 1) if (found := _HEADING.match(row))
        }
        ends = [*titles, len(self.rows) + 1][1:]
        return [Symbol(titles[n], n, end - 1) for n, end in zip(titles, ends, strict=True)]

    def _named(self, names: Collection[str]) -> Iterator[Symbol]:
        endings = tuple(f".{name}" for name in names)
        return (symbol for symbol in self._symbols if f".{symbol.name}".endswith(endings))

    def _extent(self, symbol: Symbol) -> Lines:
        """With the comment and the decorators above it."""
        first = symbol.line
        while first > 1 and self.rows[first - 2].lstrip().startswith(("@", "#", "/", "*")):
            first -= 1
        return range(first, symbol.last + _AROUND + 1)

    def _lines_with(self, name: str) -> list[int]:
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        return [n for n, row in enumerate(self.rows, 1) if name in row and word.search(row)]

    def _new(self, lines: Iterable[int]) -> list[int]:
        return [n for n in lines if n in self.whole and n not in self.chosen]

    def _numbered(self, numbers: Iterable[int]) -> Iterator[str]:
        return (f"{n}\t{clip(self.rows[n - 1], _WIDEST)}" for n in numbers)


def around(line: int) -> Lines:
    return range(line - _AROUND, line + _AROUND + 1)


def _from(line: int) -> Lines:
    return range(line - _AROUND, line + _UNKNOWN_LENGTH)


def _entry(symbol: Symbol) -> str:
    return f"{symbol.name}:{symbol.line}"
