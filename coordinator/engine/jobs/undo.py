"""Taking a merged task, and those that depend on it, back off the session branch."""

from itertools import pairwise

from coordinator.domain.checks.results import failing
from coordinator.domain.session import events as ev
from coordinator.domain.session.graph import dependents
from coordinator.domain.session.requests import Job, Request
from coordinator.domain.session.state import BranchCommit
from coordinator.engine.checks.run import results_at
from coordinator.engine.context import SessionContext
from coordinator.engine.session_branch import commit_on, move, reconcile_branch
from coordinator.workspace.threads import blocking
from coordinator.workspace.worktrees.worktree import Conflict


async def undo(ctx: SessionContext, job: Job) -> None:
    await reconcile_branch(ctx)
    state = ctx.state
    if not state.undoing:  # it was done just before a crash
        return
    id = state.undoing[0]
    doomed = {id, *dependents(state, [id])}
    first = next(n for n, entry in enumerate(state.history) if entry.task in doomed)
    entries = [BranchCommit(state.start.base), *state.history][first:]
    tip, rewritten = entries[0].commit, {}
    try:
        for before, entry in pairwise(entries):
            if entry.task not in doomed:
                tip = rewritten[entry.commit] = await _replayed(ctx, before, entry, tip)
    except Conflict as conflict:
        reasons = [f"Later work builds on it, in {', '.join(conflict.paths)}. Undo that first."]
    else:
        await blocking(ctx.keep, f"merges/{tip[:12]}", tip)
        reasons = await _newly_failing(ctx, entries[0].commit, tip)
    if reasons:
        summary = f"{id} cannot be undone. Reject to leave it merged."
        ctx.recorder.wait_for(Request(kind="failure", job=job, summary=summary, reasons=reasons))
    await blocking(ctx.keep, f"undone/{state.tip[:12]}", state.tip)
    undone = [entry.task for entry in entries if entry.task and entry.task in doomed]
    result = ev.TasksUndone(
        undone=undone, commit=tip, rewritten=rewritten, dependents=sorted(doomed - {*undone})
    )
    await move(ctx, ev.MoveStarted(commit=tip, undo=result))


async def _replayed(
    ctx: SessionContext, before: BranchCommit, entry: BranchCommit, onto: str
) -> str:
    repository = ctx.repository

    async with ctx.pool.for_git(onto) as pooled:

        def replay() -> str:
            # As one change, since a link may be a merge, or several commits of the user's.
            change = repository.commit(repository.tree(entry.commit), [before.commit], "Replay")
            tree = pooled.worktree.apply(onto, change, setup_files=pooled.setup_files)
            parents = [onto, entry.merged] if entry.merged else [onto]
            return commit_on(ctx, tree, parents, repository.message(entry.commit))

        return await blocking(replay)


async def _newly_failing(ctx: SessionContext, start: str, tip: str) -> list[str]:
    """A test may fail again if the undone task had fixed it, or go on failing."""
    after = await results_at(ctx, tip)
    known = [await results_at(ctx, commit) for commit in (start, ctx.state.tip)]
    excused = {name for results in known for name in failing(results)}
    return [f"Without it, this fails: {name}" for name in failing(after) if name not in excused]
