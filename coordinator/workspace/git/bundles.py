"""Carrying commits to another machine as git bundles, laid out as gitformat-bundle(5) describes.

`git bundle create` takes only refs, and a commit to be checked may have none. So the header is
written here, and the user's repository is only read.
"""

import hashlib
import os
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from coordinator.workspace.git.command import hash_of
from coordinator.workspace.git.locate import Location
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.paths import read_line, write_line

_RECEIVED = "refs/received"


@dataclass(frozen=True)
class Origin:
    """What a mirror must know of the repository that it follows."""

    name: str  # changes with `shallow`, since a mirror cannot be deepened
    hash: str
    shallow: str  # the commits at which history ends


def origin_of(repository: Repository, commit: str) -> Origin:
    git_dir = repository.location.git_dir
    hash, shallow = hash_of(commit), read_line(git_dir / "shallow")
    name = hashlib.sha256(os.fsencode(f"{git_dir} {hash} {shallow}")).hexdigest()[:12]
    return Origin(name, hash, shallow)


def left_behind(repository: Repository, commit: str) -> str | None:
    """What a checkout of this commit needs that no bundle holds."""
    if any(key.endswith((".promisor", ".partialclone")) for key in repository.config()):
        return "the missing files of a partial clone"
    if repository.read(commit, [".gitmodules"]):
        return "submodules"
    git = repository.git.with_env(GIT_LITERAL_PATHSPECS="0")
    if git.ask("grep", "-E", "^[^#].*filter=", commit, "--", ":(glob)**/.gitattributes"):
        return "files under Git LFS or another filter"
    return None


def bundle(repository: Repository, commits: Collection[str], held: Collection[str]) -> bytes:
    """These commits, with their history and its tags, less what a mirror's `held` commits hold."""
    git = repository.git
    answers = git.text("cat-file", "--batch-check", stdin=_lines(held)).splitlines()
    shared = [answer.split()[0] for answer in answers if " commit " in answer]
    merged = (f"--merged={commit}" for commit in commits)
    tags = git.text("for-each-ref", "--format=%(objectname) %(refname)", *merged, "refs/tags")
    refs = [*(f"{commit} {_RECEIVED}/{commit}" for commit in commits), *tags.splitlines()]
    revisions = [*(ref.split()[0] for ref in refs), *(f"^{commit}" for commit in shared)]
    pack = git.run(
        "pack-objects", "--quiet", "--revs", "--thin", "--stdout", stdin=_lines(revisions)
    )
    opening = ["# v3 git bundle", f"@object-format={hash_of(revisions[0])}"]
    return _lines([*opening, *(f"-{commit} " for commit in shared), *refs, ""]) + pack


class Mirror(Repository):
    """A repository with no files of its own, filled from bundles."""

    def __init__(self, folder: Path, origin: Origin) -> None:
        super().__init__(Location(folder, folder / ".git"))
        folder.mkdir(parents=True, exist_ok=True)
        self.git.run("init", "--quiet", "--template=", f"--object-format={origin.hash}")
        if origin.shallow:
            write_line(folder / ".git/shallow", origin.shallow)

    def held(self) -> list[str]:
        return list(self.refs(_RECEIVED).values())

    def receive(self, bundle: bytes) -> None:
        with tempfile.NamedTemporaryFile(dir=self.location.git_dir, suffix=".bundle") as file:
            Path(file.name).write_bytes(bundle)
            self.git.run("fetch", "--quiet", "--no-tags", file.name, "+refs/*:refs/*")


def _lines(lines: Collection[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in lines))
