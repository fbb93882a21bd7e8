"""Offering the agents that the person already has, and keeping their choice."""

from itertools import permutations
from typing import Any, NamedTuple

from coordinator.agents.acp.adapters import AGENTS, agents_on_path, install, missing_packages
from coordinator.settings.layers import user_file


class AgentChoice(NamedTuple):
    writer: str
    reviewer: str | None = None

    def __str__(self) -> str:
        writer = AGENTS[self.writer]
        return f"{writer} writes, {AGENTS[self.reviewer]} reviews" if self.reviewer else writer

    @property
    def flags(self) -> dict[str, Any]:
        reviewing = {role: {"agent": self.reviewer} for role in ("reviewer", "security")}
        return {"agent": self.writer} | ({"roles": reviewing} if self.reviewer else {})

    @property
    def packages(self) -> list[str]:
        """Those that it still needs."""
        return missing_packages([self.writer, self.reviewer or ""])

    def adopt(self) -> None:
        """Blocks. A settings file that the person has written is left as it is."""
        if packages := self.packages:
            install(packages)
        if not user_file().exists():
            user_file().parent.mkdir(parents=True, exist_ok=True)
            user_file().write_text(self.as_settings(), encoding="utf-8")

    def as_settings(self) -> str:
        roles = self.flags.get("roles", {})
        lines = (f'roles.{role}.agent = "{self.reviewer}"\n' for role in roles)
        return "".join([f'agent = "{self.writer}"\n', *lines])


def agent_choices() -> list[AgentChoice]:
    """A pair first, since a second model sees what the first one misses."""
    found = agents_on_path()
    pairs = [AgentChoice(*pair) for pair in permutations(found[:2], 2)]
    return [*pairs, *map(AgentChoice, found)]
