"""What every job works with."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field

from coordinator.agents.agent import AgentServices
from coordinator.domain.session import events as ev
from coordinator.domain.session.state import State
from coordinator.engine.checks.local import Checker
from coordinator.engine.checks.worktree_pool import WorktreePool
from coordinator.journal.logs import Log
from coordinator.journal.recorder import Recorder
from coordinator.workspace.git.repository import Repository


@dataclass(frozen=True)
class SessionContext:
    recorder: Recorder
    repository: Repository
    services: AgentServices
    pool: WorktreePool
    checker: Checker
    # By commit, so that two jobs that need the same results run the checks once.
    checking: defaultdict[str, asyncio.Lock] = field(
        default_factory=lambda: defaultdict(asyncio.Lock)
    )

    @property
    def state(self) -> State:
        return self.recorder.state

    def record(self, *events: ev.Event) -> None:
        self.recorder.record(*events)

    def log(self, name: str) -> Log:
        return self.recorder.log(name)

    def keep(self, name: str, commit: str) -> None:
        """Blocks. Whatever commit the journal names must first be safe from git's clean-up."""
        self.repository.keep(self.recorder.folder.ref(name), commit)
