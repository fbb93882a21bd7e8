"""A file's diff with more of the lines around its hunks."""

from collections.abc import Sequence
from dataclasses import replace

from coordinator.domain.patches.diff import FileDiff, Hunk, Line


def with_context(file: FileDiff, text: Sequence[str], extra: int) -> FileDiff:
    """`text` is the file as patched. Hunks are never joined, so each keeps its position."""
    starts = [*(_span(hunk).start for hunk in file.hunks), len(text) + 1]
    hunks, shown, shift = [], 0, 0
    for hunk, next_start in zip(file.hunks, starts[1:], strict=True):
        span = _span(hunk)
        before = _unchanged(text, range(max(shown + 1, span.start - extra), span.start), shift)
        shift += sum(line.kind == "-" for line in hunk.lines)
        shift -= sum(line.kind == "+" for line in hunk.lines)
        end = min(span.stop + extra, next_start)
        after, shown = _unchanged(text, range(span.stop, end), shift), end - 1
        hunks.append(replace(hunk, lines=(*before, *hunk.lines, *after)))
    return replace(file, hunks=tuple(hunks))


def _span(hunk: Hunk) -> range:
    numbers = [line.new for line in hunk.lines if line.new]
    return range(numbers[0], numbers[-1] + 1) if numbers else range(1, 1)


def _unchanged(text: Sequence[str], numbers: range, shift: int) -> list[Line]:
    return [Line(" ", number + shift, number, text[number - 1]) for number in numbers]
