"""The worktree's changes, read again whenever the agent touches a file."""

import asyncio
from contextlib import suppress
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static
from watchfiles import awatch

from coordinator.tui.screens.session.detail.subject import Subject
from coordinator.tui.widgets.diff.view import DiffView
from coordinator.tui.widgets.text import literal
from coordinator.workspace.git.command import GitError


class LiveDiff(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.view, self.note = DiffView(), Static(classes="hint")
        self._watched: object = None

    def compose(self) -> ComposeResult:
        yield from (self.note, self.view)

    def watch_subject(self, subject: Subject | None) -> None:
        """None stops the watching."""
        work = subject and subject.work
        watched = subject and (
            subject,
            (work.worktree, work.phase) if work else subject.checked_commit,
        )
        if watched != self._watched:
            self._watched = watched
            self.workers.cancel_node(self)
            if subject:
                self.run_worker(self._follow(subject))

    async def _follow(self, subject: Subject) -> None:
        await self._read(subject)
        if subject.work and (made := subject.work.worktree):
            first = True  # an edit may fall between the first reading and the watch's start
            with suppress(OSError):  # the worktree is gone, as it is once the task has merged
                async for changes in awatch(
                    Path(made.path), debounce=300, rust_timeout=300, yield_on_timeout=True
                ):
                    if changes or first:
                        await self._read(subject)
                    first = False

    async def _read(self, subject: Subject) -> None:
        try:
            text, note = await asyncio.to_thread(subject.diff), ""
        except (GitError, OSError) as error:
            text, note = "", f"The changes cannot be read just now: {error}"
        self.note.update(literal(note))
        self.note.display = bool(note)
        self.view.show(text)
