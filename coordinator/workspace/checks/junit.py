"""Getting JUnit XML out of a check, and reading it."""

import glob
import shlex
import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from coordinator.domain.checks.results import CaseResult
from coordinator.domain.text import clipped
from coordinator.workspace.checks import pytest_plugin

LARGEST_REPORT = 200_000_000
LONGEST_OUTPUT = 4000


class UnreadableReport(Exception):
    """A report was begun, but does not say how the tests went."""


class Reports:
    """The reports of one run of one check. Make it before the run, with an empty `folder`."""

    def __init__(self, folder: Path, worktree: Path, pattern: str | None) -> None:
        self._folder = folder.resolve()
        self._worktree = worktree.resolve()
        self._pattern = pattern
        self._stale = set(self._named().items())
        self._install_plugin()

    def wrap(self, command: str) -> str:
        """The command, set up so that any pytest under it reports here."""
        # The options serve a command that replaces PYTHONPATH, and so never loads the plugin.
        report = self._folder / pytest_plugin.PLAIN_REPORT
        options = shlex.join(
            [f"--junitxml={report}", "--continue-on-collection-errors", "--maxfail=0"]
        )
        variables = {
            pytest_plugin.FOLDER: shlex.quote(str(self._folder)),
            pytest_plugin.WORKTREE: shlex.quote(str(self._worktree)),
            pytest_plugin.OPTIONS: shlex.quote(options),
            "PYTEST_ADDOPTS": '"${PYTEST_ADDOPTS-} "' + shlex.quote(options),
            "PYTHONPATH": '"${PYTHONPATH:+$PYTHONPATH:}"' + shlex.quote(str(self._folder)),
        }
        return f"export {' '.join(map('='.join, variables.items()))}; {command}"

    def read(self) -> list[CaseResult] | None:
        """Every test that the run reported, or None if it wrote no report."""
        own = _files(self._folder, "*.xml")
        named = [path for path, stamp in self._named().items() if (path, stamp) not in self._stale]
        if not own and not named:
            return None
        # A pytest whose own --junitxml the setting names has reported twice.
        return list((self._cases(named) | self._cases(own)).values())

    def _install_plugin(self) -> None:
        # Unlike `-p`, an entry point that cannot be found is no error.
        shutil.copyfile(pytest_plugin.__file__, self._folder / "coordinator_report.py")
        metadata = self._folder / "coordinator_report-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: coordinator-report\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(
            "[pytest11]\ncoordinator_report = coordinator_report\n"
        )

    def _named(self) -> dict[Path, int]:
        paths = _files(self._worktree, self._pattern) if self._pattern else []
        return {path: path.stat().st_mtime_ns for path in paths}

    def _cases(self, paths: Iterable[Path]) -> dict[str, CaseResult]:
        cases = {}
        seen: Counter[str] = Counter()
        for element in (element for path in paths for element in _testcases(path)):
            name = relative(_name(element, self._worktree), self._worktree)
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            cases[name] = _case(name, element, self._worktree)
        return cases


def relative(text: str, worktree: Path) -> str:
    """The text without the worktree's own path, so that it reads the same from any worktree."""
    return text.replace(f"{worktree.resolve()}/", "").replace(f"{worktree}/", "")


def _files(root: Path, pattern: str) -> list[Path]:
    names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (takes any pattern)
    paths = sorted(root / name for name in names)
    # These are read outside the sandbox, so a link must not lead out of it.
    return [path for path in paths if path.is_file() and path.resolve().is_relative_to(root)]


def _testcases(path: Path) -> list[ElementTree.Element]:
    try:
        if (size := path.stat().st_size) == 0:
            raise UnreadableReport("The test runner stopped before it had finished.")
        if size > LARGEST_REPORT:
            raise UnreadableReport(f"{path.name} is over {LARGEST_REPORT // 10**6} MB.")
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, OSError, LookupError, ValueError) as error:
        raise UnreadableReport(f"{path.name} is not readable JUnit XML: {error}.") from error
    if root.tag not in ("testsuite", "testsuites"):
        raise UnreadableReport(f"{path.name} is not JUnit XML. Narrow the `junit` setting.")
    return list(root.iter("testcase"))


def _name(case: ElementTree.Element, worktree: Path) -> str:
    group, name = case.get("classname", ""), case.get("name", "")
    if not group:
        return name if name.endswith(".py") else _node_id(name, worktree)
    where = _node_id(group, worktree)
    # Some runners repeat the name as its group, but test_tax.py may hold a test_tax too.
    return name if where == name else f"{where}::{name}"


def _node_id(dotted: str, worktree: Path) -> str:
    """Undo pytest's own spelling, `tests.test_tax.TestRate`, where it names a file."""
    parts = dotted.split(".")
    if all(part.replace("-", "_").isidentifier() and len(part) < 200 for part in parts):
        for end in range(len(parts), 0, -1):
            if (worktree / (file := "/".join(parts[:end]) + ".py")).is_file():
                return "::".join([file, *parts[end:]])
    return dotted


def _case(name: str, case: ElementTree.Element, worktree: Path) -> CaseResult:
    if faults := [*case.findall("failure"), *case.findall("error")]:
        text = "\n".join((fault.text or "").strip() or fault.get("message", "") for fault in faults)
        output = clipped(relative(text, worktree), LONGEST_OUTPUT)
        return CaseResult(name=name, outcome="failed", output=output)
    return CaseResult(name=name, outcome="passed" if case.find("skipped") is None else "skipped")
