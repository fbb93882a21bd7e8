"""Counting what happened in a session, by the role and the model that it happened to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import apply, fold
from coordinator.domain.session.state import State
from coordinator.domain.usage import Usage

Member = tuple[str, str]  # a role and a model


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    review_seconds: list[float] = field(default_factory=list)
    call_seconds: list[float] = field(default_factory=list)
    merged: list[ev.PatchSubmitted] = field(default_factory=list)
    rate_limit_seconds: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})


def tally(entries: Iterable[ev.Entry]) -> dict[Member, Tally]:
    entries = iter(entries)
    state = fold([next(entries)])
    tallies: dict[Member, Tally] = defaultdict(Tally)
    asked_at: dict[str, float] = {}
    began_as: dict[str, Member] = {}  # by agent, since a stronger model may take over
    for entry in entries:
        apply(state, entry)
        event = entry.event
        if isinstance(event, ev.RequestOpened) and event.request.kind == "patch":
            asked_at[event.request.id] = entry.at
        for id in _agents_of(state, event):
            if (agent := state.agent(id)).role:
                own = tallies[agent.role, agent.model]
                if isinstance(event, ev.PatchSubmitted):
                    began_as.setdefault(id, (agent.role, agent.model))
                first = tallies[began_as[id]] if id in began_as else own
                for name in _counted(state, event):
                    (first if name in ("ended", "first_pass") else own).counts[name] += 1
                match event:
                    case ev.ModelReplied():
                        own.usage += event.usage
                        own.call_seconds.append(event.seconds)
                    case ev.TaskMerged():
                        own.merged.append(state.tasks[event.task].work.patches[-1].submitted)
                    case ev.ModelRetried(rate_limited=True):
                        own.rate_limit_seconds += event.wait
                    case ev.RequestAnswered(by="person") if event.request in asked_at:
                        own.review_seconds.append(entry.at - asked_at[event.request])
    return dict(tallies)


def _agents_of(state: State, event: ev.Event) -> list[str]:
    """What happens to a task happens to its executor."""
    match event:
        case ev.AgentEvent():
            return [event.agent]
        case ev.CandidateEvent():
            return [state.tasks[event.task].candidates[event.candidate].agent]
        case ev.TasksUndone():
            return [state.tasks[id].work.agent for id in event.undone]
    if task := state.tasks.get(event.task or ""):
        return [task.work.agent]
    return ["planner"]


def _counted(state: State, event: ev.Event) -> list[str]:
    match event:
        case ev.ModelReplied():
            return ["steps"]
        case ev.ModelRetried(rate_limited=True):
            return ["rate_limit_waits"]
        case ev.ToolFinished(failed=True):
            return ["tool_errors"]
        case ev.GuardTripped():
            return ["guard_trips"]
        case ev.PatchSubmitted(by="executor"):
            return ["patches"]
        case ev.PatchApproved():
            return ["accepted"]
        case ev.WorkReturned(by="integration"):
            return ["returned", "broke_integration"]
        case ev.WorkReturned():
            return ["returned"]
        case ev.TaskMerged() if len(state.tasks[event.task].work.patches) == 1:
            return ["ended", "merged", "first_pass"]
        case ev.TaskMerged():
            return ["ended", "merged"]
        case ev.TaskEnded():
            return ["ended"]
        case ev.TasksUndone():
            return ["undone"]
        case ev.CorrectionMade() | ev.AmendmentRequested() | ev.PlanProposed(by="person"):
            return ["interventions"]
        case ev.RequestAnswered(by="person", decision="reject"):
            return [] if state.closed[event.request].kind == "land" else ["interventions"]
    return []
