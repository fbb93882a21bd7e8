"""Noticing an agent that goes round in circles."""

import re
from collections import Counter

WARN_AT, STOP_AT = 2, 4  # repetitions of one call with nothing new in between
_NUMBERS = re.compile(r"0x[\da-f]+|[\d.]+")  # times and addresses differ at every run


class Repetitions:
    """Notices an agent that only makes calls that it has made before, to the same result."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._again: Counter[int] = Counter()

    def note(self, call: str, result: str) -> None:
        step = hash((call, _NUMBERS.sub("", result)))
        if step in self._seen:
            self._again[step] += 1
        else:
            self._seen.add(step)
            self._again.clear()

    @property
    def count(self) -> int:
        return max(self._again.values(), default=0)
