"""The models on offer, with their results split into cases to learn from and cases held out."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coordinator.domain.errors import UsageError
from coordinator.evals.records import CaseRecord, Run
from coordinator.routing.router import Lesson, lessons_from

FEWEST_CASES = 4
MOST_MODELS = 24  # every pool of them is ranked

Pool = tuple[str, ...]


@dataclass(frozen=True)
class Field:
    runs: Mapping[str, Run]  # by model
    known: list[Lesson]
    held_out: list[Lesson]
    sizes: Mapping[str, float]  # billions of parameters, where known

    def records(self, model: str, lessons: Sequence[Lesson]) -> list[CaseRecord]:
        return [self.runs[model][lesson.case] for lesson in lessons]


def field_of(runs: Mapping[str, Run], sizes: Mapping[str, float], seed: int) -> Field:
    """`runs` are by the name of their file."""
    by_model: dict[str, dict[str, CaseRecord]] = {}
    for name, run in runs.items():
        for record in run.values():
            if not record.model:
                raise UsageError(f"{name} is not a run of one model, so it cannot join a pool.")
            if by_model.setdefault(record.model, {}).setdefault(record.case, record) is not record:
                raise UsageError(f"{name} repeats {record.model} on {record.case}. Leave one out.")
    if not 2 <= len(by_model) <= MOST_MODELS:
        raise UsageError(f"Give the runs of 2 to {MOST_MODELS} models; these have {len(by_model)}.")
    if unknown := sizes.keys() - by_model.keys():
        raise UsageError(f"--size names {min(unknown)}, which is none of: {', '.join(by_model)}.")
    lessons = lessons_from(record for run in by_model.values() for record in run.values())
    if len(lessons) < FEWEST_CASES:
        found = f"Only {len(lessons)} cases were tried by every model without an error"
        raise UsageError(f"{found}. Run each on the same suite, of {FEWEST_CASES} at least.")
    random.Random(seed).shuffle(lessons)
    half = len(lessons) // 2
    named = {model: size for model in by_model if (size := size_in_name(model))}
    return Field(by_model, lessons[half:], lessons[:half], {**named, **sizes})


def size_in_name(model: str) -> float | None:
    """32 for qwen3-coder:32b, and 56 for mixtral-8x7b."""
    found = re.search(r"[-_:](?:(\d+)x)?(\d+(?:\.\d+)?)b\b", model.lower())
    return int(found[1] or 1) * float(found[2]) if found else None
