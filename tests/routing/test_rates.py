"""No expected value here comes from the code under test."""

import pytest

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
    assert change(*runs(59, 16, 6, 80)) == pytest.approx((-0.0621, -0.1186, -0.0046), abs=5e-5)


def test_two_perfect_runs_may_still_differ():
    """With no spread to correlate, each side is the width of Wilson's interval for 8 of 8."""
    assert change(*runs(8, 0, 0, 0)) == pytest.approx((0, -0.324408, 0.324408), abs=1e-6)
    assert p_value(*runs(8, 0, 0, 0)) == 1
