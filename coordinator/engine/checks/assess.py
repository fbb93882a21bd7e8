"""Rating a patch whose checks pass. Two more runs show whether its tests mean anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from coordinator.domain.checks.evidence import containers, fail_without_patch
from coordinator.domain.checks.results import CheckResult, Evidence, Risk, broke, cases, failing
from coordinator.domain.patches.changed_file import ChangedFile
from coordinator.domain.patches.file_kinds import is_test_path
from coordinator.domain.patches.risk import RiskRules, risk_of
from coordinator.domain.patches.tampering import may_affect_other_tests
from coordinator.domain.text import counted
from coordinator.engine.checks.base import Checker, CheckRun
from coordinator.engine.checks.changes import text_at
from coordinator.engine.checks.worktree_pool import SetupFailed
from coordinator.journal.logs import Log, Mark
from coordinator.workspace.checks.run import Check
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.threads import blocking


@dataclass(frozen=True)
class Assessment:
    repository: Repository
    checker: Checker
    checks: tuple[Check, ...]  # the project's
    base: str
    commit: str
    trusted: str
    before: Sequence[CheckResult]  # the results on the base
    log: Log

    async def of(
        self, files: list[ChangedFile], evidence: Evidence, rules: RiskRules
    ) -> tuple[Evidence, Risk]:
        telling = await self._new_tests_fail_alone(files, evidence.labelled("new"))
        evidence = evidence.model_copy(update={"new_tests_fail_without_patch": telling})
        outgrown = await self._old_tests_failing(files)
        read = partial(text_at, self.repository, self.base)
        return evidence, await blocking(risk_of, files, evidence, rules, read, outgrown)

    async def _new_tests_fail_alone(self, files: list[ChangedFile], new: list[str]) -> bool | None:
        tests = _test_paths(files)
        if not (new and tests):
            return None
        if all(file.is_test_file for file in files):
            return False
        self.log.line(
            Mark.NOTICE, "Trying the new tests without the patch, where they should fail."
        )
        # A file or a package that does not load fails in place of its tests.
        expected = [*new, *tests, *{each for name in new for each in containers(name)}]
        results = await self._run_mixed(self.base, self.commit, tests, expected, only=new)
        found = fail_without_patch(new, results)
        self.log.line(Mark.DONE, {True: "they fail", False: "they pass", None: "no telling"}[found])
        return found

    async def _old_tests_failing(self, files: list[ChangedFile]) -> list[str]:
        """However a test was weakened, its old text still shows what the patch breaks."""
        if not any(map(may_affect_other_tests, files)) or all(file.is_test_file for file in files):
            return []
        self.log.line(Mark.NOTICE, "Trying the tests as they were, on the patch's code.")
        results = await self._run_mixed(self.commit, self.base, _test_paths(files))
        passed, failed = cases(self.before, "passed"), cases(self.before, "failed")
        # A file that no longer loads is reported in place of its tests.
        names = [
            name
            for name in cases(results, "failed")
            if name not in failed and any(old.startswith(name) for old in passed)
        ]
        names += (result.command for result in results if broke(result))
        self.log.line(Mark.DONE, counted(len(names), "failure"))
        return names

    async def _run_mixed(
        self,
        code: str,
        tests: str,
        paths: list[str],
        expected: Sequence[str] = (),
        only: Sequence[str] = (),
    ) -> list[CheckResult]:
        """Check one commit's code with the other's tests. Empty if setup fails on that."""
        tree = await blocking(self.repository.overlay, code, tests, paths)
        mixed = await blocking(self.repository.commit, tree, [self.base], "Code and tests, mixed")
        known = (*expected, *failing(self.before))
        run = CheckRun(mixed, self.trusted, self.checks, known, only=tuple(only))
        try:
            return (await self.checker.run(run, self.log)).results
        except SetupFailed:
            return []


def _test_paths(files: list[ChangedFile]) -> list[str]:
    paths = {path for file in files for path in (file.diff.old_path, file.path)}
    return sorted(filter(is_test_path, paths))
