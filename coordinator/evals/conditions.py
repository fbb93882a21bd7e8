"""The settings under which a case runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from coordinator.agents.roles import load_roles
from coordinator.domain.settings import RoleSettings, Settings
from coordinator.evals.cases import Case
from coordinator.settings.layers import load_settings

# These describe the project in which the command was typed, which need not be the case's.
OF_THE_PROJECT = {"check", "setup", "copied", "junit", "protect", "services", "coverage"}
# Two runs are a fair comparison only where these agree.
FAIRNESS = {
    "budget": ("budget_usd", "budget_tokens", "max_steps", "timeout"),
    "tools": ("tools",),
    "retries": ("max_attempts", "candidates"),
}
TEAM = ("model", "effort", "agent", "roles", "stronger_model", "fallback_models", "route", "choose")


@dataclass(frozen=True)
class Conditions:
    root: Path  # where the command was typed: its settings, roles and prompts are measured
    flags: Mapping[str, Any]
    solo: bool = False
    timeout: float = 3600
    hidden: Sequence[str] = ()

    def hiding(self, *paths: str | Path) -> "Conditions":
        return replace(self, hidden=[*self.hidden, *map(str, paths)])

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root, self.flags)

    @cached_property
    def executors_model(self) -> str | None:
        """None unless every task is given to one model."""
        shared = self.settings
        own = shared.roles.get("executor", RoleSettings())
        if shared.route or shared.stronger_model or own.agent or (shared.agent and not own.model):
            return None
        return own.model or load_roles(self.root)["executor"].model or shared.model

    def flags_for(self, case: Case) -> dict[str, Any]:
        """A flag wins. Short of that, a case may narrow the budget and the tools, never widen."""
        own = self.settings
        flags = own.model_dump(exclude=OF_THE_PROJECT, exclude_unset=True)
        flags |= own.limits.model_dump() | {"candidates": own.candidates, "tools": own.tools}
        flags |= case.model_dump(include=OF_THE_PROJECT, exclude_none=True)
        for key in ("budget_usd", "budget_tokens"):
            flags[key] = min(flags[key], getattr(case, key) or flags[key])
        if case.tools is not None:
            flags["tools"] = [t for t in case.tools if own.tools is None or t in own.tools]
        return {**flags, **self.flags, "hide": [*own.hide, *self.hidden]}

    def settings_for(self, case: Case) -> Settings:
        return Settings(**self.flags_for(case))

    def described(self, case: Case) -> dict[str, Any]:
        """What bears on the result, for the record."""
        keys = {*TEAM, *(key for keys in FAIRNESS.values() for key in keys)}
        return self.settings_for(case).model_dump(include=keys) | {"timeout": self.timeout}
