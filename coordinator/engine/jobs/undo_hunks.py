"""Undoing a waiting patch's hunks one at a time, to see whether the tests notice."""

import asyncio
import time
from contextlib import suppress

from coordinator.checks.changed_file import changed_files
from coordinator.checks.code_hunks import NOTICED, UNNOTICED, CodeHunk, code_hunks
from coordinator.checks.experiments import Experiments
from coordinator.checks.failures import newly_failing
from coordinator.checks.unstable_names import renamed
from coordinator.domain.errors import UsageError
from coordinator.domain.lifecycle.idle import patch_to_probe
from coordinator.domain.secrets import masked
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job
from coordinator.domain.session.state import Candidate, Patch
from coordinator.engine.context import SessionContext
from coordinator.engine.network import ChecksBlocked
from coordinator.journal.logs import UNLOGGED, Mark, log_name
from coordinator.workspace.git.command import GitError
from coordinator.workspace.threads import blocking


async def try_hunks(ctx: SessionContext, job: Job) -> None:
    """Nothing here may ask the person, so a hunk that cannot be tried is only left untried."""
    if not (work := patch_to_probe(ctx.state)):
        return
    patch, where = work.patches[-1], {"task": work.task, "candidate": work.candidate}
    files = await blocking(changed_files, ctx.repository, patch.base, patch.commit)
    hunks = list(code_hunks(files, ctx.recorder.results(patch.commit)))
    tried = {(each.path, each.hunk) for each in patch.hunks}
    left = ctx.state.limits.hunk_budget - sum(each.seconds for each in patch.hunks)
    with suppress(TimeoutError, ChecksBlocked, UsageError, OSError, GitError):
        async with asyncio.timeout(left):
            for hunk in (each for each in hunks if (each.path, each.position) not in tried):
                began, noticed = time.monotonic(), await _is_noticed(ctx, work, patch, hunk)
                if patch_to_probe(ctx.state) is not work or work.patch is not patch:
                    return
                found = {"path": hunk.path, "hunk": hunk.position, "noticed": noticed}
                seconds = time.monotonic() - began
                ctx.record(ev.HunkTried(**where, **found, commit=patch.commit, seconds=seconds))
    if patch_to_probe(ctx.state) is work and work.patch is patch:
        untried = len(hunks) - len(patch.hunks)
        ctx.record(ev.HunksFinished(**where, commit=patch.commit, untried=untried))


async def _is_noticed(ctx: SessionContext, work: Candidate, patch: Patch, hunk: CodeHunk) -> bool:
    repository, results = ctx.repository, ctx.checks.results(patch.commit)
    tree = await blocking(
        repository.without_hunk, patch.base, patch.commit, hunk.path, hunk.position
    )
    runs = Experiments(repository, ctx.checks.spare, patch.commit, patch.trusted, results, UNLOGGED)
    if (after := await runs.run(tree, only=hunk.tests)) is None:
        return True  # without it, the code does not build
    after = [masked(result, ctx.recorder.masker) for result in after]
    noticed = bool(newly_failing(renamed(results, after, ctx.state.unstable_names), after))
    verdict = NOTICED if noticed else UNNOTICED
    ctx.log(log_name(work)).line(Mark.NOTICE, f"{hunk.path}, hunk {hunk.position + 1}: {verdict}.")
    return noticed
