"""Making a base's results fit to compare with a patch's."""

from coordinator.domain.checks.results import CheckResult, cases, failing
from coordinator.domain.checks.unstable_names import may_be_unstable, renamed, unstable_stems
from coordinator.domain.session import events as ev
from coordinator.engine.checks.base import CheckRun
from coordinator.engine.context import SessionContext
from coordinator.journal.logs import Log, Mark


async def comparable(
    ctx: SessionContext, base: str, trusted: str, after: list[CheckResult], log: Log
) -> list[CheckResult]:
    """The base's results, with tests whose names vary named as they are in `after`.

    The base is run a second time only when names differ, so most projects never pay for it.
    """
    before = await ctx.checks.results_at(base, trusted)
    known = renamed(before, after, ctx.state.unstable_stems)
    if base in ctx.state.unstable_names or not may_be_unstable(known, after):
        return known
    if cases(known, "passed").keys() & cases(after, "failed").keys():  # it fails in any case
        return known
    log.line(Mark.NOTICE, "Checking the base again, to see which tests' names vary by themselves.")
    run = CheckRun(base, trusted, ctx.checks.commands(), tuple(failing(before)), fresh=True)
    again = await ctx.checks.checker.run(run, log)
    ctx.record(ev.NamesCompared(commit=base, unstable=unstable_stems(before, again.results)))
    return renamed(before, after, ctx.state.unstable_stems)
