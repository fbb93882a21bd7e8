"""Working ahead: what a person who answers nothing for a while comes back to."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache

from benchmarks.figure import Figure
from benchmarks.graphs import TASK_SECONDS, tangled, thinking
from benchmarks.stage import WAITING, Graph, Stage, one_file_each
from coordinator.domain.session import events as ev
from coordinator.journal.store import Journal

CHAIN = {f"t{n}": [f"t{n - 1}"] if n else [] for n in range(8)}
SUITE = "sleep 5"


def ahead() -> Iterator[Figure]:
    for name, graph, target in (("chain of 8", CHAIN, 1.05), ("graph of 24", tangled(24, 6), 1.10)):
        with Stage(thinking) as stage:
            stage.work(graph, "--work-ahead", "--max-parallel=12", "--max-unreviewed=24")
            _require_one_sitting(stage, graph)
            seconds = _last(stage, ev.RequestOpened) - _first_executor(stage)
        path = _critical_path(graph) * TASK_SECONDS
        yield Figure(f"Every patch ready, {name}", seconds, "critical path", path, target)


def stack() -> Iterator[Figure]:
    with Stage(one_file_each) as stage:
        stage.work(CHAIN, "--work-ahead", f"--check={SUITE}")
        calls = len(stage.model.requests)
        for request in stage.status()["approvals"]:
            stage.run("coordinator", "approve", request["id"], "--confirm")
        stage.run("coordinator", "run", "--resume", exits=WAITING)
        if (roles := [request.role for request in stage.model.requests[calls:]]) != ["reporter"]:
            raise RuntimeError(f"Approving the stack unchanged called: {roles}")
        seconds = _last(stage, ev.RequestOpened) - _last(stage, ev.RequestAnswered)
        suite = stage.run("sh", "-c", SUITE)
    yield Figure("Last of 8 approvals to the landing", seconds, "one run of the suite", suite, 2.5)


def _require_one_sitting(stage: Stage, graph: Graph) -> None:
    waiting = {request["task"] for request in stage.status()["approvals"]}
    if missing := graph.keys() - waiting:
        raise RuntimeError(f"These would need another sitting: {sorted(missing)}")


def _first_executor(stage: Stage) -> float:
    """By the wall clock, as the journal's times are."""
    return stage.model.first("executor").at + time.time() - time.monotonic()


def _last(stage: Stage, kind: type[ev.Event]) -> float:
    with closing(Journal(stage.session.journal)) as journal:
        return max(entry.at for entry in journal.of_types(kind))


def _critical_path(graph: Graph) -> int:
    @cache
    def length(id: str) -> int:
        return 1 + max(map(length, graph[id]), default=0)

    return max(map(length, graph))
