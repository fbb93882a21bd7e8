"""Running checks on a named commit, in a worktree that holds nothing else."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from coordinator.domain.checks.results import CheckResult, failing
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
        pool = self._pool
        async with self._cores, pool.lease(run.commit, log, run.trusted) as pooled:
            spec, hooks = pool.spec(pooled.worktree), []
            if run.hooks:
                parent, message = run.hooks
                arguments = (spec.scratch, parent, run.commit, message)
                hooks = await blocking(hook_commands, pool.repository, *arguments)
            async with pool.sandbox.keep(spec, checks=True) as sandbox:
                results = await run_checks(
                    pool.sandbox,
                    spec,
                    [*run.checks, *(Check(command, "hook") for command in hooks)],
                    timeout=pool.timeout,
                    junit=pool.rules.junit,
                    on_start=lambda command: log.line(Mark.CALL, f"check {command}"),
                    on_output=log.output,
                    known_failing=run.known_failing,
                )
            if failing(results):
                self._on_blocked(sandbox.blocked)
            left = await blocking(pooled.worktree.untracked) if run.list_artifacts else []
            return Checked(results, [path for path in left if path not in pooled.setup_files])
