"""Noticing an agent that goes round in circles."""

from collections import Counter

WARN_AT, STOP_AT = 2, 4  # repetitions of one call with nothing new in between


class Repetitions:
    """Notices an agent that only makes calls that it has made before."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._again: Counter[str] = Counter()

    def note(self, call: str) -> None:
        if call in self._seen:
            self._again[call] += 1
        else:
            self._seen.add(call)
            self._again.clear()

    @property
    def count(self) -> int:
        return max(self._again.values(), default=0)
