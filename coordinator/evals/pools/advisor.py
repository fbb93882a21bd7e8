"""The two questions that need a model: which pool, and which of two patches."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import ValidationError

from coordinator.agents.prompts import Prompts
from coordinator.agents.submit import schema_of
from coordinator.domain.record import Record
from coordinator.domain.submissions import Choice
from coordinator.domain.usage import Usage
from coordinator.evals.pools.field import Field, Pool
from coordinator.models.calls import Call, Gateway, ModelUnavailable
from coordinator.routing.router import solved_by

Answer = TypeVar("Answer", bound=Record)
TRIES = 2


class NoAnswer(Exception):
    """The figure that needed the answer is not measured."""


class Picked(Record):
    models: list[str]


@dataclass
class Advisor:
    gateway: Gateway
    model: str
    prompts: Prompts
    usage: Usage = field(default_factory=Usage)
    _verdicts: dict[tuple[str, str, str], str] = field(default_factory=dict)
    _outage: str | None = None  # so that a provider that is down is waited for only once

    async def pool(self, among: Field, size: int) -> Pool:
        solved = {model: sum(solved_by(model, among.known)) for model in sorted(among.runs)}
        goals = [lesson.goal for lesson in among.known]
        context = {"size": size, "solved": solved, "goals": goals}
        pool = set((await self._ask("advisor", "submit_pool", Picked, context)).models)
        if len(pool) != size or not pool <= solved.keys():
            raise NoAnswer(f"{self.model} did not name {size} of the models.")
        return tuple(sorted(pool))

    async def better(self, goal: str, a: str, b: str) -> str:
        """One of the two patches."""
        if (goal, a, b) not in self._verdicts:
            context = {"goal": goal, "diffs": {"A": a, "B": b}}
            choice = await self._ask("judge", "submit_choice", Choice, context)
            self._verdicts[goal, a, b] = a if choice.better == "A" else b
        return self._verdicts[goal, a, b]

    async def _ask(
        self, role: str, tool: str, contract: type[Answer], context: dict[str, Any]
    ) -> Answer:
        function = {"name": tool, "description": "Your answer.", "parameters": schema_of(contract)}
        tools = [{"type": "function", "function": function}]
        for _ in range(TRIES):
            for call in await self._tool_calls(role, context, tools):
                with suppress(ValidationError):
                    return contract.model_validate_json(call["function"]["arguments"])
        raise NoAnswer(f"{self.model} did not answer with {tool}.")

    async def _tool_calls(
        self, role: str, context: dict[str, Any], tools: list[dict[str, Any]]
    ) -> list[dict[str, Any]]:
        if self._outage:
            raise NoAnswer(self._outage)
        try:
            room = (await self.gateway.abilities(self.model)).window  # in characters, to be safe
            text = self.prompts.render(f"pools/{role}.md", context | {"room": room})
            call = Call(self.model, [{"role": "user", "content": text}], tools, "eval-pool", role)
            reply = await self.gateway.complete(call, _SilentListener())
        except ModelUnavailable as error:
            self._outage = str(error)
            raise NoAnswer(self._outage) from error
        self.usage += reply.usage
        return reply.message.get("tool_calls") or []


class _SilentListener:
    def text(self, piece: str) -> None:
        pass

    def retrying(self, cause: str, wait: float, rate_limited: bool) -> None:
        pass
