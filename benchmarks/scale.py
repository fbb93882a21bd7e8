"""Ten times the tasks, the events and the log."""

import itertools
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from benchmarks.figure import Figure, medians
from benchmarks.graphs import span
from benchmarks.keys import LOG_LINE, lengthen
from benchmarks.stage import Stage, independent, one_file_each
from benchmarks.terminal import ENTER, Terminal, first_frame
from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import fold
from coordinator.journal.locks import announce
from coordinator.journal.logs import Mark, log_path
from coordinator.journal.recorder import Recorder
from coordinator.journal.snapshots import EVERY

LINEAR, FLAT = 12, 1.1


def tasks() -> Iterator[Figure]:
    few, many = (span(independent(count), 6, one_file_each) for count in (10, 100))
    yield Figure("100 tasks, instant model", many, "10 tasks", few, LINEAR)


def events() -> Iterator[Figure]:
    with Stage(one_file_each) as stage:
        stage.work(independent(4))
        recorder = Recorder(stage.session)

        def opening() -> float:
            return medians(5, partial(first_frame, stage, r"Aim\d", "coordinator", "resume"))[0]

        def grown_to(count: int) -> float:
            began = time.monotonic()
            _repeat_a_step(recorder, count)
            return time.monotonic() - began

        def replay() -> float:
            began = time.monotonic()
            fold(recorder.journal.entries())
            return time.monotonic() - began

        with closing(recorder.journal), announce(stage.session.engine_lock):
            writing_few, opening_few = grown_to(1_000), opening()
            few = (writing := writing_few + grown_to(10_000)) + replay()
            many = writing + grown_to(100_000) + replay()
            grown_to(100_000 + EVERY - 10)  # nearly the longest way from a snapshot
            opening_many = opening()
    yield Figure("Write and replay 100,000 events", many, "10,000 events", few, LINEAR)
    yield Figure("Open a session of 100,000 events", opening_many, "1,000 events", opening_few, 2)


def log() -> Iterator[Figure]:
    with Stage(one_file_each) as stage:
        stage.work(independent(1))
        (short, small), (long, large) = (_search(stage, lines) for lines in (100_000, 1_000_000))
    yield Figure("Search a million-line log", long, "100,000 lines", short, LINEAR)
    yield Figure("App memory after that search", large, "100,000 lines", small, FLAT, "bytes")


def _repeat_a_step(recorder: Recorder, until: int) -> None:
    """Records an executor's first step again and again, one event a transaction."""
    kinds = (ev.ModelReplied, ev.ToolStarted, ev.ToolFinished)
    entries = recorder.journal.of_types(*kinds)
    step = list(itertools.islice((e.event for e in entries if e.event.task == "t0"), len(kinds)))
    entries.close()
    while recorder.state.seq < until:
        for event in step:
            recorder.record(event)


def _search(stage: Stage, lines: int) -> tuple[float, float]:
    """The seconds that the app takes to find the first line from the last, and its memory."""
    path = log_path(stage.session, "t0")
    path.write_text(f"{Mark.PROSE} a needle, and beside it the thread\n")
    lengthen(path, lines)
    with announce(stage.session.engine_lock), Terminal(stage, "coordinator", "resume") as terminal:
        terminal.until(LOG_LINE)
        for keys in ("\t", "\t", "/", "needle"):
            terminal.press(keys)
            terminal.watch(0.3)
        terminal.press(ENTER)
        return terminal.until("thread"), terminal.process.memory_info().rss
