"""What the checks found on a commit, and what that says about a patch."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Literal, get_args

from coordinator.domain.pages import PagesCompared
from coordinator.domain.record import Exact, Record, Tier
from coordinator.domain.text import counted

Changed = Mapping[str, Sequence[int]]  # added lines, by path
Label = Literal[
    "new", "fixed", "flaky", "already failing", "fails differently", "newly skipped", "removed",
    "broken",
]  # fmt: skip
GRAVEST_LAST: tuple[Label, ...] = get_args(Label)


class CaseResult(Record):
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    output: str = ""  # of a failure only
    flaky: bool = False  # failed, then passed on the one rerun


class FileCoverage(Record):
    """A file's changed lines of code."""

    ran: list[int] = []  # but for imports and headings, which run as soon as the file is loaded
    missed: list[int] = []
    tests: dict[int, list[str]] = {}  # the tests that ran a line, where all of them are known


class FiledTests(Record):
    """Where all of a long suite's tests are, when an event holds only those that stand out."""

    digest: Exact
    others: dict[str, int]  # how many more ran, by outcome


class CheckResult(Record):
    command: str
    origin: Literal["project", "task", "hook"] = "project"
    kind: Literal["tests", "lint", "other"] | None = None  # where detection found that out
    exit_code: int
    timed_out: bool = False
    seconds: float = 0.0
    output: str = ""  # head and tail
    tests: list[CaseResult] | None = None  # None: no runner reported
    carried: int = 0  # this many of them, the first, did not run, and keep an earlier result
    filed: FiledTests | None = None
    message: str = ""  # the commit message, as the commit-msg hook left it
    complaints: list[str] = []  # of a linter or type checker, without their line numbers
    # These three are about a patch's changed files.
    coverage: dict[str, FileCoverage | None] = {}  # None: its lines may have run unseen
    loaded: list[Exact] = []
    not_loaded: dict[str, str] = {}  # in words, what happened instead


class Evidence(Record):
    """One commit's results beside those of the commit it was built on."""

    failures: list[str] = []  # why it does not pass, in words for the executor
    verified: bool = False  # something really ran and passed
    passed_tests: int = 0
    not_run: int = 0  # tests that the patch is not expected to affect
    whole_suite_passed: bool = False  # since then, with the patch in it
    labels: dict[str, Label] = {}  # by test name; one that passed before and after has none
    new_tests_fail_without_patch: bool | None = None  # None: no new tests, or not found out
    untested: dict[str, list[int]] | None = None  # added lines that no test ran; None: not measured
    unmeasured: list[Exact] = []  # changed source files about which `untested` says nothing
    tested_lines: int = 0
    not_loaded: list[str] = []  # why the tests did not run this commit's code
    unexercised: list[Exact] = []  # changed files that no passing check was seen to use
    excused: list[str] = []  # checks that fail, but only with complaints that the base has too
    pages: PagesCompared | None = None  # None: it named none, or there is no browser

    @property
    def passed(self) -> bool:
        return not self.failures

    def labelled(self, *labels: Label) -> list[str]:
        return [name for name, label in self.labels.items() if label in labels]


class Risk(Record):
    tier: Tier = "low"
    reasons: list[str] = []
    security: bool = True  # whether a high tier has a reason of security

    def doubted(self, *reasons: str) -> "Risk":
        """With any further reason, it is at least medium."""
        tier = "medium" if reasons and self.tier == "low" else self.tier
        return self.model_copy(update={"tier": tier, "reasons": [*self.reasons, *reasons]})


# What unittest, cargo, go, node and mocha print. The first group is about tests that ran.
_SOME_TESTS = re.compile(
    r"^(?:Ran [1-9]|running [1-9]|test result: \w+\. [1-9]|ok\s+\S+\s(?!.*\[no tests to run\])"
    r"|--- (?:PASS|FAIL)|[#ℹ] tests [1-9]| +[1-9]\d* passing| *Tests:? +[1-9])",
    re.MULTILINE,
)
_NO_TESTS = re.compile(
    r"^(?:running 0 tests|[#ℹ] tests 0$| +0 passing|go: warning: .* matched no packages)"
    r"|\[no test files\]|\[no tests to run\]",
    re.MULTILINE,
)
# These runners may fail because they found none.
_NO_TESTS_ERROR = re.compile(
    r"^(?:Ran 0 tests in|=* ?no tests ran in|No tests found|(?:Error: )?No test files found"
    r'|Error: no test specified|npm (?:error|ERR!) Missing script: "test"|no packages to test)',
    re.MULTILINE,
)
_WORST_LAST = {"skipped": 0, "passed": 1, "failed": 2}


def cases(results: Iterable[CheckResult], *outcomes: str) -> dict[str, CaseResult]:
    """Tests by name, of these outcomes or of all. One that ran twice counts by its worse run."""
    found: dict[str, CaseResult] = {}
    for case in (case for result in results for case in result.tests or ()):
        found[case.name] = max(found[case.name], case, key=_badness) if case.name in found else case
    return {name: case for name, case in found.items() if not outcomes or case.outcome in outcomes}


def place_of(test: str) -> str:
    """Its file, or in Go its folder."""
    return test.partition("::")[0]


def succeeded(result: CheckResult) -> bool:
    return result.exit_code == 0 and not result.timed_out and not cases([result], "failed")


def passed_tests(result: CheckResult) -> bool:
    """Whether a test is known to have passed, from the report or else from the output."""
    if result.tests is not None:
        return bool(cases([result], "passed"))
    return succeeded(result) and bool(_SOME_TESTS.search(result.output))


def found_no_tests(result: CheckResult) -> bool:
    """Whether this is a test runner that had nothing to run, and no other complaint."""
    if result.tests or result.filed or result.timed_out or _SOME_TESTS.search(result.output):
        return False
    if result.exit_code == 0:
        said = _NO_TESTS.search(result.output) or _NO_TESTS_ERROR.search(result.output)
        return result.tests == [] or bool(said)
    if result.exit_code == 5 or "] Error 5" in result.output:  # pytest, unittest; through make
        return result.tests == [] or bool(_NO_TESTS_ERROR.search(result.output))
    said = _NO_TESTS_ERROR.search(result.output)
    return result.exit_code == 1 and said is not None and "no tests ran" not in said[0]


def broke(result: CheckResult) -> bool:
    """Whether the check failed in a way that no test, or lack of tests, explains."""
    if result.timed_out or not 0 <= result.exit_code < 126:  # not started, or killed
        return True
    return result.exit_code != 0 and not cases([result], "failed") and not found_no_tests(result)


def newly_fails(result: CheckResult, known_failing: Collection[str]) -> bool:
    return not result.timed_out and bool(cases([result], "failed").keys() - set(known_failing))


def after_rerun(first: CheckResult, second: CheckResult) -> CheckResult:
    """Both runs as one. Only a pass clears a failure, and it leaves the test marked as flaky."""
    if second.tests is None or broke(second):
        return first
    tests = cases([second])
    for name, case in cases([first], "failed").items():
        cleared = name in tests and tests[name].outcome == "passed"
        tests[name] = case.model_copy(
            update={"outcome": "passed", "flaky": True} if cleared else {}
        )
    both = {"tests": list(tests.values()), "seconds": first.seconds + second.seconds}
    return with_lines_of(first, second.model_copy(update=both))


def with_lines_of(measured: CheckResult, result: CheckResult) -> CheckResult:
    fields = ("coverage", "loaded", "not_loaded")
    return result.model_copy(update={name: getattr(measured, name) for name in fields})


def really_run(results: Iterable[CheckResult]) -> list[CheckResult]:
    """Without the tests that kept an earlier result."""
    return [
        each.model_copy(update={"tests": each.tests[each.carried :]})
        if each.tests and not each.filed
        else each
        for each in results
    ]


def failing(results: Sequence[CheckResult]) -> list[str]:
    """The names of the failing tests, and the commands whose failure no test explains."""
    commands = dict.fromkeys(result.command for result in results if broke(result))
    return [*cases(results, "failed"), *commands]


def describe(results: Sequence[CheckResult]) -> str:
    """One line, such as "52 passed, 1 failed"."""
    counts = Counter[str](case.outcome for case in cases(really_run(results)).values())
    for filed in filter(None, (result.filed for result in results)):
        counts.update(filed.others)
    counts["unaffected"] = sum(result.carried for result in results)
    keys = ("passed", "failed", "skipped", "unaffected")
    parts = [f"{counts[key]} {key}" for key in keys if counts[key]]
    distinct = {result.command: result for result in results}.values()
    others = Counter(_verdict(result) for result in distinct if broke(result) or not result.tests)
    parts += [f"{counted(number, 'check')} {verdict}" for verdict, number in others.items()]
    return ", ".join(parts) or "no checks"


def places(lines: Changed) -> list[str]:
    """Such as tax.py:3 and tax.py:7-9."""
    found = []
    for path, numbers in lines.items():
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            first, *rest = (number for _, number in run)
            found.append(f"{path}:{first}-{rest[-1]}" if rest else f"{path}:{first}")
    return found


def _badness(case: CaseResult) -> tuple[int, bool]:
    return _WORST_LAST[case.outcome], case.flaky


def _verdict(result: CheckResult) -> str:
    if broke(result):
        return "timed out" if result.timed_out else "failed"
    return "found no tests" if found_no_tests(result) else "passed"
