"""The user's checkout, in which what git tracks is a stranger's and the rest is their own."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from coordinator.sandbox.paths import is_within, trail
from coordinator.workspace.git.command import Git, GitError
from coordinator.workspace.paths import folders_of

SEARCH_SECONDS = 10


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._git = Git(self.root / ".git", self.root)

    def brings(self, path: Path) -> bool:
        """Whether the repository has a say in what is at this path, or in where it leads."""
        return any(map(self._tracks, trail(path)))

    def redirects(self, path: Path) -> bool:
        """Whether the way to it is through a link of the repository's."""
        return any(map(self._tracks, trail(path)[:-1]))

    def names(self, words: Collection[str]) -> set[str]:
        """Those of the words that its tracked files hold."""
        patterns = [part for word in words for part in ("-e", word)]
        with suppress(GitError):
            search = ("grep", "-IhowF", "--no-line-number", "--no-column", "--no-textconv")
            found = words and self._git.ask(*search, *patterns, timeout=SEARCH_SECONDS)
            return set(str(found or "").split())
        return set()

    def _tracks(self, place: Path) -> bool:
        if not is_within(place, self.root):
            return False
        if self._tracked is None:
            return True
        (files, folders), path = self._tracked, str(place.relative_to(self.root)).casefold()
        above = any(folder in files for folder in folders_of(path))  # a submodule
        return path == "." or path in files or path in folders or above

    @cached_property
    def _tracked(self) -> tuple[set[str], set[str]] | None:
        """Files and their folders, in one case since a disk may ignore case. None: not known."""
        if not self._git.git_dir.exists():
            return set(), set()
        try:
            files = {path.casefold() for path in self._git.fields("ls-files", "-z")}
        except GitError:
            return None
        return files, {folder for path in files for folder in folders_of(path)}
