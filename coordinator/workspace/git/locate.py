"""Find the repository that a folder belongs to, in one process and without GitPython."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.domain.text import visible, well_formed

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


def stray_variables() -> list[str]:
    """Inherited variables that would send git to another repository or change its output."""
    return [name for name in os.environ if name.startswith("GIT_") and not _HARMLESS.match(name)]


def plain_environment() -> dict[str, str]:
    stray = stray_variables()
    return {name: value for name, value in os.environ.items() if name not in stray}


def locate(folder: Path) -> Location:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name a git repository with -C.")
    status, answer, trace = _ask_git(folder)
    _require_version(trace)
    if status != 0:
        raise UsageError(_explain(folder, trace))
    if well_formed(answer) != answer:
        raise UsageError(f"The path of {visible(str(folder.resolve()))} is not UTF-8. Rename it.")
    root, git_dir = answer.removesuffix("\n").split("\n", 1)
    return Location(Path(root), Path(git_dir))


def _ask_git(folder: Path) -> tuple[int, str, str]:
    question = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]
    # The trace opens with git's version, which spares a second process.
    env = plain_environment() | {"GIT_TRACE2": "2", "GIT_TRACE2_BRIEF": "1", "LC_ALL": "C"}
    try:
        done = subprocess.run(["git", *question], cwd=folder, env=env, capture_output=True)
    except FileNotFoundError:
        raise UsageError("git is not on PATH. Install git and try again.") from None
    return done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr)


def _require_version(trace: str) -> None:
    found = re.search(r"^version (\d+)\.(\d+)", trace, re.MULTILINE)
    if not found or (int(found[1]), int(found[2])) < OLDEST_GIT:
        needed = ".".join(map(str, OLDEST_GIT))
        raise UsageError(f"The git on PATH is too old or broken. Install git {needed} or later.")


def _explain(folder: Path, trace: str) -> str:
    if "not a git repository" in trace:
        return f"{folder} is not in a git repository. Run `git init` there, or name one with -C."
    if "must be run in a work tree" in trace:
        return f"{folder} is a bare repository or a git directory. Start in a checkout of it."
    complaint = trace.partition("fatal: ")[2].partition("\nexit elapsed")[0]
    return f"git cannot open the repository at {folder}: {complaint}"
