"""Seeing that no file of an executor's is lost because its patch cannot hold it."""

import os
from collections.abc import Sequence
from pathlib import Path

from coordinator.domain.patches.left_out import LeftOut, described, in_scope, is_source
from coordinator.domain.session import events as ev
from coordinator.journal.folder import SessionFolder
from coordinator.journal.store import Journal
from coordinator.workspace.worktrees.left_out import keep_copies
from coordinator.workspace.worktrees.worktree import Worktree


def written_by(journal: Journal, agent: str, worktree: Path) -> set[str]:
    """The files that it wrote with a file tool, and so certainly meant to make."""
    events = (entry.event for entry in journal.of_types(ev.ToolStarted))
    paths = (e.summary for e in events if isinstance(e, ev.ToolStarted) and _wrote(e, agent))
    inside = (os.path.relpath(worktree / path, worktree) for path in paths)
    return {path for path in inside if not path.startswith("../")}


def last_left_out(journal: Journal, agent: str) -> ev.FilesLeftOut | None:
    events = (entry.event for entry in journal.of_types(ev.FilesLeftOut))
    own = [e for e in events if isinstance(e, ev.FilesLeftOut) and e.agent == agent]
    return own[-1] if own else None


def sort_out(
    worktree: Worktree, made: ev.WorktreePrepared, scope: Sequence[str], written: set[str]
) -> list[LeftOut]:
    """Blocks. Put source that looks like output in the patch, and return what stays out."""
    files = in_scope(worktree.left_out(leave_out=made.leave_out, written=written), scope)
    worktree.include([file.path for file in files if is_source(file, scope, written)])
    return [file for file in files if not is_source(file, scope, written)]


def keep(
    worktree: Worktree, made: ev.WorktreePrepared, files: list[LeftOut], session: SessionFolder
) -> ev.FilesLeftOut:
    """Blocks. Outside git, since an ignored file may hold secrets."""
    folder = session.left_out / worktree.path.name
    return ev.FilesLeftOut(
        task=made.task,
        agent=worktree.path.name,
        files=described(files),
        kept_in=str(folder),
        all_kept=keep_copies(worktree.path, (file.path for file in files), folder),
    )


def _wrote(event: ev.ToolStarted, agent: str) -> bool:
    return event.agent == agent and event.digest is not None
