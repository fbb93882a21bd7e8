"""Working out a file's next content, so that only the bytes an edit names change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rapidfuzz.distance import LCSseq

from coordinator.workspace.files import near_matches
from coordinator.workspace.files.disk import FileRefused
from coordinator.workspace.files.text import TextFile, bare, split_lines

_NEWLINE = r"(?:\r\n|(?<!\r)\n)"


@dataclass(frozen=True)
class Change:
    """A file's whole next content. `path` is resolved, and relative to the worktree's root."""

    path: str
    content: bytes
    added: int
    removed: int


def edit(file: TextFile, old: str, new: str, room: int) -> Change:
    if not old:
        raise FileRefused("Nothing changed: `old` is empty. Quote text to replace, or write_file.")
    spans = list(islice(_occurrences(file.meant(old), file.text), near_matches.MOST + 1))
    if not spans:
        raise FileRefused(near_matches.no_match(file, old, room))
    if len(spans) > 1:
        raise FileRefused(near_matches.several(file, [start for start, _ in spans], room))
    change = _replace(file, *spans[0], file.meant(new))
    if not change.added and not change.removed:
        raise FileRefused("Nothing changed: `old` and `new` are the same.")
    return change


def write(file: TextFile, content: str) -> Change:
    if not file.text:
        return _change(file, file.meant(content))
    return _replace(file, 0, len(file.text), file.meant(content))


def _occurrences(old: str, text: str) -> Iterator[tuple[int, int]]:
    """Overlapping ones too: in three equal lines, a pair of them is not one place."""
    pattern = re.compile(_NEWLINE.join(map(re.escape, re.split(_NEWLINE, old))))
    position = 0
    while found := pattern.search(text, position):
        yield found.span()
        position = found.start() + 1


def _replace(file: TextFile, start: int, end: int, new: str) -> Change:
    text = file.text
    replacement = "".join(_with_endings(new, text[start:end], _ending_near(text, start)))
    return _change(file, text[:start] + replacement + text[end:])


def _ending_near(text: str, position: int) -> str:
    newline = text.find("\n", min(position, max(text.rfind("\n"), 0)))
    return "\r\n" if newline > 0 and text[newline - 1] == "\r" else "\n"


def _with_endings(new: str, old: str, ending: str) -> Iterator[str]:
    """Each line of `new`, ending as the line of `old` that it replaces, or else as the last did."""
    before, after = split_lines(old), split_lines(new)
    origins = _origins([bare(line) for line in before], [bare(line) for line in after])
    for index, line in enumerate(after):
        if index in origins and (origin := before[origins[index]]).endswith("\n"):
            ending = origin.removeprefix(bare(origin))
        yield bare(line) + ending if line.endswith("\n") else line


def _origins(before: list[str], after: list[str]) -> dict[int, int]:
    """For each line of `after` that keeps or replaces one of `before`, the index of that one."""
    origins: dict[int, int] = {}
    old = new = 0
    for kept in LCSseq.editops(before, after).as_matching_blocks():
        origins.update(zip(range(new, kept.b), range(old, kept.a), strict=False))
        old, new = kept.a + kept.size, kept.b + kept.size
        origins.update(zip(range(kept.b, new), range(kept.a, old), strict=True))
    return origins


def _change(file: TextFile, text: str) -> Change:
    before, after = split_lines(file.text), split_lines(text)
    kept = LCSseq.similarity(before, after)
    return Change(file.name, file.encode(text), len(after) - kept, len(before) - kept)
