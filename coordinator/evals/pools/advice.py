"""The table of pools, and the one piece of advice that it supports."""

import random
from dataclasses import dataclass
from itertools import combinations, islice
from statistics import fmean

from coordinator.evals.compare import differences
from coordinator.evals.pools.advisor import Advisor, NoAnswer
from coordinator.evals.pools.field import Field, Pool, is_repeats
from coordinator.evals.pools.score import METHODS, Score, Scorer
from coordinator.evals.pools.strategies import ranked, strategies
from coordinator.routing.rates import surely_better
from coordinator.routing.router import Router, best_first, solved_by, unproven

LARGEST_POOL = 5
RANDOM_POOLS = 10
CHOSEN, RANDOM = "chosen by a model", "random"
NO_POOL = {
    "repeats": "no model was run that often. A mixed pool should have to beat such a pool.",
    "size": "too few models have a known size. Give theirs with --size.",
    "family": "too few models are of one family.",
}


@dataclass(frozen=True)
class Row:
    """Shares of the held-out cases. None is not measured."""

    size: int
    strategy: str
    models: Pool = ()  # none for `random`, which is a mean over pools
    best_member: float | None = None
    oracle: float | None = None
    routing: float | None = None
    voting: float | None = None
    judging: float | None = None
    gain: float | None = None  # of the best of those three over the best member
    cost_usd: float | None = None  # of running every member on one case


@dataclass(frozen=True)
class Advice:
    known_cases: int
    held_out_cases: int
    best_single: str  # on the known cases
    best_single_rate: float
    rows: list[Row]
    not_measured: list[str]
    warnings: list[str]
    proven: bool
    verdict: str


async def advise(
    field: Field, advisor: Advisor | None, top: int, seed: int, worth: float | None = None
) -> Advice:
    """`top` pools for each size and strategy."""
    scorer = Scorer(field, Router(field.known), advisor)
    rows: list[Row] = []
    scores: dict[Pool, Score] = {}
    for size in range(2, min(len(field.runs), LARGEST_POOL) + 1):
        for strategy, pools in (await _picks(scorer, size, top, seed)).items():
            scores |= {pool: await scorer.score(pool) for pool in pools if pool not in scores}
            if strategy == RANDOM:
                rows.append(_row(size, strategy, (), [scores[pool] for pool in pools]))
            else:
                picked = [_row(size, strategy, pool, [scores[pool]]) for pool in pools]
                rows += picked or [Row(size, strategy)]
    single = scorer.router.models[0]
    proven, verdict = _verdict(field, scores, worth)
    return Advice(
        known_cases=len(field.known),
        held_out_cases=len(field.held_out),
        best_single=single,
        best_single_rate=fmean(solved_by(single, field.held_out)),
        rows=rows,
        not_measured=sorted(scorer.gaps),
        warnings=_unfair(field),
        proven=proven,
        verdict=verdict or unproven(scorer.router.models),
    )


def _unfair(field: Field) -> list[str]:
    first, *others = field.runs.values()
    return list(dict.fromkeys(found for run in others for found in differences(first, run)))


async def _picks(scorer: Scorer, size: int, top: int, seed: int) -> dict[str, list[Pool]]:
    # The better models come first, and so win a tie.
    pools = [tuple(sorted(pool)) for pool in combinations(scorer.router.models, size)]
    picks = {name: ranked(pools, rank)[:top] for name, rank in strategies(scorer.among).items()}
    scorer.gaps |= {f"{name}: {NO_POOL[name]}" for name, found in picks.items() if not found}
    try:
        if not scorer.advisor:
            raise NoAnswer("no model was given with --advisor.")
        picks[CHOSEN] = [await scorer.advisor.pool(scorer.among, size)]
    except NoAnswer as gap:
        scorer.gaps.add(f"{CHOSEN}: {gap}")
        picks[CHOSEN] = []
    return picks | {RANDOM: random.Random(seed).sample(pools, min(RANDOM_POOLS, len(pools)))}


def _row(size: int, strategy: str, models: Pool, scores: list[Score]) -> Row:
    achieved = {
        method: fmean(fmean(score.achieved[method]) for score in scores)
        for method in METHODS
        if all(method in score.achieved for score in scores)
    }
    best = fmean(fmean(score.best_member) for score in scores)
    oracle = fmean(fmean(score.oracle) for score in scores)
    costs = [score.costs["voting"] for score in scores]
    cost = None if None in costs else fmean(each or 0 for each in costs) / len(scores[0].oracle)
    gain = max(achieved.values()) - best
    return Row(size, strategy, models, best, oracle, **achieved, gain=gain, cost_usd=cost)


def _verdict(field: Field, scores: dict[Pool, Score], worth: float | None) -> tuple[bool, str]:
    """Whether a pool is recommended, and why. No words if none has beaten the best model."""
    best = best_first(field.held_out)[0]
    single, single_cost = solved_by(best, field.held_out), field.cost(best)
    tried = [(pool, *way) for pool, score in scores.items() for way in score.achieved.items()]
    too_costly = ""
    # Among equals, the cheaper comes first.
    tried.sort(key=lambda it: (-sum(it[2]), scores[it[0]].costs[it[1]] or 0))
    for pool, method, hits in tried:
        # A mixed pool must also beat running one model as many times.
        repeats = (h for p, _, h in tried if is_repeats(p) and len(p) == len(pool))
        to_beat = [single] if is_repeats(pool) else [single, *islice(repeats, 1)]
        if not all(surely_better(rival, hits, len(tried)) for rival in to_beat):
            continue
        text = (
            f"{method.capitalize()} among {', '.join(pool)} solves {sum(hits)} held-out cases "
            f"against the best single model's {sum(single)}, which is more than luck."
        )
        if (cost := scores[pool].costs[method]) is None or single_cost is None:
            return True, text if worth is None else f"{text} What it costs is not known."
        extra = (cost - single_cost) / (sum(hits) - sum(single))
        text += f" Each further case costs ${extra:.2f}." if extra > 0 else " It costs no more."
        if worth is None or extra <= worth:
            return True, text
        too_costly = too_costly or f"{text} That is more than it is worth, so keep to {best}."
    return False, too_costly
