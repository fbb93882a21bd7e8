"""Fill a worktree's submodules with plain files, from the copies in the user's checkout.

They get no `.git`, so nothing is fetched, and the user's submodules gain no config or worktree.
"""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from coordinator.workspace.git.command import Git
from coordinator.workspace.git.trees import SUBMODULE
from coordinator.workspace.paths import delete, is_folder


def fill_submodules(git: Git, checkout: Path, indexes: Path) -> None:
    for path, commit in _submodules(git):
        source, folder = checkout / path / ".git", git.work_tree / path
        if not (source.exists() and is_folder(folder)):
            continue
        index = indexes / f"submodule-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}"
        inner = replace(git, git_dir=source, work_tree=folder).with_index(index)
        delete(folder / ".git")
        if inner.ask("cat-file", "-e", commit) is not None:
            inner.run("read-tree", "--reset", "-u", commit)
            inner.run("clean", "-ffdq")
            fill_submodules(inner, checkout / path, indexes)


def _submodules(git: Git) -> Iterator[tuple[str, str]]:
    if (git.work_tree / ".gitmodules").exists():
        for entry in git.fields("ls-files", "--stage", "-z"):
            about, path = entry.split("\t", 1)
            if about.startswith(SUBMODULE):
                yield path, about.split()[1]
