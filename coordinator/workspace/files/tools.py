"""The file tools, over one worktree."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from hashlib import file_digest
from itertools import islice
from typing import Concatenate, ParamSpec, TypeVar

from coordinator.domain.secrets import Masker
from coordinator.workspace.files import edit, search
from coordinator.workspace.files.disk import Disk, FileRefused
from coordinator.workspace.files.edit import Change
from coordinator.workspace.files.read import MAX_IMAGE_BYTES, Image, as_image, page
from coordinator.workspace.files.text import (
    MAX_TEXT_BYTES,
    TextFile,
    around,
    bare,
    fitting,
    restore_bytes,
    show_bytes,
)
from coordinator.workspace.files.tree import folded, listing, matching
from coordinator.workspace.worktrees.worktree import Worktree

_NOTES = 300  # characters of a result that are kept free for saying what was left out
_MATCH_WIDTH = 200
_MATCHES_PER_FILE = 10
_FILES_QUOTED = 60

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

    def __init__(self, worktree: Worktree, masker: Masker, *, limit: int = 16_000) -> None:
        self._git = worktree.git
        self._disk = Disk(worktree.path)
        self._masker = masker
        self._limit = limit
        self._room = max(limit - _NOTES, limit // 2)

    @_for_a_model
    def list(self, path: str = ".", pattern: str | None = None) -> str:
        folder = self._existing(path)
        names = search.names(self._git, folder)
        names = matching(names, folder, pattern) if pattern else names
        if not names:
            return "No files. Those that git ignores, and those in submodules, are left out."
        return self._fit(listing([show_bytes(name) for name in names], self._room))

    @_for_a_model
    def search(self, pattern: str, path: str = ".") -> str:
        counts = search.count_matches(self._git, pattern, self._existing(path))
        if not counts:
            return "No matches. Files that are binary, or that git ignores, are not searched."
        rows = fitting(self._matches(pattern, counts), self._room)
        if len(rows) < (total := sum(counts.values())):
            shown = {show_bytes(name): count for name, count in Counter(counts).most_common()}
            places = folded(shown, "lines", self._room // 4)
            rows = fitting(rows, self._room * 3 // 4)
            note = f"[{len(rows)} of {total:,} lines. Narrow the pattern or the path. Found in:]"
            rows += [note, *places]
        return self._fit("\n".join(rows))

    @_for_a_model
    def read(self, path: str, start: int = 1, lines: int | None = None) -> str | Image:
        name = self._existing(path)
        data = self._bytes(name)
        return as_image(name, data) or self._fit(
            page(TextFile.decode(name, data, self._masker), start, lines, self._room)
        )

    def line_count(self, path: str) -> int | None:
        """None unless `path` is a file of this worktree."""
        try:
            with self._disk.open(self._resolve(path)) as file:
                return sum(1 for _ in file) if file else None
        except FileRefused:
            return None

    @_for_a_model
    def text(self, path: str) -> str:
        """Masked, and without line numbers."""
        return self._fit(
            "".join(f"{bare(line)}\n" for line in self._text(self._existing(path)).shown)
        )

    @_for_a_model
    def plan_edit(self, path: str, old: str, new: str, everywhere: bool = False) -> Change:
        return edit.edit(self._text(self._existing(path)), old, new, self._room, everywhere)

    @_for_a_model
    def plan_write(self, path: str, content: str) -> Change:
        return edit.write(self._text(self._resolve(path)), content)

    @_for_a_model
    def digest(self, path: str) -> str | None:
        with self._disk.open(self._resolve(path)) as file:
            return file_digest(file, "sha256").hexdigest() if file else None

    @_for_a_model
    def apply(self, change: Change) -> None:
        if self._disk.resolve(change.path) != change.path:
            raise FileRefused(f"Nothing changed: {change.path} has just become a link. Try again.")
        self._disk.replace(change.path, change.content)

    def _matches(self, pattern: str, counts: Mapping[str, int]) -> Iterator[str]:
        """Quote from the masked file, not from git: a line alone may not look like a secret."""
        names = [*islice(filter(self._is_small, counts), _FILES_QUOTED)]
        crowded = len(counts) > 1 and sum(counts.values()) * _MATCH_WIDTH // 2 > self._room
        for name, places in search.matches(self._git, pattern, names).items():
            try:
                lines = self._text(name).shown
            except FileRefused:
                continue
            for number, column in places[: _MATCHES_PER_FILE if crowded else len(lines)]:
                line = "".join(lines[number - 1 : number])  # none, if the file has just shrunk
                yield f"{show_bytes(name)}:{number}:{around(line, column, _MATCH_WIDTH)}"

    def _is_small(self, name: str) -> bool:
        return self._disk.size(name) <= MAX_TEXT_BYTES

    def _resolve(self, path: str) -> str:
        return self._disk.resolve(restore_bytes(path))

    def _existing(self, path: str) -> str:
        if not self._disk.holds(name := self._resolve(path)):
            raise FileRefused(f"{path} does not exist. Find it with list_files and a pattern.")
        return name

    def _bytes(self, name: str) -> bytes:
        """Enough to tell that a file is too large, and nothing for one that is yet to be made."""
        with self._disk.open(name) as file:
            return file.read(MAX_IMAGE_BYTES + 1) if file else b""

    def _text(self, name: str) -> TextFile:
        return TextFile.decode(name, self._bytes(name), self._masker)

    def _fit(self, text: str) -> str:
        return self._masker.mask(show_bytes(text))[: self._limit]
