"""A case's own repository: one commit, with no history and no way back to where it came from."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from coordinator.agents.roles import PACKAGE
from coordinator.domain.errors import UsageError
from coordinator.evals.cases import Case, Change
from coordinator.evals.suites import STARTER
from coordinator.workspace.git.command import Git, hash_of, nul_ended
from coordinator.workspace.git.locate import Location, locate
from coordinator.workspace.git.repository import NOBODY, Repository
from coordinator.workspace.git.trees import PATCH
from coordinator.workspace.paths import delete

BRANCH = "main"


def source_of(case: Case) -> Repository | None:
    """The repository that the case is from, which is only ever read."""
    if not case.repository:
        return None
    if not Path(case.repository, ".git").exists():
        raise UsageError(f"Case {case.id} needs a clone at {case.repository}. Put one there.")
    source = Repository(locate(Path(case.repository)))
    if not source.resolve(str(case.commit)):
        raise UsageError(f"Case {case.id}: {case.repository} has no {case.commit}. Fetch it.")
    return source


def make_clone(case: Case, root: Path) -> Repository:
    """Its HEAD is where the case starts."""
    source = source_of(case)
    tree = source.tree(str(case.commit)) if source else None
    clone = _initialised(root, hash_of(tree) if tree else "sha1")
    if source and tree:
        pack = source.git.run("pack-objects", "--revs", "--stdout", stdin=f"{tree}\n".encode())
        clone.git.run("index-pack", "--stdin", stdin=pack)
    tree = _changed(clone, tree or clone.git.text("mktree"), case.files)
    clone.keep(f"refs/heads/{BRANCH}", clone.commit(tree, [], "Start"))
    clone.git.with_env(GIT_LFS_SKIP_SMUDGE="1").run("reset", "--hard", "--quiet")
    return clone


def commit_change(clone: Repository, parent: str, change: Change) -> str:
    return clone.commit(_changed(clone, parent, change), [parent], "Change")


def patch_between(repository: Repository, old: str, new: str, *paths: str) -> str:
    """For `commit_change`. Unlike a diff that is meant for reading, it keeps every byte."""
    return os.fsdecode(repository.git.run(*PATCH, "--binary", old, new, "--", *paths))


def giveaways(suite: Path, cases: list[Case]) -> list[str]:
    """Where a command could find hidden tests or reference patches, beside COORDINATOR_HOME."""
    sources = {Path(case.repository) for case in cases if case.repository}
    linked = (path.resolve() for path in suite.glob("*") if path.is_symlink())
    places = [suite, *linked, STARTER, PACKAGE.parent / ".git", *sources]
    # A suite that is committed is in its repository's objects too.
    for folder in (suite if suite.is_dir() else suite.parent, *sources):
        with suppress(UsageError):
            places += _other_copies(Repository(locate(folder)))
    return sorted(set(map(str, places)))


def _other_copies(repository: Repository) -> Iterator[Path]:
    yield repository.location.git_dir
    listing = repository.git.text("worktree", "list", "--porcelain")
    worktrees = map(Path, re.findall(r"(?m)^worktree (.+)", listing))
    yield from (path for path in worktrees if path != repository.location.root)


def _initialised(root: Path, hash: str) -> Repository:
    delete(root)
    root.mkdir(parents=True)
    options = (f"--initial-branch={BRANCH}", f"--object-format={hash}", "--template=")
    git = Git(root / ".git", root)
    git.run("init", "--quiet", *options)
    for setting in (NOBODY | {"commit.gpgSign": "false"}).items():  # nobody is there to sign
        git.run("config", *setting)
    return Repository(Location(root, root / ".git"))


def _changed(clone: Repository, tree: str, change: Change) -> str:
    if not change:
        return tree + "^{tree}"
    with clone.git.scratch_index() as git:
        git.run("read-tree", tree)
        if isinstance(change, str):
            git.run("apply", "--cached", "--whitespace=nowarn", stdin=os.fsencode(change))
        else:
            store = ("hash-object", "-w", "--no-filters", "--stdin")
            blobs = {path: git.text(*store, stdin=text.encode()) for path, text in change.items()}
            entries = nul_ended(f"100644 {blob}\t{path}" for path, blob in blobs.items())
            git.run("update-index", "-z", "--index-info", stdin=entries)
        return git.write_tree()
