"""Ways to rank pools. They see only the cases that are not held out."""

from collections.abc import Callable, Set
from functools import cache
from itertools import combinations
from statistics import fmean

from coordinator.evals.pools.field import Field, Pool, is_repeats
from coordinator.routing.router import family_of

# Higher is better. None: this strategy does not consider that pool.
Strategy = Callable[[Pool], float | None]


def strategies(field: Field) -> dict[str, Strategy]:
    """All but "chosen by a model", which is asked rather than worked out."""
    known = {model: field.records(model, field.known) for model in field.runs}
    solved = {model: {r.case for r in records if r.solved} for model, records in known.items()}
    # Two errors are the same if the same hidden tests fail on the same case, in the same outcome.
    errors = {
        model: {(r.case, r.outcome, *r.failing) for r in records if not r.solved}
        for model, records in known.items()
    }
    solved_diversity = _diversity(lambda a, b: overlap(solved[a], solved[b]))
    error_diversity = _diversity(lambda a, b: overlap(errors[a], errors[b]))

    def accuracy(pool: Pool) -> float:
        return fmean(len(solved[model]) for model in pool) / len(field.known)

    def size(pool: Pool) -> float | None:
        return sum(field.sizes[m] for m in pool) if field.sizes.keys() >= set(pool) else None

    return {
        "repeats": lambda pool: accuracy(pool) if is_repeats(pool) else None,
        "size": size,
        "family": lambda pool: accuracy(pool) if len(set(map(family_of, pool))) == 1 else None,
        "accuracy": accuracy,
        "solved diversity": solved_diversity,
        "error diversity": error_diversity,
        "accuracy + solved diversity": lambda pool: (accuracy(pool) + solved_diversity(pool)) / 2,
        "accuracy + error diversity": lambda pool: (accuracy(pool) + error_diversity(pool)) / 2,
    }


def ranked(pools: list[Pool], strategy: Strategy) -> list[Pool]:
    """Best first. Equals keep their order."""
    scores = {pool: score for pool in pools if (score := strategy(pool)) is not None}
    return sorted(scores, key=lambda pool: -round(scores[pool], 9))


def overlap(a: Set[object], b: Set[object]) -> float:
    """Intersection over union."""
    return len(a & b) / len(a | b) if a or b else 1.0


def _diversity(likeness: Callable[[str, str], float]) -> Callable[[Pool], float]:
    between = cache(likeness)
    return lambda pool: 1 - fmean(between(a, b) for a, b in combinations(pool, 2))
