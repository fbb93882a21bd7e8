"""Running checks on a named commit, in a worktree that holds nothing else."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from coordinator.domain.checks.coverage import Changed
from coordinator.domain.checks.results import CheckResult, after_rerun, failing, newly_fails
from coordinator.domain.network import Address
from coordinator.engine.checks.worktree_pool import WorktreePool
from coordinator.journal.logs import Log, Mark
from coordinator.workspace.checks.run import Check, run_checks
from coordinator.workspace.git.hooks import hook_commands
from coordinator.workspace.threads import blocking

# Hears what the sandbox kept failing checks from reaching. It may raise.
OnBlocked = Callable[[Sequence[Address]], None]


@dataclass(frozen=True)
class CheckRun:
    commit: str
    trusted: str  # the commit on which `setup` may use the network
    checks: tuple[Check, ...]
    known_failing: tuple[str, ...] = ()  # tests whose failure needs no rerun
    # To run the repository's commit hooks too: the commit's parent, and the message it will get.
    hooks: tuple[str, str] | None = None
    list_artifacts: bool = False
    changed: Changed = field(default_factory=dict)  # the lines whose coverage to measure
    only: tuple[str, ...] = ()  # the tests to run; with none, all


@dataclass(frozen=True)
class Checked:
    results: list[CheckResult]
    litter: list[str]  # files that the checks left behind, if asked for


class Checker(Protocol):
    async def run(self, run: CheckRun, log: Log) -> Checked:
        """Raises SetupFailed."""


class LocalChecker:
    def __init__(
        self, pool: WorktreePool, at_once: int, on_blocked: OnBlocked = lambda _: None
    ) -> None:
        self._pool, self._on_blocked = pool, on_blocked
        self._cores = asyncio.Semaphore(at_once)

    async def run(self, run: CheckRun, log: Log) -> Checked:
        """A test that newly fails gets a second run, which starts as clean as the first."""
        async with self._cores:
            first = await self._once(run, log)
            results = list(first.results)
            doubted = [n for n, each in enumerate(results) if newly_fails(each, run.known_failing)]
            if doubted:
                log.line(Mark.NOTICE, "Checking again from a clean checkout, in case it is flaky.")
                # Without coverage, so that measuring can never be what fails a patch.
                plain = replace(run, changed={}, list_artifacts=False)
                second = await self._once(plain, log, count=doubted[-1] + 1)
                for n in doubted:
                    results[n] = after_rerun(results[n], second.results[n])
            return replace(first, results=results)

    async def _once(self, run: CheckRun, log: Log, count: int | None = None) -> Checked:
        """Run the first `count` checks, or all. One may need what those before it build."""
        pool = self._pool
        async with pool.lease(run.commit, log, run.trusted) as pooled:
            spec, hooks = pool.spec(pooled.worktree), []
            if run.hooks:
                parent, message = run.hooks
                arguments = (spec.scratch, parent, run.commit, message)
                hooks = await blocking(hook_commands, pool.repository, *arguments)
            checks = dict.fromkeys([*run.checks, *(Check(command, "hook") for command in hooks)])
            async with pool.sandbox.keep(spec, checks=True) as sandbox:
                results = await run_checks(
                    pool.sandbox,
                    spec,
                    list(checks)[:count],
                    timeout=pool.timeout,
                    junit=pool.rules.junit,
                    coverage=pool.rules.coverage,
                    changed=run.changed,
                    only=run.only,
                    on_start=lambda command: log.line(Mark.CALL, f"check {command}"),
                    on_output=log.output,
                )
            if failing(results):
                self._on_blocked(sandbox.blocked)
            left = await blocking(pooled.worktree.untracked) if run.list_artifacts else []
            return Checked(results, [path for path in left if path not in pooled.setup_files])
