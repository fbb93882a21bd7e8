"""Tests whose names differ from run to run, as when they hold a time or an address."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from coordinator.domain.evidence import CheckResult, cases, place_of

Results = Sequence[CheckResult]


def unstable_stems(first: Results, second: Results, places: Collection[str]) -> list[str]:
    """Given two runs of one commit, how each name in these files begins that only one has."""
    one, other = cases(first), cases(second)
    # A file that does not load apart from the others is reported under its own name.
    fresh = [name for name in other if name not in one and name not in places]
    if not fresh:
        return []
    gone = (name for name in one if name not in other and place_of(name) in places)
    return sorted({_stem(name, fresh) for name in gone} - {""})


def may_be_unstable(before: Results, after: Results) -> set[str]:
    """The files from which names went, if others came."""
    old, new = cases(before).keys(), cases(r for r in after if r.origin == "project").keys()
    return set(map(place_of, old - new)) if new - old else set()


def renamed(
    before: Results, after: Results, unstable: Mapping[str, list[str]]
) -> list[CheckResult]:
    """`before`, with its unstable tests under the names that they have in `after`.

    They are paired in order, so one that is really gone is still missed.
    """
    stems = {stem for found in unstable.values() for stem in found}
    return [_renamed(result, after, stems) if stems else result for result in before]


def _renamed(result: CheckResult, after: Results, stems: Collection[str]) -> CheckResult:
    old, new = cases([result]), cases(each for each in after if each.command == result.command)
    names: dict[str, str] = {}
    for stem in sorted(stems, key=len, reverse=True):
        taken = set(names.values())
        went = [n for n in old if n.startswith(stem) and n not in new and n not in names]
        came = [n for n in new if n.startswith(stem) and n not in old and n not in taken]
        names |= zip(went, came, strict=False)
    if not names:
        return result
    tests = [case.model_copy(update={"name": names.get(n, n)}) for n, case in old.items()]
    return result.model_copy(update={"tests": tests})


def _stem(name: str, others: list[str]) -> str:
    """What it shares with its likest other, less any part of a number or word that may vary."""
    shared = max((_shared_start(name, other) for other in others), key=len)
    place, mark, title = shared.rpartition("::")
    function = re.match(r"\w+\[", title)  # with parameters, only those vary
    steady = function[0] if function else ""
    rest = re.split(r"\d", title.removeprefix(steady))[0]
    return place + mark + steady + re.sub(r"[^\W_]*$", "", rest)


def _shared_start(one: str, other: str) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return "".join(letter for letter, _ in pairs)
