"""The tests that are likeliest to fail for a change."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from coordinator.domain.checks.results import CheckResult, cases

SLOW_SUITE = 10  # seconds; a quicker one says soon enough what fails
LARGEST_SHARE = 0.25
_TEST_WORDS = re.compile(r"^tests?_|_(test|spec)s?$|\.(test|spec)$|Tests?$")


def nearest_tests(
    before: Sequence[CheckResult], paths: Sequence[str], failed_last_time: Sequence[str] = ()
) -> list[str]:
    """Those in files that are named like the changed ones. None if that would save little."""
    if sum(result.seconds for result in before) < SLOW_SUITE:
        return []
    passed, subjects = cases(before, "passed"), set(map(_subject, paths))
    near = [
        name
        for name in passed
        if _subject(name.partition("::")[0]) in subjects or name in failed_last_time
    ]
    return near if len(near) <= LARGEST_SHARE * len(passed) else []


def _subject(path: str) -> str:
    """`tax` for tax.py, test_tax.py, tax.spec.ts and tax/__init__.py."""
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem in ("__init__", "index", "mod") else file.stem
    return _TEST_WORDS.sub("", stem).lower()
