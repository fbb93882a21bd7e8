import pytest

from coordinator.domain.patches.context import with_context
from coordinator.domain.patches.diff import FileDiff, Hunk, Line

OLD = list("abcdefghij")
NEW = [*"abXYcdefgij"]
HUNKS = (
    Hunk("", (Line(" ", 2, 2, "b"), Line("+", None, 3, "X"), Line("+", None, 4, "Y"))),
    Hunk("", (Line("-", 8, None, "h"), Line(" ", 9, 10, "i"))),
)


@pytest.mark.parametrize(
    ("extra", "shown"), [(0, "bXY hi"), (1, "abXYc ghij"), (99, "abXYcdefg hij")]
)
def test_context_grows_without_joining_hunks_and_lines_keep_their_numbers(extra, shown):
    file = with_context(FileDiff("f", "f", "modified", hunks=HUNKS), NEW, extra)

    assert " ".join("".join(line.text for line in hunk.lines) for hunk in file.hunks) == shown
    for line in (line for hunk in file.hunks for line in hunk.lines):
        assert line.text == (OLD[line.old - 1] if line.old else NEW[line.new - 1])
