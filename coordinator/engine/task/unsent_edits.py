"""Carrying the edits in a person's draft over to a patch's next version, still unsent."""

from coordinator.domain.session.state import Candidate
from coordinator.engine.context import SessionContext
from coordinator.journal.store import Journal
from coordinator.workspace.git.interdiff import moved_onto
from coordinator.workspace.threads import blocking


def note_unsent_edits(journal: Journal, work: Candidate, edits: str) -> None:
    """`edits` is a commit of the worktree, which is about to be rewritten."""
    journal.set_note(_key(work), [work.patches[-1].commit, edits])


async def restore_unsent_edits(ctx: SessionContext, work: Candidate) -> None:
    journal, patch = ctx.recorder.journal, work.patches[-1]
    if (noted := journal.note(_key(work))) and work.worktree:
        before, edits = noted
        tree = await blocking(moved_onto, ctx.repository, before, edits, patch.commit)
        restore = ctx.pool.worktree(work.agent).restore
        await blocking(restore, patch.base, tree, leave_out=work.worktree.leave_out)
        journal.set_note(_key(work), None)


def _key(work: Candidate) -> str:
    return f"unsent edits {work.agent}"
