"""One repository's checks, the machine that runs them, and what they have given so far."""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path

from coordinator.checks.cache import CheckCache
from coordinator.checks.cluster import open_machine
from coordinator.checks.detect import keys_to_detect, rules_for
from coordinator.checks.environment.install_cache import InstallCache
from coordinator.checks.environment.pool import WorktreePool, open_pool
from coordinator.checks.failures import is_under_floor, leaves_nothing
from coordinator.checks.history import History, Unsaved
from coordinator.checks.hooks import HookRun, installed_hooks, refusal
from coordinator.checks.local import LocalMachine, OnBlocked
from coordinator.checks.run import Check, Checked, CheckRun
from coordinator.checks.selection import Selecting
from coordinator.domain.evidence import CheckResult, describe, failing, with_lines_of
from coordinator.domain.network import Allowlist
from coordinator.domain.projects import unaffected_checks
from coordinator.domain.settings import Settings
from coordinator.journal.folder import SessionFolder, repository_folder
from coordinator.journal.logs import UNLOGGED, Log, Mark
from coordinator.sandbox.backends.temp import remove_unused
from coordinator.settings.chosen import is_accepted
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import delete
from coordinator.workspace.threads import blocking

SAME_MOMENT = 2.0  # seconds. A merge and its landing, one straight after the other, share a look


class Checker:
    def __init__(
        self,
        history: History,
        pool: WorktreePool,
        machine: Selecting,
        spare: Selecting,
        cache: CheckCache,
    ) -> None:
        """`spare` has worktrees of its own, so that no real check waits for it."""
        self.history, self.pool, self.repository = history, pool, pool.repository
        self.machine, self.spare, self.cache = machine, spare, cache
        self._looked_at, self._looking = -inf, asyncio.Lock()
        # By commit, so that two callers who need the same results run the checks once.
        self._running: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._alike: dict[object, str] = {}  # a checked commit, by the files that its checks saw

    def commands(self, own: Sequence[str] = (), changed: Sequence[str] = ()) -> tuple[Check, ...]:
        """The project's checks, or those that the `changed` paths bear on, then a task's `own`."""
        spared = unaffected_checks(self.history.projects, changed) if changed else set()
        project = (Check(each) for each in self.history.rules.check if each not in spared)
        return (*project, *(Check(command, "task") for command in own))

    async def hooks(self, parent: str, message: str) -> HookRun | None:
        """The repository's, less those that failed before any patch."""
        installed = await blocking(installed_hooks, self.repository)
        names = tuple(name for name in installed if not refusal(self.history.failing_hooks, name))
        return HookRun(parent, message, names) if names else None

    async def refresh(self) -> None:
        """Forget the results so far if anything that they may have read has changed."""
        async with self._looking:  # patches that arrive together share one look
            if time.monotonic() > self._looked_at + SAME_MOMENT:
                self.history.hold_to(await blocking(self.cache.look))
                self._looked_at = time.monotonic()

    def has_run_all(self, commit: str) -> bool:
        """In a repository of several projects, a patch may have had only some of the checks."""
        if commit not in self.history or len(self.history.projects) < 2:
            return commit in self.history
        ran = {result.command for result in self.history.results(commit)}
        return ran.issuperset(self.history.rules.check)

    def results(self, commit: str) -> list[CheckResult]:
        """Those that it has had, each with what is known of its check's purpose."""
        steps = (each for each in self.history.projects if each.step and each.works)
        kinds = {check: step.kind for step in steps for check in step.best.recipe.check}
        return [
            result.model_copy(update={"kind": kinds.get(result.command)})
            for result in self.history.results(commit)
        ]

    async def results_at(self, commit: str, trusted: str | None = None) -> list[CheckResult]:
        """The project's checks on a commit, run now if they have not been. Tests that nothing has
        affected since an earlier run may keep its results.

        A commit that the person has not approved comes with the `trusted` one under it.
        """
        async with self._running[commit]:
            if commit in self.history:
                await self.history.load(commit)
            if not self.has_run_all(commit):
                is_base, log = commit == self.pool.base, self.history.log
                what = "Baseline checks" if is_base else "Checks"
                log.line(Mark.HEADING, f"{what} on {commit[:7]}")
                await self.run(
                    CheckRun(
                        commit,
                        trusted or commit,
                        self.commands(),
                        list_artifacts=is_base,
                        since=commit,
                    ),
                    log,
                )
        return [result for result in self.results(commit) if result.origin == "project"]

    def is_whole(self, commit: str) -> bool:
        """Whether every test of every check has run on it."""
        return self.has_run_all(commit) and not any(r.carried for r in self.history.results(commit))

    async def whole_at(self, commit: str, trusted: str, log: Log) -> list[CheckResult]:
        """As `results_at`, with every test run on these very files, under any commit."""
        subject = await blocking(self.cache.subject, commit, trusted)
        async with self._running[subject]:
            alike = self._alike.get(subject, "")
            if not self.is_whole(commit) and self.is_whole(alike):
                await self.history.keep(
                    commit, self._over(commit, self.results(alike), True), 0, None
                )
            elif not self.is_whole(commit):
                log.line(Mark.HEADING, f"The whole suite on {commit[:7]}")
                earlier = self.results(alike) if alike in self.history else []
                linted = [
                    r
                    for r in earlier
                    if r.origin == "project" and leaves_nothing(r) and not is_under_floor(r.output)
                ]
                done = {result.command for result in linted}
                checks = tuple(check for check in self.commands() if check.command not in done)
                run = CheckRun(commit, trusted, checks, tuple(failing(earlier)), record=True)
                checked, seconds = await self._timed(run, log)
                whole = self._over(commit, checked.results + linted, checked.reused)
                await self._keep(commit, subject, whole, seconds, None, log)
        return [result for result in self.results(commit) if result.origin == "project"]

    async def run(self, run: CheckRun, log: Log, task: str | None = None) -> list[CheckResult]:
        """Run the checks and keep their results."""
        checked, seconds = await self._timed(replace(run, record=True), log)
        subject = await blocking(self.cache.subject, run.commit, run.trusted)
        if self.is_whole(run.commit):  # a part of the tests does not take the place of all
            whole = {each.command: each for each in self.history.results(run.commit)}
            kept = (with_lines_of(r, whole[r.command]) if r.carried else r for r in checked.results)
            checked = replace(checked, results=list(kept))
        await self._keep(run.commit, subject, checked, seconds, task, log)
        return self.results(run.commit)

    async def _timed(self, run: CheckRun, log: Log) -> tuple[Checked, float]:
        began, surroundings = time.monotonic(), self.cache.surroundings
        checked = await self.machine.run(run, log)
        if surroundings not in ("", self.cache.surroundings):  # another caller saw them change
            return await self._timed(run, log)
        return checked, time.monotonic() - began

    async def _keep(
        self,
        commit: str,
        subject: object,
        checked: Checked,
        seconds: float,
        task: str | None,
        log: Log,
    ) -> None:
        await self.history.keep(commit, checked, seconds, task)
        if not self.is_whole(self._alike.get(subject, "")):
            self._alike[subject] = commit
        log.line(Mark.FAILED if failing(checked.results) else Mark.DONE, describe(checked.results))

    def _over(self, commit: str, results: list[CheckResult], reused: bool) -> Checked:
        """The project's checks from `results`, and all else that is known of the commit."""
        old = self.history.results(commit) if commit in self.history else []
        new = {each.command: each for each in results if each.origin == "project"}
        for each in (each for each in old if each.origin == "project"):
            new[each.command] = with_lines_of(each, new.get(each.command, each))
        project = [new[command] for command in dict.fromkeys(self.history.rules.check)]
        return Checked(project + [each for each in old if each.origin != "project"], [], reused)


@asynccontextmanager
async def open_checker(
    repository: Repository,
    settings: Settings,
    folder: SessionFolder,
    history: History,
    base: str,
    *,
    checkout: Path | None = None,
    allowlist: Callable[[], Allowlist] | None = None,
    on_blocked: OnBlocked = lambda _: None,
) -> AsyncIterator[Checker]:
    """`base` is the commit that the person's checkout and environment are for."""
    pool = open_pool(repository, settings, history.rules, folder, checkout, allowlist)
    pool.base, pool.setup.cache = base, InstallCache(folder.caches, repository)
    pool.setup.on_blocked = on_blocked
    cache = CheckCache(pool, folder, history)
    async with AsyncExitStack() as stack:
        stack.callback(remove_unused)
        machine = await open_machine(settings, pool, stack, on_blocked, cache)
        spare = LocalMachine(pool.another("idle"), 1, on_blocked, cache)
        select = partial(Selecting, repository=repository, cache=cache)
        yield Checker(history, pool, select(machine), select(spare), cache)


@asynccontextmanager
async def temporary_checker(
    repository: Repository, settings: Settings, base: str, log: Log = UNLOGGED
) -> AsyncIterator[Checker]:
    """One with no session, on this machine. Only the repository's caches outlive it."""
    place = repository_folder(repository.location.git_dir) / "doctor"
    place.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = SessionFolder(Path(tempfile.mkdtemp(dir=place)))
    rules = rules_for(repository.location.root, settings)
    history = Unsaved(
        rules,
        repository.location.root,
        log,
        accepted=is_accepted(repository.location.root, rules.check)
        or "check" not in keys_to_detect(settings),
    )
    here = settings.model_copy(update={"cluster": None})
    async with AsyncExitStack() as stack:
        stack.callback(delete, folder.path)
        checker = await stack.enter_async_context(
            open_checker(repository, here, folder, history, base)
        )
        stack.callback(checker.pool.remove_all)
        yield checker
