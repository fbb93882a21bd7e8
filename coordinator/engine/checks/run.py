"""Running the checks on a commit, once, and recording their results."""

import time
from collections.abc import Sequence

from coordinator.domain.checks.results import CheckResult, describe, failing
from coordinator.domain.session import events as ev
from coordinator.engine.checks.local import CheckRun
from coordinator.engine.context import SessionContext
from coordinator.journal.logs import BRANCH_LOG, Log, Mark
from coordinator.workspace.checks.run import Check


async def results_at(ctx: SessionContext, commit: str) -> list[CheckResult]:
    """The project's checks on a commit of the session branch, run now if they have not been."""
    async with ctx.checking[commit]:
        if commit not in ctx.state.checked:
            is_base = commit == ctx.state.start.base
            log = ctx.log(BRANCH_LOG)
            log.line(Mark.HEADING, f"{'Baseline checks' if is_base else 'Checks'} on {commit[:7]}")
            await check(ctx, CheckRun(commit, commit, checks_of(ctx), list_artifacts=is_base), log)
    return [result for result in ctx.recorder.results(commit) if result.origin == "project"]


def checks_of(ctx: SessionContext, own: Sequence[str] = ()) -> tuple[Check, ...]:
    project = (Check(command) for command in ctx.state.start.rules.check)
    return (*project, *(Check(command, "task") for command in own))


async def check(
    ctx: SessionContext, run: CheckRun, log: Log, task: str | None = None
) -> list[CheckResult]:
    """Run the checks and record their results."""
    began = time.monotonic()
    checked = await ctx.checker.run(run, log)
    seconds = time.monotonic() - began
    ctx.record(ev.ChecksFinished(task=task, commit=run.commit, seconds=seconds, **vars(checked)))
    log.line(Mark.FAILED if failing(checked.results) else Mark.DONE, describe(checked.results))
    return ctx.recorder.results(run.commit)
