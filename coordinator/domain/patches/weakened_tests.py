"""Signs in a diff that tests were made easier to pass. They need no test report."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from coordinator.domain.patches.diff import FileDiff, Kind, Line

_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/\*|\*)")
_ASSERTION = re.compile(
    r"(?<![\w'\"])(?:assert(?:\b|_\w+[(!]|[A-Z]\w*\()|expect[({]|require\.[A-Z]|pytest\.(?:raises|warns)"
    r"|t\.(?:Error|Fatal|Fail)|assertThat)|\.should\b"
)
_RUST_ASSERTION = re.compile(r"\bassert\w*!")  # `.expect(` is ordinary code there
_IMPORT = re.compile(r"\s*(?:(?:import|from|use|package)\s|(?:const|let|var)\s.*= require\()")
_VACUOUS = re.compile(
    r"assert\w*!?[ (]+(?:[Tt]rue|1)\s*(?:[,;)#]|$)|(?:\bor|\|\|) [Tt]rue\b|expect\(true\)"
)
_SKIP = re.compile(
    r"\b(?:it|test|describe|suite)\.(?:skip|only|todo)\b|\bx(?:it|test|describe)\(|\bskip: true"
    r"|\b[tb]\.Skip|#\[ignore|@(?:Disabled|Ignore)\b|\.skipTest\("
    r"|\b(?:mark|pytest|unittest)\.(?:skip|xfail|expectedFailure)\b"
)


def deleting_assertions(tests: Sequence[FileDiff]) -> list[str]:
    """The files with a hunk that takes out more assertions than it puts in. A move is neither."""
    added = Counter(text for file in tests for text in _assertions(file, file.lines("+"), "+"))
    removed = Counter(text for file in tests for text in _assertions(file, file.lines("-"), "-"))
    gone, fresh = removed - added, added - removed
    return [
        file.path
        for file in tests
        for hunk in file.hunks
        if sum(text in gone for text in _assertions(file, hunk.lines, "-"))
        > sum(text in fresh for text in _assertions(file, hunk.lines, "+"))
    ]


def skipping_tests(tests: Sequence[FileDiff]) -> list[str]:
    """The existing files that gain a mark which skips a test, or all the others."""

    def marks(file: FileDiff, kind: Kind) -> int:
        return sum(bool(_SKIP.search(text)) for text in _code(file.lines(kind)))

    return [f.path for f in tests if f.status != "added" and marks(f, "+") > marks(f, "-")]


def rewrites_tests(file: FileDiff) -> bool:
    """Whether lines that were there, such as an expected value, are now different."""
    kept = {text.strip() for text in _code(file.lines("+"))}
    return any(text.strip() not in kept for text in _code(file.lines("-")))


def _code(lines: Iterable[Line]) -> list[str]:
    texts = (line.text for line in lines if line.text.strip())
    return [text for text in texts if not _COMMENT.match(text) and not _IMPORT.match(text)]


def _assertions(file: FileDiff, lines: Iterable[Line], kind: Kind) -> list[str]:
    pattern = _RUST_ASSERTION if file.path.endswith(".rs") else _ASSERTION
    texts = _code(line for line in lines if line.kind == kind)
    return ["".join(t.split()) for t in texts if pattern.search(t) and not _VACUOUS.search(t)]
