"""Recognising that a subscription's allowance is used up, and reading when it comes back."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil import parser, tz

UNSTATED_WAIT = timedelta(minutes=15)
_LIMIT = re.compile(
    r"usage.?limit|hit your (\w+ )?limit|(hour|daily|weekly|session) limit reached|rate.?limit"
    r"|quota will reset|exhausted your|resource.exhausted|out of (extra )?usage|status: 429",
    re.IGNORECASE,
)
_AFTER = re.compile(r"(?:reset|retry|again) (?:after|in) ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)")
_AT = re.compile(r"(?i)(?:resets?(?: at)?|again at) ([\w ,:]*?\d ?[ap]m)(?: \(([\w/+-]+)\))?")
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


class UsageLimit(Exception):
    def __init__(self, until: datetime) -> None:
        self.until = until


def limit_in(message: str, now: datetime) -> UsageLimit | None:
    """The programs say it only in words."""
    return UsageLimit(_reset(message, now)) if _LIMIT.search(message) else None


def _reset(message: str, now: datetime) -> datetime:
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
    return now + UNSTATED_WAIT
