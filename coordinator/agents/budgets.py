"""Stopping an agent at the session's budget, or at its attempt's steps and time."""

from coordinator.agents.agent import Agent, Stuck
from coordinator.domain.lifecycle.requests import budget_request
from coordinator.domain.session import events as ev
from coordinator.domain.text import duration
from coordinator.journal.recorder import Waiting


def check_budgets(agent: Agent) -> None:
    """Before every call to a model."""
    recorder, limits = agent.services.recorder, agent.services.recorder.state.limits
    if recorder.state.over_budget:
        if any(request.kind == "budget" for request in recorder.state.requests.values()):
            raise Waiting
        recorder.wait_for(budget_request(recorder.state))
    steps = min(limits.max_steps, agent.role.max_steps or limits.max_steps)
    if agent.state.steps >= steps:
        where = "the settings" if steps == limits.max_steps else f"{agent.role.name}.toml"
        why = f"It used all {steps} steps of one attempt (`max_steps` in {where})."
    elif agent.state.seconds >= limits.attempt_timeout:
        why = f"It used all {duration(limits.attempt_timeout)} of one attempt's time."
    else:
        return
    agent.record(ev.GuardTripped(**agent.stamp, guard="allowance", detail=why))
    raise Stuck(agent, why)
