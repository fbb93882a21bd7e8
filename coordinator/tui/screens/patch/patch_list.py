"""Several patches in a list, with the selected one's evidence and diff."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from coordinator.domain.session.state import Candidate, Patch
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.diff_pane import DiffPane
from coordinator.tui.screens.patch.evidence import evidence
from coordinator.tui.screens.review import ReviewScreen
from coordinator.tui.widgets.panes import ListPane, TextPane


class PatchListScreen(ReviewScreen):
    AUTO_FOCUS = "ListPane"
    DEFAULT_CSS = """
    PatchListScreen {
        .side { min-width: 46; }
        ListPane { height: auto; min-height: 3; max-height: 60%; }
    }
    """

    def __init__(self, live: LiveSession, title: str, candidates: Sequence[Candidate]) -> None:
        super().__init__(live)
        self.candidates = candidates
        self.patches = [work.patch for work in candidates]  # as they are now, whatever follows
        self.tasks = [self.state.tasks[work.task] for work in candidates]
        self.listing, self.evidence_pane = ListPane(title, self.row), TextPane("Evidence")
        self.diff = DiffPane(self)
        self.parts = self.diff.parts

    def row(self, index: int, width: int) -> Content:
        raise NotImplementedError

    def diff_of(self, patch: Patch) -> Callable[[], str]:
        return lambda: self.live.session.repository.diff(patch.base, patch.commit)

    def columns(self) -> ComposeResult:
        yield Vertical(self.listing, self.evidence_pane, classes="side")
        yield self.diff

    def pane_keys(self) -> dict[Widget, list[str]]:
        return {self.diff: self.diff.HINTS}

    def on_mount(self) -> None:
        self.listing.set_count(len(self.candidates))
        self.enter(self.listing)
        self.on_virtual_list_moved()

    def on_virtual_list_moved(self) -> None:
        at = self.listing.cursor
        if patch := self.patches[at]:
            self.evidence_pane.show(evidence(self.tasks[at], patch))
            self.diff.load(self.diff_of(patch))
        else:
            self.evidence_pane.show(Content())
            self.diff.load(lambda: "")
        self.refresh_header()

    def refresh_header(self) -> None:
        super().refresh_header()
        self.listing.refresh()
