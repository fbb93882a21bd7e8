"""Running the checks on a commit, once, and recording their results."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

from coordinator.domain.checks.projects import unaffected_checks
from coordinator.domain.checks.results import CheckResult, describe, failing
from coordinator.domain.session import events as ev
from coordinator.engine.checks.local import Checker, CheckRun
from coordinator.journal.logs import BRANCH_LOG, Log, Mark
from coordinator.journal.recorder import Recorder
from coordinator.workspace.checks.run import Check


class SessionChecks:
    def __init__(self, recorder: Recorder, checker: Checker) -> None:
        self._recorder, self._state, self.checker = recorder, recorder.state, checker
        # By commit, so that two jobs that need the same results run the checks once.
        self._running: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def commands(self, own: Sequence[str] = (), changed: Sequence[str] = ()) -> tuple[Check, ...]:
        """The project's checks, or those that the `changed` paths bear on, then a task's `own`."""
        spared = unaffected_checks(self._state.projects or [], changed) if changed else set()
        project = (Check(each) for each in self._state.start.rules.check if each not in spared)
        return (*project, *(Check(command, "task") for command in own))

    def has_run_all(self, commit: str) -> bool:
        """In a repository of several projects, a patch may have had only some of the checks."""
        if commit not in self._state.checked or len(self._state.projects or []) < 2:
            return commit in self._state.checked
        ran = {result.command for result in self._recorder.results(commit)}
        return ran.issuperset(self._state.start.rules.check)

    async def results_at(self, commit: str, trusted: str | None = None) -> list[CheckResult]:
        """The project's checks on a commit, run now if they have not been.

        A commit that the person has not approved comes with the `trusted` one under it.
        """
        async with self._running[commit]:
            if not self.has_run_all(commit):
                is_base, log = commit == self._state.start.base, self._recorder.log(BRANCH_LOG)
                what = "Baseline checks" if is_base else "Checks"
                log.line(Mark.HEADING, f"{what} on {commit[:7]}")
                await self.run(
                    CheckRun(commit, trusted or commit, self.commands(), list_artifacts=is_base),
                    log,
                )
        return [result for result in self._recorder.results(commit) if result.origin == "project"]

    async def run(self, run: CheckRun, log: Log, task: str | None = None) -> list[CheckResult]:
        """Run the checks and record their results."""
        began = time.monotonic()
        checked = await self.checker.run(run, log)
        seconds = time.monotonic() - began
        self._recorder.record(
            ev.ChecksFinished(task=task, commit=run.commit, seconds=seconds, **vars(checked))
        )
        log.line(Mark.FAILED if failing(checked.results) else Mark.DONE, describe(checked.results))
        return self._recorder.results(run.commit)
