"""What an adapter is given, and what it gives."""

import glob
import json
import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from coordinator.checks import probes
from coordinator.checks.runners.hits import Hits
from coordinator.domain.evidence import CaseResult, Changed, place_of
from coordinator.domain.text import well_formed, without_colour

PROBES = Path(probes.__file__).parent
LARGEST_REPORT = 200_000_000
STOPPED_EARLY = "The test runner stopped before it had finished."

CaseOutcome = Literal["passed", "failed", "skipped"]
# For each test, import, shared fixture and cache, the slots of all that it ran or read, packed.
# A key alone also says that a file was seen.
Touched = dict[str, bytes]

_NOT_OURS = {".git", ".venv", "venv", ".tox", ".nox", "node_modules", "site-packages"}


class UnreadableReport(Exception):
    """A report was begun, but does not say how the tests went."""


@dataclass(frozen=True)
class Skip:
    """The tests of one check that need not run."""

    tests: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # those that hold no others, and so need not be loaded

    @classmethod
    def all_but(cls, files: Collection[str], tests: Iterable[str]) -> "Skip":
        others = sorted(name for name in tests if place_of(name) not in files)
        return cls(tuple(others), tuple(sorted(set(map(place_of, others)))))


@dataclass(frozen=True)
class Run:
    """One run of one check."""

    worktree: Path
    folder: Path  # for probes and their reports; the sandbox may write there
    junit: str | None = None
    coverage: str | None = None
    only: Sequence[str] = ()  # run at least these tests; with none, all
    changed: Changed = field(default_factory=dict)  # the lines to measure
    skip: Skip = field(default_factory=Skip)
    record: bool = False

    def changed_files(self, *suffixes: str) -> list[str]:
        paths = (path for path in self.changed if path.endswith(suffixes))
        return [path for path in paths if inside(self.worktree, [self.worktree / path])]

    def above(self, path: str, *names: str) -> Path | None:
        """The nearest file of one of these names, in the folder of `path` or above it."""
        found = (self.worktree / folder / name for folder in Path(path).parents for name in names)
        return next((file for file in found if inside(self.worktree, [file])), None)

    def reports(self, kind: str) -> list[Path]:
        return inside(self.folder, (self.folder / "out").glob(f"*.{kind}"))

    def is_fresh(self, path: Path) -> bool:
        return path.stat().st_mtime_ns > (self.folder / "request.json").stat().st_mtime_ns

    def name(self, place: str | Path, *titles: str) -> str:
        """A test's name starts with its file or folder, so that subprojects stay apart."""
        where = os.path.relpath(self.worktree / place, self.worktree)
        return "::".join(titles if where == "." and titles else [where, *titles])

    def shim(self, program: str, script: str | None = None) -> str:
        """Put a script before `program` on PATH, if the sandbox has that program."""
        path = self.folder / "shims" / program / program
        parts = (PROBES / "shims" / f"{name}.sh" for name in ("common", script or program))
        path.parent.mkdir(parents=True)
        path.write_text("\n".join(["#!/bin/sh", *(part.read_text() for part in parts)]))
        path.chmod(0o755)
        return f'command -v {program} >/dev/null && PATH={shlex.quote(str(path.parent))}:"$PATH"'


class Runner:
    """An adapter. All are set up for every check, since a command may hide any runner."""

    compiles: tuple[str, ...] = ()  # suffixes of the files that it builds as it tests

    def __init__(self, run: Run) -> None:
        self.run = run

    def request(self) -> dict[str, object]:
        """What to add to request.json, which the probes read."""
        return {}

    def prepare(self) -> list[str]:
        """Get ready, and return the shell commands to put before the check."""
        return []

    def reports(self) -> list[Path]:
        """The reports that this runner wrote during the check."""
        raise NotImplementedError

    def cases(self, report: Path) -> list[CaseResult]:
        """The tests in one report. Raises UnreadableReport."""
        raise NotImplementedError

    def hits(self) -> Iterable[Hits]:
        """What ran of the changed files. A file that it does not mention was not measured."""
        return ()

    def touched(self) -> Iterable[tuple[str, Sequence[str | int]]]:
        """Owners, each with names or slots that it touched, besides those in the probes' lines."""
        return ()


class NamedFiles:
    """The files that a setting names. Make it before the run."""

    def __init__(self, root: Path, pattern: str | None) -> None:
        self._root, self._pattern = root, pattern or ""
        self._stale = self._stamps()

    def written(self) -> list[Path]:
        return [path for path, stamp in self._stamps().items() if self._stale.get(path) != stamp]

    def _stamps(self) -> dict[Path, int]:
        names = glob.glob(self._pattern, root_dir=self._root, recursive=True)  # noqa: PTH207 (takes any pattern)
        paths = inside(self._root, map(self._root.joinpath, names))
        return {path: path.stat().st_mtime_ns for path in paths}


def export(name: str, value: str) -> str:
    return f"export {name}={shlex.quote(value)}"


def extend(name: str, value: str, separator: str = " ") -> str:
    """Put a value before whatever the variable holds."""
    return f'export {name}={shlex.quote(value)}"${{{name}:+{separator}${name}}}"'


def inside(root: Path, paths: Iterable[Path]) -> list[Path]:
    """Reports are read outside the sandbox, so a link must not lead out of it."""
    return sorted(path for path in paths if path.is_file() and path.resolve().is_relative_to(root))


def walk(root: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, but not into installed packages."""
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_OURS]
        yield parent, folders, files


def folders_named(names: Collection[str], root: Path) -> Iterator[Path]:
    for parent, folders, _ in walk(root):
        yield from (Path(parent, name) for name in folders if name in names)


def files_named(name: str, root: Path) -> list[Path]:
    return inside(root, (Path(parent, name) for parent, _, files in walk(root) if name in files))


def check_size(report: Path) -> None:
    if (size := report.stat().st_size) == 0:
        raise UnreadableReport(STOPPED_EARLY)
    if size > LARGEST_REPORT:
        raise UnreadableReport(f"{report.name} is over {LARGEST_REPORT // 10**6} MB.")


def text_of(report: Path) -> str:
    check_size(report)
    return report.read_text(encoding="utf-8", errors="replace")


def recorded(report: Path) -> tuple[str, str]:
    """The folder in which a runner ran, and what it printed."""
    folder, _, output = text_of(report).partition("\n")
    return folder, plain(output)


def probe_cases(report: Path) -> list[CaseResult]:
    """Read the format in which our own probes report."""
    # Not `validate_json`: it refuses the lone surrogates that a test's name may hold.
    return TypeAdapter(list[CaseResult]).validate_python(json.loads(text_of(report)))


def plain(text: str) -> str:
    return well_formed(without_colour(text).replace("\0", ""))


def last_title(name: str) -> str:
    return re.sub(r" #\d+$", "", name.rpartition("::")[2])
