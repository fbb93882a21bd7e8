"""A log as a person reads it: each call on one line with its result, and its output folded."""

from collections.abc import Iterator
from typing import NamedTuple

from coordinator.journal.logs import Mark
from coordinator.tui.screens.session.detail.logfile import Line, LogFile


class Item(NamedTuple):
    line: Line
    output: range = range(0)  # what follows it
    unfolded: bool = False
    result: Line | None = None  # of a call
    running: bool = False


class Outline:
    def __init__(self, file: LogFile) -> None:
        self.file = file
        self.unfolded: dict[int, bool] = {}  # the person's choices, by where the output starts

    def forward(self, start: int) -> Iterator[Item]:
        while line := self.file.line(start):
            if self._call_of(line):
                start = line.end
                continue
            yield (item := self.item(line))
            start = item.output.stop if item.output and not item.unfolded else line.end

    def backward(self, end: int) -> Iterator[Item]:
        """The items that start before `end`, nearest first."""
        in_output = False
        while line := self.file.line_around(end - 1):
            end = line.start
            if line.mark == Mark.OUTPUT and not in_output:
                output = self.file.output_around(line)
                if output.start and not self._is_unfolded(output):
                    end = output.start
                    continue
            in_output = line.mark == Mark.OUTPUT
            if not self._call_of(line):
                yield self.item(line)

    def item(self, line: Line) -> Item:
        if line.mark == Mark.OUTPUT:
            return Item(line)
        output, after = range(0), self.file.line(line.end)
        if after and after.mark == Mark.OUTPUT:
            output = self.file.output_around(after)
            after = self.file.line(output.stop)
        is_call = line.mark == Mark.CALL
        result = after if is_call and after and self._is_result(after) else None
        unfolded = bool(output) and self._is_unfolded(output)
        return Item(line, output, unfolded, result, running=is_call and not after)

    def head(self, line: Line) -> Line:
        """The line that this one folds into, or else itself."""
        if line.mark == Mark.OUTPUT:
            return self.file.line_around(self.file.output_around(line).start - 1) or line
        return self._call_of(line) or line

    def reveal(self, line: Line) -> Line:
        """Unfold what hides `line`, and return the line to put the cursor on."""
        if line.mark != Mark.OUTPUT:
            return self.head(line)
        self.unfolded[self.file.output_around(line).start] = True
        return line

    def _is_unfolded(self, output: range) -> bool:
        return self.unfolded.get(output.start, output.stop == self.file.size)

    def _is_result(self, line: Line) -> bool:
        """Unless output follows it, which needs a line to fold into."""
        if line.mark not in (Mark.DONE, Mark.FAILED):
            return False
        after = self.file.line(line.end)
        return not after or after.mark != Mark.OUTPUT

    def _call_of(self, result: Line) -> Line | None:
        if not self._is_result(result):
            return None
        before = self.file.line_around(result.start - 1)
        if before and before.mark == Mark.OUTPUT:
            before = self.head(before)
        return before if before and before.mark == Mark.CALL else None
