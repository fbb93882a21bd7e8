"""Giving an executor its worktree."""

from coordinator.domain.session import events as ev
from coordinator.domain.session.state import Candidate, TaskState
from coordinator.engine.checks.worktree_pool import PooledWorktree
from coordinator.engine.context import SessionContext
from coordinator.engine.task.submit import set_aside
from coordinator.journal.logs import log_name
from coordinator.workspace.threads import blocking
from coordinator.workspace.worktrees.worktree import Conflict

LOST = (
    "Your worktree was deleted from outside, and has been made again. It holds your last "
    "submission, if any, but no edit that you made after that. Make those again."
)


async def prepare(ctx: SessionContext, task: TaskState, work: Candidate) -> None:
    """Give the executor a worktree at the tip, holding its last patch if it has one."""
    tip, pooled = ctx.state.tip, PooledWorktree(ctx.pool.worktree(work.agent))
    notes = []
    if (earlier := work.worktree) and pooled.worktree.exists():
        await blocking(set_aside, ctx.pool, ctx.branch, work)
        pooled = PooledWorktree(pooled.worktree, True, earlier.leave_out, earlier.base, used=True)
    elif earlier:
        ref = ctx.recorder.folder.ref(f"saved/{work.agent}")  # git may only have forgotten it
        await blocking(pooled.worktree.remove, save_as=ref, leave_out=earlier.leave_out)
        notes.append(LOST)
    await ctx.pool.ready(pooled, tip, ctx.log(log_name(work)), trusted=tip)
    conflict = None
    if work.patch:
        conflict = await blocking(
            pooled.worktree.rebase, tip, work.patch.commit, setup_files=pooled.setup_files
        )
        notes += [_about(conflict)] if conflict else []
    named = {glob.strip("/").partition("/")[0] for glob in task.scope}
    litter = [path for path in ctx.state.check_artifacts if path.partition("/")[0] not in named]
    prepared = ev.WorktreePrepared(
        task=task.id,
        candidate=work.candidate,
        path=str(pooled.worktree.path),
        base=tip,
        leave_out=sorted({*pooled.setup_files, *litter}),
        conflicts=conflict.paths if conflict else [],
    )
    told = (
        ev.MessageQueued(task=task.id, agent=work.agent, text=text, speaker="coordinator")
        for text in notes
    )
    ctx.record(prepared, *told)


def _about(conflict: Conflict) -> str:
    return (
        f"Your patch conflicts with merged work in {', '.join(conflict.paths)}. Between the "
        "markers come the merged side, what both started from, and yours. Keep the intent of both "
        f"sides, remove every marker, and submit again.\n\n{conflict.diff}"
    )
