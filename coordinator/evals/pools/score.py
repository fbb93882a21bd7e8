"""What a pool really achieves on the held-out cases."""

import random
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from coordinator.domain.patches.diff import fingerprint
from coordinator.evals.pools.advisor import Advisor, NoAnswer
from coordinator.evals.pools.field import Field, Pool
from coordinator.evals.records import CaseRecord
from coordinator.routing.router import Lesson, Router, solved_by, total_cost

METHODS = ("routing", "voting", "judging")
Hits = list[bool]  # one for each held-out case


@dataclass(frozen=True)
class Score:
    best_member: Hits  # the one that does best on these very cases
    oracle: Hits  # any member
    achieved: dict[str, Hits]  # by method; one that is not measured is left out
    costs: dict[str, float | None]  # of all the cases, by method


@dataclass
class Scorer:
    among: Field
    router: Router
    advisor: Advisor | None
    gaps: set[str] = field(default_factory=set)  # why something is not measured

    async def score(self, pool: Pool) -> Score:
        lessons = self.among.held_out
        members = [solved_by(model, lessons) for model in pool]
        routed = [lesson.results[self.router.pick(lesson.goal, among=pool)] for lesson in lessons]
        achieved = {"routing": [result.solved for result in routed]}
        each_costs = [self.among.cost(model) for model in pool]
        of_all = None if None in each_costs else sum(filter(None, each_costs))
        costs = {"routing": total_cost(routed), "voting": of_all, "judging": of_all}
        try:
            groups = [self._equivalent(pool, lesson) for lesson in lessons]
            achieved["voting"] = [bool(each) and max(each, key=len)[0].solved for each in groups]
            achieved["judging"] = [await self._judged([g[0] for g in each]) for each in groups]
        except NoAnswer as gap:
            missing = " and ".join(method for method in METHODS if method not in achieved)
            self.gaps.add(f"{missing}: {gap}")
        oracle = list(map(any, zip(*members, strict=True)))
        return Score(max(members, key=sum), oracle, achieved, costs)

    def _equivalent(self, pool: Pool, lesson: Lesson) -> list[list[CaseRecord]]:
        """Groups that made the same patch. The best model's is first, and so wins a tie."""
        groups: dict[Hashable, list[CaseRecord]] = defaultdict(list)
        for model in (model for model in self.router.models if model in pool):
            record = self.among.runs[model][lesson.case]
            if record.patch:
                groups[fingerprint(record.patch)].append(record)
            elif record.solved or record.failing:  # it had a patch, which was not kept
                raise NoAnswer("the records hold no patches.")
        return list(groups.values())

    async def _judged(self, rivals: list[CaseRecord]) -> bool:
        if not self.advisor:
            raise NoAnswer("no model was given with --advisor.")
        if len({record.solved for record in rivals}) < 2:  # no verdict could change the result
            return any(record.solved for record in rivals)
        solves = {str(record.patch): record.solved for record in rivals}
        patches = sorted(solves)
        random.Random(rivals[0].case).shuffle(patches)  # judges favour a position
        while len(patches) > 1:
            a, b, *rest = patches
            patches = [*rest, await self.advisor.better(rivals[0].goal, a, b)]
        return solves[patches[0]]
