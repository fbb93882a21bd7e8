"""The models on offer, with their results split into cases to learn from and cases held out."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from coordinator.domain.errors import UsageError
from coordinator.evals.records import CaseRecord, Run
from coordinator.routing.router import Lesson, lessons_from, total_cost

FEWEST_CASES = 4
MOST_MODELS = 24  # every pool of them is ranked

Pool = tuple[str, ...]


@dataclass(frozen=True)
class Field:
    runs: Mapping[str, Run]  # by model; its second run is "model #2"
    known: list[Lesson]
    held_out: list[Lesson]
    sizes: Mapping[str, float]  # billions of parameters, where known

    def cost(self, model: str) -> float | None:
        """Of the held-out cases."""
        return total_cost(self.records(model, self.held_out))

    def records(self, model: str, lessons: Sequence[Lesson]) -> list[CaseRecord]:
        return [self.runs[model][lesson.case] for lesson in lessons]


def field_of(runs: Mapping[str, Run], sizes: Mapping[str, float], seed: int) -> Field:
    """`runs` are by the name of their file."""
    by_model: dict[str, dict[str, CaseRecord]] = {}
    for name, run in runs.items():
        for record in run.values():
            if not record.model:
                raise UsageError(f"{name} is not a run of one model, so it cannot join a pool.")
            names = chain([record.model], (f"{record.model} #{n}" for n in count(2)))
            member = next(each for each in names if record.case not in by_model.get(each, ()))
            renamed = record.model_copy(update={"model": member})
            by_model.setdefault(member, {})[record.case] = renamed
    if not 2 <= len(by_model) <= MOST_MODELS:
        raise UsageError(f"Give 2 to {MOST_MODELS} runs of one suite; these make {len(by_model)}.")
    if unknown := sizes.keys() - by_model.keys():
        raise UsageError(f"--size names {min(unknown)}, which is none of: {', '.join(by_model)}.")
    lessons = lessons_from(record for run in by_model.values() for record in run.values())
    if len(lessons) < FEWEST_CASES:
        found = f"Only {len(lessons)} cases were tried by every model without an error"
        raise UsageError(f"{found}. Run each on the same suite, of {FEWEST_CASES} at least.")
    random.Random(seed).shuffle(lessons)
    half = len(lessons) // 2
    known = {m: size for m in by_model if (size := sizes.get(model_of(m)) or size_in_name(m))}
    return Field(by_model, lessons[half:], lessons[:half], known)


def model_of(member: str) -> str:
    return member.partition(" #")[0]


def is_repeats(pool: Pool) -> bool:
    return len(set(map(model_of, pool))) == 1


def size_in_name(model: str) -> float | None:
    """32 for qwen3-coder:32b, and 56 for mixtral-8x7b."""
    found = re.search(r"[-_:](?:(\d+)x)?(\d+(?:\.\d+)?)b\b", model.lower())
    return int(found[1] or 1) * float(found[2]) if found else None
