"""Reading a diff as on a pull request's page: searching it, and seeing more around its hunks."""

import asyncio
import sys
from collections.abc import Callable

from coordinator.domain.patches.context import with_context
from coordinator.domain.patches.diff import FileDiff
from coordinator.tui.screens.base import Part
from coordinator.tui.screens.prompt import Prompt
from coordinator.tui.widgets.diff.view import DiffView
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.repository import Repository

MORE_LINES, WHOLE_FILE = 20, sys.maxsize


class Reading(Part):
    def __init__(self, diff: DiffView, repository: Repository) -> None:
        self._diff, self._repository = diff, repository
        self._sought = ""
        # By path: the file as it is shown, as git gave it, and the lines added to its context.
        self._widened: dict[str, tuple[FileDiff, FileDiff, int]] = {}

    def why_not(self, name: str) -> str | None:
        if not (row := self._diff.row):
            return "There is no diff here."
        if name in ("later", "earlier") and not self._sought:
            return "Search for something first."
        is_whole = row.file.status in ("added", "deleted") or not (row.file.blob and row.file.hunks)
        if name in ("more", "whole") and is_whole:
            return "This file has no more lines to show."
        return None

    def action_find(self) -> None:
        def search(text: str | None) -> None:
            if text:
                self._sought = text
                self.action_later()

        self._diff.app.push_screen(Prompt("Search the diff", "", self._sought, "Find"), search)

    def action_later(self) -> None:
        self._search(1)

    def action_earlier(self) -> None:
        self._search(-1)

    async def action_more(self) -> None:
        await self._widen(lambda extra: extra + MORE_LINES)

    async def action_whole(self) -> None:
        await self._widen(lambda extra: 0 if extra >= WHOLE_FILE else WHOLE_FILE)

    def _search(self, step: int) -> None:
        if not self._diff.search(self._sought, step):
            self._diff.notify(f"The diff does not hold “{self._sought}”.", severity="warning")

    async def _widen(self, change: Callable[[int], int]) -> None:
        assert self._diff.row
        file = self._diff.row.file
        shown, plain, extra = self._widened.get(file.path, (file, file, 0))
        if shown is not file:  # another diff has been loaded since
            plain, extra = file, 0
        try:
            text = await asyncio.to_thread(self._repository.blob_lines, str(plain.blob))
        except GitError as error:
            return self._diff.notify(f"The file cannot be read: {error}", severity="error")
        wider = with_context(plain, text, extra := change(extra))
        self._widened[file.path] = wider, plain, extra
        return self._diff.show_files([wider if each is file else each for each in self._diff.files])
