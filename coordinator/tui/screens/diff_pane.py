"""A review screen with a diff in it, and the list of that diff's files."""

import asyncio
from collections.abc import Callable

from textual.content import Content
from textual.widget import Widget

from coordinator.domain.patches.diff import FileDiff
from coordinator.tui.actions import Action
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


class DiffSheet(ReviewScreen):
    diff: DiffView  # each screen puts it in its main column
    unreadable: str | None = None

    def diff_pane(self) -> DiffView:
        self.diff = DiffView(classes="pane main")
        self.diff.split = bool(self.live.session.journal.note("split"))
        return self.diff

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
            self.diff.show_files(await self.read(diff_text) or [])

        self.run_worker(show(), group="diff", exclusive=True)

    def on_diff_view_moved(self) -> None:
        row, files = self.diff.row, self.diff.files
        at = next((n for n, file in enumerate(files) if row and file is row.file), 0)
        title = one_line(f"{files[at].path} · {at + 1} of {len(files)}" if row else "Diff")
        if title.markup != self.diff.border_title:
            self.diff.border_title = title
            self.refresh_header()
        for listed in self.query(FileList):
            listed.set_count(len(files))
            listed.place(at)

    def pane_keys(self) -> dict[Widget, list[str]]:
        return {self.diff: ["diff.split", "diff.next_file", "diff.next_hunk"]}

    def refresh_header(self) -> None:
        self.set_class(self.diff.split and self.app.size.width < ROOMY, "-split")
        super().refresh_header()

    def label(self, action: Action) -> str:
        return "Unified" if action.name == "split" and self.diff.split else super().label(action)

    def action_split(self) -> None:
        self.diff.toggle_split()
        self.live.session.journal.set_note("split", self.diff.split)
        self.refresh_header()
        self.call_after_refresh(self.refresh_header)  # the hints, for the pane's new width

    def action_next_file(self) -> None:
        self.diff.jump("file", 1)

    def action_previous_file(self) -> None:
        self.diff.jump("file", -1)

    def action_next_hunk(self) -> None:
        self.diff.jump("hunk", 1)

    def action_previous_hunk(self) -> None:
        self.diff.jump("hunk", -1)
