"""Why a try failed, whether another could help, and what the person can do about it."""

import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime


@dataclass
class Fault(Exception):
    cause: str
    fix: str
    passing: bool = False  # the same request may succeed later
    rate_limited: bool = False
    wait: float | None = None  # seconds, as the provider asked
    too_long: bool = False


def silence(seconds: float) -> Fault:
    cause = f"the model was silent for {seconds:g} s"
    return Fault(cause, "If it is only slow, raise `model_timeout`.", passing=True)


def overflow(detail: str) -> Fault:
    cause = f"the conversation is longer than the model's window ({detail})"
    return Fault(cause, "Set `context_window` to the model's real window.", too_long=True)


def breakdown(detail: str) -> Fault:
    fix = "Check the network, `api_base` and the provider's status, or set `fallback_models`."
    return Fault(f"the connection failed ({detail})", fix, passing=True)


def unknown_provider() -> Fault:
    fix = "Write `model` as provider/name, such as openai/NAME for an OpenAI-compatible server."
    return Fault("no provider is known for this name", fix)


def refusal(status: int, detail: str, retry_after: str | None) -> Fault:
    said, wait = f"({status}: {detail})", _seconds(retry_after)
    if status in (401, 403):
        fix = "Set the provider's API key in the environment, then resume."
        return Fault(f"the key is missing or was refused {said}", fix)
    if status == 402:
        return Fault(f"the account is out of credit {said}", "Add credit, or change `model`.")
    if status == 404:
        return Fault(f"the model was not found {said}", "Check `model` and `api_base`.")
    if status == 413:
        return overflow(detail)
    if status == 429:
        fix = "Wait, lower `max_parallel`, check the account's quota, or set `fallback_models`."
        return Fault(f"rate limited {said}", fix, passing=True, rate_limited=True, wait=wait)
    if status in (408, 409) or status >= 500:
        fix = "Try again later, or set `fallback_models`."
        return Fault(f"the provider failed {said}", fix, passing=True, wait=wait)
    fix = "Check that `model` is spelled right, can call tools, and takes any `effort` you set."
    return Fault(f"the request was refused {said}", fix)


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After holds either seconds or a date."""
    if retry_after:
        with suppress(ValueError):
            return max(0.0, float(retry_after))
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
