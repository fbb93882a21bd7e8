"""What a tool is: its arguments, its description for the model, and what it does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from coordinator.agents.agent import Agent
from coordinator.agents.conversation import Conversation, ToolCall
from coordinator.domain.record import Record
from coordinator.domain.session import events as ev
from coordinator.models.calls import Abilities
from coordinator.workspace.files import Files


@dataclass(frozen=True)
class ToolContext:
    """One call of a tool."""

    agent: Agent
    call: ToolCall
    conversation: Conversation

    @property
    def abilities(self) -> Abilities:
        return self.conversation.abilities

    @property
    def room(self) -> int:
        """The most characters in one result."""
        return min(16_000, self.abilities.window // 3)

    @property
    def files(self) -> Files:
        return Files(self.agent.worktree, self.agent.services.recorder.masker, limit=self.room)


@dataclass(frozen=True)
class Result:
    text: str  # for the model
    gist: str = ""  # for the log
    failed: bool = False
    from_person: bool = False
    image: str | None = None
    events: list[ev.Event] = field(default_factory=list)  # recorded together with the result


class Tool(Record):
    """A subclass's fields are its arguments, and its docstring is what the model reads."""

    @property
    def summary(self) -> str:
        """For the log and the audit: by default, the first argument."""
        return str(next(iter(vars(self).values())))

    async def run(self, context: ToolContext) -> Result:
        raise NotImplementedError


@dataclass(frozen=True)
class Offer:
    """An entry of the registry: a tool as a model sees it, and how a call of it is read."""

    name: str
    description: str
    parameters: dict[str, Any]
    only_reads: bool
    read: Callable[[str], Tool]  # from a call's arguments; raises Refused

    @property
    def schema(self) -> dict[str, Any]:
        function = {"name": self.name, "description": " ".join(self.description.split())}
        return {"type": "function", "function": function | {"parameters": self.parameters}}
