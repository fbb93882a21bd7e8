"""Log files: what streams past, kept out of the events. A line's first character gives its kind."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from coordinator.domain.session.state import Candidate
from coordinator.journal.folder import SessionFolder

# The logs that belong to no task. No task's id can start with "@".
PLANNER_LOG, REPORTER_LOG, BRANCH_LOG = "@planner", "@reporter", "@branch"
PREVIEW_LOG = "@preview"
UNFINISHED_WORD = re.compile(r"(?<!\S)\S{1,4000}\Z")
HEADINGS = re.compile(rb"^# (.*)", re.MULTILINE)
LOOK_BACK = 2_000_000  # bytes


class Mark(StrEnum):
    HEADING = "#"  # an attempt, the checks or a review begins
    PROSE = " "  # a model's words
    CALL = ">"  # a tool call or a check
    OUTPUT = "|"  # what it printed
    DONE = "="  # how it ended well
    FAILED = "x"  # how it ended badly
    NOTICE = "!"  # from the coordinator or the person


def log_name(work: Candidate) -> str:
    """`api`, or `api.2` for the second of several candidates."""
    return work.agent.rpartition("-")[0]


def log_path(folder: SessionFolder, name: str) -> Path:
    return folder.logs / f"{name}.log"


class Log:
    def __init__(self, path: Path, mask: Callable[[str], str]) -> None:
        self.path = path
        self.mask = mask
        self._streaming = Mark.PROSE
        self._held = ""  # it may be the start of a secret
        self._mid_line = False

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def heading(self) -> str:
        """Blocks. The one that the next line would come under, if it is not far back."""
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(max(0, self.size - LOOK_BACK))
            return b"".join(HEADINGS.findall(file.read())[-1:]).decode(errors="replace")
        return ""

    def line(self, mark: Mark, text: str) -> None:
        self.flush()
        self._write(mark, text.rstrip("\n") + "\n")

    def prose(self, piece: str) -> None:
        self._stream(Mark.PROSE, piece)

    def output(self, piece: str) -> None:
        self._stream(Mark.OUTPUT, piece)

    def flush(self) -> None:
        if self._held or self._mid_line:
            held, self._held = self._held, ""
            self._write(self._streaming, held + "\n")

    def _stream(self, mark: Mark, piece: str) -> None:
        if mark != self._streaming:
            self.flush()
        self._streaming, text = mark, self._held + piece
        word = UNFINISHED_WORD.search(text, max(0, len(text) - 4000))
        cut = word.start() if word else len(text)
        self._held = text[cut:]
        if cut:
            self._write(mark, text[:cut])

    def _write(self, mark: Mark, text: str) -> None:
        text = self.mask(text)
        body = text.removesuffix("\n").replace("\n", f"\n{mark} ")
        start = "" if self._mid_line else f"{mark} "
        self._mid_line = not text.endswith("\n")
        with self.path.open("a", encoding="utf-8", errors="replace", newline="") as file:
            file.write(start + body + ("" if self._mid_line else "\n"))


class HeldLog(Log):
    """For work beside other work: its lines join the same file only from `release` on."""

    def __init__(self, log: Log) -> None:
        super().__init__(log.path, log.mask)
        self._waiting: list[tuple[Mark, str]] | None = []

    def release(self) -> None:
        waiting, self._waiting, self._mid_line = self._waiting, None, False
        for mark, text in waiting or ():
            self._write(mark, text)

    def _write(self, mark: Mark, text: str) -> None:
        if self._waiting is None:
            super()._write(mark, text)
        else:
            self._waiting.append((mark, text))
            self._mid_line = not text.endswith("\n")


UNLOGGED = Log(Path(os.devnull), str)  # for a run whose failures would read as a patch's own
