"""Patch review: the diff with findings and comments in it, and the evidence beside it."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from coordinator.domain.lifecycle.answers import candidate_of
from coordinator.domain.session.orders import TakeCandidate
from coordinator.domain.session.requests import PatchRequest
from coordinator.domain.text import counted, first_line
from coordinator.tui.actions import SCREENS, Action
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.diff_pane import DiffPane
from coordinator.tui.screens.patch.amend import Amendments
from coordinator.tui.screens.patch.candidates import CandidatesScreen
from coordinator.tui.screens.patch.draft import ReviewDraft
from coordinator.tui.screens.patch.evidence import digest, evidence
from coordinator.tui.screens.patch.notes import Notes
from coordinator.tui.screens.patch.since import SinceLastLook
from coordinator.tui.screens.request import RequestScreen
from coordinator.tui.widgets import prose
from coordinator.tui.widgets.panes import TextPane
from coordinator.tui.widgets.text import literal


class PatchScreen(RequestScreen[PatchRequest]):
    SCOPES = SCREENS["patch"]
    CHANGING = ("drop_hunk", "drop_file", "edit", "shell", "candidates")
    AUTO_FOCUS = "DiffView"
    DEFAULT_CSS = "PatchScreen FileList { height: auto; min-height: 3; max-height: 40%; }"

    def __init__(self, live: LiveSession, request: PatchRequest) -> None:
        super().__init__(live, request)
        self.work = candidate_of(self.state, request)
        self.task_state, self.patch = self.state.tasks[self.work.task], self.work.patches[-1]
        self.draft, self.diff = ReviewDraft(live.session.journal, self.work), DiffPane(self)
        self.diff.untested = (self.patch.evidence and self.patch.evidence.untested) or {}
        self.since = SinceLastLook(self.diff, self.patch)
        self.notes = Notes(self.diff, self.draft, self.since)
        self.parts = [self.diff, self.since, self.notes, Amendments(self, self.diff)]

    def columns(self) -> ComposeResult:
        evidence_pane = TextPane("Evidence", evidence(self.task_state, self.patch))
        yield Vertical(self.diff.file_list, evidence_pane, classes="side")
        yield self.diff

    def on_mount(self) -> None:
        self.run_worker(self._open())

    def subject(self) -> Content:
        candidates, work = self.task_state.candidates, self.work
        which = (
            f"candidate {work.candidate + 1} of {len(candidates)}" if len(candidates) > 1 else ""
        )
        attempt = "" if self.narrow else f"attempt {work.attempt}"
        title = "" if self.narrow else self.task_state.spec.title
        facts = which, attempt, self.patch.commit[:7], prose.risk(self.request.risk), title
        return prose.headline("Review", literal(work.task, "bold"), *facts)

    def figures(self) -> Content:
        comments = len(self.draft.comments)
        unsent = f"{counted(comments, 'comment')} to send   " if comments else ""
        return Content.styled(unsent, "$primary") + prose.size(self.patch)

    def effect_line(self) -> Content:
        lines = [super().effect_line()]
        if self._crowded:
            lines.append(digest(self.patch))
        if self.since.active and self.since.earlier:
            only = f"Showing only what changed since {self.since.earlier.commit[:7]}."
            lines.append(literal(f"{only} An approval covers the whole patch.", "$warning"))
        return Content("\n").join(lines)

    def pane_keys(self) -> dict[Widget, list[str]]:
        first = ["patch.comment", "patch.since", "patch.candidates", "patch.seen", "diff.split"]
        then = ["patch.drop_hunk", "patch.edit", "patch.shell", "patch.next_note"]
        turn = ["sheet.pane"] if self.narrow else []  # the footer has no room for it then
        return {
            self.diff: turn + first + then,
            self.diff.file_list: ["diff.next_file", "patch.drop_file"],
        }

    def outdated(self) -> str | None:
        if self.work.patch is not self.patch or self.patch.commit != self.request.commit:
            return "The patch has a new commit. Go back, and open it again once it is checked."
        return super().outdated()

    def why_not(self, name: str) -> str | None:
        if name == "approve" and self.diff.unreadable:
            return self.diff.unreadable
        if name == "candidates" and len(self.task_state.candidates) == 1:
            return "This task has only one candidate."
        if name in ("drop_hunk", "drop_file") and self.since.active:
            return f"Show the whole patch first, with {self.key_for('patch.since')}."
        return super().why_not(name)

    def label(self, action: Action) -> str:
        if action.name == "pane" and self._crowded and self.focused is self.diff:
            return "Evidence"
        return super().label(action)

    def confirmations(self) -> list[str]:
        comments = len(self.draft.comments)
        lost = f"Approving does not send your {counted(comments, 'comment')}."
        return super().confirmations() + ([lost] if comments else [])

    def reply_hint(self) -> str:
        comments = self.draft.comments
        lines = [f"• {first_line(f'{c.place}  {c.text}', 66)}" for c in comments[:5]]
        going = f"Your {counted(len(comments), 'comment')} will be sent, with any words you add:"
        return "\n".join([going, *lines]) if comments else super().reply_hint()

    def send_back(self, words: str) -> bool:
        if sent := super().send_back(self.draft.with_comments(words)):
            self.draft.clear_comments()
        return sent

    def action_candidates(self) -> None:
        def take(candidate: int) -> None:
            self.decide(TakeCandidate(request=self.request.id, candidate=candidate))

        self.app.push_screen(CandidatesScreen(self.live, self.work, take))

    @property
    def _crowded(self) -> bool:
        """Whether the evidence has no room beside the diff."""
        return self.narrow or self.has_class("-split")

    async def _open(self) -> None:
        session, patch = self.live.session, self.patch
        files = await self.diff.read(lambda: session.repository.diff(patch.base, patch.commit))
        if files is not None:
            self.since.whole, self.since.earlier = files, self.draft.look_at(patch, files)
            self.notes.show()
            self.diff.mark_seen(self.draft.seen(files))
            self.diff.show_files(files)
