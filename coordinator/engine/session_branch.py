"""Moving the session branch: the intent is recorded before git acts, and the result after."""

from coordinator.domain.session import events as ev
from coordinator.engine.context import SessionContext
from coordinator.workspace.git.fast_forward import InTheWay, move_branch
from coordinator.workspace.threads import blocking


async def move(ctx: SessionContext, intent: ev.MoveStarted) -> None:
    old = ctx.state.tip
    ctx.record(intent)
    try:
        await blocking(move_branch, ctx.repository, ctx.state.start.branch, old, intent.commit)
    except InTheWay:
        ctx.record(ev.MoveAbandoned())
        raise
    ctx.record(*intent.results)


async def reconcile_branch(ctx: SessionContext) -> None:
    """Bring the journal and git to agree on the branch, after a crash or a person's commit."""
    state, repository, branch = ctx.state, ctx.repository, ctx.state.start.branch
    actual = await blocking(repository.resolve, f"refs/heads/{branch}")
    if intent := state.move:
        done = actual is not None and await blocking(_holds, ctx, actual, intent)
        ctx.record(*(intent.results if done else [ev.MoveAbandoned()]))
    if actual is None:
        await blocking(move_branch, repository, branch, None, state.tip)
    elif actual != state.tip:
        if not await blocking(repository.is_ancestor, state.tip, actual):
            raise InTheWay(
                f"{branch} was rewritten from outside. Keep that under another name if you want "
                f"it, then put it back with `git branch -f {branch} {state.tip[:12]}`."
            )
        ctx.record(ev.BranchUpdated(commit=actual))


def _holds(ctx: SessionContext, actual: str, intent: ev.MoveStarted) -> bool:
    # An undo may move back to an ancestor, which the old tip holds too.
    return actual != ctx.state.tip and ctx.repository.is_ancestor(intent.commit, actual)


def commit_on(ctx: SessionContext, tree: str, parents: list[str], message: str) -> str:
    """Blocks. A commit that is meant to land, so signed if the user signs theirs."""
    start = ctx.state.start
    real = [parent for parent in parents if not (start.unborn and parent == start.base)]
    return ctx.repository.commit(tree, real, message, sign=True)
