"""The files in a worktree that its patch does not hold, and why."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from coordinator.domain.input_limits import MAX_KEPT_BYTES
from coordinator.domain.patches.left_out import LeftOut
from coordinator.workspace.git.command import Git
from coordinator.workspace.paths import delete, folders_of, is_folder, within
from coordinator.workspace.worktrees.snapshot import CACHE_MARKS, CACHES, excluding, output_folders
from coordinator.workspace.worktrees.submodules import submodule_edits


def find_left_out(git: Git, leave_out: Sequence[str], written: Collection[str]) -> list[LeftOut]:
    """Git's index must hold the patch. Of caches and `leave_out`, only `written` files count."""
    others = ("ls-files", "-z", "--others")
    rest = set(git.fields(*others, *excluding(CACHES, leave_out)))
    in_submodules = submodule_edits(git, git.git_dir, {git.work_tree / path for path in written})
    found = [LeftOut(path, "submodule", root) for root, path in in_submodules]
    for root in (path.removesuffix("/") for path in rest if path.endswith("/")):
        found += (LeftOut(path, "nested", root) for path in files_under(git.work_tree, root))
    caches = {str(Path(path).parent) for path in rest if Path(path).name in CACHE_MARKS}
    rest = {path for path in rest if not path.endswith("/") and not within(path, caches)}
    tracked = set(git.fields("ls-files", "-z"))
    apart = tracked | {file.root for file in found}
    rest |= {path for path in written if not within(path, apart) and _is_file(git.work_tree, path)}
    if rest:
        wanted = set(git.fields(*others, "--exclude-standard", *excluding(CACHES, ())))
        output = output_folders(wanted, tracked)
        untracked = {f for path in rest for f in folders_of(path)}
        untracked -= {folder for path in tracked for folder in folders_of(path)}
        found += (
            LeftOut(path, "output", _outermost(path, output))
            if path in wanted
            else LeftOut(path, "ignored", _outermost(path, untracked))
            for path in rest
        )
    return sorted(found)


def keep_copies(worktree: Path, paths: Iterable[str], folder: Path) -> bool:
    """Copy the smallest files first, up to the limit. Returns whether all of them fitted."""
    sizes = {path: (worktree / path).lstat().st_size for path in paths if _is_file(worktree, path)}
    room = MAX_KEPT_BYTES
    for path in sorted(sizes, key=sizes.__getitem__):
        if (room := room - sizes[path]) < 0:
            return False
        for name in folders_of(path):  # an earlier copy may be a file where a folder now is
            if (folder / name).is_file():
                delete(folder / name)
        delete(folder / path)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(worktree / path, folder / path)
    return True


def files_under(root: Path, folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(root / folder):
        folders[:] = [name for name in folders if name != ".git"]
        yield from (str(Path(parent, name).relative_to(root)) for name in files if name != ".git")


def _is_file(root: Path, path: str) -> bool:
    """A regular file that is reached through no link."""
    file = root / path
    folders = (root / folder for folder in folders_of(path))
    return file.is_file() and not file.is_symlink() and all(map(is_folder, folders))


def _outermost(path: str, folders: Collection[str]) -> str:
    return min((folder for folder in folders_of(path) if folder in folders), key=len, default=path)
