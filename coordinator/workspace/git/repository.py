"""The user's repository: its commits, trees and refs. Nothing here touches their files."""

import io
import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property, lru_cache, wraps
from pathlib import Path
from typing import TypeVar, cast

from coordinator.domain.patches.message import as_plain_text
from coordinator.workspace.git import trees
from coordinator.workspace.git.command import Git, GitError
from coordinator.workspace.git.locate import Location
from coordinator.workspace.paths import folders_of, within

NOBODY = {"user.name": "coordinator", "user.email": "coordinator@localhost"}
SIGNING_SECONDS = 120  # time to touch a key or type a passphrase into an agent's dialog

_OBJECT = re.compile(rb"[0-9a-f]+ (blob|tree|commit|tag) (\d+)\n")
_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

Read = TypeVar("Read", bound=Callable[..., object])


def _remembered(most: int) -> Callable[[Read], Read]:
    """What whole object ids lead to never changes. Any other name may."""

    def decorate(read: Read) -> Read:
        kept = lru_cache(most)(read)

        @wraps(read)
        def ask(repository: "Repository", *names: str) -> object:
            are_ids = all(map(_ID.fullmatch, names))
            return copy(kept(repository, *names)) if are_ids else read(repository, *names)

        return cast("Read", ask)

    return decorate


class Repository:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.git = Git(location.root / ".git", location.root)
        # With no files and no index in view, no .gitattributes can hide a change from a diff.
        self._objects = Git(
            location.git_dir,
            location.git_dir,
            config={"core.attributesFile": os.devnull},
            env={"GIT_ATTR_NOSYSTEM": "1"},
        ).with_index(location.git_dir / "no-index")

    # The user's checkout

    @cached_property
    def own_git_dir(self) -> Path:
        """Differs from the shared one when the checkout is a linked worktree."""
        return Path(self.git.text("rev-parse", "--absolute-git-dir"))

    def branch(self) -> str | None:
        ref = self.git.ask("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def uncommitted(self) -> list[str]:
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
        return sorted({entry[3:] for entry in self.git.fields(*status)})

    def config(self) -> dict[str, str]:
        """As the user's files have it now, with section and key in lower case."""
        fields = self.git.fields("config", "--list", "--show-scope", "-z")
        scoped = zip(fields[::2], fields[1::2], strict=True)
        entries = (entry.partition("\n") for scope, entry in scoped if scope != "command")
        return {key: value for key, _, value in entries}

    def person(self) -> str:
        """Who is at the keyboard, as git knows them. Empty if it does not."""
        config = self.config()
        email = f"<{config['user.email']}>" if "user.email" in config else ""
        return f"{config.get('user.name', '')} {email}".strip()

    def enabled(self, key: str) -> bool:
        return self.git.ask("config", "--type=bool", key) == "true"

    # Reading

    def resolve(self, name: str) -> str | None:
        """The commit by that name. A branch comes before a tag."""
        asked = os.fsencode(f"refs/heads/{name}^{{commit}}\n{name}^{{commit}}\n")
        answer = self.git.text("cat-file", "--batch-check", stdin=asked)
        found = re.search(r"^([0-9a-f]+) commit ", answer, re.MULTILINE)
        return found[1] if found else None

    @_remembered(1024)
    def tree(self, commit: str, /) -> str:
        return self.git.text("rev-parse", "--verify", f"{commit}^{{tree}}")

    def is_ancestor(self, a: str, b: str) -> bool:
        return self.git.ask("merge-base", "--is-ancestor", a, b) is not None

    def merge_base(self, a: str, b: str) -> str | None:
        return self.git.ask("merge-base", a, b)

    def diff(self, old: str, new: str) -> str:
        return self._objects.run(*trees.PATCH, old, new, "--").decode(errors="replace")

    @_remembered(128)
    def changed(self, old: str, new: str, /) -> list[str]:
        return [change.path for change in trees.changes(self._objects, old, new)]

    def renames(self, old: str, new: str) -> dict[str, str]:
        """The new name by the old one, even of a file that was largely rewritten."""
        changes = trees.changes(self._objects, old, new, "--find-renames=30%")
        return {change.old_path: change.path for change in changes if change.status == "R"}

    def changed_lines(self, old: str, new: str, *paths: str) -> Counter[str]:
        """The diff's added and removed lines, each with its sign, wherever they are."""
        diff = self._objects.run(*trees.PATCH, old, new, "--", *paths).decode(errors="replace")
        return Counter(re.findall(r"(?m)^(?!(?:\+\+\+|---) \"?[ab]?/)[+-].*", diff))

    def new_bytes(self, old: str, new: str) -> dict[str, int]:
        """The size of each file whose content is new. One that was only moved is left out."""
        changes = trees.changes(self._objects, old, new, "--find-renames=100%")
        made = [c for c in changes if c.blob != c.old_blob and c.mode.startswith("100")]
        asked = "".join(f"{change.blob}\n" for change in made).encode()
        sizes = self.git.text("cat-file", "--batch-check=%(objectsize)", stdin=asked).split()
        paths = (os.fsencode(change.path).decode(errors="replace") for change in made)  # as in diff
        return dict(zip(paths, map(int, sizes), strict=True))

    @_remembered(4)
    def files(self, commit: str, /) -> dict[str, str]:
        """The blob of each regular file."""
        entries = (entry.split("\t", 1) for entry in self.git.fields("ls-tree", "-rz", commit))
        return {path: about.split()[2] for about, path in entries if about.startswith("100")}

    def read(self, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
        if any(re.search(r"[\r\n]|^\.\.?/", path) for path in paths):  # cat-file would misread it
            blobs = self.files(commit)
            names = {path: blobs[path] for path in paths if path in blobs}
        else:
            names = {path: f"{commit}:{path}" for path in paths}
        asked = os.fsencode("".join(f"{name}\n" for name in names.values()))
        answer = io.BytesIO(self.git.run("cat-file", "--batch", stdin=asked))
        return {path: blob for path in names if (blob := _next_blob(answer)) is not None}

    def blob_lines(self, blob: str) -> list[str]:
        text = self.git.run("cat-file", "blob", blob).decode(errors="replace")
        return text.removesuffix("\n").split("\n") if text else []

    def message(self, commit: str) -> str:
        text = self.git.run("rev-list", "--no-commit-header", "--format=%B", "-1", commit, "--")
        return text.decode(errors="replace").rstrip("\n")

    def subjects(self, commit: str, count: int) -> list[str]:
        """Its own, and those before it."""
        form = ("--no-commit-header", "--format=%s", f"--max-count={count}")
        return self.git.run("rev-list", *form, commit, "--").decode(errors="replace").splitlines()

    def commits(self, base: str, tip: str) -> list[str]:
        """The way from base to tip by first parents, oldest first."""
        return self.git.text("rev-list", "--reverse", "--first-parent", tip, f"^{base}").split()

    def parents(self, commit: str) -> list[str]:
        return self.git.text("rev-parse", f"{commit}^@").split()

    def parent(self, commit: str) -> str:
        """The first, or else the empty commit."""
        return next(iter(self.parents(commit)), None) or self.empty_commit()

    def touching(self, paths: Iterable[str], base: str, tip: str) -> list[str]:
        """The commits since base that change any of these files."""
        asked = os.fsencode("\n".join([tip, f"^{base}", "--", *paths, ""]))
        return self.git.text("rev-list", "--full-history", "--stdin", stdin=asked).split()

    def deleted(self, base: str, tip: str) -> set[str]:
        """The files that any commit since base has deleted."""
        form = ("--format=", "--name-only", "-z", "--no-renames", "--no-show-signature")
        return set(self.git.fields("log", *form, "--diff-filter=D", tip, f"^{base}", "--"))

    def authors(self, tip: str, known: Sequence[str]) -> dict[str, str]:
        """Who wrote each commit of tip's that the known ones lack, spelled as `person` does."""
        form = ("--no-commit-header", "--format=%H %an <%ae>")
        listing = self.git.text("rev-list", *form, tip, "--not", *known, "--")
        return dict(line.split(" ", 1) for line in listing.split("\n") if line)

    def trailers(self, key: str, revisions: Sequence[str]) -> list[tuple[str, str]]:
        """Each commit and value, newest first."""
        form = f"--format=%H%x00%(trailers:key={key},valueonly,unfold,separator=%x00)"
        listing = self.git.text("rev-list", "--no-commit-header", form, *revisions, "--")
        rows = (line.split("\0") for line in listing.split("\n"))
        return [(commit, value) for commit, *values in rows for value in values if value]

    def patch_series(self, base: str, tip: str) -> bytes:
        """For `git am`. A merge becomes one patch, so the series always leads to the tip's tree."""
        return b"\n".join(map(self._mail, self.commits(base, tip)))

    def _mail(self, commit: str) -> bytes:
        text = self.git.text("diff-tree", "--always", "--root", "-s", "--pretty=email", commit)
        head, _, body = text.partition("\n\n")
        how = ("--root", "--no-commit-id", "--diff-merges=first-parent", "--stat", "--binary")
        diff = self._objects.run(*trees.PATCH, *how, commit, "--")
        return os.fsencode(f"{head}\n\n{as_plain_text(body).rstrip()}\n---\n") + diff

    # Making trees and commits

    def overlay(self, base: str, source: str, paths: Sequence[str]) -> str:
        """The tree of base, with these paths as they are in source."""
        return trees.overlay(self._objects, base, source, paths)

    def without_hunk(self, base: str, commit: str, path: str, index: int) -> str:
        """The tree of commit, less one of that file's hunks, counted from 0 as `diff` has them."""
        return trees.without_hunk(self._objects, base, commit, path, index)

    def empty_commit(self) -> str:
        """The base of a repository with no commit yet. Its id is always the same."""
        who = "{} <{}> 0 +0000".format(*NOBODY.values())
        text = f"tree {self.git.text('mktree')}\nauthor {who}\ncommitter {who}\n\nNothing yet\n"
        return self.git.text("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())

    def commit(
        self,
        tree: str,
        parents: Sequence[str],
        message: str,
        *,
        sign: bool = False,
        author_of: str | None = None,
    ) -> str:
        command = ["commit-tree", tree, *(word for parent in parents for word in ("-p", parent))]
        text = message.replace("\0", "").rstrip("\n").encode(errors="replace") + b"\n"
        git = self.git.configured(self._missing_identity)
        if author_of:
            form = ("--no-commit-header", "--date=raw", "--format=%an%n%ae%n%ad")
            name, email, date = self.git.text("rev-list", *form, "-1", author_of).split("\n")
            git = git.with_env(GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_AUTHOR_DATE=date)
        if not (sign and self.enabled("commit.gpgSign")):
            return git.text(*command, stdin=text)
        try:
            return git.text(*command, "--gpg-sign", stdin=text, timeout=SIGNING_SECONDS)
        except GitError as error:
            advice = "commit.gpgSign is set, but signing failed. Unlock or fix the signing key."
            raise GitError(f"{advice}\n{error}") from error

    @cached_property
    def _missing_identity(self) -> dict[str, str]:
        known = {"user.email": os.environ.get("EMAIL", "")} | self.config()
        return {key: value for key, value in NOBODY.items() if not known.get(key)}

    # Refs

    def keep(self, ref: str, commit: str) -> None:
        self.git.run("update-ref", "--no-deref", ref, commit)

    def drop(self, ref: str) -> None:
        self.git.run("update-ref", "--no-deref", "-d", ref)

    def refs(self, prefix: str) -> dict[str, str]:
        """The commit of each ref in that folder of refs, by full name."""
        listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", prefix)
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def renamed_to(self, branch: str, since: float) -> str | None:
        """The present name of a branch that was renamed since then, if the reflogs show one."""
        rename = f"--grep-reflog=renamed refs/heads/{branch} to "
        form = ("--fixed-strings", "--no-show-signature", "--date=unix", "--format=%gd")
        entries = self.git.text("log", "--walk-reflogs", "--branches", rename, *form, "--")
        found = re.findall(r"^(.+)@\{(\d+)\}$", entries, re.MULTILINE)
        names = {name for name, at in found if int(at) >= int(since)}
        return names.pop() if len(names) == 1 else None

    def dropped_from(self, branch: str, tip: str, onto: str) -> list[str]:
        """The commits from `onto` to `tip` at which the branch once stood, and that it has lost."""
        once = self.git.text("rev-list", "--walk-reflogs", f"refs/heads/{branch}", "--").split()
        lacks = self.git.text("rev-list", tip, f"^{onto}", f"^refs/heads/{branch}", "--").split()
        return sorted(set(lacks).intersection(once))

    def free_branch_name(self, wanted: str) -> str:
        # Refs are files: a name cannot also be a folder, and on macOS case does not count.
        taken = {ref.removeprefix("refs/heads/").lower() for ref in self.refs("refs/heads")}
        if within(wanted.lower().rpartition("/")[0], taken):
            wanted = wanted.replace("/", "-")
        taken |= {folder for name in taken for folder in folders_of(name)}
        names = itertools.chain([wanted], (f"{wanted}-{n}" for n in itertools.count(2)))
        return next(name for name in names if name.lower() not in taken)


def _next_blob(answer: io.BytesIO) -> bytes | None:
    header = _OBJECT.fullmatch(answer.readline())
    if not header:
        return None
    content = answer.read(int(header[2]) + 1)[:-1]
    return content if header[1] == b"blob" else None
