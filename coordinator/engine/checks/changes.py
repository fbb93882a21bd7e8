"""Reading from git what the risk rules need to know of a patch."""

from coordinator.domain.patches.changed_file import ChangedFile
from coordinator.domain.patches.diff import parse_diff
from coordinator.workspace.git.repository import Repository


def changed_files(repository: Repository, base: str, commit: str) -> list[ChangedFile]:
    diffs = parse_diff(repository.diff(base, commit))
    texts = [diff for diff in diffs if not diff.binary]
    old = repository.read(base, [diff.old_path for diff in texts if diff.status != "added"])
    new = repository.read(commit, [diff.path for diff in texts if diff.status != "deleted"])
    return [ChangedFile(diff, _text(old, diff.old_path), _text(new, diff.path)) for diff in diffs]


def text_at(repository: Repository, commit: str, path: str) -> str:
    """Empty if there is no such file."""
    return _text(repository.read(commit, [path]), path)


def _text(contents: dict[str, bytes], path: str) -> str:
    return contents.get(path, b"").decode("utf-8-sig", errors="replace")
