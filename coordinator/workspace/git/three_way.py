"""Three-way merges. Git does them, and no conflict is settled in silence but a changelog's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from coordinator.domain.patches.file_kinds import is_changelog
from coordinator.domain.session.state import Patch
from coordinator.workspace.git import changelogs
from coordinator.workspace.git.command import Git, GitError, nul_ended
from coordinator.workspace.git.filters import lend_filter_keys
from coordinator.workspace.git.repository import NOBODY, Repository
from coordinator.workspace.paths import delete, exact_pattern, folders_of, write_line

CONFLICT_CHARACTERS = 20_000

_CONFIG = {
    **NOBODY,  # git wants a name even when it commits nothing
    "merge.conflictStyle": "diff3",
    "merge.default": "text",
    "merge.directoryRenames": "conflict",
    "merge.renames": "true",
    "merge.renormalize": "false",
    "merge.verbosity": "2",
}
_SCRATCH_CONFIG = {
    "core.autocrlf": "false",
    "core.fileMode": "true",
    "core.sparseCheckout": "true",
    "core.sparseCheckoutCone": "false",
    "core.symlinks": "true",
}


class Conflict(Exception):
    def __init__(self, paths: list[str], diff: str, tree: str) -> None:
        """`tree` holds all that did merge, and markers where the rest did not."""
        super().__init__(f"Both sides changed {', '.join(paths)}")
        self.paths, self.diff, self.tree = paths, diff, tree


def pick(repository: Repository, onto: str, commit: str, *options: str) -> str:
    """The tree of onto with commit's change made to it. Needs no worktree. Raises Conflict."""
    if not repository.changed(base := repository.parent(commit), onto):
        return repository.tree(commit)
    with _scratch(repository, onto, repository.changed(base, commit)) as git:
        return combine(repository, git, commit, *options)


def pick_anyway(
    repository: Repository, onto: str, commit: str, winner: Literal["onto", "commit"]
) -> str:
    """Like `pick`, but the lines that conflict stay as the winner has them."""
    side, source = ("ours", onto) if winner == "onto" else ("theirs", commit)
    try:
        return pick(repository, onto, commit, f"--strategy-option={side}")
    except Conflict as conflict:  # over whole files
        return repository.overlay(conflict.tree, source, conflict.paths)


def holds(repository: Repository, holder: str, base: str, commit: str) -> bool:
    """Whether all that changed from base to commit is so in holder too."""
    change = repository.commit(repository.tree(commit), [base], "A change")
    try:
        return pick(repository, holder, change) == repository.tree(holder)
    except Conflict:
        return False


def interdiff(repository: Repository, old: Patch, new: Patch) -> str:
    """How one version of a patch differs from another, even one that is built on a later base."""
    return repository.diff(pick_anyway(repository, new.base, old.commit, "commit"), new.commit)


def combine(repository: Repository, git: Git, commit: str, *options: str) -> str:
    """Pick into the files and the index, markers included. Returns the tree or raises Conflict."""
    # A spared file gives way to a tracked one, which git allows only if it is ignored.
    write_line(everything := git.git_dir / "ignore-all", "*")
    git = git.configured(_CONFIG | {"core.excludesFile": str(everything)})
    command = ["cherry-pick", "--mainline=1", "--no-commit", "--strategy=ort", *options, commit]
    if (error := _attempt(git, command)) and not _join_changelogs(git):
        raise _conflict(repository, git, error) or error
    return git.write_tree()


@contextmanager
def _scratch(repository: Repository, commit: str, paths: list[str]) -> Iterator[Git]:
    """A sparse checkout of the commit, with only the attributes that say how these paths merge."""
    folders = {f"{folder}/" for path in paths for folder in folders_of(path)}
    wanted = (exact_pattern(f"{folder}.gitattributes") for folder in ("", *folders))
    shared, root = repository.location.git_dir, repository.location.root
    with TemporaryDirectory(prefix="coordinator-merge-") as name:
        git_dir, files = Path(name).resolve() / "git", Path(name).resolve() / "files"
        write_line(git_dir / "HEAD", commit)
        write_line(git_dir / "commondir", shared)
        write_line(git_dir / "info/sparse-checkout", "\n".join(wanted))
        files.mkdir()
        if (shared / "reftable").is_dir():
            (git_dir / "reftable").mkdir()
        lend_filter_keys(repository, git_dir)
        git = Git(git_dir, files, _SCRATCH_CONFIG, {"GIT_LFS_SKIP_SMUDGE": "1"}, root)
        git = git.with_index(git_dir / "index").for_one_step()
        git.run("update-ref", "--no-deref", "HEAD", commit)
        git.run("read-tree", "--reset", "-u", commit)
        yield git


def _attempt(git: Git, command: list[str]) -> GitError | None:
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


def _join_changelogs(git: Git) -> bool:
    """Whether there were conflicts, and none is left."""
    unmerged = {entry.split("\t", 1)[1] for entry in git.fields("ls-files", "--unmerged", "-z")}
    settled = set()
    for path in filter(is_changelog, unmerged):
        file = git.work_tree / path
        marked = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
        if text := changelogs.joined(marked.decode(errors="surrogateescape")):
            file.write_bytes(text.encode(errors="surrogateescape"))
            git.run("update-index", "--add", "--", path)
            settled.add(path)
    return bool(settled) and settled == unmerged


def _conflict(repository: Repository, git: Git, error: GitError) -> Conflict | None:
    entries = (entry.split("\t", 1) for entry in git.fields("ls-files", "--unmerged", "-z"))
    stages = {(path, about[-1]): about[:-2] for about, path in entries}
    if not (paths := sorted({path for path, _ in stages})):
        return None
    # What git has not written is as our side has it, or else as theirs does.
    files = {path: git.work_tree / path for path in paths}
    written = [path for path, file in files.items() if file.is_file() or file.is_symlink()]
    gone = f"0 {'0' * len(ours := git.text('rev-parse', 'HEAD'))}"
    sides = (f"{stages.get((p, '2')) or stages.get((p, '3')) or gone}\t{p}" for p in paths)
    git.run("update-index", "-z", "--index-info", stdin=nul_ended(sides))
    git.run("update-index", "--add", "-z", "--stdin", stdin=nul_ended(written))
    tree = git.write_tree()
    # A deletion, a rename or a binary file leaves no markers, only these lines.
    kinds = re.findall(r"CONFLICT \(.*", str(error))
    diff = "\n".join([*kinds, repository.diff(ours, repository.overlay(ours, tree, paths))])
    if len(diff) > CONFLICT_CHARACTERS:
        diff = diff[:CONFLICT_CHARACTERS] + "\n[Cut here. The files hold the rest.]"
    return Conflict(paths, diff, tree)
