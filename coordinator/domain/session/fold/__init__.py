"""State as a fold over events. The same events always give the same state."""

from collections.abc import Iterable

from coordinator.domain.session import events as ev
from coordinator.domain.session.fold.agents import apply_to_agent
from coordinator.domain.session.fold.session import apply_to_session
from coordinator.domain.session.fold.tasks import apply_to_branch, apply_to_candidate, apply_to_task
from coordinator.domain.session.state import State


def fold(entries: Iterable[ev.Entry]) -> State:
    _, at, start = next(entries := iter(entries))
    assert isinstance(start, ev.SessionStarted)
    state = State(start, at, start.limits, dict(start.flags), updated_at=at)
    for entry in entries:
        apply(state, entry)
    return state


def apply(state: State, entry: ev.Entry) -> None:
    """One step of the fold. It works in place, because a copy for each event would not scale."""
    state.seq, state.updated_at, event = entry
    match event:
        case ev.AgentEvent():
            apply_to_agent(state, event)
        case ev.CandidateEvent():
            apply_to_candidate(state, event)
        case ev.TaskEvent():
            apply_to_task(state, event)
        case ev.BranchEvent():
            apply_to_branch(state, event)
        case ev.SessionEvent():
            apply_to_session(state, event)
