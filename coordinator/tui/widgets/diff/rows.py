"""A diff as a flat list of rows, with notes under the lines that they are about."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

from coordinator.domain.patches.diff import FileDiff, Hunk, Line

YOU = "you"
MODES = {"100644": "plain", "100755": "executable", "120000": "a link", "160000": "a submodule"}

Side = Literal["old", "new"]


class Place(NamedTuple):
    path: str
    line: int | None = None  # None: the file as a whole
    side: Side = "new"

    def __str__(self) -> str:
        line = f":{self.line}" if self.line else ""
        return f"{self.path}{line}" + (" (removed line)" if self.side == "old" else "")


class Note(NamedTuple):
    place: Place
    author: str
    text: str


class Row(NamedTuple):
    kind: Literal["file", "remark", "hunk", "code", "note"]
    file: FileDiff
    hunk: int | None = None
    cells: tuple[int | None, ...] = ()  # positions in the hunk: one, or the left and the right
    text: str = ""
    note: Note | None = None
    noticed: bool | None = None  # of a hunk: whether a test fails without it

    @property
    def lines(self) -> list[Line]:
        lines = () if self.hunk is None else self.file.hunks[self.hunk].lines
        return [lines[cell] for cell in dict.fromkeys(self.cells) if cell is not None]

    @property
    def places(self) -> list[Place]:
        """What it is about. Side by side there can be two, the new line last."""
        if self.note:
            return [self.note.place]
        return [place_of(self.file, line) for line in self.lines] or [Place(self.file.path)]


def place_of(file: FileDiff, line: Line) -> Place:
    return Place(file.path, line.new) if line.new else Place(file.path, line.old, "old")


def lay_out(
    files: Sequence[FileDiff],
    notes: Sequence[Note],
    split: bool,
    verdicts: Mapping[tuple[str, int], bool] = {},
) -> list[Row]:
    rows = []
    for file in files:
        unplaced = [_on(file, note) for note in notes if note.place.path == file.path]
        body = list(_body(file, unplaced, split, verdicts))
        rows.append(Row("file", file))
        rows += (Row("remark", file, text=text) for text in _remarks(file))
        rows += (Row("note", file, text=_far_note(note), note=note) for note in unplaced)
        rows += body
    return rows


def _on(file: FileDiff, note: Note) -> Note:
    """A finding in a deleted file counts the lines as they were."""
    was = note._replace(place=note.place._replace(side="old"))
    return was if file.status == "deleted" and note.place.line else note


def _body(
    file: FileDiff, unplaced: list[Note], split: bool, verdicts: Mapping[tuple[str, int], bool]
) -> Iterator[Row]:
    """Takes from `unplaced` the notes whose lines it shows."""
    two_sided = split and file.status not in ("added", "deleted")
    for number, hunk in enumerate(file.hunks):
        yield Row("hunk", file, number, text=hunk.header, noticed=verdicts.get((file.path, number)))
        for cells in _pairs(hunk) if two_sided else zip(range(len(hunk.lines))):
            yield (row := Row("code", file, number, cells))
            places = row.places if unplaced else []
            for note in [note for note in unplaced if note.place in places]:
                unplaced.remove(note)
                yield Row("note", file, number, text=note.text, note=note)
        for line in hunk.lines:
            if not line.newline:
                version = {"-": "The old file", "+": "The new file", " ": "The file"}[line.kind]
                yield Row("remark", file, number, text=f"{version} ends without a newline.")


def _pairs(hunk: Hunk) -> Iterator[tuple[int | None, ...]]:
    lines = hunk.lines
    for same, group in groupby(range(len(lines)), lambda at: lines[at].kind == " "):
        run = list(group)
        old = run if same else [at for at in run if lines[at].kind == "-"]
        new = run if same else [at for at in run if lines[at].kind == "+"]
        yield from zip_longest(old, new)


def _far_note(note: Note) -> str:
    return f"(line {note.place.line}) {note.text}" if note.place.line else note.text


def _remarks(file: FileDiff) -> Iterator[str]:
    old, new = (MODES.get(mode or "", mode) for mode in (file.old_mode, file.new_mode))
    if file.status == "renamed":
        yield f"Renamed from {file.old_path}" + ("" if file.blob else ", with the same content")
    if old and new and old != new:
        yield f"Was {old} ({file.old_mode}), is now {new} ({file.new_mode})."
    elif (new or old) not in (None, "plain"):
        yield f"This file is {new or old}."
    if file.binary:
        yield f"A binary file, {file.status}. Its content is not shown."
    elif not file.hunks and file.status in ("added", "deleted"):
        yield f"An empty file, {file.status}."
