"""Find the repository that a folder belongs to."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.domain.text import visible, well_formed
from coordinator.workspace import programs
from coordinator.workspace.git.unpacked import require_own

OLDEST_GIT = (2, 34)

# Who the user is, where their config and git's programs are, and how they reach a remote.
_HARMLESS = re.compile(
    r"GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL)|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_.*|VALUE_.*)"
    r"|EXEC_PATH|CEILING_DIRECTORIES|SSH.*|SSL.*|PROXY.*|ASKPASS)"
)


@dataclass(frozen=True)
class Location:
    root: Path  # the top of the user's checkout
    git_dir: Path  # the one that all its worktrees share

    def __post_init__(self) -> None:
        programs.distrust(self.root)
        programs.distrust(self.git_dir.parent if self.git_dir.name == ".git" else self.git_dir)


def plain_environment() -> dict[str, str]:
    """Without the variables that would send git to another repository or change its output."""
    inherited = os.environ.items()
    return {k: v for k, v in inherited if not k.startswith("GIT_") or _HARMLESS.match(k)}


def locate(folder: Path) -> Location:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name a git repository with -C.")
    above = (folder.resolve(), *folder.resolve().parents)
    if top := next((each for each in above if os.path.lexists(each / ".git")), None):
        programs.distrust(top)  # before git itself is looked for
    # A bare repository among a clone's files would bring a config of its own.
    git = ["git", "-C", str(folder.absolute()), "-c", "safe.bareRepository=explicit"]
    question = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]
    _require_version()
    env = plain_environment() | {"LC_ALL": "C"}
    done = programs.run([*git, *question], env=env, errors="surrogateescape")
    if done.returncode:
        raise UsageError(_explain(folder, done.stderr))
    if well_formed(done.stdout) != done.stdout:
        raise UsageError(f"The path of {visible(str(folder.resolve()))} is not UTF-8. Rename it.")
    root, git_dir = done.stdout.removesuffix("\n").split("\n", 1)
    require_own(top or Path(root), Path(git_dir), env)
    return Location(Path(root), Path(git_dir))


def _require_version() -> None:
    try:
        found = re.search(r"version (\d+)\.(\d+)", programs.run(["git", "version"]).stdout)
    except FileNotFoundError:
        raise UsageError("git is not on PATH. Install git and try again.") from None
    if not found or (int(found[1]), int(found[2])) < OLDEST_GIT:
        needed = ".".join(map(str, OLDEST_GIT))
        raise UsageError(f"The git on PATH is too old or broken. Install git {needed} or later.")


def _explain(folder: Path, said: str) -> str:
    if "not a git repository" in said:
        return f"{folder} is not in a git repository. Run `git init` there, or name one with -C."
    if "must be run in a work tree" in said or "cannot use bare repository" in said:
        return f"{folder} is a bare repository or a git directory. Start in a checkout of it."
    return f"git cannot open the repository at {folder}: {said.partition('fatal: ')[2].strip()}"
