"""How one version of a patch differs from another, even one that is built on a later base."""

from contextlib import suppress

from coordinator.domain.session.state import Patch
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.git.trees import PATCH


def interdiff(repository: Repository, old: Patch, new: Patch) -> str:
    same_base = old.base == new.base
    start = old.commit if same_base else moved_onto(repository, old.base, old.commit, new.base)
    return repository.diff(start, new.commit)


def moved_onto(repository: Repository, base: str, commit: str, onto: str) -> str:
    """The tree of commit, on another base. A file that conflicts stays as commit has it."""
    paths = repository.changed(base, commit)
    with repository.git.scratch_index() as index:
        index.run("read-tree", repository.overlay(onto, commit, paths))
        for path in set(paths) & set(repository.changed(base, onto)):
            theirs = index.run(*PATCH, "--binary", base, onto, "--", path)
            with suppress(GitError):
                index.run("apply", "--cached", "--whitespace=nowarn", stdin=theirs)
        return index.write_tree()
