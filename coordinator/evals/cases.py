"""A case: a repository, a goal, and the hidden tests that say whether the goal was met."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from coordinator.agents.roles import ToolName, version_of
from coordinator.domain.patches.scope import escapes
from coordinator.domain.record import Record, Tier
from coordinator.domain.session.requests import Decision
from coordinator.domain.settings import Strings


def _inside(path: str) -> str:
    if escapes(path) or {"", "."}.intersection(path.split("/")):
        raise ValueError("give a plain path from the repository's root")
    return path


# A patch, or whole files by path.
Change = dict[Annotated[str, AfterValidator(_inside)], str] | str


class ScriptedAnswer(Record):
    """What the person says to the next request of this kind."""

    to: Literal["plan", "patch", "question"]
    decision: Decision
    text: str = ""

    @model_validator(mode="after")
    def _reply_has_words(self) -> Self:
        if self.decision == "reply" and not self.text.strip():
            raise ValueError("a reply needs `text`")
        return self


class Case(Record):
    id: str = Field(pattern=r"^\w[\w.-]*$", max_length=120)
    goal: str = Field(pattern=r"\S")
    risk: Tier = "low"

    repository: str | None = None
    commit: str | None = Field(None, pattern=r"^[0-9a-f]{7,64}$")  # a name could move
    files: Change = {}  # laid over that commit, if there is one

    check: Strings | None = None
    setup: str | None = None
    junit: str | None = None
    tools: list[ToolName] | None = None
    budget_usd: PositiveFloat | None = None
    budget_tokens: PositiveInt | None = None

    answers: list[ScriptedAnswer] = []
    # No agent sees these.
    tests: Change
    grade: str
    must_pass: list[str] = []  # by default, every test that `grade` runs
    reference: Change = {}

    @property
    def version(self) -> str:
        """The same on every machine, wherever the repository is."""
        return version_of(self.model_dump_json(exclude={"repository"}, exclude_defaults=True))
