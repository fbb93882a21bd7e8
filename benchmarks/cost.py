"""What a long task's input costs, with the provider's cache counted."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import peers
from benchmarks.figure import Figure
from benchmarks.stage import WAITING, Stage, independent, one_file_each
from tests.support.endpoint import Endpoint, Request, Say, call
from tests.support.team import SUBMIT, shell, write

MODEL = "anthropic/claude-sonnet-5-5"
INPUT, CACHE_WRITE, CACHE_READ = 2e-6, 2.5e-6, 1e-7  # dollars a token, from LiteLLM's price list
STEPS, MODULES, CHARACTERS_A_TOKEN = 150, 50, 4


def cost() -> Iterator[Figure]:
    ours, theirs = (_dollars(_requests(each)) for each in ("coordinator", peers.first_release()))
    yield Figure(f"Input of {STEPS} steps", ours, "the first release", theirs, 0.7, "USD")


def _requests(program: str | Path) -> list[Request]:
    numbers = itertools.count()

    def script(request: Request) -> Say:
        return _step(next(numbers)) if request.role == "executor" else one_file_each(request)

    with Stage(one_file_each) as stage, Endpoint(script) as claude:
        stage.repo.commit({f"shop/part{n}.py": _module(n) for n in range(MODULES)})
        stage.env |= {
            "COORDINATOR_MODEL": MODEL,
            "COORDINATOR_API_BASE": claude.root,
            "ANTHROPIC_API_KEY": stage.env.pop("OPENAI_API_KEY"),
        }
        stage.run(program, "run", *stage.plan(independent(1)), "--budget-usd=1000", exits=WAITING)
    requests = [request for request in claude.requests if request.role == "executor"]
    if len(requests) != STEPS + 1:
        raise RuntimeError(f"{program} stopped early: {requests[-1].news}")
    return requests


def _step(number: int) -> Say:
    """In turn it reads a module, edits its own, and runs a command that prints 80 lines."""
    round, kind = divmod(number, 3)
    actions = (
        call("read_file", path=f"shop/part{round}.py"),
        write("t0.py", f"ROUND = {round}\n"),
        shell(f"seq -f 'test_part{round}.py::test_%g PASSED' 80"),
    )
    thought = f"Step {number}: the totals are still rounded too early, so I look at the next part."
    return SUBMIT if number == STEPS else Say(actions[kind], text=thought)


def _module(number: int) -> str:
    function = "def total_{}_{}(prices, rate):\n    return round(sum(prices) * rate, 2)\n\n\n"
    return "".join(function.format(number, n) for n in range(75))


def _dollars(requests: Sequence[Request]) -> float:
    """Each reads the longest prefix that an earlier one marked, and writes up to its last mark."""
    cached: set[bytes] = set()
    total = 0.0
    for request in requests:
        prefix, size, read, marks = hashlib.sha256(), 0.0, 0.0, {}
        for block in _blocks(request.body):
            text = json.dumps(
                {key: block[key] for key in block.keys() - {"cache_control"}}, sort_keys=True
            )
            prefix.update(text.encode())
            size += len(text) / CHARACTERS_A_TOKEN
            if prefix.digest() in cached:
                read = size
            if "cache_control" in block:
                marks[prefix.digest()] = size
        marked = max([read, *marks.values()])
        cached |= marks.keys()
        total += read * CACHE_READ + (marked - read) * CACHE_WRITE + (size - marked) * INPUT
    return total


def _blocks(body: dict) -> Iterator[dict]:
    yield from body["tools"]
    for content in (body["system"], *(message["content"] for message in body["messages"])):
        yield from [{"type": "text", "text": content}] if isinstance(content, str) else content
