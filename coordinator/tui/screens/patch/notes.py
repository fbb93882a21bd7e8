"""Notes in the diff: the reviewers' findings, the person's comments, and the files seen."""

from functools import partial

from coordinator.domain.text import first_line
from coordinator.tui.screens.base import Part
from coordinator.tui.screens.diff_pane import DiffPane
from coordinator.tui.screens.patch.draft import Comment, ReviewDraft
from coordinator.tui.screens.patch.evidence import findings
from coordinator.tui.screens.patch.since import SinceLastLook
from coordinator.tui.screens.prompt import Prompt
from coordinator.tui.widgets.diff.rows import Place


class Notes(Part):
    def __init__(self, diff: DiffPane, draft: ReviewDraft, since: SinceLastLook) -> None:
        self.screen, self.diff, self.draft, self.since = diff.review, diff, draft, since
        self.findings = findings(since.patch)

    def show(self) -> None:
        self.diff.annotate(self.findings + [comment.note for comment in self.draft.comments])
        self.screen.refresh_header()

    def why_not(self, name: str) -> str | None:
        if name in ("comment", "seen"):
            return None if self.diff.row else ""
        return (
            None
            if self.findings or self.draft.comments
            else "This patch has no finding or comment."
        )

    def action_comment(self) -> None:
        assert self.diff.row
        place, quote = self.diff.row.places[-1], self.diff.quote()
        if (
            self.since.active and place.side == "old"
        ):  # a line of the earlier patch, not of the base
            place = Place(place.path)
        comment = self.draft.comment_at(place) or Comment(*place, quote, "")
        hint = f"It is kept until you request changes, with {self.screen.key_for('decide.reply')}."
        hint = "\n".join(filter(None, [first_line(quote, 68), hint]))
        prompt = Prompt(f"Comment on {place}", hint, comment.text, verb="Keep")
        self.screen.app.push_screen(prompt, partial(self._commented, comment))

    def action_seen(self) -> None:
        assert self.diff.row
        path = self.diff.row.file.path
        self.draft.toggle_seen(path, self.since.whole)
        self.diff.mark_seen(self.draft.seen(self.since.whole))
        self.diff.file_list.refresh()
        paths = [file.path for file in self.diff.files]
        ahead = paths[paths.index(path) :] + paths
        unseen = next((other for other in ahead if other not in self.diff.seen), path)
        if unseen != path:
            self.diff.go_to(Place(unseen))

    def action_next_note(self) -> None:
        self.diff.jump("note", 1)

    def action_previous_note(self) -> None:
        self.diff.jump("note", -1)

    def _commented(self, comment: Comment, text: str | None) -> None:
        if text is not None:
            self.draft.write(comment._replace(text=text))
            self.show()
