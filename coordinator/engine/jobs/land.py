"""Bringing the session branch to the branch that the user started on."""

from coordinator.domain.checks.results import failing
from coordinator.domain.lifecycle.requests import open_request
from coordinator.domain.lifecycle.status import task_statuses
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job, LandRequest, Request
from coordinator.domain.session.state import State
from coordinator.domain.text import counted, listing
from coordinator.engine.context import SessionContext
from coordinator.engine.jobs.land_target import dropped_commits, missing_branch
from coordinator.engine.jobs.pull_request import open_pull_request
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.fast_forward import BranchMoved, InTheWay, in_the_way, move_branch
from coordinator.workspace.threads import blocking
from coordinator.workspace.worktrees.worktree import Conflict


async def land(ctx: SessionContext, job: Job) -> None:
    await ctx.branch.reconcile()
    state, repository, branch = ctx.state, ctx.repository, ctx.state.start.start_branch
    if not any(entry.task for entry in state.history):
        return ctx.record(ev.SessionEnded(ending="nothing merged"))
    if branch is None:
        return ctx.record(ev.SessionEnded(ending="kept"))
    theirs = await blocking(repository.resolve, f"refs/heads/{branch}")
    dropped = await blocking(dropped_commits, state, repository, theirs)
    approved = state.landing and state.answer_about(_subject(state, theirs))
    obstacle = None
    try:
        if state.landing and state.landing.pull_request and (approved or not dropped):
            return await open_pull_request(ctx.recorder, ctx.repository, job, branch)
        if theirs is not None and await blocking(repository.is_ancestor, state.tip, theirs):
            return ctx.record(ev.SessionEnded(ending="landed"))  # by hand, or just before a crash
        if theirs is None and not state.start.unborn:
            obstacle = missing_branch(state)
        elif theirs and not await blocking(repository.is_ancestor, theirs, state.tip):
            await _catch_up(ctx, branch, theirs)
        elif approved:
            await blocking(move_branch, repository, branch, theirs, state.tip)
            return ctx.record(ev.SessionEnded(ending="landed"))
    except BranchMoved:
        return None  # this instant; the next job looks again
    except Conflict as conflict:
        obstacle = (
            f"{branch} has moved, and conflicts in {', '.join(conflict.paths)}. "
            f"Run `git merge {state.start.branch}` yourself, or reject to keep the result there."
        )
    except (InTheWay, GitError) as error:
        obstacle = str(error)
    request = await _request(ctx, job, branch, theirs, obstacle)
    abandoned = [ev.LandingAbandoned()] if state.landing else []
    return ctx.record(*abandoned, open_request(state, request))


def _subject(state: State, theirs: str | None) -> str:
    """An approval holds for these two commits only."""
    return f"land {state.tip} on {theirs}"


async def _catch_up(ctx: SessionContext, branch: str, theirs: str) -> None:
    tip = ctx.state.tip
    async with ctx.pool.for_git(tip) as pooled:
        tree = await blocking(pooled.worktree.merge, tip, theirs, setup_files=pooled.setup_files)
    message = f"Merge {branch} into {ctx.state.start.branch}"
    commit = await blocking(ctx.branch.commit, tree, [tip, theirs], message)
    await blocking(ctx.branch.keep, f"merges/{commit[:12]}", commit)
    await ctx.checks.results_at(commit)
    update = ev.BranchUpdated(commit=commit, merged=theirs)
    await ctx.branch.move(ev.MoveStarted(commit=commit, update=update))


async def _request(
    ctx: SessionContext, job: Job, branch: str, theirs: str | None, obstacle: str | None
) -> Request:
    state, repository = ctx.state, ctx.repository
    statuses = task_statuses(state)
    results = await ctx.checks.results_at(state.tip)
    concerns = [f"Still failing: {name}" for name in failing(results)]
    concerns += [f"Not merged: {id} ({now})" for id, now in statuses.items() if now != "merged"]
    concerns += await blocking(dropped_commits, state, repository, theirs)
    notes = [obstacle] if obstacle else []
    if not obstacle and (paths := await blocking(in_the_way, repository, branch, state.tip)):
        notes.append(f"Your uncommitted files are in the way: {listing(paths, 20)}")
    merged = sum(now == "merged" for now in statuses.values())
    return LandRequest(
        job=job,
        subject=_subject(state, theirs),
        summary=f"Land {counted(merged, 'commit')} on {branch}",
        reasons=notes + concerns,
        risk="medium" if concerns else "low",
        commit=state.tip,
        standing=None if concerns else "land",
        obstructed=bool(obstacle),
    )
