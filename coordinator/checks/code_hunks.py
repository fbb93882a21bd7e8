"""Which of a patch's hunks are worth undoing, to see whether a test notices."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from coordinator.checks.changed_file import ChangedFile
from coordinator.checks.code_lines import code_lines
from coordinator.checks.coverage import changed_code, tests_that_ran
from coordinator.domain.evidence import CheckResult

NOTICED, UNNOTICED = "a test fails without this", "no test notices"


class CodeHunk(NamedTuple):
    path: str
    position: int
    tests: list[str]  # those that ran it; with none, any may have


def code_hunks(files: Sequence[ChangedFile], results: Sequence[CheckResult]) -> Iterator[CodeHunk]:
    """Tests, prose, and hunks that change only comments are left out."""
    source = changed_code(files)
    for file in (file for file in files if file.path in source):
        old, new = (code_lines(file.path, text.encode()).code for text in (file.old, file.new))
        for position, hunk in enumerate(file.diff.hunks):
            added = new & {line.new or 0 for line in hunk.lines if line.kind == "+"}
            removed = old & {line.old for line in hunk.lines if line.kind == "-"}
            if added or removed:
                tests = tests_that_ran(file.path, added, results) if added else []
                yield CodeHunk(file.path, position, tests)
