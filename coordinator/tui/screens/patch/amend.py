"""Changing a patch by hand. Each way makes a new commit, which is checked and reviewed again."""

import asyncio
from pathlib import Path

from coordinator.domain.lifecycle.answers import candidate_of
from coordinator.domain.session.orders import Amend
from coordinator.domain.session.requests import PatchRequest
from coordinator.domain.text import first_line, listing
from coordinator.tui import editor
from coordinator.tui.screens.base import Part
from coordinator.tui.screens.dialogs import confirm
from coordinator.tui.screens.request import RequestScreen
from coordinator.tui.widgets.diff.view import DiffView
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.locate import plain_environment
from coordinator.workspace.worktrees.worktree import Worktree

AGAIN = "A yes makes a new commit, which is checked and reviewed again before approval."
NOTHING_LEFT = "Nothing else is in it, so the task is rejected."


class Amendments(Part):
    def __init__(self, screen: RequestScreen[PatchRequest], diff: DiffView) -> None:
        self.screen, self.app, self.diff = screen, screen.app, diff
        worktree = candidate_of(screen.state, screen.request).worktree
        assert worktree
        self.folder, self.leave_out = Path(worktree.path), worktree.leave_out

    def why_not(self, name: str) -> str | None:
        if name in ("edit", "shell") and not self.folder.is_dir():
            return "The patch's worktree is gone."
        return "" if name != "shell" and not self.diff.row else None

    def action_drop_file(self) -> None:
        assert self.diff.row
        path = self.diff.row.file.path
        then = AGAIN if len(self.diff.files) > 1 else NOTHING_LEFT
        body = f"Every change to {path} is taken out of the patch.\n\n{then}"
        confirm(self.app, "Drop this file?", body, lambda: self._amend(path))

    def action_drop_hunk(self) -> None:
        row = self.diff.row
        assert row
        if not row.file.hunks or (len(row.file.hunks) == 1 and row.file.status != "renamed"):
            self.action_drop_file()
            return
        number = row.hunk or 0
        changed = [line for line in row.file.hunks[number].lines if line.kind != " "]
        lines = [f"{line.kind} {first_line(line.text, 66)}" for line in changed[:8]]
        if len(changed) > 8:
            lines.append(f"… and {len(changed) - 8:,} more lines")
        where = f"Hunk {number + 1} of {len(row.file.hunks)} in {row.file.path}:"
        body = "\n".join([where, "", *lines, "", AGAIN])
        confirm(self.app, "Drop this hunk?", body, lambda: self._amend(row.file.path, number))

    async def action_edit(self) -> None:
        assert self.diff.row
        path, line, _ = self.diff.row.places[-1]
        file = self.folder.resolve() / path
        if file.is_symlink() or not file.is_file() or file.resolve() != file:
            self.app.notify(f"{path} is no plain file in the worktree.", severity="warning")
            return
        finished = editor.edit(self.app, file, line)
        changed = await self._changed()
        if finished and changed == [path]:
            self._amend()
        else:
            self._offer(changed)

    async def action_shell(self) -> None:
        from coordinator.workspace.sandbox.machine.review_shell import (
            review_environment,  # slow to import
        )

        session = self.screen.live.session
        places = (session.root, self.folder, session.folder.caches / "packages")
        env = await asyncio.to_thread(review_environment, plain_environment(), *places)
        editor.shell(self.app, self.folder, env)
        self._offer(await self._changed())

    async def _changed(self) -> list[str]:
        repository = self.screen.live.session.repository

        def compare() -> list[str]:
            tree = Worktree(repository, self.folder).snapshot(leave_out=self.leave_out)
            return repository.changed(self.screen.request.commit, tree)

        try:
            return await asyncio.to_thread(compare)
        except GitError as error:
            self.app.notify(f"The worktree cannot be read: {error}", severity="error")
            return []

    def _offer(self, changed: list[str]) -> None:
        if changed:
            otherwise = "Unless you take them, approving leaves those changes out."
            body = f"The worktree differs from the patch in {listing(changed, 30)}."
            confirm(self.app, "Take your changes?", f"{body} {otherwise}\n\n{AGAIN}", self._amend)

    def _amend(self, path: str | None = None, hunk: int | None = None) -> None:
        request = self.screen.request
        if self.screen.decide(Amend(request=request.id, path=path, hunk=hunk)):
            self.app.notify(f"{request.task} comes back once the new commit is checked.")
