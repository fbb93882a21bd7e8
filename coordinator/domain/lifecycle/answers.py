"""What an answer to a request sets in motion."""

from collections.abc import Collection

from coordinator.domain.lifecycle.failures import progress, send_back
from coordinator.domain.lifecycle.requests import withdraw_requests
from coordinator.domain.lifecycle.schedule import unused_worktrees
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Answer
from coordinator.domain.session.requests import Request, Standing
from coordinator.domain.session.state import PLANNER, Candidate, State


def covered_by(standing: Collection[Standing], request: Request) -> bool:
    return request.standing in standing or (request.standing == "patch" and "high-risk" in standing)


def apply_answer(state: State, answer: Answer) -> list[ev.Event]:
    request = state.requests[answer.request]
    given = answer.model_dump(include={"request", "decision", "text", "by"})
    events: list[ev.Event] = [ev.RequestAnswered(task=request.task, **given)]
    if answer.decision == "reply" and request.kind != "land":
        asked = f"(asked: {request.summary}) " if request.kind in ("question", "command") else ""
        events.append(ev.CorrectionMade(task=request.task, text=asked + answer.text))
    return events + CONSEQUENCES[request.kind](state, request, answer)


def candidate_of(state: State, request: Request) -> Candidate:
    assert request.job and request.job.task
    return state.tasks[request.job.task].candidates[request.job.candidate]


def _plan(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    if answer.decision == "approve":
        return [ev.PlanApproved()]
    if answer.decision == "reject":
        return [ev.SessionEnded(ending="abandoned")]
    text = f"The person wants the plan changed:\n\n{answer.text}"
    if state.proposal and state.proposal.by == "person":
        plan = state.proposal.plan.model_dump_json(exclude_defaults=True)
        text += f"\n\nThey mean this plan, which they wrote or edited:\n\n{plan}"
    return [ev.PlanRequested(), ev.MessageQueued(agent=PLANNER, text=text, speaker="person")]


def _patch(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    work = candidate_of(state, request)
    if answer.decision == "approve":
        assert request.commit
        return [ev.PatchApproved(task=work.task, candidate=work.candidate, commit=request.commit)]
    if answer.decision == "reject":
        return [ev.TaskEnded(task=work.task, outcome="rejected", reason="The person rejected it.")]
    text = f"The person asks for changes:\n\n{answer.text}"
    reviews = work.patches[-1].reviews.values()
    if findings := [str(finding) for review in reviews for finding in review.findings]:
        text += "\n".join(["\n\nThey had these remarks of the review before them:", *findings])
    return send_back(state, work, "person", text)


def _land(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    if answer.decision == "approve":
        return [ev.LandingApproved(commit=state.tip, pull_request=answer.pull_request)]
    if answer.decision == "reject":
        return [ev.SessionEnded(ending="kept")]
    text = (
        f"The person has a follow-up goal:\n\n{answer.text}\n\n{progress(state)}\n\n"
        "Submit a plan that holds only the new tasks."
    )
    return [
        ev.CorrectionMade(text=f"(follow-up goal) {answer.text}"),
        ev.PlanRequested(),
        ev.MessageQueued(agent=PLANNER, text=text, speaker="person"),
    ]


def _command(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    if answer.decision == "approve" and answer.remember and request.command:
        return [ev.CommandAllowed(command=request.command, network=request.network)]
    return []


def _question(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    """The agent finds the answer in the state. It may be that its patch can stay as it is."""
    if answer.decision == "reply" and request.job and request.job.kind == "work":
        return [ev.AttemptsRenewed(task=str(request.task), candidate=request.job.candidate)]
    return []


def _scope(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    if answer.decision == "approve" and request.task:
        return [ev.ScopeGranted(task=request.task, paths=request.paths)]
    return []


def _budget(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    if answer.decision == "approve":
        return [ev.BudgetRaised(usd=state.limits.budget_usd, tokens=state.limits.budget_tokens)]
    return [ev.SessionEnded(ending="abandoned")]


def _failure(state: State, request: Request, answer: Answer) -> list[ev.Event]:
    assert request.job
    if answer.decision == "reject":
        return _failure_accepted(state, request)
    if request.job.kind == "baseline":
        go_on = answer.decision == "reply" and state.start.base in state.checked
        return [ev.BaselineAccepted() if go_on else ev.BaselineDiscarded()]
    events: list[ev.Event] = []
    if request.job.kind == "work":
        work = candidate_of(state, request)
        events.append(ev.AttemptsRenewed(task=work.task, candidate=work.candidate))
    if agent := request.agent:
        events.append(ev.AllowanceRenewed(task=request.task, agent=agent))
        if answer.decision == "reply":
            text = f"The person says:\n\n{answer.text}"
            events.append(
                ev.MessageQueued(task=request.task, agent=agent, text=text, speaker="person")
            )
    return events


def _failure_accepted(state: State, request: Request) -> list[ev.Event]:
    assert request.job
    if request.task:
        reason = " ".join([request.summary, *request.reasons])
        others = withdraw_requests(
            state, lambda other: other.task == request.task and other is not request
        )
        return [*others, ev.TaskEnded(task=request.task, outcome="failed", reason=reason)]
    if request.job.kind == "report":
        return [ev.ReportWritten(report=None)]
    if request.job.kind == "undo":
        return [ev.UndoAbandoned()]
    if request.job.kind == "tidy":
        return [ev.WorktreeRemoved(path=path, saved_as=None) for path in unused_worktrees(state)]
    return [ev.SessionEnded(ending="abandoned")]


CONSEQUENCES = {
    "plan": _plan,
    "patch": _patch,
    "land": _land,
    "command": _command,
    "question": _question,
    "scope": _scope,
    "budget": _budget,
    "failure": _failure,
}
