"""Folding what happens to the session as a whole."""

from coordinator.domain.session import events as ev
from coordinator.domain.session.fold.tasks import end_task, new_task, outdate_report
from coordinator.domain.session.state import State


def apply_to_session(state: State, event: ev.SessionEvent) -> None:
    match event:
        case ev.EngineStarted():
            state.engine, state.paused = event, False
            state.limits, state.flags = event.limits, dict(event.flags)
        case ev.SessionPaused():
            state.paused = True
        case ev.SessionEnded():
            _end(state, event)
        case ev.LimitsChanged():
            _change_limits(state, event)
        case ev.BudgetRaised():
            state.extra_usd += event.usd
            state.extra_tokens += event.tokens
        case ev.RequestOpened():
            state.requests[event.request.id] = event.request
        case ev.RequestAnswered():
            state.closed[event.request] = state.requests.pop(event.request)
            state.answers[event.request] = event
        case ev.RequestWithdrawn():
            state.closed[event.request] = state.requests.pop(event.request)
        case ev.CommandAllowed():
            state.allowed_commands.append(event)
        case ev.CorrectionMade():
            state.corrections.append(event)
        case ev.PlanRequested():
            _request_plan(state, event)
        case ev.PlanProposed():
            state.proposal = event
        case ev.PlanApproved():
            _adopt_plan(state)
        case ev.ChecksFinished():
            state.checked[event.commit] = state.seq
            state.check_artifacts += event.litter
        case ev.BaselineAccepted():
            state.baseline_accepted = True
        case ev.BaselineDiscarded():
            state.checked.pop(state.start.base, None)
        case ev.ReportWritten():
            state.reported, state.report = True, event.report
        case ev.LandingApproved():
            state.landing = event
        case ev.LandingAbandoned():
            state.landing = None


def _change_limits(state: State, event: ev.LimitsChanged) -> None:
    state.limits = state.limits.model_copy(update=event.changes)
    state.flags |= event.changes
    if "budget_usd" in event.changes:
        state.extra_usd = 0.0
    if "budget_tokens" in event.changes:
        state.extra_tokens = 0


def _request_plan(state: State, event: ev.PlanRequested) -> None:
    state.planning, state.proposal = True, None
    if event.task:
        state.to_replace.append(event.task)
        state.replans += 1


def _adopt_plan(state: State) -> None:
    assert state.proposal
    plan, kept = state.proposal.plan, state.kept_tasks
    for task in state.replaceable_tasks:
        del state.tasks[task.id]
        if task.outcome:
            state.replaced[task.id] = task.reason
    state.to_replace = []
    state.tasks |= {spec.id: new_task(state, spec) for spec in plan.tasks if spec.id not in kept}
    state.plans.append(plan)
    state.planning, state.proposal = False, None
    outdate_report(state)


def _end(state: State, event: ev.SessionEnded) -> None:
    state.end = event
    state.closed |= state.requests
    state.requests = {}
    for task in state.tasks.values():
        if task.under_way:
            end_task(state, task, "failed", "The session ended first.")
