"""The baseline's trial with no session and no model, for `doctor`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coordinator.domain.checks.projects import Project, Recipe
from coordinator.domain.settings import Settings
from coordinator.engine.checks.trial import Trial
from coordinator.engine.checks.worktree_pool import WorktreePool
from coordinator.engine.wiring import sandbox_for
from coordinator.journal.folder import SessionFolder, repository_folder
from coordinator.journal.logs import Log
from coordinator.workspace.checks.detect import keys_to_detect, rules_for
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import delete
from coordinator.workspace.sandbox.backends.temp import remove_unused
from coordinator.workspace.worktrees.install_cache import InstallCache


async def try_checks(
    repository: Repository, commit: str, settings: Settings, log: Log
) -> list[Project]:
    """What works is remembered, and what is installed is kept, as in a session."""
    keys, rules = keys_to_detect(settings), rules_for(repository.location.root, settings)
    if not rules.check:
        return []
    with temporary_pool(repository, commit, settings) as pool:
        trial = Trial(pool, commit, log, keep_setup=keys != ["check", "setup"])
        if "check" not in keys:
            return [await trial.of(Project(recipes=[Recipe(check=rules.check)]))]
        tried = await trial.detected()
        await trial.remember(tried)
        return tried


@contextmanager
def temporary_pool(
    repository: Repository, commit: str, settings: Settings
) -> Iterator[WorktreePool]:
    root = repository.location.root
    rules = rules_for(root, settings)
    place = repository_folder(repository.location.git_dir) / "doctor"
    place.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = SessionFolder(Path(tempfile.mkdtemp(dir=place)))
    sandbox, timeout = sandbox_for(settings, rules, root, folder), settings.command_timeout
    pool = WorktreePool(
        repository, sandbox, rules, folder.worktrees, folder.scratch, timeout, base=commit
    )
    pool.setup.cache = InstallCache(folder.caches, repository)
    try:
        yield pool
    finally:
        for path in folder.worktrees.glob("[!.]*"):
            pool.worktree(path.name).remove(save_as=None)
        delete(folder.path)
        remove_unused()
