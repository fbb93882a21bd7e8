"""`python -m trials.overhead [NAME ...]`: what the sandbox and coverage add to a check's time."""

import asyncio
import os
from math import isnan, nan
from pathlib import Path
from statistics import median
from unittest.mock import patch

import typer

from coordinator.checks.checker import temporary_checker
from coordinator.checks.detect.trial import Trial
from coordinator.checks.local import LocalMachine
from coordinator.checks.run import Check, CheckRun
from coordinator.domain.evidence import failing
from coordinator.domain.settings import Settings
from coordinator.journal.logs import Log
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from trials.checkout import Checkout
from trials.options import CACHE, Cache, HeldOut, Names, chosen
from trials.shell import state_folder

ROUNDS = 3
SLOW_SUITE = 5  # seconds; below it, the sandbox's fixed cost is most of the ratio
LOG = Log(Path(os.devnull), str)


def main(names: Names = None, held_out: HeldOut = False, cache: Cache = CACHE) -> None:
    """Time each Python and JavaScript project's check in its shell, sandboxed, and measured."""
    sandboxing, measuring = [], []
    for checkout in chosen(names, held_out, cache):
        if not checkout.project.harmless.path.endswith((".py", ".js", ".ts")):
            continue
        checkout.ready()
        with (
            state_folder() as state,
            patch.dict(os.environ, {**checkout.shell.env, "COORDINATOR_HOME": state}, clear=True),
        ):
            shell, plain, measured = asyncio.run(time_check(checkout))
        if isnan(plain + measured):
            print(f"{checkout.project.name}: left out, since its check fails", flush=True)
            continue
        measuring.append(measured / plain)
        if shell >= SLOW_SUITE:
            sandboxing.append(plain / shell)
        outside = "fails" if isnan(shell) else f"{shell:.1f} s"
        times = f"{outside} in the shell, {plain:.1f} s here, {measured:.1f} s with coverage"
        print(f"{checkout.project.name}: {times}", flush=True)
    for words, ratios in (
        (f"A check of {SLOW_SUITE} s or more, over the same in the shell", sandboxing),
        ("A check with coverage, over one without", measuring),
    ):
        if ratios:
            print(f"{words}: {median(ratios):.2f}x, the median of {len(ratios)}")


async def time_check(checkout: Checkout) -> list[float]:
    """The three take turns, so that a slow spell of the machine falls on all of them."""
    repository, edit = Repository(locate(checkout.path)), checkout.project.harmless
    commit = checkout.shell.run("git rev-parse HEAD").strip()
    line = checkout.text(edit.path).partition(edit.old)[0].count("\n") + 1
    async with temporary_checker(repository, Settings(), commit) as opened:
        pool = opened.pool
        trial = Trial(pool, commit, LOG, keep_setup=False, cache=opened.cache)
        recipe = trial.choice(await trial.detected())
        checker, checks = LocalMachine(pool, 1), tuple(map(Check, recipe.check))

        async def here(changed: dict[str, list[int]]) -> float:
            run = CheckRun(commit, commit, checks, changed=changed)
            results = (await checker.run(run, LOG)).results
            return nan if failing(results) else sum(each.seconds for each in results)

        # As in the sandbox, CI keeps a runner out of its watch mode.
        command = " && ".join(["export CI=true", *(f"({each})" for each in recipe.check)])
        samples = [
            (
                checkout.shell.seconds(command) or nan,
                await here({}),
                await here({edit.path: [line]}),
            )
            for _ in range(ROUNDS)
        ]
    return [nan if isnan(sum(column)) else median(column) for column in zip(*samples, strict=True)]


if __name__ == "__main__":
    typer.run(main)
