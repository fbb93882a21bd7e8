"""A program in a real terminal: keys go in, and the bytes that it paints come out."""

import os
import re
import select
import termios
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from benchmarks.stage import Stage

ROWS, COLUMNS = 36, 120
PATIENCE = 120  # seconds
DOWN, UP, HOME, ENTER = "\x1b[B", "\x1b[A", "\x1b[H", "\r"
PAGE_DOWN, PAGE_UP = "\x1b[6~", "\x1b[5~"


class Terminal:
    def __init__(self, stage: Stage, *command: str | Path) -> None:
        self._outside, inside = os.openpty()
        termios.tcsetwinsize(inside, (ROWS, COLUMNS))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), inside)
        self._painted, self._since = b"", time.monotonic()
        self.process = psutil.Popen(
            command, cwd=stage.repo.path, env=stage.env, start_new_session=True, **streams
        )
        os.close(inside)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        started = [self.process, *self.process.children()]  # the app's engine would outlive it
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        os.close(self._outside)

    def press(self, key: str) -> None:
        self._painted, self._since = b"", time.monotonic()
        os.write(self._outside, key.encode())

    def words(self, pattern: str) -> set[bytes]:
        """The matches that were painted since the last key."""
        return set(re.findall(rf"{pattern}(?=\W)".encode(), self._painted))

    def until(self, pattern: str, other_than: set[bytes] = frozenset()) -> float:
        """Seconds from the last key, or else the launch, until a match is painted."""
        while not self.words(pattern) - other_than:
            if time.monotonic() - self._since > PATIENCE:
                raise TimeoutError(f"{pattern} was never painted: {self._painted[-2000:]!r}")
            self._read(1)
        return time.monotonic() - self._since

    def watch(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._read(left)

    def _read(self, timeout: float) -> None:
        if select.select([self._outside], [], [], timeout)[0]:
            self._painted += os.read(self._outside, 1 << 16)


def first_frame(stage: Stage, word: str, *command: str) -> float:
    with Terminal(stage, *command) as terminal:
        return terminal.until(word)
