"""Whole sessions: how close a plan comes to the time that its models need."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from random import Random

from benchmarks.figure import Figure
from benchmarks.model import Script
from benchmarks.stage import Graph, Stage, one_file_each
from tests.support.endpoint import Request, Say

TASK_SECONDS = 10
REPLY_SECONDS = {"executor": 4, "reviewer": 2}  # an executor replies twice
CHAINS = (1, 1, 1, 2, 2, 3, 5)  # more than there are slots, and the longest is listed last


def chains() -> Iterator[Figure]:
    graph = {
        f"c{chain}-{link}": [f"c{chain}-{link - 1}"] if link else []
        for chain, length in enumerate(CHAINS)
        for link in range(length)
    }
    path = max(CHAINS) * TASK_SECONDS
    yield Figure("15 tasks, 6 at once", span(graph, 6, thinking), "critical path", path, 1.10)


def wide() -> Iterator[Figure]:
    graph = tangled(200, roots=40)
    with ThreadPoolExecutor() as pool:
        make = pool.submit(_make, graph, 32)  # it only sleeps, so it can run meanwhile
        ours = span(graph, 32, thinking)
    yield Figure("200 tasks, 32 at once", ours, "`make -j32`", make.result(), 1.25)


def tangled(count: int, roots: int) -> Graph:
    """Past the roots, a task depends on one or two that come at least that many places earlier."""
    random = Random(0)
    return {
        f"t{n}": sorted({f"t{random.randint(0, n - roots)}" for _ in range(2) if n >= roots})
        for n in range(count)
    }


def span(graph: Graph, at_once: int, script: Script) -> float:
    """From the first executor's request to the reporter's."""
    with Stage(script) as stage:
        stage.work(graph, "--approve=patch,land", f"--max-parallel={at_once}", exits=0)
        return stage.model.first("reporter").at - stage.model.first("executor").at


def thinking(request: Request) -> Say:
    time.sleep(REPLY_SECONDS.get(request.role, 0))
    return one_file_each(request)


def _make(graph: Graph, at_once: int) -> float:
    rules = (f"{id}: {' '.join(after)}\n\t@sleep {TASK_SECONDS}\n" for id, after in graph.items())
    with Stage(one_file_each) as stage:
        stage.repo.write({"Makefile": f"all: {' '.join(graph)}\n{''.join(rules)}"})
        return stage.run("make", f"-j{at_once}")
