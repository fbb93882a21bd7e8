"""Asking git which files there are, and which of their lines match."""

import re
from collections.abc import Sequence

from coordinator.workspace.files.disk import FileRefused
from coordinator.workspace.git.command import Git, GitError

DEADLINE = 20.0

_EVEN_IGNORED = ["--untracked", "--no-exclude-standard"]


def names(git: Git, folder: str) -> list[str]:
    """The files there now. Ignored ones count only if `folder` was named and has no others."""
    found = _names(git, folder, "--exclude-standard")
    return found if found or folder == "." else _names(git, folder)


def count_matches(git: Git, pattern: str, folder: str) -> dict[str, int]:
    """How many lines match in each of the files that `names` gives."""
    named_though_ignored = folder != "." and not _names(git, folder, "--exclude-standard")
    reach = _EVEN_IGNORED if named_though_ignored else ["--untracked"]
    found = _grep(git, ["--count", *reach], pattern, [folder])
    # With --untracked, git passes over tracked files that an ignore rule also covers.
    if _ask(git, "ls-files", "--cached", "--ignored", "--exclude-standard", "--", folder):
        found += _grep(git, ["--count"], pattern, [folder])
    return {name: int(count) for name, count in re.findall(r"([^\0]+)\0(\d+)\n?", found)}


def matches(git: Git, pattern: str, files: Sequence[str]) -> dict[str, list[tuple[int, int]]]:
    """The line and column of each match, by file."""
    places: dict[str, list[tuple[int, int]]] = {}
    found = _grep(git, ["-n", "--column", *_EVEN_IGNORED], pattern, files) if files else ""
    for name, line, column in re.findall(r"([^\0]+)\0(\d+)\0(\d+)\0.*\n?", found):
        places.setdefault(name, []).append((int(line), int(column)))
    return places


def _names(git: Git, folder: str, *options: str) -> list[str]:
    listing = ("ls-files", "-z", "-t", "--cached", "--others", "--deleted", *options)
    entries = _ask(git, *listing, "--", folder).split("\0")[:-1]
    absent = {entry[2:] for entry in entries if entry[0] in "RS"}  # removed, or sparse
    return sorted({entry[2:] for entry in entries} - absent)


def _grep(git: Git, options: Sequence[str], pattern: str, paths: Sequence[str]) -> str:
    if not pattern or re.search("[\0\n\ud800-\udfff]", pattern):
        raise FileRefused("A pattern is one line of text, and is matched against one line.")
    if "$" in pattern:
        pattern = f"(*ANYCRLF){pattern}"  # or `$` would miss the end of a line in a CRLF file
    if not pattern.isascii():
        git = git.with_env(LC_ALL="C.UTF-8")  # or [é] would stand for either of two bytes
    return _ask(git, "grep", "-zIP", "--no-color", *options, "-e", pattern, "--", *paths)


def _ask(git: Git, *args: str) -> str:
    try:
        return git.ask(*args, timeout=DEADLINE) or ""
    except GitError as error:
        raise FileRefused(
            f"{error}\nNarrow the path, or fix the pattern: \\ makes a bracket literal."
        ) from error
