"""Compare trees and make new ones, without touching any checkout."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coordinator.workspace.git.command import Git, GitError, nul_ended
from coordinator.workspace.paths import within

DIFF = ("diff-tree", "-r", "--ignore-submodules=none")
PATCH = (*DIFF, "--patch", "--find-renames", "--full-index", "--no-textconv", "--no-ext-diff")
SUBMODULE = "160000"

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Change:
    status: str  # Added, Deleted, Modified, Renamed, or of another Type
    old_path: str
    old_blob: str
    path: str
    blob: str
    mode: str  # all zeros for a deleted file


def changes(git: Git, old: str, new: str, *options: str) -> list[Change]:
    fields = iter(git.fields(*DIFF, "--raw", "-z", *options, old, new, "--"))
    found = []
    for header in fields:
        _, mode, old_blob, blob, status = header.split()
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        found.append(Change(status[0], old_path, old_blob, path, blob, mode))
    return found


def mentioning(git: Git, commit: str, words: Iterable[str], whole: bool = True) -> list[str]:
    """The text files that hold one of these words."""
    patterns = (part for word in words for part in ("-e", word))
    flags = "-lzwFI" if whole else "-lzFI"
    found = git.ask("grep", flags, "--no-color", "--no-textconv", *patterns, commit, "--")
    return [each.removeprefix(f"{commit}:") for each in (found or "").split("\0") if each]


def overlay(git: Git, base: str, source: str, paths: Sequence[str]) -> str:
    wanted = {path.rstrip("/") for path in paths}
    return _edited(git, base, (c for c in changes(git, base, source) if within(c.path, wanted)))


def without_hunk(git: Git, base: str, commit: str, path: str, index: int) -> str:
    candidates = changes(git, base, commit, "--find-renames")
    change = next((c for c in candidates if path in (c.path, c.old_path)), None)
    hunks = _HUNK.findall(git.run(*PATCH, base, commit, "--", *_names(change))) if change else []
    if not change or not 0 <= index < len(hunks):
        raise GitError(f"{path} has no hunk {index + 1} in {commit[:7]}")
    if change.status in "ADT" or change.mode == SUBMODULE:  # the hunk is the whole change
        return overlay(git, commit, base, [path])
    old_start, old_count, start, count = hunks[index]
    lines = _lines(git, change.blob)
    lines[_span(start, count)] = _lines(git, change.old_blob)[_span(old_start, old_count)]
    blob = git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=b"".join(lines))
    return _edited(git, commit, [replace(change, blob=blob)])


def with_content(git: Git, commit: str, paths: Sequence[str], content: bytes) -> str:
    """The commit's tree, in which each of these files holds `content`."""
    blob = git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
    return _edited(git, commit, (Change("M", path, "", path, blob, "100755") for path in paths))


def _names(change: Change) -> set[str]:
    return {change.old_path, change.path}


def _lines(git: Git, blob: str) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", git.run("cat-file", "blob", blob))


def _span(start: bytes, count: bytes) -> slice:
    first = max(int(start) - 1, 0)
    return slice(first, first + int(count or 1))


def _edited(git: Git, tree: str, edits: Iterable[Change]) -> str:
    entries = nul_ended(f"{edit.mode} {edit.blob}\t{edit.path}" for edit in edits)
    with git.scratch_index() as index:
        index.run("read-tree", tree)
        index.run("update-index", "-z", "--index-info", stdin=entries)
        return index.write_tree()
