"""Several patches in a list, with the selected one's evidence and diff."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from coordinator.domain.session.state import Candidate, Patch
from coordinator.tui.decisions.changes import DiffSheet
from coordinator.tui.decisions.evidence import evidence
from coordinator.tui.link import Link
from coordinator.tui.panes import Listing, Reading


class Several(DiffSheet):
    AUTO_FOCUS = "Listing"
    DEFAULT_CSS = """
    Several {
        .side { min-width: 46; }
        Listing { height: auto; min-height: 3; max-height: 60%; }
    }
    """

    def __init__(self, link: Link, title: str, candidates: Sequence[Candidate]) -> None:
        super().__init__(link)
        self.candidates = candidates
        self.patches = [work.patch for work in candidates]  # as they are now, whatever follows
        self.tasks = [self.state.tasks[work.task] for work in candidates]
        self.listing, self.known = Listing(title, self.row), Reading("Evidence")
        self.diff_pane()

    def row(self, index: int, width: int) -> Content:
        raise NotImplementedError

    def diff_of(self, patch: Patch) -> Callable[[], str]:
        return lambda: self.link.session.repository.diff(patch.base, patch.commit)

    def columns(self) -> ComposeResult:
        yield Vertical(self.listing, self.known, classes="side")
        yield self.diff

    def on_mount(self) -> None:
        self.listing.set_count(len(self.candidates))
        self.enter(self.listing)
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        at = self.listing.cursor
        if patch := self.patches[at]:
            self.known.show(evidence(self.tasks[at], patch))
            self.load(self.diff_of(patch))
        else:
            self.known.show(Content())
            self.load(lambda: "")
        self.retell()

    def retell(self) -> None:
        super().retell()
        self.listing.refresh()
