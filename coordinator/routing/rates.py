"""Rates, and how far to trust them. Every interval is at 95%."""

from collections import Counter
from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)
SIGNIFICANT = 0.05


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def rate(hits: Sequence[bool]) -> Estimate:
    """With Wilson's score interval, which holds for few cases and for rates of 0 or 1."""
    n, share = len(hits), sum(hits) / len(hits)
    middle = (n * share + Z**2 / 2) / (n + Z**2)
    reach = Z * sqrt(n * share * (1 - share) + Z**2 / 4) / (n + Z**2)
    return Estimate(share, max(0.0, middle - reach), min(1.0, middle + reach))


def change(before: Sequence[bool], after: Sequence[bool]) -> Estimate:
    """The difference of two rates on the same cases, with Newcombe's paired interval."""
    old, new, together = rate(before), rate(after), _correlation(before, after)

    def reach(a: float, b: float) -> float:
        return sqrt(max(0.0, a**2 - 2 * together * a * b + b**2))

    gain = new.value - old.value
    down = reach(new.value - new.low, old.high - old.value)
    up = reach(new.high - new.value, old.value - old.low)
    if p_value(before, after) >= SIGNIFICANT:
        # The interval is approximate and the test is exact, so the test says if 0 is ruled out.
        return Estimate(gain, min(0.0, gain - down), max(0.0, gain + up))
    return Estimate(gain, gain - down, gain + up)


def p_value(before: Sequence[bool], after: Sequence[bool]) -> float:
    """McNemar's exact test: how often equally good runs would disagree at least this unevenly."""
    pairs = Counter(zip(before, after, strict=True))
    lost, won = pairs[True, False], pairs[False, True]
    tail = sum(comb(lost + won, k) for k in range(min(lost, won) + 1))
    return min(1.0, 2 * tail / (1 << (lost + won)))


def surely_better(before: Sequence[bool], after: Sequence[bool], tries: int = 1) -> bool:
    """Of many tries one will be lucky, so the bar rises with their number (Bonferroni)."""
    return sum(after) > sum(before) and p_value(before, after) * tries < SIGNIFICANT


def _correlation(a: Sequence[bool], b: Sequence[bool]) -> float:
    """The phi coefficient, with Newcombe's continuity correction."""
    n, both = len(a), sum(x and y for x, y in zip(a, b, strict=True))
    spread = sum(a) * (n - sum(a)) * sum(b) * (n - sum(b))
    excess = n * both - sum(a) * sum(b)
    return (max(0.0, excess - n / 2) if excess > 0 else excess) / sqrt(spread) if spread else 0.0
