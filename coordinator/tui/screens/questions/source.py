"""A cited file, open at the cited line."""

from textual.app import ComposeResult

from coordinator.domain.patches.diff import FileDiff, Hunk, Line
from coordinator.domain.submissions import Citation
from coordinator.tui.screens.base import Dialog, KeyBar
from coordinator.tui.screens.dialogs import frame
from coordinator.tui.widgets.diff.rows import Place
from coordinator.tui.widgets.diff.view import DiffView


class SourceDialog(Dialog[None]):
    def __init__(self, place: Citation, lines: list[str]) -> None:
        super().__init__()
        self._place, self.view = Place(place.path, place.line), DiffView()
        # To the diff's view, a whole file is one hunk in which nothing changed.
        hunk = Hunk("", tuple(Line(" ", n, n, text) for n, text in enumerate(lines, start=1)))
        self._file = FileDiff(place.path, place.path, "modified", hunks=(hunk,))

    def compose(self) -> ComposeResult:
        with frame(str(self._place)):
            yield self.view
            yield KeyBar()

    def on_mount(self) -> None:
        self.view.show_files([self._file])
        self.call_after_refresh(self.view.go_to, self._place)
