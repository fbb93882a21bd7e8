"""What a person tells the engine. Clients leave these in the inbox."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from coordinator.domain.record import Record
from coordinator.domain.session.plan import Plan
from coordinator.domain.session.requests import Decision


class Order(Record):
    pass


class RequestOrder(Order):
    """Closes a request. The inbox takes one for each, however many people try."""

    request: str


class Answer(RequestOrder):
    decision: Decision
    text: str = ""
    confirmed: bool = False  # approving a high risk needs it
    remember: bool = False  # allows a command for the session, or a host for the repository
    pull_request: bool = False  # lands by pushing and opening one
    land: bool = False  # with a patch: lands too, if nothing else is left to decide
    by: Literal["person", "standing"] = "person"


class EditPlan(RequestOrder):
    plan: Plan


class Amend(RequestOrder):
    """Makes a new commit of a waiting patch: its worktree as it is, less a file or a hunk."""

    path: str | None = None
    hunk: int | None = None  # its position in that file's diff


class TakeCandidate(RequestOrder):
    candidate: int


class TaskOrder(Order):
    task: str


class Say(TaskOrder):
    text: str


class Steer(TaskOrder):
    action: Literal["pause", "resume", "retry", "cancel", "undo"]


class SetLimits(Order):
    max_parallel: PositiveInt | None = None
    budget_usd: PositiveFloat | None = None
    budget_tokens: PositiveInt | None = None


class Stop(Order):
    """Pauses the session."""


class End(Order):
    """Closes the session for good. Its work stays in git."""


ORDERS = {
    order.__name__: order
    for order in (Answer, EditPlan, Amend, TakeCandidate, Say, Steer, SetLimits, Stop, End)
}
