"""node:test, Mocha and tape. The probe in NODE_OPTIONS also sets up Jest, Vitest, AVA and tap."""

import json
import shutil
from pathlib import Path

from coordinator.domain.checks.results import CaseResult
from coordinator.workspace.checks.runners.base import PROBES, Runner, extend, probe_cases


class Node(Runner):
    def prepare(self) -> list[str]:
        home = shutil.copytree(PROBES / "node", self.run.folder / "node")
        preload = json.dumps(str(home / "preload.cjs"), ensure_ascii=False)
        return [extend("NODE_OPTIONS", f"--require {preload}")]

    def reports(self) -> list[Path]:
        return self.run.reports("node.json")

    def cases(self, report: Path) -> list[CaseResult]:
        return probe_cases(report)
