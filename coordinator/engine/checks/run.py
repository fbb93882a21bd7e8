"""Running the checks on a commit, once, and recording their results."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

from coordinator.domain.checks.hooks import HookRun, refusal
from coordinator.domain.checks.projects import unaffected_checks
from coordinator.domain.checks.results import CheckResult, describe, failing
from coordinator.domain.session import events as ev
from coordinator.engine.checks.base import Checker, CheckRun
from coordinator.engine.checks.cache import CheckCache
from coordinator.journal.logs import BRANCH_LOG, Log, Mark
from coordinator.journal.recorder import Recorder
from coordinator.workspace.checks.run import Check
from coordinator.workspace.git.hooks import installed_hooks
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.threads import blocking


class SessionChecks:
    def __init__(
        self,
        recorder: Recorder,
        repository: Repository,
        checker: Checker,
        idle_checker: Checker,
        cache: CheckCache,
    ) -> None:
        """`idle_checker` has worktrees of its own, so that no real check waits for it."""
        self._recorder, self._state, self._repository = recorder, recorder.state, repository
        self.checker, self.idle_checker, self.cache = checker, idle_checker, cache
        # By commit, so that two jobs that need the same results run the checks once.
        self._running: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def commands(self, own: Sequence[str] = (), changed: Sequence[str] = ()) -> tuple[Check, ...]:
        """The project's checks, or those that the `changed` paths bear on, then a task's `own`."""
        spared = unaffected_checks(self._state.projects or [], changed) if changed else set()
        project = (Check(each) for each in self._state.start.rules.check if each not in spared)
        return (*project, *(Check(command, "task") for command in own))

    async def hooks(self, parent: str, message: str) -> HookRun | None:
        """The repository's, less those that failed before any patch."""
        installed = await blocking(installed_hooks, self._repository)
        broken = self._state.failing_hooks or []
        names = tuple(name for name in installed if not refusal(broken, name))
        return HookRun(parent, message, names) if names else None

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

    async def run(
        self, run: CheckRun, log: Log, task: str | None = None, checker: Checker | None = None
    ) -> list[CheckResult]:
        """Run the checks and record their results."""
        began = time.monotonic()
        checked = await (checker or self.checker).run(run, log)
        seconds = time.monotonic() - began
        self._recorder.record(
            ev.ChecksFinished(task=task, commit=run.commit, seconds=seconds, **vars(checked))
        )
        log.line(Mark.FAILED if failing(checked.results) else Mark.DONE, describe(checked.results))
        return self._recorder.results(run.commit)
