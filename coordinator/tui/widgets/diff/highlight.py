"""Which stretches of a line get which style: its syntax, and the words that changed."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String

from coordinator.domain.patches.diff import Line
from coordinator.domain.text import INVISIBLE, visible

BLOCK = 40  # lines that are lexed together, when the first of them comes into view
LONGEST = 1000  # a longer line is minified code or data, and stays plain
REACH = 4  # how far from its opposite number a changed line's counterpart may be

Span = tuple[int, int, str]

_WORD = re.compile(r"\w+|\s+|.")
# Words, and then quotes that follow no colon, bracket or comment, and so close a docstring.
_PROSE = re.compile(r"^ *[^#\s].*(?<![:(\[,=\s])\s*\n *\Z|\.\Z", re.MULTILINE)
_STYLES = {
    Comment: "comment",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Tag: "keyword",
    String: "string",
    Number: "constant",
    Keyword.Constant: "constant",
    Name.Builtin: "constant",
    Name.Function: "name",
    Name.Class: "name",
    Name.Decorator: "name",
    Generic.Heading: "name",
    Generic.Subheading: "name",
}


def shown(line: Line) -> str:
    return visible(_spaced(line))


def hidden_characters(line: Line) -> Iterator[tuple[int, int]]:
    """Where `shown` spelled one out, which must not look like an escape that someone typed."""
    grown = 0
    for found in INVISIBLE.finditer(_spaced(line)[:LONGEST]):
        length = len(visible(found[0]))
        yield found.start() + grown, found.start() + grown + length
        grown += length - 1


@cache
def lexer_for(name: str) -> Lexer | None:
    lexer = find_lexer_class_for_filename(name)
    return lexer() if lexer else None


def syntax(path: str, lines: Sequence[Line], block: int) -> dict[int, list[Span]]:
    """The spans of that block of a hunk, by position. Old and new code are lexed apart."""
    lexer = lexer_for(PurePosixPath(path).name)
    reach = range(_fresh_start(lines, block * BLOCK), min(len(lines), (block + 1) * BLOCK))
    found: dict[int, list[Span]] = {}
    for own, other in ("-+", "+-") if lexer else ():
        side = [at for at in reach if lines[at].kind != other]
        if lexer and (own == "+" or any(lines[at].kind == own for at in side)):
            found |= zip(side, _lex(lexer, [shown(lines[at]) for at in side]), strict=False)
    return found


def changed_words(lines: Sequence[Line], at: int) -> list[tuple[int, int]]:
    """Nothing for a line that has no counterpart, since all of it changed."""
    if lines[at].kind == " " or len(lines[at].text) > LONGEST:
        return []
    words = _WORD.findall(shown(lines[at]))
    others = (_WORD.findall(shown(line)[:LONGEST]) for line in _opposite(lines, at))
    other = max(others, key=lambda other: _likeness(words, other), default=[])
    if _likeness(words, other) < 0.4:
        return []
    edits = SequenceMatcher(None, words, other).get_opcodes()
    changed = [(start, end) for tag, start, end, _, _ in edits if tag != "equal"]
    if len(changed) > 1 and not "".join(words[: changed[0][1]]).strip():
        del changed[0]  # indentation is marked only where nothing else changed
    return [(len("".join(words[:start])), len("".join(words[:end]))) for start, end in changed]


def _spaced(line: Line) -> str:
    text = line.text.expandtabs(4)
    return f"{text[:-1]}␍" if text.endswith("\r") else text


def _fresh_start(lines: Sequence[Line], start: int) -> int:
    """The nearest top-level line after a blank one, which is unlikely to be inside a string."""
    for at in range(start, max(0, start - 2 * BLOCK), -1):
        if lines[at].text[:1].strip() and not lines[at - 1].text.strip():
            return at
    return 0 if start <= 2 * BLOCK else start


def _lex(lexer: Lexer, texts: list[str]) -> list[list[Span]]:
    source = "".join(f"{text}\n" if len(text) <= LONGEST else "\n" for text in texts)
    before, _, after = source.partition('"""')
    if lexer.name == "Python" and after.startswith("\n") and _PROSE.search(before[-LONGEST:]):
        return _lex(lexer, ['"""', *texts])[1:]  # the hunk begins inside it
    spans: list[list[Span]] = [[]]
    column = 0
    for _, token, value in lexer.get_tokens_unprocessed(source):
        style = next((_STYLES[kind] for kind in reversed(token.split()) if kind in _STYLES), None)
        for number, piece in enumerate(value.split("\n")):
            if number:
                spans.append([])
                column = 0
            if style:
                spans[-1].append((column, column + len(piece), style))
            column += len(piece)
    return spans


def _opposite(lines: Sequence[Line], at: int) -> Sequence[Line]:
    """In a run of removed lines and then added ones, those across from this one."""
    first = _run(lines, at, -1)
    if lines[at].kind == "-":
        start = _run(lines, at, 1) + 1
    else:
        start = _run(lines, first - 1, -1) if first else 0
    across = start + at - first
    near = lines[max(start, across - REACH) : across + REACH + 1]
    kinds = {"+": "-", "-": "+"}
    end = next((n for n, line in enumerate(near) if line.kind != kinds[lines[at].kind]), len(near))
    return near[:end]


def _run(lines: Sequence[Line], at: int, step: int) -> int:
    """The last line of the same kind in that direction, within a block's length."""
    for _ in range(BLOCK):
        if not 0 <= at + step < len(lines) or lines[at + step].kind != lines[at].kind:
            break
        at += step
    return at


def _likeness(one: list[str], other: list[str]) -> float:
    a, b = ({word for word in words if word.strip()} for words in (one, other))
    return sum(map(len, a & b)) / max(1, sum(map(len, a | b)))
