"""One agent at work, and what all of a session's agents share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from coordinator.agents.acp.usage_limit import UsageLimit
from coordinator.agents.mcp_servers import McpServers
from coordinator.agents.prompts import Prompts
from coordinator.agents.roles import Role
from coordinator.checks.checker import Checker
from coordinator.domain.errors import UsageError
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job
from coordinator.domain.session.state import AgentState, TaskState
from coordinator.domain.settings import RoleSettings, Settings
from coordinator.journal.logs import Log
from coordinator.journal.recorder import Recorder
from coordinator.models.calls import Gateway
from coordinator.sandbox.runner import Sandbox
from coordinator.sandbox.spec import SandboxSpec
from coordinator.workspace.repomap import RepoMap
from coordinator.workspace.worktrees.worktree import Worktree


class Stuck(Exception):
    """The agent cannot go on. The message says why, in words for a person."""

    def __init__(self, agent: "Agent", why: str, by_provider: bool = False) -> None:
        super().__init__(why)
        self.agent, self.by_provider = agent, by_provider


def role_settings(shared: Settings, role: Role) -> RoleSettings:
    """The role's own settings, then its file's, then the session's."""
    own = shared.roles.get(role.name, RoleSettings())
    return RoleSettings(
        model=own.model or role.model or shared.model,
        effort=own.effort or role.effort or shared.effort,
        agent=own.agent or (None if own.model else shared.agent),
        fallback_agent=own.fallback_agent or shared.fallback_agent,
    )


@dataclass(frozen=True)
class AgentServices:
    recorder: Recorder
    settings: Settings
    roles: dict[str, Role]
    prompts: Prompts
    gateway: Gateway
    sandbox: Sandbox
    checks: Checker
    repomap: RepoMap
    mcp: McpServers
    run_loop: Callable[["Agent"], Awaitable[dict[str, Any]]]  # ours or an outside agent's
    usage_limits: dict[str, UsageLimit] = field(default_factory=dict)  # by outside agent

    def role(self, name: str) -> Role:
        if name not in self.roles:
            raise UsageError(f"The role {name} no longer exists. Restore it, and resume.")
        return self.roles[name]


@dataclass(frozen=True)
class Agent:
    services: AgentServices
    id: str
    role: Role
    job: Job
    worktree: Worktree
    commit: str  # what the worktree was made from
    spec: SandboxSpec
    log: Log
    # What its first message is made from. Asked for once, when the conversation starts.
    brief_variables: Callable[[], Awaitable[dict[str, Any]]]
    # What is wrong with a submission that fits the contract. Runs in a thread.
    validate: Callable[[Any], list[str]] = field(default=lambda _: [])
    preferred_model: str | None = None
    inherits: RoleSettings | None = None  # for a role that is given neither a model nor an agent

    @property
    def state(self) -> AgentState:
        return self.services.recorder.state.agent(self.id)

    @property
    def task(self) -> TaskState | None:
        return self.services.recorder.state.tasks.get(self.job.task or "")

    @property
    def settings(self) -> RoleSettings:
        chosen = role_settings(self.services.settings, self.role)
        if switched := self.services.recorder.state.models.get(self.role.name):
            return chosen.model_copy(update={"model": switched})
        if self.inherits and not (chosen.model or chosen.agent):
            return self.inherits
        return chosen.model_copy(update={"model": self.preferred_model or chosen.model})

    @property
    def stamp(self) -> dict[str, Any]:
        """What each of its events carries."""
        return {"task": self.job.task, "agent": self.id}

    def record(self, *events: ev.Event) -> None:
        self.services.recorder.record(*events)
