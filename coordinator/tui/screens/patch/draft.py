"""What a person has noted about a task's patches. The journal keeps it, so quitting loses none."""

from collections.abc import Sequence, Sized
from typing import NamedTuple

from coordinator.domain.patches.diff import FileDiff
from coordinator.domain.session.orders import Drop
from coordinator.domain.session.state import Candidate, Patch
from coordinator.domain.text import counted
from coordinator.journal.store import Journal
from coordinator.tui.widgets.diff.rows import YOU, Note, Place, Side


class Comment(NamedTuple):
    path: str
    line: int | None
    side: Side
    quote: str  # the line's text, by which it is found again in a later commit
    text: str

    @property
    def place(self) -> Place:
        return Place(self.path, self.line, self.side)

    @property
    def note(self) -> Note:
        return Note(self.place, YOU, self.text)

    def __str__(self) -> str:
        quote = [f"> {self.quote[:300]}"] if self.quote.strip() else []
        return "\n".join([str(self.place), *quote, self.text])


class ReviewDraft:
    def __init__(self, journal: Journal, work: Candidate) -> None:
        self._journal, self._work, self._key = journal, work, f"review {work.agent}"
        kept = journal.note(self._key) or {}
        self.comments = [Comment(*fields) for fields in kept.get("comments", ())]
        self.drops = [Drop(**fields) for fields in kept.get("drops", ())]
        self.edits: list[FileDiff] = []  # the worktree keeps these
        self._seen: dict[str, str] = kept.get("seen", {})
        self._looks: list[str] = kept.get("looks", [])  # commits, the latest last
        self._files: dict[str, str] = kept.get("files", {})  # as of the latest look

    def look_at(self, patch: Patch, files: Sequence[FileDiff]) -> Patch | None:
        """Returns the patch that was looked at before this one."""
        if self._looks[-1:] != [patch.commit]:
            before, self._files = self._files, _marks(files)
            same = {path for path, _ in before.items() & self._files.items()}
            self.drops = [drop for drop in self.drops if drop.path in same]
            self._looks = [*self._looks[-1:], patch.commit]
            self.comments = [_found_again(comment, files) for comment in self.comments]
            self._save()
        return next((p for p in self._work.patches if p.commit in self._looks[:-1]), None)

    def seen(self, files: Sequence[FileDiff]) -> set[str]:
        return {path for path, mark in _marks(files).items() if self._seen.get(path) == mark}

    def toggle_seen(self, path: str, files: Sequence[FileDiff]) -> None:
        mark = _marks(files).get(path, "")
        self._seen[path] = "" if self._seen.get(path) == mark else mark
        self._save()

    def comment_at(self, place: Place) -> Comment | None:
        return next((comment for comment in self.comments if comment.place == place), None)

    def write(self, comment: Comment) -> None:
        """In place of the one on that line. With no words, it only takes that one away."""
        if old := self.comment_at(comment.place):
            self.comments.remove(old)
        if comment.text:
            self.comments.append(comment)
        self._save()

    def with_comments(self, words: str) -> str:
        ordered = sorted(self.comments, key=lambda comment: (comment.path, comment.line or 0))
        return "\n\n".join(filter(None, [words, *map(str, ordered)]))

    def toggle_drop(self, drop: Drop) -> None:
        others = [each for each in self.drops if each != drop]
        self.drops = others if drop in self.drops else [*others, drop]
        self._save()

    @property
    def summary(self) -> str:
        """Such as "2 comments, 1 drop". Empty if there is nothing to send."""
        counts: dict[str, Sized] = {
            "comment": self.comments,
            "drop": self.drops,
            "edited file": self.edits,
        }
        return ", ".join(counted(len(items), noun) for noun, items in counts.items() if items)

    def clear(self) -> None:
        self.comments, self.drops, self.edits = [], [], []
        self._save()

    def _save(self) -> None:
        kept = {"comments": self.comments, "seen": self._seen, "looks": self._looks}
        more = {"files": self._files, "drops": [vars(drop) for drop in self.drops]}
        self._journal.set_note(self._key, kept | more)


def _marks(files: Sequence[FileDiff]) -> dict[str, str]:
    return {file.path: f"{file.blob} {file.new_mode} {file.old_path}" for file in files}


def _found_again(comment: Comment, files: Sequence[FileDiff]) -> Comment:
    """On the nearest line with the same text, or else on the file as a whole."""
    if (was := comment.line) is None:
        return comment
    hunks = (hunk for file in files if file.path == comment.path for hunk in file.hunks)
    same = (line for hunk in hunks for line in hunk.lines if line.text == comment.quote)
    numbers = [number for line in same if (number := getattr(line, comment.side))]
    if not numbers:
        return comment._replace(line=None, side="new")
    return comment._replace(line=min(numbers, key=lambda number: abs(number - was)))
