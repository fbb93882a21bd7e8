"""Picking a model for a task from how each did on similar cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import hypot, inf, isfinite, log
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, NonNegativeFloat

from coordinator.domain.record import Record
from coordinator.domain.usage import Usage
from coordinator.routing.rates import surely_better

NEIGHBOURS = 5


def _finite(usage: Usage) -> Usage:
    if not isfinite(usage.priced_usd):
        raise ValueError("`priced_usd` must be a finite number")
    return usage


class Result(Record):
    """The part of an evaluation record that routing needs."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=False)

    case: str
    goal: str
    model: str | None  # the executors'; None: several, or an outside agent
    solved: bool
    outcome: str = ""
    usage: Annotated[Usage, AfterValidator(_finite)] = Usage()

    imported: bool = False  # from another harness, so only its patch and its cost are known
    cost_usd: NonNegativeFloat | None = None  # such a harness may give this, and no `usage`

    @property
    def cost(self) -> float | None:
        return self.usage.cost_usd if self.cost_usd is None else self.cost_usd

    @property
    def cut_short(self) -> bool:
        """Then it says nothing of the model."""
        return self.outcome in ("error", "interrupted")


def total_cost(results: Iterable[Result]) -> float | None:
    """Unknown if a call had no price, or if nothing has one."""
    results = list(results)
    costs = [result.cost for result in results if result.cost is not None]
    unpriced = any(r.cost is None and (r.usage.tokens or r.imported) for r in results)
    return sum(costs) if costs and not unpriced else None


@dataclass(frozen=True)
class Lesson:
    """One case that every model has tried."""

    case: str
    goal: str
    results: Mapping[str, Result]  # by model


def lessons_from(results: Iterable[Result]) -> list[Lesson]:
    """A case that some model has not seen through would favour the others, so it is left out."""
    tried: dict[tuple[str, str], dict[str, Result]] = defaultdict(dict)
    for result in results:
        if result.model:
            tried[result.case, result.goal][result.model] = result
    models = {model for by_model in tried.values() for model in by_model}
    return [
        Lesson(*key, by_model)
        for key, by_model in sorted(tried.items())
        if by_model.keys() == models and not any(r.cut_short for r in by_model.values())
    ]


def best_first(lessons: Sequence[Lesson]) -> list[str]:
    """The models by cases solved, and then by cost."""

    def standing(model: str) -> tuple[int, float, int]:
        results = [lesson.results[model] for lesson in lessons]
        cost, tokens = total_cost(results), sum(result.usage.tokens for result in results)
        unsolved = sum(not result.solved for result in results)
        return unsolved, inf if cost is None else cost, tokens

    return sorted(sorted(lessons[0].results), key=standing)


def solved_by(model: str, lessons: Iterable[Lesson]) -> list[bool]:
    return [lesson.results[model].solved for lesson in lessons]


class Router:
    """Nearest neighbours by TF-IDF. With nothing similar, it picks the best model overall."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self.models = best_first(lessons)
        self._lessons = lessons
        self._solved = {model: sum(solved_by(model, lessons)) for model in self.models}
        uses = Counter(word for lesson in lessons for word in _words(lesson.goal))
        self._rarity = {word: log(len(lessons) / count) for word, count in uses.items()}
        self._vectors = [self._vector(lesson.goal) for lesson in lessons]

    def pick(self, text: str, among: Collection[str] = (), ignoring: Lesson | None = None) -> str:
        near = self._nearest(text, ignoring)

        def promise(model: str) -> tuple[int, float, int]:
            """A tie goes to whoever solved the more similar cases, and then more of all."""
            solved = self._solved[model] - bool(ignoring and ignoring.results[model].solved)
            similar = [weight for weight, lesson in near if weight and lesson.results[model].solved]
            return len(similar), round(sum(similar), 9), solved

        return max((model for model in self.models if not among or model in among), key=promise)

    def beats_its_best_model(self) -> bool:
        """Judged by routing each case from the others alone."""
        routed = [
            lesson.results[self.pick(lesson.goal, ignoring=lesson)].solved
            for lesson in self._lessons
        ]
        return surely_better(solved_by(self.models[0], self._lessons), routed)

    def _nearest(self, text: str, ignoring: Lesson | None) -> list[tuple[float, Lesson]]:
        wanted = self._vector(text)
        scored = (
            (sum(wanted[word] * vector[word] for word in wanted.keys() & vector.keys()), lesson)
            for vector, lesson in zip(self._vectors, self._lessons, strict=True)
            if lesson is not ignoring
        )
        return nlargest(NEIGHBOURS, scored, key=lambda pair: round(pair[0], 9))

    def _vector(self, text: str) -> dict[str, float]:
        weights = {word: rarity for word in _words(text) if (rarity := self._rarity.get(word))}
        length = hypot(*weights.values())
        return {word: weight / length for word, weight in weights.items()}


def family_of(model: str) -> str:
    """The first word of its own name: `claude` for bedrock/us.anthropic.claude-sonnet-4."""
    name = re.sub(r"^(?:[a-z]+\.)+|^meta-", "", model.rpartition("/")[2].lower())
    return re.split(r"[^a-z]", name)[0] or name


def unproven(models: Sequence[str]) -> str:
    """The warning for a pool that has not been shown to help."""
    mixed = len(set(map(family_of, models))) > 1
    return (
        f"There is no evidence that {', '.join(models)} together beat the best of them alone. "
        + ("Pools that mix families often do worse. " if mixed else "")
        + "Keep to one model, or run more cases."
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.lower()))
