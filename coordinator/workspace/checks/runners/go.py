"""`go test`. A shim adds `-json`, keeps the events, and prints them as text."""

import json
import re
from collections import defaultdict
from pathlib import Path

from coordinator.domain.checks.results import CaseResult
from coordinator.workspace.checks.runners.base import Outcome, Runner, export, last_title, recorded

# A test that starts and never ends has taken the process down with it.
_OUTCOMES: dict[str, Outcome] = {
    "run": "failed",
    "pass": "passed",
    "fail": "failed",
    "skip": "skipped",
}
_NOT_BUILT = re.compile(r"FAIL\s+(\S+) \[\w+ failed\]")  # before Go 1.24, this is no event


class Go(Runner):
    def prepare(self) -> list[str]:
        tests = {re.escape(last_title(name).partition("/")[0]) for name in self.run.only}
        pattern = f"^({'|'.join(sorted(tests))})$" if tests else ""
        return [export("CHECK_GO_RUN", pattern), self.run.shim("go")]

    def reports(self) -> list[Path]:
        return self.run.reports("go")

    def cases(self, report: Path) -> list[CaseResult]:
        outcomes: dict[tuple[str, str], Outcome] = {}
        printed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for line in recorded(report)[1].split("\n"):
            if found := _NOT_BUILT.match(line):
                outcomes[found[1], ""] = "failed"
            elif line.startswith("{"):
                event = json.loads(line)
                key = event.get("Package") or event.get("ImportPath", ""), event.get("Test", "")
                printed[key].append(event.get("Output", ""))
                printed[key] += printed.get((event.get("FailedBuild"), ""), [])
                if event["Action"] in _OUTCOMES and not key[1].startswith("Benchmark"):
                    outcomes[key] = _OUTCOMES[event["Action"]]
        explained = {
            package for (package, test), how in outcomes.items() if test and how == "failed"
        }
        return [
            CaseResult(
                name=f"{package}::{test}" if test else package,
                outcome=outcome,
                output="".join(printed[package, test]),
            )
            for (package, test), outcome in outcomes.items()
            if test or (outcome == "failed" and package not in explained)
        ]
