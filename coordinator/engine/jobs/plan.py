"""From the person's words to an answer, a small task that starts, or a plan that waits."""

import re
from typing import Any

from coordinator.agents.permissions import verdict_on
from coordinator.agents.roles import assignable
from coordinator.domain.lifecycle.goals import nothing_to_change, starts_unasked, title_of
from coordinator.domain.lifecycle.other_sessions import overlap_warnings
from coordinator.domain.lifecycle.refusals import faults_in
from coordinator.domain.lifecycle.requests import open_request, plan_request
from coordinator.domain.patches.validation import citation_faults
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Say
from coordinator.domain.session.plan import Plan
from coordinator.domain.session.requests import Job
from coordinator.domain.session.state import PLANNER
from coordinator.domain.submissions import Citation
from coordinator.engine.context import SessionContext
from coordinator.engine.run_agent import run_reader
from coordinator.journal.logs import PLANNER_LOG, Mark
from coordinator.journal.sessions import other_open_states
from coordinator.workspace.threads import blocking
from coordinator.workspace.worktrees.worktree import Worktree

# Brackets may be part of a path, as in app/(shop)/[id].tsx.
PLACE = re.compile(r"(?<![\w./@+-])(?:\./)?([\w.@+-][\w./@+$()\[\]-]{0,300}):([1-9]\d{0,8})")


async def plan(ctx: SessionContext, job: Job) -> None:
    async def brief_variables() -> dict[str, Any]:
        return {"roles": assignable(ctx.services.roles)}

    def validate(plan: Plan, worktree: Worktree) -> list[str]:
        if not plan.tasks:
            return [] if plan.summary.strip() else ["Say in `summary` why no task is needed."]
        return faults_in(ctx.state, plan) + [
            f"Task {task.id!r}: the check `{command}` cannot run. {' '.join(verdict.reasons)}"
            for task in plan.tasks
            for command in task.checks
            if (verdict := verdict_on(ctx.services, command, str(worktree.path))).action == "refuse"
        ]

    log = ctx.log(PLANNER_LOG)
    log.line(Mark.HEADING, "Planning")
    payload = await run_reader(
        ctx, PLANNER, "planner", job, ctx.state.tip, log, brief_variables, validate
    )
    proposed = Plan.model_validate(payload)
    await ctx.branch.name_after(title_of(ctx.state, proposed))
    git_dir = ctx.repository.location.git_dir
    others = await blocking(other_open_states, git_dir, ctx.state.start.session)
    cited = [] if proposed.tasks else await blocking(_cited, ctx, proposed.summary)
    if _is_overtaken(ctx):
        return None
    if not proposed.tasks:
        return ctx.record(*nothing_to_change(ctx.state, proposed.summary, cited))
    if starts_unasked(ctx.state, proposed) and not faults_in(ctx.state, proposed):
        return ctx.record(ev.PlanProposed(plan=proposed, by="planner"), ev.PlanApproved())
    proposed = proposed.model_copy(update={"small": False})
    warnings = overlap_warnings([task.scope for task in proposed.tasks], others)
    asked = open_request(ctx.state, plan_request(proposed, warnings))
    ctx.record(ev.PlanProposed(plan=proposed, by="planner"), asked)


def _cited(ctx: SessionContext, answer: str) -> list[Citation]:
    """Blocks. Each `path:line` in it that exists."""
    named = dict.fromkeys((path, int(line)) for path, line in PLACE.findall(answer))
    files = ctx.repository.read(ctx.state.tip, [path for path, _ in named])
    lines = {path: len(content.splitlines()) for path, content in files.items()}
    cited = (Citation(path=path, line=line) for path, line in named)
    return [each for each in cited if not citation_faults([each], lines.get)]


def _is_overtaken(ctx: SessionContext) -> bool:
    """By a message that came as the planner submitted. The job then runs again, and reads it."""
    orders = ctx.recorder.journal.inbox.waiting().values()
    is_unread = any(isinstance(order, Say) and order.task == PLANNER for order in orders)
    return is_unread or ctx.state.agent(PLANNER).submission is None
