"""How one version of a patch differs from another, even one that is built on a later base."""

from contextlib import suppress

from coordinator.domain.session.state import Patch
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.git.trees import PATCH


def interdiff(repository: Repository, old: Patch, new: Patch) -> str:
    start = old.commit if old.base == new.base else _rebased(repository, old, new.base)
    return repository.diff(start, new.commit)


def _rebased(repository: Repository, patch: Patch, onto: str) -> str:
    """Its tree on the later base. A file that conflicts stays as it was, which hides nothing."""
    paths = repository.changed(patch.base, patch.commit)
    with repository.git.scratch_index() as index:
        index.run("read-tree", repository.overlay(onto, patch.commit, paths))
        for path in set(paths) & set(repository.changed(patch.base, onto)):
            theirs = index.run(*PATCH, "--binary", patch.base, onto, "--", path)
            with suppress(GitError):
                index.run("apply", "--cached", "--whitespace=nowarn", stdin=theirs)
        return index.write_tree()
