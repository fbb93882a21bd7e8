"""The tool that gives a task back to the planner."""

from coordinator.agents.agent import Stuck
from coordinator.agents.permissions import Refused
from coordinator.agents.tools.base import Result, Tool, ToolContext
from coordinator.domain.lifecycle.failures import MAX_REPLANS, request_replan
from coordinator.domain.session import events as ev


class Replan(Tool):
    """Give this task up because the plan is wrong. Say what you found, for the planner."""

    reason: str

    async def run(self, context: ToolContext) -> Result:
        state, task = context.agent.services.recorder.state, context.agent.task
        assert task
        if task.chosen is None or state.solo or state.replans >= MAX_REPLANS:
            if context.call.started:  # a person has heard this, and said to try again
                raise Refused("The person wants this task done as it is planned.")
            context.agent.record(
                ev.ToolStarted(**context.agent.stamp, tool="replan", summary=self.reason)
            )
            raise Stuck(context.agent, f"It finds the plan wrong: {self.reason}")
        reason = f"Its executor finds the plan wrong: {self.reason}"
        failure = ev.TaskEnded(task=task.id, outcome="failed", reason=reason)
        return Result("The planner has been told.", "told", events=request_replan(state, failure))
