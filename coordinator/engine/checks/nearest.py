"""Running the tests nearest a change beside the whole suite, to hear of a failure sooner."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coordinator.domain.checks.results import CheckResult, cases
from coordinator.engine.checks.base import Checked, Checker, CheckRun
from coordinator.journal.logs import Log, Mark


@dataclass(frozen=True)
class NearestFirst:
    """A checker that gives up on the whole suite once one of `tests` is known to be broken."""

    checker: Checker
    base: str
    tests: Sequence[str]

    async def run(self, run: CheckRun, log: Log) -> Checked:
        # Started first, so that it goes first where only one check runs at a time.
        near = asyncio.create_task(self._broken_nearby(run))
        whole = asyncio.create_task(self.checker.run(run, log))
        try:
            await asyncio.wait([near, whole], return_when=asyncio.FIRST_COMPLETED)
            if whole.done() or not (broken := near.result()):
                return await whole
            log.line(Mark.NOTICE, "The tests nearest the change fail, so the rest are not run.")
            return Checked(broken, [])
        finally:
            near.cancel()
            whole.cancel()
            await asyncio.gather(near, whole, return_exceptions=True)

    async def _broken_nearby(self, run: CheckRun) -> list[CheckResult]:
        """A test may fail only for being run apart from the others, so the base gets that too."""
        checks = tuple(check for check in run.checks if check.origin == "project")
        few = replace(run, checks=checks, only=tuple(self.tests), changed={}, hooks=None)
        unlogged = Log(Path(os.devnull), str)  # two runs in one log could not be told apart
        results = (await self.checker.run(few, unlogged)).results
        if not cases(results, "failed").keys() & set(self.tests):
            return []
        on_base = (await self.checker.run(replace(few, commit=self.base), unlogged)).results
        sound = cases(on_base, "passed").keys() & set(self.tests)
        return [result for result in results if cases([result], "failed").keys() & sound]
