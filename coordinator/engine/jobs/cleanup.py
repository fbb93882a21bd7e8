"""Removing worktrees that are no longer needed, without losing what is in them."""

from contextlib import suppress
from pathlib import Path

from coordinator.domain.lifecycle.schedule import unused_worktrees
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job
from coordinator.engine.checks.worktree_pool import is_pooled
from coordinator.engine.context import SessionContext
from coordinator.workspace.git.command import GitError
from coordinator.workspace.paths import delete
from coordinator.workspace.threads import blocking


async def clean_up(ctx: SessionContext, job: Job) -> None:
    for path in sorted(unused_worktrees(ctx.state)):
        saved = await blocking(_remove, ctx, ctx.state.worktrees[path])
        ctx.record(ev.WorktreeRemoved(path=path, saved_as=saved))


def remove_strays(ctx: SessionContext) -> None:
    """Blocks, and only while no job runs: the pool, and worktrees that were never handed over."""
    known = {Path(path).name for path in ctx.state.worktrees}  # the state folder may have moved
    for name in {path.name for path in ctx.pool.worktrees.glob("[!.]*")} - known:
        ref = None if is_pooled(name) else ctx.recorder.folder.ref(f"saved/{name}")
        with suppress(GitError, OSError):  # it stays, for `gc`
            ctx.pool.worktree(name).remove(save_as=ref)
            delete(ctx.pool.scratch / name)


def _remove(ctx: SessionContext, made: ev.WorktreePrepared) -> str | None:
    name, task = Path(made.path).name, ctx.state.tasks.get(made.task)
    merged = task.work.patches[-1].submitted.tree if task and task.outcome == "merged" else None
    ref = ctx.recorder.folder.ref(f"saved/{name}")
    saved = ctx.pool.worktree(name).remove(save_as=ref, leave_out=made.leave_out, safe=merged)
    delete(ctx.pool.scratch / name)
    return ref if saved else None
