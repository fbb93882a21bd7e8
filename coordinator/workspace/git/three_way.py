"""Three-way merges in a worktree that has just been checked out."""

import re
from collections.abc import Sequence

from coordinator.workspace.git.command import Git, GitError, nul_ended
from coordinator.workspace.git.repository import NOBODY, Repository
from coordinator.workspace.paths import delete, write_line

CONFLICT_CHARACTERS = 20_000

PICK = ("cherry-pick", "--mainline=1")
MERGE = ("merge", "--no-ff", "--no-autostash", "--allow-unrelated-histories")

_CONFIG = {
    **NOBODY,  # git wants a name even when it commits nothing
    "merge.conflictStyle": "diff3",
    "merge.default": "text",
    "merge.directoryRenames": "conflict",
    "merge.renames": "true",
    "merge.renormalize": "false",
    "merge.verbosity": "2",
    "merge.verifySignatures": "false",
}


class Conflict(Exception):
    def __init__(self, paths: list[str], diff: str) -> None:
        super().__init__(f"Both sides changed {', '.join(paths)}")
        self.paths = paths
        self.diff = diff


def combine(repository: Repository, git: Git, how: Sequence[str], theirs: str) -> str:
    """Merge into the files and the index, markers included. Returns the tree or raises Conflict."""
    # A spared file gives way to a tracked one, which git allows only if it is ignored.
    write_line(everything := git.git_dir / "ignore-all", "*")
    git = git.configured(_CONFIG | {"core.excludesFile": str(everything)})
    if error := _attempt(git, [*how, "--no-commit", "--strategy=ort", theirs]):
        raise _conflict(repository, git, error) or error
    return git.write_tree()


def _attempt(git: Git, command: Sequence[str]) -> GitError | None:
    try:
        git.run(*command)
    except GitError as error:
        # A file that was committed before its `text` or `filter` attribute always looks edited.
        looks_edited = git.fields("ls-files", "-z", "--modified")
        refused = [git.work_tree / path for path in looks_edited if f"\t{path}\n" in str(error)]
        if not any(file.exists() for file in refused):
            return error
        for file in refused:
            delete(file)
        return _attempt(git, command)
    return None


def _conflict(repository: Repository, git: Git, error: GitError) -> Conflict | None:
    unmerged = git.fields("ls-files", "--unmerged", "-z")
    paths = sorted({entry.split("\t", 1)[1] for entry in unmerged})
    if not paths:
        return None
    git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_ended(paths))
    ours = git.text("rev-parse", "HEAD")
    marked = repository.overlay(ours, git.write_tree(), paths)
    # A deletion, a rename or a binary file leaves no markers, only these lines.
    kinds = re.findall(r"CONFLICT \(.*", str(error))
    diff = "\n".join([*kinds, repository.diff(ours, marked)])
    if len(diff) > CONFLICT_CHARACTERS:
        diff = diff[:CONFLICT_CHARACTERS] + "\n[Cut here. The files hold the rest.]"
    return Conflict(paths, diff)
