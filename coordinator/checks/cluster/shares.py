"""Giving each worker a share of a long suite, and putting their results together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from coordinator.checks.failures import is_under_floor, leaves_nothing
from coordinator.checks.known_runs import KnownRun
from coordinator.checks.run import Checked, CheckRun
from coordinator.checks.runners.base import Skip
from coordinator.domain.evidence import CheckResult, broke, cases, newly_fails, place_of

SHORTEST_SHARE = 5.0  # seconds


def shares_of(run: CheckRun, known: Mapping[str, KnownRun], workers: int) -> list[CheckRun]:
    """Each skips the files of the others, so one that is new runs everywhere and is not missed."""
    known = {command: each for command, each in known.items() if each.touched}
    count = min(workers, int(sum(each.seconds for each in known.values()) / SHORTEST_SHARE))
    if count < 2 or run.only or run.skip or run.changed:
        return [run]
    skips = {command: _skips(each, count) for command, each in known.items()}
    unlinted = tuple(
        check
        for check in run.checks
        if not leaves_nothing(CheckResult(command=check.command, exit_code=0))
        or check.command in known
    )
    return [
        replace(
            run,
            checks=unlinted if n else run.checks,
            skip={command: each[n] for command, each in skips.items()},
            rerun=False,
        )
        for n in range(count)
    ]


def joined(run: CheckRun, shares: Sequence[Checked]) -> Checked | None:
    """None if something new fails, which may be for want of the other tests, as a floor does."""
    results = []
    for first in shares[0].results:
        same = [r for share in shares for r in share.results if r.command == first.command]
        tests = list(cases(same).values()) if first.tests is not None else None
        if tests is not None and any(broke(r) or newly_fails(r, run.known_failing) for r in same):
            return None
        worst = max(same, key=lambda result: bool(result.exit_code))
        if broke(worst) and is_under_floor(worst.output):
            return None
        seconds = sum(result.seconds for result in same if result.origin == first.origin)
        update = {"tests": tests, "seconds": seconds, "origin": first.origin}
        results.append(worst.model_copy(update=update))
    touched: dict[str, dict[str, bytes]] = {}
    for command, owners in (pair for share in shares for pair in share.touched.items()):
        so_far = touched.setdefault(command, {})
        so_far |= {owner: so_far.get(owner, b"") + marks for owner, marks in owners.items()}
    return Checked(
        results, sorted({p for share in shares for p in share.artifacts}), touched=touched
    )


def _skips(known: KnownRun, count: int) -> list[Skip]:
    """A file's tests stay together, since they often share their set-up."""
    tests = [
        name for name in cases([known.result]) if {name, place_of(name)} & known.touched.keys()
    ]
    files = [list(names) for _, names in groupby(sorted(tests, key=place_of), place_of)]
    shares: list[list[str]] = [[] for _ in range(count)]
    for names in sorted(files, key=len, reverse=True):
        min(shares, key=len).extend(names)
    return [Skip.all_but(set(map(place_of, share)), tests) for share in shares]
