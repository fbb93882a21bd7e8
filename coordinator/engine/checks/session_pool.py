"""What a pool of worktrees takes from its session and from the user's checkout."""

from coordinator.domain.session import events as ev
from coordinator.domain.session.state import State
from coordinator.engine.checks.setup import SetupRunner
from coordinator.engine.checks.worktree_pool import WorktreePool
from coordinator.journal.recorder import Recorder
from coordinator.workspace.worktrees.install_cache import InstallCache


def fit_to_session(pool: WorktreePool, recorder: Recorder) -> None:
    def record(name: str, seconds: float) -> None:
        recorder.record(ev.WorktreeSetUp(worktree=name, seconds=seconds))

    pool.base, pool.on_set_up = recorder.state.start.base, record
    pool.setup.cache = InstallCache(recorder.folder.caches, pool.repository)
    use_chosen_setup(pool.setup, recorder.state)


def use_chosen_setup(runner: SetupRunner, state: State) -> None:
    proposed = any(project.proposed and project.works for project in state.projects or [])
    detected = {"check", "setup"} <= set(state.start.detected) and not proposed
    runner.use(state.start.rules.setup, detected)
