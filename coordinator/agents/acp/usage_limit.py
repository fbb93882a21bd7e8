"""Recognising that a subscription's allowance is used up, and reading when it comes back."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil import parser, tz

UNSTATED_WAIT = timedelta(minutes=15)
SHORTEST_WAIT = timedelta(seconds=5)
_LIMIT = re.compile(
    r"usage[ _]limit|(hit|reached) your [\w ]*limit|(hour|daily|weekly|session) limit reached"
    r"|rate[ _-]?limit(?!er)|quota will reset|exhausted your|resource.exhausted|status: 429"
    r"|out of (extra )?usage|(requires|include) (extra )?usage|usage allocation",
    re.IGNORECASE,
)
_NEEDS_MONEY = re.compile(
    r"usage credits|spend limit|add funds|admin|seat type|set to \$0|limit: 0\b", re.IGNORECASE
)
_AFTER = re.compile(r"(?:reset|retry|again) (?:after|in) ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)")
_AT = re.compile(r"(?i)(?:resets?(?: at)?|again at) ([\w ,:]*?\d ?[ap]m)(?: \(([\w/+-]+)\))?")
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


class UsageLimit(Exception):
    def __init__(self, words: str, until: datetime | None) -> None:
        """With no `until`, waiting will not end it."""
        super().__init__(words)
        self.until = until


def limit_in(message: str, now: datetime) -> UsageLimit | None:
    """The programs say it only in words."""
    if not _LIMIT.search(message):
        return None
    if "limit: 0" not in message and (stated := _stated_reset(message, now)):
        return UsageLimit(message, max(stated, now + SHORTEST_WAIT))
    return UsageLimit(message, None if _NEEDS_MONEY.search(message) else now + UNSTATED_WAIT)


def _stated_reset(message: str, now: datetime) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if after := _AFTER.search(message):
            parts = re.findall(r"([\d.]+) ?(?!ms)([dhms])", after[1])
            return now + timedelta(seconds=sum(float(n) * _SECONDS[unit] for n, unit in parts))
        if at := _AT.search(message):
            there = now.astimezone(tz.gettz(at[2]) if at[2] else now.tzinfo)
            stated = parser.parse(at[1], default=there.replace(minute=0, second=0, microsecond=0))
            stated += timedelta(minutes=1)  # the seconds are not given
            if stated > now:
                return stated
            if now - stated > UNSTATED_WAIT:  # otherwise the reset is only late
                return stated + timedelta(days=1)
    return None
