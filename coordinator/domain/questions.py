"""A person's question about the code, a plan or a patch, and its answer."""

from typing import Literal

from coordinator.domain.record import Record
from coordinator.domain.session.plan import Plan, Task
from coordinator.domain.submissions import Citation
from coordinator.domain.usage import Usage

MAX_EARLIER = 10  # exchanges that are kept, and that a follow-up is asked with


class Selection(Record):
    """The lines of a file that a question is about."""

    path: str
    first: int
    last: int
    side: Literal["old", "new"] = "new"  # "old": numbered as they were before the patch

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last != self.first else "")


class Exchange(Record):
    question: str
    selection: Selection | None = None
    answer: str
    citations: list[Citation]
    commit: str  # whose files the citations are of
    usage: Usage


class Subject(Record):
    """What the agent that answers is shown."""

    commit: str  # whose files it reads
    base: str | None = None  # it is shown the diff from here
    goal: str = ""
    plan: Plan | None = None
    task: Task | None = None
    remarks: list[str] = []  # what the checks, the executor and the reviewers said of a patch


class Question(Record):
    text: str
    subject: Subject
    selection: Selection | None = None
    selected_text: str = ""
    earlier: list[Exchange] = []
