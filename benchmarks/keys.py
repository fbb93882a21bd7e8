"""Key to repaint, with a real engine at work behind the app."""

import itertools
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from benchmarks.figure import Figure
from benchmarks.stage import Graph, Stage, one_file_each
from benchmarks.terminal import DOWN, ENTER, HOME, PAGE_DOWN, PAGE_UP, PATIENCE, UP, Terminal
from coordinator.journal.logs import Mark, log_path
from tests.support.endpoint import Request, Say
from tests.support.team import shell

AGENTS, WORDS_A_SECOND = 16, 50
PRESSES, PAUSE = 60, 0.06
TASK, LOG_LINE, DIFF_LINE = r"Aim\d+", r"line\d+", r"row\d+"


@dataclass(frozen=True)
class Load:
    tasks: int
    log_lines: int
    diff_lines: int
    streaming: bool


IDLE = Load(tasks=AGENTS, log_lines=2_000, diff_lines=2_000, streaming=False)
BUSY = Load(tasks=200, log_lines=1_000_000, diff_lines=20_000, streaming=True)


def keys() -> Iterator[Figure]:
    idle, busy = _slow_repaints(IDLE), _slow_repaints(BUSY)
    for kind in idle:
        yield Figure(f"Key to repaint under load, {kind}", busy[kind], "app idle", idle[kind], 2)


def paging() -> Iterator[Figure]:
    many = _slow_pages(2_000, [PAGE_DOWN] * PRESSES)
    few = _slow_pages(10, [PAGE_DOWN, PAGE_UP] * (PRESSES // 2))
    yield Figure("Paging a plan of 2,000 tasks", many, "10 tasks", few, 2)


def _slow_pages(tasks: int, keys: list[str]) -> float:
    with Stage(one_file_each) as stage:
        plan, _ = stage.plan(_graph(tasks))
        with Terminal(stage, "coordinator", "start", plan) as terminal:
            terminal.until("review plan")
            terminal.press(ENTER)
            terminal.until("Approving starts")
            terminal.watch(10)  # until the engine has done the baseline
            return _p95(terminal, keys, TASK, {b"Aim0"})


def lengthen(log: Path, lines: int) -> None:
    with log.open("a") as file:
        file.writelines(f"{Mark.PROSE} line{n} of what the agent once said\n" for n in range(lines))


def _slow_repaints(load: Load) -> dict[str, float]:
    arrived, talking = threading.Semaphore(0), threading.Event()

    def script(request: Request) -> Say | Iterator[str]:
        if request.task == "t0" and not request.turn:
            return shell(f"seq -f 'row%g = True' {load.diff_lines} > t0.py")
        arrived.release()
        return _words(talking, stage.model.closing)

    with Stage(script) as stage:
        flags = (*stage.plan(_graph(load.tasks)), f"--max-parallel={AGENTS}")
        with Terminal(stage, "coordinator", "start", *flags) as terminal:
            _await_agents(terminal, arrived)
            lengthen(log_path(stage.session, "t0"), load.log_lines)
            if load.streaming:
                talking.set()
            terminal.watch(1)
            return _tour(terminal)


def _graph(tasks: int) -> Graph:
    """The tasks that start come first in the list, since the rest follow the last of them."""
    last = AGENTS - 1
    return {f"t{n}": [f"t{max(last, n - AGENTS)}"] if n > last else [] for n in range(tasks)}


def _words(talking: threading.Event, closing: threading.Event) -> Iterator[str]:
    words = itertools.cycle([*"The header is rounded down, so I will round".split(), "up.\n"])  # noqa: SIM905
    while not closing.wait(1 / WORDS_A_SECOND if talking.is_set() else 0.5):
        if talking.is_set():
            yield f" {next(words)}"


def _await_agents(terminal: Terminal, arrived: threading.Semaphore) -> None:
    deadline = time.monotonic() + PATIENCE
    for _ in range(AGENTS):
        while not arrived.acquire(blocking=False):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Fewer than {AGENTS} agents started.")
            terminal.watch(0.1)


def _tour(terminal: Terminal) -> dict[str, float]:
    """It starts on the first task, which has the long log and the large diff."""
    there_and_back = [DOWN] * 10 + [UP] * 10
    found = {"tasks": _p95(terminal, there_and_back * (PRESSES // 20), TASK, {b"Aim0"})}
    for kind, opening, pattern in (("log", ENTER + HOME, LOG_LINE), ("diff", "3", DIFF_LINE)):
        terminal.press(opening)
        terminal.until(pattern)
        terminal.watch(1)
        found[kind] = _p95(terminal, [PAGE_DOWN] * PRESSES, pattern, terminal.words(pattern))
    return found


def _p95(terminal: Terminal, keys: Iterable[str], pattern: str, shown: set[bytes]) -> float:
    """A key has had its effect when a match is painted that was not there before."""
    seconds = []
    for key in keys:
        terminal.press(key)
        seconds.append(terminal.until(pattern, other_than=shown))
        terminal.watch(PAUSE)
        shown = terminal.words(pattern) - shown
    return quantiles(seconds, n=20)[-1]
