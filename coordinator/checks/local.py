"""Running checks on a named commit, in a worktree that holds nothing else."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from coordinator.checks.cache import REUSED, CheckCache
from coordinator.checks.environment.pool import WorktreePool
from coordinator.checks.failures import is_under_floor, leaves_nothing
from coordinator.checks.hooks import HookRun, hook_commands, title_of
from coordinator.checks.run import Check, Checked, CheckRun
from coordinator.checks.runners.base import Touched
from coordinator.checks.runners.run import run_checks
from coordinator.domain.access import Blocked
from coordinator.domain.evidence import CheckResult, after_rerun, broke, cases, failing, newly_fails
from coordinator.journal.logs import Log, Mark
from coordinator.workspace.threads import blocking
from coordinator.workspace.worktrees.worktree import Worktree

QUICK_RUN = 5.0  # seconds; starting the failing tests alone would save nothing

# Hears what the sandbox kept from a failing setup or check. It may raise.
OnBlocked = Callable[[Sequence[Blocked]], None]


class LocalMachine:
    def __init__(
        self,
        pool: WorktreePool,
        at_once: int,
        on_blocked: OnBlocked = lambda _: None,
        cache: CheckCache | None = None,
    ) -> None:
        self._pool, self._on_blocked, self._cache = pool, on_blocked, cache
        self._cores = asyncio.Semaphore(at_once)

    async def run(self, run: CheckRun, log: Log) -> Checked:
        checked = await self._checks(run, log) if run.checks else Checked([], [])
        if not run.hooks:
            return checked
        return replace(checked, results=checked.results + await self._hooks(run, run.hooks, log))

    async def _checks(self, run: CheckRun, log: Log) -> Checked:
        cache = self._cache
        key = await blocking(cache.key, run) if cache else None
        if cache and (known := await blocking(cache.get, key, run)):
            log.line(Mark.NOTICE, REUSED)
            return known
        blocked: list[Blocked] = []
        async with self._cores:
            checked = await self._confirmed(run, log, blocked)
        if cache and not blocked:
            await blocking(cache.put, key, run, checked)
        return checked

    async def _confirmed(self, run: CheckRun, log: Log, blocked: list[Blocked]) -> Checked:
        """A test that newly fails gets a second run, which starts as clean as the first."""
        first = await self._once(run, log, blocked)
        results = list(first.results)
        doubted = [n for n, each in enumerate(results) if _is_doubtful(each, run)]
        if not (doubted and run.rerun):
            return first
        log.line(Mark.NOTICE, "Checking again from a clean checkout, in case it is flaky.")
        # Unwatched, so that measuring can never be what fails a patch. With the checks before
        # it, since it may need what they build.
        again = [
            n for n in range(doubted[-1] + 1) if n in doubted or not leaves_nothing(results[n])
        ]
        checks = tuple(Check(results[n].command, results[n].origin) for n in again)
        plain = replace(run, checks=checks, changed={}, list_artifacts=False, record=False)
        failed = cases((results[n] for n in doubted), "failed").keys() - set(run.known_failing)
        if failed and sum(results[n].seconds for n in doubted) > QUICK_RUN and not run.only:
            alone = await self._once(replace(plain, only=tuple(failed), skip={}), log, blocked)
            if failed <= cases(alone.results, "failed").keys():
                return first
            # To pass alone clears no test: an earlier one may have spoilt what it reads.
        second = await self._once(plain, log, blocked)
        for n in doubted:
            results[n] = after_rerun(results[n], second.results[again.index(n)])
        return replace(first, results=results)

    async def _once(self, run: CheckRun, log: Log, blocked: list[Blocked]) -> Checked:
        async with self._pool.lease(run.commit, log, run.trusted) as pooled:
            checked = await self._in_sandbox(pooled.worktree, run, log, blocked)
            left = await blocking(pooled.worktree.untracked) if run.list_artifacts else []
            return replace(checked, artifacts=[p for p in left if p not in pooled.setup_files])

    async def _hooks(self, run: CheckRun, hooks: HookRun, log: Log) -> list[CheckResult]:
        pool = self._pool
        async with self._cores, pool.lease(run.commit, log, run.trusted) as pooled:
            scratch = pool.spec(pooled.worktree).scratch
            commands = await blocking(hook_commands, pool.repository, scratch, run.commit, hooks)
            checks = tuple(Check(command, "hook") for command in commands)
            only_hooks = CheckRun(run.commit, run.trusted, checks)
            results = (await self._in_sandbox(pooled.worktree, only_hooks, log, [])).results
        return [
            result.model_copy(update={"command": title_of(name)})
            for name, result in zip(hooks.names, results, strict=True)
        ]

    async def _in_sandbox(
        self, worktree: Worktree, run: CheckRun, log: Log, blocked: list[Blocked]
    ) -> Checked:
        pool, spec = self._pool, self._pool.spec(worktree)
        touched: dict[str, Touched] = {}
        async with pool.sandbox.keep(spec, checks=True) as sandbox:
            results = await run_checks(
                pool.sandbox,
                spec,
                run.checks,
                timeout=min(pool.timeout, run.timeout),
                junit=pool.rules.junit,
                coverage=pool.rules.coverage,
                changed=run.changed,
                only=run.only,
                skip=run.skip,
                touched=touched if run.record else None,
                on_start=lambda command: log.line(Mark.CALL, f"check {command}"),
                on_output=log.output,
            )
        if failing(results):
            blocked += sandbox.blocked
            self._on_blocked(sandbox.blocked)
        return Checked(results, [], touched=touched)


def _is_doubtful(result: CheckResult, run: CheckRun) -> bool:
    """Whether a test newly fails, or the check broke in a way that recording could explain."""
    if newly_fails(result, run.known_failing):
        return True
    names_a_probe = any(word in result.output for word in ("check_probe", "__check_", "record.cjs"))
    is_suspect = names_a_probe or (is_under_floor(result.output) and not run.skip)
    is_new = broke(result) and not result.timed_out and result.command not in run.known_failing
    return run.record and is_new and is_suspect
