"""A git directory as commands see it: the history, and settings that can hold no credential."""

import os
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PurePath

from coordinator.sandbox.machine import home
from coordinator.sandbox.machine.history_copy import HistoryCopy
from coordinator.sandbox.paths import Layer
from coordinator.workspace.git.command import Git, GitError
from coordinator.workspace.paths import read_line
from coordinator.workspace.threads import blocking

SETTINGS = re.compile(
    r"""core\.(repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol
        |abbrev|quotepath|whitespace|hookspath)
    | extensions\.(objectformat|partialclone) | user\.(name|email) | init\.defaultbranch
    | remote\..+\.(url|fetch|promisor|partialclonefilter) | branch\..+\.(remote|merge)
    | submodule\..+\.(url|active) | url\..+\.insteadof | diff\.(algorithm|renames)
    | safe\.directory | http\.sslcainfo""",
    re.VERBOSE,
)
IN_AN_ADDRESS = re.compile(r"(?<=://)(?!git@)[^\s/:]*(:\S*)?@|\?.*|(?<=ext::).+")
FRAGMENT = re.compile(r"^(?!\+?refs/)([^#]*:[^#]*)#.*", re.DOTALL)  # a branch's name may hold a #


def is_git_dir(path: Path) -> bool:
    return os.path.lexists(path / "HEAD") and os.path.lexists(path / "objects")


class History:
    def __init__(self, git_dir: Path, copies: Path, mounts: bool) -> None:
        self._git_dir, self._config = git_dir, git_dir / "config"
        self._copy, self._mounts = HistoryCopy(git_dir, copies), mounts
        self._users: Counter[Path] = Counter()  # by worktree
        self._read_at: object = None
        self._settings: list[tuple[str, str, str]] = []

    @asynccontextmanager
    async def lent(self, worktree: Path) -> AsyncIterator[None]:
        """Bring the copy up to date. Without mounts, `.git` names it until the block ends."""
        if not (own := self._own(worktree)):
            yield
            return
        try:
            await blocking(self._copy.update, own, self._cleaned("local"))
        except GitError as error:
            raise OSError(f"git's history could not be copied for it. {error}") from error
        self._users[worktree] += 1
        try:
            if not self._mounts:
                _point(worktree, self._copy.twin_of(own))
            yield
        finally:
            self._users[worktree] -= 1
            if not (self._mounts or self._users[worktree]):
                _point(worktree, own)

    def layers(self, worktree: Path) -> Iterator[Layer]:
        yield "hidden", [self._git_dir]
        if own := self._own(worktree):
            twin = self._copy.twin_of(own)
            yield (twin, [own]) if self._mounts else ("read", [twin])

    def add_to(self, folder: Path) -> None:
        """Add to a sandbox's home."""
        if not os.path.lexists(folder / ".gitconfig"):
            home.write(folder, PurePath(".gitconfig"), self._cleaned("system", "global"))

    def _own(self, worktree: Path) -> Path | None:
        """This worktree's own git directory. Its `.git` file could name any."""
        links = self._git_dir.glob("worktrees/*/gitdir")
        ours = (p.parent for p in links if (p.parent / read_line(p)).parent.resolve() == worktree)
        return next(ours, None)

    def _cleaned(self, *scopes: str) -> bytes:
        """The settings of these scopes, with what they include, as one file."""
        lines = []
        for scope, key, value in self._listed():
            if scope in scopes and SETTINGS.fullmatch(key):
                section, *middle, name = key.split(".")
                subsection = f" {_quoted('.'.join(middle))}" if middle else ""
                lines.append(f"[{section}{subsection}]\n\t{name} = {_quoted(value)}\n")
        return os.fsencode("".join(lines))

    def _listed(self) -> list[tuple[str, str, str]]:
        with suppress(OSError, GitError):
            if (changed := self._config.stat().st_ctime_ns) != self._read_at:
                self._settings = []
                git = Git(self._git_dir, self._git_dir)
                fields = git.fields("config", "--list", "--show-scope", "-z")
                for scope, entry in zip(fields[::2], fields[1::2], strict=True):
                    key, has_value, value = entry.partition("\n")
                    self._settings.append((scope, key, value if has_value else "true"))
                self._read_at = changed
        return self._settings


def _point(worktree: Path, git_dir: Path) -> None:
    """Whatever else a command has put in the place of the `.git` file stays as it is."""
    wanted = os.fsencode(f"gitdir: {git_dir}\n")
    flags = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(OSError), os.fdopen(os.open(worktree / ".git", flags), "r+b", 0) as file:
        found = os.pread(file.fileno(), 5000, 0)
        if found != wanted and found.endswith(os.fsencode(f"/{git_dir.name}\n")):
            file.write(wanted)
            file.truncate()


def _quoted(text: str) -> str:
    text = FRAGMENT.sub(r"\1", IN_AN_ADDRESS.sub("", text))
    escaped = re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n")
    return f'"{escaped}"'
