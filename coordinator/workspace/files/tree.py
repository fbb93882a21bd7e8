"""The files of a folder, folded into subfolders when they are too many to name."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pathspec import GitIgnoreSpec

from coordinator.workspace.files.disk import FileRefused
from coordinator.workspace.files.text import fitting

_MOST_ROWS = 200


def matching(names: Sequence[str], folder: str, pattern: str) -> list[str]:
    """Those that match a gitignore-style glob, written from the root or from `folder`."""
    try:
        spec = GitIgnoreSpec.from_lines(_without_braces(pattern.removeprefix("./")))
    except (ValueError, re.error):
        raise FileRefused(f"{pattern} is not a glob. Write one such as src/**/*.py.") from None
    return [
        name
        for name in names
        if spec.match_file(name) or spec.match_file(name.removeprefix(f"{folder}/"))
    ]


def listing(names: Sequence[str], room: int) -> str:
    rows = folded(dict.fromkeys(names, 1), "files", room)
    if rows != list(names):
        rows.append(f"[{len(names):,} files in all. Give a path or a pattern to see the others.]")
    return "\n".join(rows)


def folded(counts: Mapping[str, int], unit: str, room: int) -> list[str]:
    """One row a file if they fit, else one a folder, as deep as fits."""
    depths = range(1, max(name.count("/") for name in counts) + 2)
    best: list[str] = []
    for depth in depths:
        rows = _rows(counts, unit, depth)
        kept = fitting(rows[:_MOST_ROWS], room)
        if len(kept) < len(rows):
            return best if len(best) > 1 else kept
        best = rows
    return best


def _rows(counts: Mapping[str, int], unit: str, depth: int) -> list[str]:
    totals: Counter[str] = Counter()
    for name, count in counts.items():
        parts = name.split("/", depth)
        row = "/".join(parts[:depth]) + "/" if len(parts) > depth else name
        totals[row] += count
    return [name if count == 1 else f"{name} ({count:,} {unit})" for name, count in totals.items()]


def _without_braces(pattern: str) -> Iterator[str]:
    """Models write *.{ts,tsx}, which git's globs lack."""
    if braces := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
        for choice in braces[1].split(","):
            yield from _without_braces(pattern[: braces.start()] + choice + pattern[braces.end() :])
    else:
        yield pattern
