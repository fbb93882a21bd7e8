"""The diff of a review screen, with its keys, and the list of its files."""

import asyncio
from collections.abc import Callable

from textual.content import Content

from coordinator.domain.patches.diff import FileDiff
from coordinator.tui.actions import Action
from coordinator.tui.screens.base import Part
from coordinator.tui.screens.diff_reading import Reading
from coordinator.tui.screens.review import ReviewScreen
from coordinator.tui.widgets import prose
from coordinator.tui.widgets.diff.rows import Place
from coordinator.tui.widgets.diff.view import DiffView, read_diff
from coordinator.tui.widgets.text import one_line, spread, tail
from coordinator.tui.widgets.virtual_list import VirtualList
from coordinator.workspace.git.command import GitError

ROOMY = 180  # columns; with fewer, a split diff takes the side column's place too
STATUS_TONES = {"added": "$success", "deleted": "$error"}


class FileList(VirtualList):
    """Follows the diff's cursor, and moves it."""

    BINDINGS = [("enter", "open")]
    BORDER_TITLE = "Files"

    def __init__(self, diff: DiffView) -> None:
        super().__init__(classes="pane")
        self.diff = diff

    def row(self, index: int, width: int) -> Content:
        file = self.diff.files[index]
        tone = STATUS_TONES.get(file.status, "$primary")
        seen = file.path in self.diff.seen
        left = Content.assemble(
            ("✓ " if seen else "  ", "$success"), (file.status[0].upper(), tone)
        )
        right = Content("binary") if file.binary else prose.line_counts(file.added, file.removed)
        path = one_line(file.path, "$text-muted" if seen else "")
        return spread(left + " " + tail(path, width - right.cell_length - 5), right, width)

    def on_virtual_list_moved(self) -> None:
        if self.count:
            self.diff.go_to(Place(self.diff.files[self.cursor].path))

    def action_open(self) -> None:
        assert isinstance(self.screen, ReviewScreen)
        self.screen.enter(self.diff)


class DiffPane(DiffView, Part):
    HINTS = ["diff.split", "diff.find", "diff.more", "diff.whole", "diff.next_file"]

    def __init__(self, review: ReviewScreen) -> None:
        super().__init__(classes="pane main")
        self.review, self.journal = review, review.live.session.journal
        self.file_list = FileList(self)  # for the screens that have room for it
        self.split = bool(self.journal.note("split"))
        self.unreadable: str | None = None
        self.parts = [self, Reading(self, review.live.session.repository)]

    async def read(self, diff_text: Callable[[], str]) -> list[FileDiff] | None:
        """Off the UI thread. None if git fails, which the screen then says."""
        try:
            files = await asyncio.to_thread(lambda: read_diff(diff_text()))
        except GitError as error:
            self.unreadable = f"The diff cannot be read: {error}"
            self.notify(self.unreadable, severity="error")
            return None
        self.unreadable = None
        return files

    def load(self, diff_text: Callable[[], str]) -> None:
        async def show() -> None:
            self.show_files(await self.read(diff_text) or [])

        self.run_worker(show(), group="diff", exclusive=True)

    def on_diff_view_moved(self) -> None:
        row, files = self.row, self.files
        at = next((n for n, file in enumerate(files) if row and file is row.file), 0)
        title = one_line(f"{files[at].path} · {at + 1} of {len(files)}" if row else "Diff")
        if title.markup != self.border_title:
            self.border_title = title
            self.review.refresh_header()
        self.file_list.set_count(len(files))
        self.file_list.place(at)

    def on_mount(self) -> None:
        self._make_room()

    def on_resize(self) -> None:
        self._make_room()
        self.call_after_refresh(self.review.refresh_header)  # the hints, for the new width

    def _make_room(self) -> None:
        self.review.set_class(self.split and self.app.size.width < ROOMY, "-split")

    def label(self, action: Action) -> str:
        return "Unified" if action.name == "split" and self.split else action.label

    def action_split(self) -> None:
        self.toggle_split()
        self.journal.set_note("split", self.split)
        self._make_room()
        self.review.refresh_header()

    def action_next_file(self) -> None:
        self.jump("file", 1)

    def action_previous_file(self) -> None:
        self.jump("file", -1)

    def action_next_hunk(self) -> None:
        self.jump("hunk", 1)

    def action_previous_hunk(self) -> None:
        self.jump("hunk", -1)
