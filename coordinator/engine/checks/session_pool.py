"""What a pool of worktrees takes from its session and from the user's checkout."""

from pathlib import Path

from coordinator.domain.session import events as ev
from coordinator.domain.session.state import State
from coordinator.engine.checks.setup import SetupRunner
from coordinator.engine.checks.worktree_pool import WorktreePool
from coordinator.journal.recorder import Recorder
from coordinator.workspace.secrets import copied_secrets
from coordinator.workspace.worktrees.install_cache import InstallCache


def fit_to_session(pool: WorktreePool, recorder: Recorder) -> None:
    def record(name: str, seconds: float) -> None:
        recorder.record(ev.WorktreeSetUp(worktree=name, seconds=seconds))

    def mask(worktree: Path) -> None:
        """The person may have changed their .env since the engine started."""
        recorder.masker.add(copied_secrets(worktree, pool.rules.copied))

    pool.base, pool.on_set_up, pool.on_copied = recorder.state.start.base, record, mask
    pool.setup.cache = InstallCache(recorder.folder.caches, pool.repository)
    use_chosen_setup(pool.setup, recorder.state)


def use_chosen_setup(runner: SetupRunner, state: State) -> None:
    proposed = any(project.proposed and project.works for project in state.projects or [])
    detected = {"check", "setup"} <= set(state.start.detected) and not proposed
    runner.use(state.start.rules.setup, detected)
