"""Changing a patch by hand. Each change joins the draft, and none is made until that is sent."""

import asyncio
from pathlib import Path

from coordinator.client.shell import shell_environment
from coordinator.domain.session.orders import Drop
from coordinator.domain.session.state import Candidate
from coordinator.domain.text import listing
from coordinator.tui import editor
from coordinator.tui.screens.base import Part
from coordinator.tui.screens.dialogs import confirm
from coordinator.tui.screens.patch.notes import Notes
from coordinator.workspace.git.command import GitError
from coordinator.workspace.worktrees.worktree import Worktree


class Amendments(Part):
    def __init__(self, notes: Notes, work: Candidate) -> None:
        self.notes, self.diff, self.draft = notes, notes.diff, notes.draft
        self.app, self.session = notes.screen.app, notes.screen.live.session
        assert work.worktree
        self.work, self.patch, self.leave_out = work, work.patches[-1], work.worktree.leave_out
        self.worktree = Worktree(self.session.repository, Path(work.worktree.path))

    def why_not(self, name: str) -> str | None:
        if name in ("edit", "shell") and not self.worktree.path.is_dir():
            return "The patch's worktree is gone."
        if name == "undo_edits":
            return None if self.draft.edits else "You have made no edit."
        return "There is no diff here." if name != "shell" and not self.diff.row else None

    def action_drop_file(self) -> None:
        assert self.diff.row
        self._toggle(Drop(path=self.diff.row.file.path))

    def action_drop_hunk(self) -> None:
        assert self.diff.row
        file = self.diff.row.file
        is_all = not file.hunks or (len(file.hunks) == 1 and file.status != "renamed")
        self._toggle(Drop(path=file.path, hunk=None if is_all else self.diff.row.hunk or 0))

    async def action_edit(self) -> None:
        assert self.diff.row
        path, line, _ = self.diff.row.places[-1]
        file = self.worktree.path.resolve() / path
        if file.is_symlink() or not file.is_file() or file.resolve() != file:
            self.app.notify(f"{path} is no plain file in the worktree.", severity="warning")
            return
        editor.edit(self.app, file, line)
        await self.find_edits()

    async def action_shell(self) -> None:
        env = await asyncio.to_thread(shell_environment, self.session, self.worktree.path)
        editor.shell(self.app, self.worktree.path, env)
        await self.find_edits()

    def action_undo_edits(self) -> None:
        async def undo() -> None:
            base, tree = self.patch.base, self.patch.submitted.tree
            await asyncio.to_thread(self.worktree.restore, base, tree, leave_out=self.leave_out)
            await self.find_edits()

        body = f"Your changes to {listing(file.path for file in self.draft.edits)} are lost."
        confirm(self.app, "Undo your edits?", body, lambda: self.diff.run_worker(undo()))

    async def find_edits(self) -> None:
        try:
            self.draft.edits = await asyncio.to_thread(self.session.unsent_edits, self.work)
        except GitError as error:
            self.app.notify(f"The worktree cannot be read: {error}", severity="error")
        self.notes.show()

    def _toggle(self, drop: Drop) -> None:
        self.draft.toggle_drop(drop)
        self.notes.show()
