"""Bringing a checkout to a commit that was built on a snapshot of its own uncommitted work."""

from collections.abc import Iterator
from contextlib import contextmanager

from coordinator.workspace.git import trees
from coordinator.workspace.git.command import Git, nul_ended
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import is_folder, occupants


def edited_since(
    repository: Repository, checkout: Git, old: str, snapshot: str, new: str
) -> list[str]:
    """The files that `new` changes, and that the person has changed too since the snapshot."""
    paths = repository.changed(snapshot, new)
    with _as_on_disk(checkout, snapshot, paths) as index:
        now = index.write_tree()
    edited = _unlike_all(repository, now, [old, snapshot, new])
    # Where a new file needs a folder, or the other way round, git would remove what is there.
    added = (c.path for c in trees.changes(checkout, snapshot, new) if c.status == "A")
    known = repository.files(snapshot).keys() | set(paths)
    others = (file for path in added for file in occupants(checkout.work_tree, path))
    return sorted(edited | (set(others) - known))


def replace_snapshot(
    repository: Repository, checkout: Git, old: str, snapshot: str, new: str
) -> None:
    """The files and the index, but not the branch. It can be done again after a crash."""
    paths = repository.changed(snapshot, new)
    with _as_on_disk(checkout, snapshot, paths) as index:
        index.run("read-tree", "-m", "-u", index.write_tree(), new)
    included = repository.changed(old, snapshot)
    staged = _staged_since(repository, checkout, old, snapshot, included)
    touched = sorted({*paths, *(set(included) - staged)})
    from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
    checkout.run("reset", "--quiet", *from_input, new, stdin=nul_ended(touched))


def _staged_since(
    repository: Repository, checkout: Git, old: str, snapshot: str, paths: list[str]
) -> set[str]:
    """The files that the person has worked on since, and whose staged text is nowhere else."""
    with _as_on_disk(checkout, snapshot, paths) as index:
        worked_on = set(repository.changed(snapshot, index.write_tree()))
    listing = ("diff-index", "--cached", "--name-only", "-z", "--no-renames")
    return worked_on.intersection(*(checkout.fields(*listing, each) for each in (old, snapshot)))


def _unlike_all(repository: Repository, tree: str, others: list[str]) -> set[str]:
    return set.intersection(*(set(repository.changed(other, tree)) for other in others))


@contextmanager
def _as_on_disk(checkout: Git, snapshot: str, paths: list[str]) -> Iterator[Git]:
    """An index of the snapshot, with these paths as they are now."""
    with checkout.scratch_index() as index:
        index.run("read-tree", snapshot)
        files = [path for path in paths if not is_folder(checkout.work_tree / path)]
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        index.run(*update, stdin=nul_ended(files))
        yield index
