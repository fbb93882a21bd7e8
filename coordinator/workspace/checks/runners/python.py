"""pytest, unittest and Django, also under tox and nox. A probe on PYTHONPATH reports on them."""

import shlex
import shutil
from pathlib import Path

from coordinator.domain.checks.results import CaseResult
from coordinator.workspace.checks.probes.python.check_probe import pytest_plugin
from coordinator.workspace.checks.runners import junit
from coordinator.workspace.checks.runners.base import PROBES, Runner, export, extend, probe_cases


class Python(Runner):
    def prepare(self) -> list[str]:
        home = self.run.folder / "python"
        shutil.copytree(PROBES / "python", home, ignore=shutil.ignore_patterns("__pycache__"))
        # Unlike `-p`, an entry point that cannot be found is no error.
        metadata = home / "check_probe-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: check-probe\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(
            "[pytest11]\ncheck_probe = check_probe.pytest_plugin\n"
        )
        # These serve a pytest that never loads the plugin.
        report = self.run.folder / "out" / pytest_plugin.PLAIN_REPORT
        options = shlex.join(
            [f"--junitxml={report}", "--continue-on-collection-errors", "--maxfail=0"]
        )
        return [
            export(pytest_plugin.OPTIONS, options),
            f'export PYTEST_ADDOPTS="${{PYTEST_ADDOPTS-}} ${pytest_plugin.OPTIONS}"',
            extend("PYTHONPATH", str(home), ":"),
            *(self.run.shim(program, "python") for program in ("python", "python3", "pytest")),
        ]

    def reports(self) -> list[Path]:
        return [*self.run.reports("python.json"), *self.run.reports("xml")]

    def cases(self, report: Path) -> list[CaseResult]:
        if report.suffix == ".xml":
            return junit.cases_in(report, self.run.worktree)
        return probe_cases(report)
