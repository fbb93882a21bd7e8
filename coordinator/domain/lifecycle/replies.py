"""What an agent answered when the person sent its work back with words."""

from typing import NamedTuple

from coordinator.domain.session.requests import Request
from coordinator.domain.session.state import State

ASK_FOR_ANSWER = "When you submit, tell them in `answer` what you did about this, or why not."


class Response(NamedTuple):
    words: str  # the person's
    role: str
    answer: str


def response_with(state: State, request: Request) -> Response | None:
    """The one to show with this request, which is about the next version."""
    kinds = ("patch",) if request.kind == "patch" else ("plan", "land")
    earlier = (r for r in reversed(state.closed.values()) if r.kind in kinds)
    last = next((r for r in earlier if r.task == request.task and r.id in state.answers), None)
    if last is None or (reply := state.answers[last.id]).decision != "reply":
        return None
    role, answer = "planner", ""
    if request.kind == "patch" and last.kind == "patch":
        role, answer = "executor", _answer_since(state, str(request.task), last.commit)
    elif request.kind == "plan" and state.proposal:
        answer = state.proposal.plan.answer
    elif request.kind == "land":
        answer = state.goal.no_change
    return Response(reply.text, role, answer) if answer else None


def _answer_since(state: State, task: str, commit: str) -> str:
    """The checks may have sent back the patch that first carried it."""
    patches = state.tasks[task].work.patches
    seen = next((n for n, patch in enumerate(patches) if patch.commit == commit), len(patches))
    answers = (patch.submitted.delivery.answer for patch in reversed(patches[seen + 1 :]))
    return next(filter(None, answers), "")
