"""Worktrees that are ready to run, and the pool of those that no agent writes in."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from coordinator.domain.checks.setup_commands import only_installs
from coordinator.domain.patches.file_kinds import is_manifest
from coordinator.domain.settings import FrozenSettings
from coordinator.domain.text import clipped
from coordinator.journal.logs import Log, Mark
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import delete
from coordinator.workspace.sandbox import Sandbox, SandboxSpec
from coordinator.workspace.threads import blocking
from coordinator.workspace.worktrees.worktree import Worktree


def is_pooled(name: str) -> bool:
    return "-" not in name  # an executor's worktree has its id, which ends in a dash and a number


class SetupFailed(Exception):
    def __init__(self, message: str, had_network: bool) -> None:
        super().__init__(message)
        self.had_network = had_network


@dataclass
class PooledWorktree:
    worktree: Worktree
    made: bool = False  # a folder that a killed engine left does not count
    setup_files: list[str] = field(default_factory=list)  # what `copy` and `setup` put there
    set_up_for: str | None = None  # the commit on which `setup` last succeeded
    used: bool = False


@dataclass
class WorktreePool:
    repository: Repository
    sandbox: Sandbox
    rules: FrozenSettings
    worktrees: Path
    scratch: Path
    timeout: float
    _idle: list[PooledWorktree] = field(default_factory=list)
    _made: int = 0
    _offline: bool | None = None

    @property
    def setup_builds(self) -> bool:
        """Whether what `setup` makes may depend on any file, and not just on the manifests."""
        return bool(self.rules.setup) and not only_installs(str(self.rules.setup))

    def worktree(self, name: str) -> Worktree:
        return Worktree(self.repository, self.worktrees / name)

    def spec(self, worktree: Worktree, writable: bool = True, network: bool = False) -> SandboxSpec:
        readable = (self.repository.location.git_dir,)
        return SandboxSpec(
            worktree.path, self.scratch / worktree.path.name, writable, network, readable
        )

    @asynccontextmanager
    async def lease(
        self, commit: str, log: Log, trusted: str | None
    ) -> AsyncIterator[PooledWorktree]:
        """A clean worktree at `commit`, readied as `ready` says."""
        with self._taken(set_up=bool(trusted)) as pooled:
            await self.ready(pooled, commit, log, trusted)
            yield pooled

    @asynccontextmanager
    async def for_git(self, commit: str) -> AsyncIterator[PooledWorktree]:
        """A worktree to combine commits in. It may hold anything; a new one holds `commit`."""
        with self._taken(set_up=False) as pooled:
            await self._make(pooled, commit)
            yield pooled

    async def ready(
        self, pooled: PooledWorktree, commit: str, log: Log, trusted: str | None
    ) -> None:
        """Check `commit` out. Given a `trusted` commit, see that `setup` has run too."""
        is_clean = await self._make(pooled, commit)
        if trusted and self.rules.setup:
            await self._see_to_setup(pooled, commit, trusted, log)
        if not is_clean or pooled.set_up_for:
            await blocking(pooled.worktree.checkout, commit, setup_files=pooled.setup_files)

    @contextmanager
    def _taken(self, set_up: bool) -> Iterator[PooledWorktree]:
        if not self._idle:
            self._made += 1
            self._idle.append(PooledWorktree(self.worktree(f"bench.{self._made}")))
        self._idle.sort(key=lambda pooled: bool(pooled.set_up_for) == set_up)
        pooled = self._idle.pop()
        try:
            yield pooled
        finally:
            pooled.used = True
            self._idle.append(pooled)

    async def _make(self, pooled: PooledWorktree, commit: str) -> bool:
        """Whether it had to be made."""
        if pooled.made and pooled.worktree.exists():
            return False
        await blocking(pooled.worktree.create, commit)
        pooled.setup_files = await blocking(pooled.worktree.copy_in, self.rules.copied)
        pooled.made, pooled.used, pooled.set_up_for = True, False, None
        return True

    async def _see_to_setup(
        self, pooled: PooledWorktree, commit: str, trusted: str, log: Log
    ) -> None:
        """`setup` gets the network only on the trusted commit, and runs on `commit` without."""
        builds = self.setup_builds
        rebuild = builds and commit != trusted and await self._works_offline(pooled, trusted, log)
        if await self._outdated(pooled, trusted, exactly=builds and not rebuild):
            await self._set_up(pooled, trusted, log, network=True)
        if await self._outdated(pooled, commit, exactly=rebuild):
            await self._set_up(pooled, commit, log, network=False)

    async def _works_offline(self, pooled: PooledWorktree, trusted: str, log: Log) -> bool:
        """Tried once on a sound commit, so that a later failure is known to be a patch's."""
        if self._offline is None:
            if await self._outdated(pooled, trusted, exactly=True):
                await self._set_up(pooled, trusted, log, network=True)
            try:
                await self._set_up(pooled, trusted, log, network=False)
                self._offline = True
            except SetupFailed:
                self._offline = False
                log.line(Mark.NOTICE, "Setup needs the network, so runs on a patch at its merge.")
        return self._offline

    async def _outdated(self, pooled: PooledWorktree, commit: str, exactly: bool) -> bool:
        if pooled.set_up_for in (None, commit) or exactly:
            return pooled.set_up_for != commit
        changed = await blocking(self.repository.changed, str(pooled.set_up_for), commit)
        return any(map(is_manifest, changed))

    async def _set_up(self, pooled: PooledWorktree, commit: str, log: Log, network: bool) -> None:
        if network and pooled.used:  # what a patch left there must not run with the network
            pooled.made = False
            await self._make(pooled, commit)
            await blocking(delete, self.scratch / pooled.worktree.path.name)
        command, pooled.set_up_for, pooled.used = str(self.rules.setup), None, True
        await blocking(pooled.worktree.checkout, commit, setup_files=pooled.setup_files)
        log.line(Mark.CALL, f"setup {command}")
        spec = self.spec(pooled.worktree, network=network)
        ran = await self.sandbox.run(command, spec, timeout=self.timeout, on_output=log.output)
        if ran.timed_out or ran.exit_code:
            ending = "timed out" if ran.timed_out else f"failed with exit status {ran.exit_code}"
            log.line(Mark.FAILED, ending)
            raise SetupFailed(
                f"Setup (`{command}`) {ending}:\n{clipped(ran.output, 3000)}", network
            )
        log.line(Mark.DONE, f"{ran.seconds:.1f} s")
        pooled.setup_files, pooled.set_up_for = await blocking(pooled.worktree.untracked), commit
