"""Which files matter most to a query."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from math import log

from coordinator.domain.patches.scope import outside
from coordinator.workspace.repomap.index import Index
from coordinator.workspace.repomap.words import keywords, quoted_names, terms

_MOST_KEYWORDS = 200
_FEW_FILES = 20
# Against 1 for a file's text. The first three come from the benchmark's tuning goals.
_PATH_WEIGHT = 1.5
_DEFINED_WEIGHT = 0.6
_NAMED_WEIGHT = 2.0
_NEIGHBOUR_WEIGHT = 0.25
_ASIDE_WEIGHT = 0.5
_NOT_CODE_WEIGHT = 0.5
_ASIDE = re.compile(
    r"(?:^|[/._-])(?:tests?|spec|fixtures|testdata|vendor|third_party|node_modules)[/._-]"
)


class Ranking:
    """`keys` has every path of the commit, with its key in the index if it is source code."""

    def __init__(self, keys: Mapping[str, str | None], query: str, focus: Sequence[str]) -> None:
        self.keywords = keywords(query)[:_MOST_KEYWORDS]
        self._names = quoted_names(query)[:_MOST_KEYWORDS]
        self._keys = keys
        self._by_path = _path_scores(keys, set(self.keywords))
        named = {word.rstrip(".") for word in re.findall(r"[\w./-]+", query)}
        self._focus = _within(focus, keys) | (named & keys.keys())

    def by_name(self) -> list[str]:
        """The best order that can be had without opening a file."""
        return self._ordered({})

    def by_content(self, index: Index) -> list[str]:
        scores: dict[str | None, float] = {}
        for weight, column, wanted in (
            (1, "used", self.keywords),
            (_DEFINED_WEIGHT, "defined", self.keywords),
            (_NAMED_WEIGHT, "named", self._names),
            (_NEIGHBOUR_WEIGHT, "used", self._defined_in_focus(index)),
        ):
            for key, score in index.scores(column, wanted).items():
                scores[key] = scores.get(key, 0) + weight * score
        return self._ordered(scores)

    def _defined_in_focus(self, index: Index) -> list[str]:
        """Whoever uses these names may have to change with them."""
        if len(self._focus) > _FEW_FILES:
            return []
        symbols = (s for path in sorted(self._focus) for s in index.symbols(self._keys[path]))
        names = (terms(symbol.name) for symbol in symbols if "." not in symbol.name)
        return [parts[-1] for parts in names if parts][:_MOST_KEYWORDS]

    def _ordered(self, by_key: Mapping[str | None, float]) -> list[str]:
        def worth(path: str) -> float:
            key = self._keys[path]
            score = by_key.get(key, 0) + _PATH_WEIGHT * self._by_path[path]
            return (score + 1 / (1 + path.count("/"))) * _prior(path, key)

        ranked = sorted(self._keys, key=worth, reverse=True)
        # A wide scope must not crowd out everything beyond it, so only its best files go first.
        first = [path for path in ranked if path in self._focus][:_FEW_FILES]
        return list(dict.fromkeys(first + ranked))


def _within(focus: Sequence[str], paths: Collection[str]) -> set[str]:
    with suppress(ValueError, re.error):  # a malformed glob costs the map its focus, no more
        return set(paths).difference(outside(focus, paths))
    return set()


def _prior(path: str, key: str | None) -> float:
    return (_ASIDE_WEIGHT if _ASIDE.search(path) else 1) * (1 if key else _NOT_CODE_WEIGHT)


def _path_scores(paths: Collection[str], wanted: set[str]) -> dict[str, float]:
    """A keyword counts for more the fewer paths have it."""
    within = cache(lambda part: wanted.intersection(terms(part)))
    found = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        found[path] = within(folder) | within(name)
    spread = Counter(term for hits in found.values() for term in hits)
    rarity = {term: log(1 + len(paths) / count) for term, count in spread.items()}
    return {path: sum(rarity[term] for term in hits) for path, hits in found.items()}
