"""The file tools, over one worktree."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from hashlib import file_digest
from itertools import islice, pairwise
from typing import Concatenate, ParamSpec, TypeVar

from coordinator.domain.secrets import Masker
from coordinator.domain.text import well_formed
from coordinator.workspace.files import edit
from coordinator.workspace.files.disk import Disk, FileRefused, OutsideWorktree
from coordinator.workspace.files.edit import Change
from coordinator.workspace.files.patch import changes_by
from coordinator.workspace.files.read import LONGEST_FILE, Image, as_image, page
from coordinator.workspace.files.search import Libraries, Target
from coordinator.workspace.files.text import MAX_TEXT_BYTES, TextFile, around, bare, fitting
from coordinator.workspace.files.tree import folded, listing, matching
from coordinator.workspace.worktrees.worktree import Worktree

_NOTES = 300  # characters of a result that are kept free for saying what was left out
_MATCH_WIDTH = 200
_MATCHES_PER_FILE = 10
_FILES_QUOTED = 60
_MOST_CONTEXT = 50
_MISSING = "does not exist. Find it with list_files and a pattern."

P = ParamSpec("P")
R = TypeVar("R")


def _for_a_model(
    tool: Callable[Concatenate["Files", P], R],
) -> Callable[Concatenate["Files", P], R]:
    """A refusal quotes paths and patterns, so it needs the same care as a result."""

    @wraps(tool)
    def guarded(self: "Files", /, *args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return tool(self, *args, **kwargs)
        except FileRefused as refusal:
            raise FileRefused(self._fit(str(refusal))) from refusal

    return guarded


class Files:
    """`limit` is the most characters in one result. Whatever cannot be done raises FileRefused."""

    def __init__(
        self,
        worktree: Worktree,
        masker: Masker,
        *,
        limit: int = 16_000,
        libraries: Libraries | None = None,
    ) -> None:
        self._git, self._disk = worktree.git, Disk(worktree.path)
        self._masker, self._libraries = masker, libraries
        self._limit = limit
        self._room = max(limit - _NOTES, limit // 2)

    @_for_a_model
    def list(self, path: str = ".", pattern: str | None = None) -> str:
        place = self._place(path)
        names = place.names()
        if pattern:  # it may be meant for an installed library
            found = matching(names, place.name, pattern)
            names = found or matching(place.names(even_ignored=True), place.name, pattern)
        if not names:
            return self._fit(f"No files.{self._sites()}")
        return self._fit(listing([place.prefix + name for name in names], self._room))

    @_for_a_model
    def search(self, pattern: str, path: str = ".", context: int = 0) -> str:
        place = self._place(path)
        if not (counts := place.count_matches(pattern)):
            return self._fit(
                "No matches. Binary files are not searched, and those that git ignores only if "
                f"`path` names their folder.{self._sites()}"
            )
        quoted = self._quoted(place, pattern, counts, min(max(context, 0), _MOST_CONTEXT))
        rows = fitting(quoted, self._room)
        if len(rows) < (total := sum(counts.values())):
            shown = {place.prefix + name: count for name, count in Counter(counts).most_common()}
            places = folded(shown, "lines", self._room // 4)
            rows = fitting(rows, self._room * 3 // 4)
            advice = "Narrow the pattern or the path"
            if any(place.disk.size(name) > MAX_TEXT_BYTES for name in counts):
                advice += f", and use grep for a file over {MAX_TEXT_BYTES:,} bytes"
            rows += [f"[{len(rows)} of {total:,} lines. {advice}. Found in:]", *places]
        return self._fit("\n".join(rows))

    @_for_a_model
    def read(self, path: str, start: int = 1, lines: int | None = None) -> str | Image:
        place = self._place(path)
        name, data = place.prefix + place.name, place.disk.read(place.name, LONGEST_FILE)
        return as_image(name, data) or self._fit(
            page(TextFile.to_read(name, data, self._masker), start, lines, self._room)
        )

    def names(self, folder: str) -> Sequence[str]:
        """The files in a folder of this worktree, if there is one."""
        try:
            return Target(self._git, self._disk, self._existing(folder)).names()
        except FileRefused:
            return []

    def line_count(self, path: str) -> int | None:
        """None unless `path` is a file of this worktree."""
        try:
            with self._disk.open(self._disk.resolve(path)) as file:
                return sum(1 for _ in file) if file else None
        except FileRefused:
            return None

    @_for_a_model
    def text(self, path: str) -> str:
        """Masked, and without line numbers."""
        data = self._disk.read(self._existing(path), LONGEST_FILE)
        lines = TextFile.to_read(path, data, self._masker).shown
        return self._fit("".join(f"{bare(line)}\n" for line in lines))

    @_for_a_model
    def plan_edit(self, path: str, old: str, new: str, everywhere: bool = False) -> Change:
        return edit.edit(self._text(self._existing(path)), old, new, self._room, everywhere)

    @_for_a_model
    def plan_write(self, path: str, content: str) -> Change:
        file = self._text(self._disk.resolve(path))
        return edit.write(file, file.meant(content))

    @_for_a_model
    def plan_patch(self, patch: str) -> Sequence[Change]:
        return changes_by(patch, self._disk, self._masker, self._room)

    @_for_a_model
    def digest(self, path: str) -> str | None:
        with self._disk.open(self._disk.resolve(path)) as file:
            return file_digest(file, "sha256").hexdigest() if file else None

    @_for_a_model
    def apply(self, change: Change) -> None:
        if change.content is None:
            self._disk.remove(change.path)
        elif self._disk.resolve(change.path) != change.path:
            raise FileRefused(f"Nothing changed: {change.path} has just become a link. Try again.")
        else:
            self._disk.replace(change.path, change.content, change.moved_from)

    def _quoted(
        self, place: Target, pattern: str, counts: Mapping[str, int], context: int
    ) -> Iterator[str]:
        """Each match, with the lines around it that have not been given yet.

        They are from the masked file, not from git: a line alone may not look like a secret.
        """
        small = (name for name in counts if place.disk.size(name) <= MAX_TEXT_BYTES)
        crowded = len(counts) > 1 and sum(counts.values()) * _MATCH_WIDTH // 2 > self._room
        for name, found in place.matches(pattern, [*islice(small, _FILES_QUOTED)]).items():
            try:
                data = place.disk.read(name, LONGEST_FILE)
                lines = TextFile.decode(name, data, self._masker).shown
            except FileRefused:
                continue
            found, given = found[: _MATCHES_PER_FILE if crowded else None], 0
            for (number, column), (following, _) in pairwise([*found, (len(lines) + 1, 0)]):
                first, end = max(number - context, given + 1), min(number + context + 1, following)
                rows = ["--"] if context and (first > given + 1 or not given) else []
                for at, line in enumerate(lines[first - 1 : end - 1], first):
                    lead = f"{place.prefix}{name}:{at}:" if at == number else f"{at}-"
                    rows.append(lead + around(line, column if at == number else 0, _MATCH_WIDTH))
                given = end - 1
                yield "\n".join(rows)

    def _place(self, path: str) -> Target:
        try:
            place = Target(self._git, self._disk, self._disk.resolve(path))
        except OutsideWorktree:
            if not (library := self._libraries and self._libraries.holding(path)):
                raise
            place = Target.of(library, self._git)
        if not place.disk.holds(place.name):
            raise FileRefused(f"{path} {_MISSING}{self._sites()}")
        return place

    def _sites(self) -> str:
        sites = self._libraries.sites[:3] if self._libraries else []
        return f" Python's packages can be read in {' and '.join(sites)}." if sites else ""

    def _existing(self, path: str) -> str:
        if not self._disk.holds(name := self._disk.resolve(path)):
            raise FileRefused(f"{path} {_MISSING}")
        return name

    def _text(self, name: str) -> TextFile:
        return TextFile.decode(name, self._disk.read(name, LONGEST_FILE), self._masker)

    def _fit(self, text: str) -> str:
        return self._masker.mask(well_formed(text))[: self._limit]
