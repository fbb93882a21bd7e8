"""A log, read by byte position. With no index, neither opening it nor memory grows with it."""

import re
from collections import deque
from pathlib import Path
from typing import NamedTuple

from coordinator.journal.logs import Mark

FIRST_READ, LARGEST_READ = 1 << 12, 1 << 18  # bytes
MARGIN = 1 << 14  # read on both sides, since the next read is usually close by
LONGEST_LINE = 1 << 14  # what is shown of one
END_OF_OUTPUT = b"\n[^" + Mark.OUTPUT.encode() + b"]"


class Line(NamedTuple):
    start: int
    end: int  # where the next one starts
    mark: str
    text: str


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path, self.size = path, 0
        self._window = 0, b""
        self._long_outputs: deque[range] = deque(maxlen=32)
        self.grew()

    def grew(self) -> bool:
        before, self.size = self.size, self.path.stat().st_size if self.path.exists() else 0
        return self.size != before

    def line(self, start: int) -> Line | None:
        if not 0 <= start < self.size:
            return None
        end = self.size if (newline := self.find(b"\n", start)) is None else newline + 1
        text = self._read(start, min(end, start + LONGEST_LINE)).decode(errors="replace")
        return Line(start, end, text[0], text[2:].rstrip("\r\n"))

    def line_around(self, position: int) -> Line | None:
        if position < 0:
            return None
        newline = self.find_back(b"\n", position)
        return self.line(0 if newline is None else newline + 1)

    def output_around(self, line: Line) -> range:
        """The bytes of the run of output that `line` is part of."""
        evidence_pane = next((run for run in self._long_outputs if line.start in run), None)
        if evidence_pane:
            self._long_outputs.remove(evidence_pane)
        after = self.find(END_OF_OUTPUT, (evidence_pane.stop if evidence_pane else line.end) - 1)
        start = evidence_pane.start if evidence_pane else self._output_start(line)
        run = range(start, self.size if after is None else after + 1)
        if len(run) > LONGEST_LINE:
            self._long_outputs.append(run)
        return run

    def _output_start(self, line: Line) -> int:
        before = self.find_back(END_OF_OUTPUT, line.start)
        head = self.line(0 if before is None else before + 1)
        return head.end if head and head.mark != Mark.OUTPUT else 0

    def find(self, pattern: bytes, start: int) -> int | None:
        """Where the first match from `start` on begins. No match is longer than its pattern."""
        regex, step = re.compile(pattern), FIRST_READ
        while start < self.size:
            if found := regex.search(self._read(start, start + step + len(pattern))):
                return start + found.start()
            start, step = start + step, min(step * 4, LARGEST_READ)
        return None

    def find_back(self, pattern: bytes, end: int) -> int | None:
        """Where the last match that lies wholly before `end` begins."""
        regex, step = re.compile(b"(?s:.*)(?=" + pattern + b")"), FIRST_READ
        while end > 0:
            start = max(0, end - step - len(pattern))
            if found := regex.match(self._read(start, end)):
                return start + found.end()
            end, step = end - step, min(step * 4, LARGEST_READ)
        return None

    def text(self, span: range) -> str:
        lines = self._read(span.start, span.stop).decode(errors="replace").splitlines(True)
        return "".join(line[2:] for line in lines)

    def _read(self, start: int, end: int) -> bytes:
        (first, window), end = self._window, min(end, self.size)
        if not first <= start <= end <= first + len(window):
            with self.path.open("rb", buffering=0) as file:
                first = file.seek(max(0, start - MARGIN))
                self._window = first, (window := file.read(end - first + MARGIN))
        return window[start - first : end - first]
