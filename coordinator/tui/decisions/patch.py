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
from coordinator.tui import prose
from coordinator.tui.action import Action
from coordinator.tui.actions import SCREENS
from coordinator.tui.decisions.amending import Amending
from coordinator.tui.decisions.candidates import Candidates
from coordinator.tui.decisions.changes import FileList
from coordinator.tui.decisions.diff.rows import Note, Place
from coordinator.tui.decisions.evidence import digest, evidence, findings
from coordinator.tui.decisions.notebook import Comment, Notebook
from coordinator.tui.link import Link
from coordinator.tui.panes import Reading
from coordinator.tui.prompt import Prompt
from coordinator.tui.text import literal
from coordinator.workspace.git.interdiff import interdiff


class PatchReview(Amending):
    SCOPES = SCREENS["patch"]
    CHANGING = ("drop_hunk", "drop_file", "edit", "shell", "candidates")
    AUTO_FOCUS = "DiffView"
    DEFAULT_CSS = "PatchReview FileList { height: auto; min-height: 3; max-height: 40%; }"

    def __init__(self, link: Link, request: Request) -> None:
        super().__init__(link, request)
        self.task_state = self.state.tasks[self.work.task]
        self.notebook = Notebook(link.session.journal, self.work)
        self.files = FileList(self.diff_pane())
        self.whole: list[FileDiff] = []
        self.earlier: Patch | None = None  # the one that the person last looked at
        self.since = False

    def columns(self) -> ComposeResult:
        known = Reading("Evidence", evidence(self.task_state, self.patch))
        yield Vertical(self.files, known, classes="side")
        yield self.diff

    def on_mount(self) -> None:
        self.run_worker(self._open())

    def subject(self) -> Content:
        candidates, work = self.task_state.candidates, self.work
        rival = f"candidate {work.candidate + 1} of {len(candidates)}" * (len(candidates) > 1)
        attempt = f"attempt {work.attempt}" * (not self.narrow)
        title = self.task_state.spec.title * (not self.narrow)
        facts = rival, attempt, self.patch.commit[:7], prose.risk(self.request.risk), title
        return prose.headline("Review", literal(work.task, "bold"), *facts)

    def figures(self) -> Content:
        comments = len(self.notebook.comments)
        unsent = f"{counted(comments, 'comment')} to send   " * bool(comments)
        return Content.styled(unsent, "$primary") + prose.size(self.patch)

    def stakes(self) -> Content:
        lines = [super().stakes(), *[digest(self.patch)] * self._crowded]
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

    def misgivings(self) -> list[str]:
        comments = len(self.notebook.comments)
        lost = f"Approving does not send your {counted(comments, 'comment')}."
        return super().misgivings() + [lost] * bool(comments)

    def reply_hint(self) -> str:
        comments = self.notebook.comments
        lines = [f"• {first_line(f'{c.place}  {c.text}', 66)}" for c in comments[:5]]
        going = f"Your {counted(len(comments), 'comment')} will be sent, with any words you add:"
        return "\n".join([going, *lines]) if comments else super().reply_hint()

    def send_back(self, words: str) -> bool:
        if sent := super().send_back(self.notebook.with_comments(words)):
            self.notebook.clear_comments()
        return sent

    def action_comment(self) -> None:
        assert self.diff.row
        place, quote = self.diff.row.places[-1], self.diff.quote()
        if self.since and place.side == "old":  # a line of the earlier patch, not of the base
            place = Place(place.path)
        comment = self.notebook.comment_at(place) or Comment(*place, quote, "")
        hint = f"It is kept until you request changes, with {self.key_for('decide.reply')}."
        hint = "\n".join(filter(None, [first_line(quote, 68), hint]))
        prompt = Prompt(f"Comment on {place}", hint, comment.text, verb="Keep")
        self.app.push_screen(prompt, partial(self._commented, comment))

    def action_seen(self) -> None:
        assert self.diff.row
        path = self.diff.row.file.path
        self.notebook.toggle_seen(path, self.whole)
        self.diff.mark_seen(self.notebook.seen(self.whole))
        self.files.refresh()
        paths = [file.path for file in self.diff.files]
        ahead = paths[paths.index(path) :] + paths
        unseen = next((other for other in ahead if other not in self.diff.seen), path)
        if unseen != path:
            self.diff.go_to(Place(unseen))

    def action_since(self) -> None:
        self.since = not self.since
        if self.since and self.earlier:
            self.load(partial(interdiff, self.link.session.repository, self.earlier, self.patch))
        else:
            self.workers.cancel_group(self, "diff")
            self.diff.show_files(self.whole)
            self.unreadable = None
        self.retell()

    def action_next_note(self) -> None:
        self.diff.jump("note", 1)

    def action_previous_note(self) -> None:
        self.diff.jump("note", -1)

    def action_candidates(self) -> None:
        def take(candidate: int) -> None:
            self.decide(TakeCandidate(request=self.request.id, candidate=candidate))

        self.app.push_screen(Candidates(self.link, self.work, take))

    @property
    def _crowded(self) -> bool:
        """Whether the evidence has no room beside the diff."""
        return self.narrow or self.has_class("-split")

    @property
    def _notes(self) -> list[Note]:
        return findings(self.patch) + [comment.note for comment in self.notebook.comments]

    async def _open(self) -> None:
        session, patch = self.link.session, self.patch
        files = await self.read(lambda: session.repository.diff(patch.base, patch.commit))
        if files is not None:
            self.whole, self.earlier = files, self.notebook.look_at(patch, files)
            self._annotate()
            self.diff.mark_seen(self.notebook.seen(files))
            self.diff.show_files(files)

    def _commented(self, comment: Comment, text: str | None) -> None:
        if text is not None:
            self.notebook.write(comment._replace(text=text))
            self._annotate()

    def _annotate(self) -> None:
        self.diff.annotate(self._notes)
        self.retell()
