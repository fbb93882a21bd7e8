"""No expected value here comes from the code under test."""

import random
from collections import Counter
from itertools import product

import pytest
import scipy.stats

from coordinator.routing.rates import change, p_value, rate


def runs(both, only_before, only_after, neither):
    pairs = [(1, 1)] * both + [(1, 0)] * only_before + [(0, 1)] * only_after + [(0, 0)] * neither
    return [bool(a) for a, _ in pairs], [bool(b) for _, b in pairs]


@pytest.mark.parametrize(
    ("hits", "cases", "low", "high"),
    [
        (0, 8, 0, 0.324408),
        (8, 8, 0.675592, 1),
        (6, 8, 0.409275, 0.928521),
        (81, 263, 0.255289, 0.36621),
    ],
)
def test_a_rate_has_wilsons_interval(hits, cases, low, high):
    """From SciPy 1.17: binomtest(hits, cases).proportion_ci(method="wilson")."""
    found = rate([n < hits for n in range(cases)])
    assert found == pytest.approx((hits / cases, low, high), abs=1e-6)


@pytest.mark.parametrize(
    ("lost", "won", "p"), [(16, 6, 0.052479), (0, 6, 0.03125), (1, 7, 0.070313), (3, 3, 1)]
)
def test_the_p_value_is_mcnemars_exact_one(lost, won, p):
    """From SciPy 1.17: binomtest(lost, lost + won).pvalue."""
    assert p_value(*runs(5, lost, won, 9)) == pytest.approx(p, abs=1e-6)


def test_a_paired_change_has_newcombes_interval():
    """As the R package contingencytables expects for its `cavo_2012` table."""
    # It gives -0.0046 as the upper end, which the exact test (p = 0.052) does not bear out.
    assert change(*runs(59, 16, 6, 80)) == pytest.approx((-0.0621, -0.1186, 0), abs=5e-5)


def test_two_perfect_runs_may_still_differ():
    """With no spread to correlate, each side is the width of Wilson's interval for 8 of 8."""
    assert change(*runs(8, 0, 0, 0)) == pytest.approx((0, -0.324408, 0.324408), abs=1e-6)
    assert p_value(*runs(8, 0, 0, 0)) == 1


TABLES = [table for table in product((0, 1, 2, 5, 6, 12), repeat=4) if any(table)]


def test_the_interval_and_the_p_value_are_scipys():
    for _, lost, won, _ in (table for table in TABLES if table[0] == table[3] == 0):
        test = scipy.stats.binomtest(won, won + lost)
        assert p_value(*runs(3, lost, won, 4)) == pytest.approx(test.pvalue)
        interval = rate([True] * won + [False] * lost)[1:]
        assert interval == pytest.approx(tuple(test.proportion_ci(method="wilson")))


def test_the_interval_holds_zero_exactly_when_the_p_value_allows_chance():
    for table in TABLES:
        _, low, high = change(*runs(*table))
        assert (low <= 0 <= high) == (p_value(*runs(*table)) >= 0.05), table


@pytest.mark.parametrize("cases", [10, 30, 100])
@pytest.mark.parametrize(
    "shares", [(0.4, 0.1, 0.1, 0.4), (0.3, 0.05, 0.25, 0.4), (0.8, 0, 0.1, 0.1)]
)
def test_intervals_cover_a_known_difference_at_their_stated_rate(cases, shares):
    draws, covered = random.Random(1), Counter()
    for _ in range(1000):
        drawn = Counter(draws.choices(range(4), shares, k=cases))
        before, after = runs(*(drawn[cell] for cell in range(4)))
        gain, share = change(before, after), rate(after)
        covered["gain"] += gain.low <= shares[2] - shares[1] <= gain.high
        covered["rate"] += share.low <= shares[0] + shares[2] <= share.high
    # Wilson's interval holds 95% on average, and 93% at its worst among these.
    assert covered["gain"] >= 935 and covered["rate"] >= 910
