"""An executor's turn in its worktree."""

from typing import Any

from coordinator.agents.agent import Agent
from coordinator.domain.evidence import failing
from coordinator.domain.lifecycle.findings import left_for
from coordinator.domain.lifecycle.stack import under
from coordinator.domain.session import events as ev
from coordinator.domain.session.graph import dependencies, reachable
from coordinator.domain.session.state import Candidate, State, TaskState
from coordinator.domain.settings import Settings
from coordinator.domain.submissions import Delivery
from coordinator.engine.context import SessionContext
from coordinator.engine.run_agent import run_agent
from coordinator.engine.task.edits import take_back
from coordinator.engine.task.prepare import prepare
from coordinator.engine.task.route import routed_model
from coordinator.engine.task.submit import submit_worktree
from coordinator.journal.logs import Mark, log_name
from coordinator.workspace.threads import blocking

# Candidates with one prompt tend to make one mistake. The first has no angle.
ANGLES = (
    None,
    "write the tests first, with the edge cases, and then the code that passes them.",
    "make the smallest change that meets every criterion.",
    "find the root cause and all its callers first, and fix it there.",
    "find how this project solves similar problems, and do it the same way.",
)


async def execute(ctx: SessionContext, task: TaskState, work: Candidate) -> None:
    worktree = ctx.pool.worktree(work.agent)
    if not (work.worktree and worktree.exists()):
        return await prepare(ctx, task, work)
    if work.resubmit:
        return await submit_worktree(ctx, task, work, work.patches[-1].submitted.delivery)
    await take_back(ctx, work)
    base, trusted, log = work.worktree.base, work.worktree.approved_base, ctx.log(log_name(work))
    set_up = work.worktree.set_up

    async def brief_variables() -> dict[str, Any]:
        earlier = reachable(dependencies(ctx.state), [task.id])
        unmerged = [lower.work.patches[-1].submitted for lower in under(ctx.state, task)]
        return {
            "delivered": [*delivered(ctx.state, earlier), *unmerged][-20:],
            "remarks": left_for(ctx.state, task, earlier)[-20:],
            "angle": ANGLES[work.candidate % len(ANGLES)],
            "others": other_tasks(ctx.state, task),
            "failing": failing(await ctx.checks.results_at(base, trusted)) if set_up else [],
        }

    agent = Agent(
        services=ctx.services,
        id=work.agent,
        role=ctx.services.role(task.spec.role),
        job=work.job,
        worktree=worktree,
        commit=base,
        spec=ctx.pool.spec(worktree),
        log=log,
        brief_variables=brief_variables,
        preferred_model=await blocking(_preferred_model, ctx.services.settings, task, work),
    )
    heading = f"Attempt {work.attempt}: {task.spec.role}"
    if not (agent.state.role and await blocking(log.heading) == heading):  # else it has only waited
        log.line(Mark.HEADING, heading)
    await submit_worktree(ctx, task, work, Delivery.model_validate(await run_agent(agent)))


def delivered(state: State, ids: set[str]) -> list[ev.PatchSubmitted]:
    """What these tasks merged, in the order that they did."""
    merged = (state.tasks[entry.task] for entry in state.history if entry.task in ids)
    return [task.work.patches[-1].submitted for task in merged]


def other_tasks(state: State, task: TaskState) -> list[TaskState]:
    unfinished = (other for other in state.tasks.values() if not other.outcome)
    return [other for other in unfinished if other is not task and other.id not in task.under]


def _preferred_model(settings: Settings, task: TaskState, work: Candidate) -> str | None:
    if settings.stronger_model and any(patch.failed for patch in work.patches):
        return settings.stronger_model
    return routed_model(settings, f"{task.spec.title}\n{task.spec.description}")
