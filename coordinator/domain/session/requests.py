"""What a person is asked, and the job that waits for the answer."""

from typing import Literal, NamedTuple

from coordinator.domain.record import Record, Tier

Kind = Literal["plan", "patch", "land", "command", "scope", "question", "failure", "budget"]
Decision = Literal["approve", "reply", "reject"]
Standing = Literal["plan", "patch", "high-risk", "land"]


class Job(NamedTuple):
    """One strand of the engine's work."""

    kind: Literal["plan", "baseline", "work", "choose", "merge", "undo", "report", "land", "tidy"]
    task: str | None = None
    candidate: int = 0


class Request(Record):
    id: str = ""  # given when it opens
    kind: Kind
    job: Job | None = None  # None: the budget, which holds up every agent
    summary: str
    reasons: list[str] = []
    risk: Tier = "low"
    commit: str | None = None
    agent: str | None = None
    subject: str | None = None  # what was asked about, so that the asker finds its answer
    command: str | None = None
    network: bool = False
    paths: list[str] = []
    standing: Standing | None = None  # the standing answer that may approve it
    by_provider: bool = False  # a failure to reach the model, not of the agent
    obstructed: bool = False  # a landing that was just tried in vain

    @property
    def task(self) -> str | None:
        return self.job.task if self.job else None
