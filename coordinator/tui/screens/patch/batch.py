"""Approving the green low-risk patches at once, after seeing the list."""

from contextlib import suppress

from textual.content import Content

from coordinator.client.session import Session
from coordinator.domain.lifecycle.answers import candidate_of
from coordinator.domain.session.orders import Answer
from coordinator.domain.session.requests import Request
from coordinator.domain.session.state import Candidate
from coordinator.domain.text import first_line
from coordinator.tui.actions import SCREENS, Action
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.patch.draft import ReviewDraft
from coordinator.tui.screens.patch.patch_list import PatchListScreen
from coordinator.tui.widgets import prose
from coordinator.tui.widgets.text import column, literal, one_line, spread
from coordinator.workspace.git.command import GitError


class BatchScreen(PatchListScreen):
    """The list is fixed when it opens, so a patch that arrives later is never approved unseen."""

    SCOPES = SCREENS["batch"]

    def __init__(self, live: LiveSession) -> None:
        self.listed = live.green_patches
        candidates = [candidate_of(live.state, request) for request in self.listed]
        super().__init__(live, "Green and low risk", candidates)
        self.commented = {
            at for at, work in enumerate(candidates) if _has_draft(live.session, work)
        }
        self.left_out = set(self.commented)

    @property
    def ticked(self) -> list[Request]:
        wanted = (request for at, request in enumerate(self.listed) if at not in self.left_out)
        return [request for request in wanted if request in self.live.requests]

    def subject(self) -> Content:
        return prose.headline("Approve several", f"{len(self.ticked)} of {len(self.listed)} ticked")

    def effect_line(self) -> Content:
        merges = f"Approving merges each into {self.state.start.branch}."
        return literal(f"{merges} Your checkout is untouched.")

    def row(self, index: int, width: int) -> Content:
        request, made = self.listed[index], self.patches[index]
        assert made and request.task
        tick = Content("[ ] ") if index in self.left_out else Content.styled("[✓] ", "$success")
        title = one_line(first_line(request.summary), "$text-muted")
        if index in self.commented:
            title = Content.styled("draft unsent", "$warning")
        name = column(request.task, min(16, max(len(work.task) for work in self.candidates)))
        figures = prose.line_counts(made.submitted.added, made.submitted.removed)
        if request not in self.live.requests:
            tick, figures = Content("    "), Content.styled("out of date", "$warning")
        return spread(tick + name + " " + title, figures, width)

    def why_not(self, name: str) -> str | None:
        if name == "approve":
            return self.diff.unreadable if self.ticked else "No patch is ticked."
        return super().why_not(name)

    def label(self, action: Action) -> str:
        return f"Approve {len(self.ticked)}" if action.name == "approve" else super().label(action)

    def action_tick(self) -> None:
        self.left_out ^= {self.listing.cursor}
        self.refresh_header()

    def action_approve(self) -> None:
        for request in self.ticked:
            self.live.send(Answer(request=request.id, decision="approve"))
        self.dismiss()


def _has_draft(session: Session, work: Candidate) -> bool:
    with suppress(GitError):  # the patch's own screen says what is wrong
        return bool(ReviewDraft(session.journal, work).summary or session.unsent_edits(work))
    return True
