"""The engine's side of a check on a cluster: what travels, and what stays here."""

import asyncio
import uuid
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from coordinator.checks.cache import REUSED, CheckCache
from coordinator.checks.cluster import worker
from coordinator.checks.cluster.client import PARTING_SECONDS, ClusterClient, Remote, WorkerFailed
from coordinator.checks.cluster.messages import PATIENCE, VERSION, CheckConfig
from coordinator.checks.cluster.shares import joined, shares_of
from coordinator.checks.environment.pool import SetupFailed, WorktreePool
from coordinator.checks.run import Checked, CheckRun, Machine
from coordinator.domain.settings import FrozenSettings, Limits
from coordinator.journal.logs import HeldLog, Log, Mark
from coordinator.workspace.git.bundles import bundle, left_behind, origin_of
from coordinator.workspace.threads import blocking

RULES_THAT_TRAVEL = {"check", "setup", "junit", "coverage", "hide", "pass_env", "services"}
SLOWEST_UPLOAD = 100_000  # bytes a second


class ClusterMachine:
    def __init__(
        self,
        cluster: ClusterClient,
        pool: WorktreePool,
        limits: Limits,
        local: Machine,
        cache: CheckCache | None,
    ) -> None:
        self._cluster, self._local, self._cache = cluster, local, cache
        self._repository, self._pool = pool.repository, pool
        self._limits = limits.model_copy(update={"command_timeout": pool.timeout})
        self._turns = asyncio.Semaphore(limits.max_checks) if limits.max_checks else nullcontext()

    async def run(self, run: CheckRun, log: Log) -> Checked:
        if not run.checks:
            return await self._local.run(run, log)
        if needed := await blocking(self._needed_from_here, run):
            log.line(Mark.NOTICE, f"The checks run on this machine: {needed} do not travel.")
            return await self._local.run(run, log)
        checked = await self._checks(replace(run, hooks=None), log)
        if not run.hooks:
            return checked
        log.line(Mark.NOTICE, "The commit hooks run on this machine.")
        hooks = await self._local.run(replace(run, checks=(), list_artifacts=False), log)
        return replace(checked, results=checked.results + hooks.results)

    async def _checks(self, run: CheckRun, log: Log) -> Checked:
        """A saved result holds while every worker's surroundings are as they were."""
        if not (cache := self._cache):
            return await self._on_one(run, log)
        workers = await self._cluster.ask_all(worker.fingerprint, self._config(run))
        key = [await blocking(cache.key, run), sorted(set(workers))]
        if workers and (saved := await blocking(cache.get, key, run)):
            log.line(Mark.NOTICE, REUSED)
            return saved
        known = await blocking(cache.known, run)
        checked = None
        if len(shares := await blocking(shares_of, run, known, len(workers))) > 1:
            log.line(Mark.NOTICE, f"{len(shares)} workers each take a share of the tests.")
            checked = joined(run, await self._on_several(shares, log))
        checked = checked or await self._on_one(run, log)
        if workers:
            await blocking(cache.put, key, run, checked)
        return checked

    async def _on_several(self, shares: list[CheckRun], log: Log) -> list[Checked]:
        logs = [log, *(HeldLog(log) for _ in shares[1:])]
        running = list(map(asyncio.create_task, map(self._on_one, shares, logs)))
        try:
            return await asyncio.gather(*running)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            for held in (each for each in logs[1:] if isinstance(each, HeldLog)):
                held.release()

    async def _on_one(self, run: CheckRun, log: Log) -> Checked:
        async with self._turns:
            return await self._cluster.run(
                lambda remote: self._run_on(remote, run, log),
                tell=lambda text: log.line(Mark.NOTICE, text),
            )

    def _needed_from_here(self, run: CheckRun) -> str | None:
        if self._pool.rules.copied:
            return "the files named by `copy`"
        return left_behind(self._repository, run.commit)

    async def _run_on(self, remote: Remote, run: CheckRun, log: Log) -> Checked:
        config, ticket = self._config(run), uuid.uuid4().hex
        held = await remote.call(worker.prepare, config)
        commits = await blocking(bundle, self._repository, {run.commit, run.trusted}, held)
        log.line(Mark.NOTICE, f"Sending {len(commits):,} bytes to the worker {remote.address}.")
        seconds = PATIENCE + len(commits) / SLOWEST_UPLOAD
        await remote.call(worker.receive, config, commits, seconds=seconds)
        task = remote.submit(worker.check, f"check-{ticket}", ticket, config, run)
        try:
            return await _follow(remote, ticket, task, log)
        except asyncio.CancelledError:
            task.release()
            with suppress(WorkerFailed):
                await remote.call(worker.stop, ticket, seconds=PARTING_SECONDS)
            raise

    def _config(self, run: CheckRun) -> CheckConfig:
        rules = FrozenSettings(**self._pool.rules.model_dump(include=RULES_THAT_TRAVEL))
        origin = origin_of(self._repository, run.commit)
        return CheckConfig(self._cluster.engine, VERSION, origin, rules, self._limits)


async def _follow(remote: Remote, ticket: str, task: Any, log: Log) -> Checked:
    while True:
        has_ended = task.done()
        progress = await remote.call(worker.follow, ticket)
        for mark, text in progress.log:
            if mark == Mark.OUTPUT:
                log.output(text)
            else:
                log.line(mark, text)
        if progress.setup_failure:
            raise SetupFailed(*progress.setup_failure)
        if progress.checked:
            return progress.checked
        if has_ended:
            raise WorkerFailed(f"was lost (the Dask task {task.key} is {task.status})")
