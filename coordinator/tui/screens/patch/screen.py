"""Patch review: the diff with findings and comments in it, and the evidence beside it."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from coordinator.domain.patches.diff import FileDiff
from coordinator.domain.session.orders import TakeCandidate
from coordinator.domain.session.requests import Request
from coordinator.domain.session.state import Patch
from coordinator.domain.text import counted, first_line
from coordinator.tui.actions import SCREENS, Action
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.diff_pane import FileList
from coordinator.tui.screens.patch.amend import Amending
from coordinator.tui.screens.patch.candidates import CandidatesScreen
from coordinator.tui.screens.patch.draft import Comment, ReviewDraft
from coordinator.tui.screens.patch.evidence import digest, evidence, findings
from coordinator.tui.screens.prompt import Prompt
from coordinator.tui.widgets import prose
from coordinator.tui.widgets.diff.rows import Note, Place
from coordinator.tui.widgets.panes import TextPane
from coordinator.tui.widgets.text import literal
from coordinator.workspace.git.interdiff import interdiff


class PatchScreen(Amending):
    SCOPES = SCREENS["patch"]
    CHANGING = ("drop_hunk", "drop_file", "edit", "shell", "candidates")
    AUTO_FOCUS = "DiffView"
    DEFAULT_CSS = "PatchScreen FileList { height: auto; min-height: 3; max-height: 40%; }"

    def __init__(self, live: LiveSession, request: Request) -> None:
        super().__init__(live, request)
        self.task_state = self.state.tasks[self.work.task]
        self.draft = ReviewDraft(live.session.journal, self.work)
        self.files = FileList(self.diff_pane())
        self.whole: list[FileDiff] = []
        self.earlier: Patch | None = None  # the one that the person last looked at
        self.since = False

    def columns(self) -> ComposeResult:
        evidence_pane = TextPane("Evidence", evidence(self.task_state, self.patch))
        yield Vertical(self.files, evidence_pane, classes="side")
        yield self.diff

    def on_mount(self) -> None:
        self.run_worker(self._open())

    def subject(self) -> Content:
        candidates, work = self.task_state.candidates, self.work
        which = f"candidate {work.candidate + 1} of {len(candidates)}" * (len(candidates) > 1)
        attempt = f"attempt {work.attempt}" * (not self.narrow)
        title = self.task_state.spec.title * (not self.narrow)
        facts = which, attempt, self.patch.commit[:7], prose.risk(self.request.risk), title
        return prose.headline("Review", literal(work.task, "bold"), *facts)

    def figures(self) -> Content:
        comments = len(self.draft.comments)
        unsent = f"{counted(comments, 'comment')} to send   " * bool(comments)
        return Content.styled(unsent, "$primary") + prose.size(self.patch)

    def effect_line(self) -> Content:
        lines = [super().effect_line(), *[digest(self.patch)] * self._crowded]
        if self.since and self.earlier:
            only = f"Showing only what changed since {self.earlier.commit[:7]}."
            lines.append(literal(f"{only} An approval covers the whole patch.", "$warning"))
        return Content("\n").join(lines)

    def pane_keys(self) -> dict[Widget, list[str]]:
        first = ["patch.comment", "patch.since", "patch.candidates", "patch.seen", "diff.split"]
        then = ["patch.drop_hunk", "patch.edit", "patch.shell", "patch.next_note"]
        turn = ["sheet.pane"] * self.narrow  # the footer has no room for it then
        return {self.diff: turn + first + then, self.files: ["diff.next_file", "patch.drop_file"]}

    def outdated(self) -> str | None:
        if (
            self.work.patch is not self.patch
            or self.request.kind != "patch"
            or self.patch.commit != self.request.commit
        ):
            return "The patch has a new commit. Go back, and open it again once it is checked."
        return super().outdated()

    def why_not(self, name: str) -> str | None:
        if name == "approve" and self.unreadable:
            return self.unreadable
        if name == "since" and not self.earlier:
            return "You have looked at no earlier commit of this patch."
        if name == "candidates" and len(self.task_state.candidates) == 1:
            return "This task has only one candidate."
        if name in ("next_note", "previous_note") and not self._notes:
            return "This patch has no finding or comment."
        if name in ("drop_hunk", "drop_file") and self.since:
            return f"Show the whole patch first, with {self.key_for('patch.since')}."
        return "" if name in ("comment", "seen") and not self.diff.row else super().why_not(name)

    def label(self, action: Action) -> str:
        if action.name == "pane" and self._crowded and self.focused is self.diff:
            return "Evidence"
        return "Whole patch" if action.name == "since" and self.since else super().label(action)

    def confirmations(self) -> list[str]:
        comments = len(self.draft.comments)
        lost = f"Approving does not send your {counted(comments, 'comment')}."
        return super().confirmations() + [lost] * bool(comments)

    def reply_hint(self) -> str:
        comments = self.draft.comments
        lines = [f"• {first_line(f'{c.place}  {c.text}', 66)}" for c in comments[:5]]
        going = f"Your {counted(len(comments), 'comment')} will be sent, with any words you add:"
        return "\n".join([going, *lines]) if comments else super().reply_hint()

    def send_back(self, words: str) -> bool:
        if sent := super().send_back(self.draft.with_comments(words)):
            self.draft.clear_comments()
        return sent

    def action_comment(self) -> None:
        assert self.diff.row
        place, quote = self.diff.row.places[-1], self.diff.quote()
        if self.since and place.side == "old":  # a line of the earlier patch, not of the base
            place = Place(place.path)
        comment = self.draft.comment_at(place) or Comment(*place, quote, "")
        hint = f"It is kept until you request changes, with {self.key_for('decide.reply')}."
        hint = "\n".join(filter(None, [first_line(quote, 68), hint]))
        prompt = Prompt(f"Comment on {place}", hint, comment.text, verb="Keep")
        self.app.push_screen(prompt, partial(self._commented, comment))

    def action_seen(self) -> None:
        assert self.diff.row
        path = self.diff.row.file.path
        self.draft.toggle_seen(path, self.whole)
        self.diff.mark_seen(self.draft.seen(self.whole))
        self.files.refresh()
        paths = [file.path for file in self.diff.files]
        ahead = paths[paths.index(path) :] + paths
        unseen = next((other for other in ahead if other not in self.diff.seen), path)
        if unseen != path:
            self.diff.go_to(Place(unseen))

    def action_since(self) -> None:
        self.since = not self.since
        if self.since and self.earlier:
            self.load(partial(interdiff, self.live.session.repository, self.earlier, self.patch))
        else:
            self.workers.cancel_group(self, "diff")
            self.diff.show_files(self.whole)
            self.unreadable = None
        self.refresh_header()

    def action_next_note(self) -> None:
        self.diff.jump("note", 1)

    def action_previous_note(self) -> None:
        self.diff.jump("note", -1)

    def action_candidates(self) -> None:
        def take(candidate: int) -> None:
            self.decide(TakeCandidate(request=self.request.id, candidate=candidate))

        self.app.push_screen(CandidatesScreen(self.live, self.work, take))

    @property
    def _crowded(self) -> bool:
        """Whether the evidence has no room beside the diff."""
        return self.narrow or self.has_class("-split")

    @property
    def _notes(self) -> list[Note]:
        return findings(self.patch) + [comment.note for comment in self.draft.comments]

    async def _open(self) -> None:
        session, patch = self.live.session, self.patch
        files = await self.read(lambda: session.repository.diff(patch.base, patch.commit))
        if files is not None:
            self.whole, self.earlier = files, self.draft.look_at(patch, files)
            self._annotate()
            self.diff.mark_seen(self.draft.seen(files))
            self.diff.show_files(files)

    def _commented(self, comment: Comment, text: str | None) -> None:
        if text is not None:
            self.draft.write(comment._replace(text=text))
            self._annotate()

    def _annotate(self) -> None:
        self.diff.annotate(self._notes)
        self.refresh_header()
