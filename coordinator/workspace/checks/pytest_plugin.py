"""Has each pytest that a check starts write a JUnit report of its own, named by node id.

This file is copied into the sandbox and runs under the project's interpreter and pytest, whatever
their age, so it imports only the standard library.
"""

from __future__ import annotations

import os
import re
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

FOLDER = "CHECK_REPORTS"
WORKTREE = "CHECK_WORKTREE"
OPTIONS = "CHECK_PYTEST_OPTIONS"  # what was added to PYTEST_ADDOPTS in case this file is not found
PLAIN_REPORT = "plain.xml"

_FINISHED = (0, 1, 5)  # pytest's statuses for passed, failed and no tests
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    if FOLDER not in os.environ:
        return
    saved = {name: os.environ.get(name, "") for name in (FOLDER, "PYTEST_ADDOPTS")}
    early_config.add_cleanup(lambda: os.environ.update(saved))
    # A pytest that a test starts, or an xdist worker, is to run as if nobody were watching.
    folder = Path(os.environ.pop(FOLDER))
    os.environ["PYTEST_ADDOPTS"] = saved["PYTEST_ADDOPTS"].replace(os.environ[OPTIONS], "")
    args[:] = [arg for arg in args if arg != f"--junitxml={folder / PLAIN_REPORT}"]
    early_config.pluginmanager.register(Report(folder, os.environ[WORKTREE]))


class Report:
    def __init__(self, folder: Path, worktree: str) -> None:
        self.path = folder / f"{time.time_ns()}-{os.getpid()}.xml"
        self.worktree = worktree
        self.cases: dict[str, ElementTree.Element] = {}

    def pytest_sessionstart(self, session: Any) -> None:
        self.root = Path(session.config.rootdir)
        # Stopping at an old failure would hide the tests that a patch breaks after it.
        session.config.option.continue_on_collection_errors = True
        session.config.option.maxfail = 0
        self.path.touch()  # stays empty, so unreadable, if pytest dies or is interrupted

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._record(report)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self._record(report)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in _FINISHED:
            suite = ElementTree.Element("testsuite")
            suite.extend(self.cases.values())
            ElementTree.ElementTree(suite).write(self.path, encoding="utf-8")

    def _record(self, report: Any) -> None:
        file, separator, rest = report.nodeid.partition("::")
        name = os.path.relpath(self.root / file, self.worktree) + separator + rest
        case = self.cases.setdefault(name, ElementTree.Element("testcase", name=_clean(name)))
        if report.failed:
            captured = [f"--- {title} ---\n{text}" for title, text in report.sections]
            text = "\n".join([report.longreprtext, *captured])
            ElementTree.SubElement(case, "failure").text = _clean(text)
        elif report.skipped:
            ElementTree.SubElement(case, "skipped")


def _clean(text: str) -> str:
    return _NOT_XML.sub("", re.sub(r"\x1b\[[\d;]*m", "", text))
