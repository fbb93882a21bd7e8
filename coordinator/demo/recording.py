"""The form of recording.toml, and finding the part in it that fits a call."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from coordinator.domain.record import Record


class Step(Record):
    say: str = ""
    tool: str
    args: dict[str, Any] = {}
    # A pattern for what must have come back, if not simply that the last call went well.
    after: str | None = None
    otherwise: "Step | None" = None


class Part(Record):
    """One agent's steps. The first part that fits is played."""

    role: str  # a pattern, as are the others
    task: str = ".*"
    when: str = ""  # in the agent's brief. Its named groups fill `$name` in the steps.
    unless: str | None = None
    steps: list[Step]

    def fit(self, role: str, task: str, brief: str) -> re.Match[str] | None:
        cast = re.fullmatch(self.role, role) and re.fullmatch(self.task, task)
        if not cast or (self.unless and re.search(self.unless.replace("$task", task), brief)):
            return None
        return re.search(self.when, brief, re.DOTALL)


class Recording(Record):
    parts: list[Part]
    follow_up: Step  # the planner's answer to a reply to the landing


@cache
def recording() -> Recording:
    text = Path(__file__).with_name("recording.toml").read_text(encoding="utf-8")
    return Recording.model_validate(tomllib.loads(text))
