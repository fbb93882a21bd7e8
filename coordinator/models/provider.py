"""One try at a model, through LiteLLM. Import it only after `loaded()` has returned."""

import asyncio
import logging
import os
import re
import ssl
from collections.abc import Callable, Iterator
from typing import Any

import httpx
import litellm
from litellm import exceptions
from socksio import SOCKSError

from coordinator.domain.text import first_line, well_formed
from coordinator.domain.usage import Usage
from coordinator.models import errors, request
from coordinator.models.calls import Call, Reply
from coordinator.models.catalog import Model
from coordinator.models.litellm_patches import (
    NoOpLiteLLMLogger,
    import_ahead,
    trust_the_machines_authorities,
    use_socks_if_set,
)
from coordinator.models.replies import calls_written_in, new_call_id, reply_from
from coordinator.models.thinking import streamed_reasoning

litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True
logging.getLogger("LiteLLM").disabled = True
trust_the_machines_authorities()
import_ahead()

_NO_KEY = re.compile(r"missing .*API key", re.IGNORECASE)
_ANY_SERVER = ("openai", "lm_studio", "hosted_vllm")  # where `api_base` is easily wrong
LONGEST_REPLY = 20  # times `model_timeout`, since keep-alives could go on for ever


async def ask(
    call: Call,
    model: Model,
    api_base: str | None,
    timeout: float,
    show: Callable[[str], None],
    begun: Callable[[], None],
) -> Reply:
    use_socks_if_set()
    record = NoOpLiteLLMLogger(model.name, call.messages)
    arguments = request.arguments(call, model, api_base) | {"litellm_logging_obj": record}
    try:
        async with asyncio.timeout(LONGEST_REPLY * timeout):
            chunks, bill = await _stream(arguments, timeout, show, begun, model.is_claude)
    except TimeoutError:
        raise errors.silence(LONGEST_REPLY * timeout) from None
    except Exception as error:
        raise _fault(error, model, timeout) from error
    deltas = [choice.delta for chunk in chunks for choice in chunk.choices]
    _identify_calls(deltas)
    response: Any = litellm.stream_chunk_builder(chunks, logging_obj=record)
    choice = response.choices[0]
    said = choice.message.model_dump(exclude_none=True) | streamed_reasoning(deltas)
    refusal = "".join(getattr(delta, "refusal", None) or "" for delta in deltas)
    if refusal or (choice.finish_reason == "content_filter" and not said.get("tool_calls")):
        raise errors.declined(well_formed(refusal))
    # LiteLLM makes a stop of any answer, even a web page. A model's own would count a token.
    is_empty = not (
        said.get("content") or said.get("tool_calls") or response.usage.completion_tokens
    )
    if is_empty and choice.finish_reason == "stop" and model.provider in _ANY_SERVER:
        raise errors.no_reply()
    if call.must_call and not said.get("tool_calls"):  # otherwise it may only be an example
        said["tool_calls"] = calls_written_in(said.get("content") or "", call.tools)
    usage = _usage(response.usage, bill, model)
    return reply_from(said, choice.finish_reason, call.model, model.provider, usage)


async def close() -> None:
    await litellm.close_litellm_async_clients()  # type: ignore[attr-defined, no-untyped-call]
    vars(litellm).pop("module_level_aclient", None)  # one of those, which it makes again
    litellm.in_memory_llm_clients_cache.flush_cache()  # type: ignore[no-untyped-call]


async def _stream(
    arguments: dict[str, Any],
    timeout: float,
    show: Callable[[str], None],
    begun: Callable[[], None],
    shows_notes: bool,
) -> tuple[list[Any], dict[str, Any]]:
    """Claude writes its notes between calls as thinking, where other models write text."""
    chunks = []
    stream = await litellm.acompletion(
        **arguments,
        stream=True,
        stream_options={"include_usage": True},
        max_retries=0,
        drop_params=True,
        timeout=timeout,  # between two bytes, so a keep-alive counts
    )
    try:
        async for chunk in stream:
            begun()
            chunks.append(chunk)
            for delta in (choice.delta for choice in chunk.choices):
                note = getattr(delta, "reasoning_content", None) if shows_notes else None
                if piece := delta.content or note:
                    show(well_formed(piece))
    finally:
        await stream.aclose()
    return chunks, _bill(stream.chunks)


def _identify_calls(deltas: list[Any]) -> None:
    """Some servers send calls with no id, which LiteLLM would drop, or all with one index."""
    openings: list[Any] = []
    latest: dict[int, Any] = {}  # by the index that was sent
    for fragment in (fragment for delta in deltas for fragment in delta.tool_calls or []):
        opening = latest.get(fragment.index)
        if opening is None or (
            fragment.function.name and fragment.id not in (None, "", opening.id)
        ):
            opening = latest[fragment.index] = fragment
            fragment.id, fragment.index = fragment.id or new_call_id(), len(openings)
            openings.append(fragment)
        fragment.index = opening.index


def _bill(chunks: list[Any]) -> dict[str, Any]:
    """What the provider said of the call's use. LiteLLM's own sum leaves some of it out."""
    reports = (getattr(chunk, "usage", None) for chunk in chunks)
    return {k: v for it in reports if it for k, v in it.model_dump(exclude_none=True).items()}


def _usage(used: Any, bill: dict[str, Any], model: Model) -> Usage:
    fee, cost = 0.0, getattr(used, "cost", None) or 0.0  # some providers say what they charged
    upstream = (bill.get("cost_details") or {}).get("upstream_inference_cost") or 0.0
    # With the person's own key a router charges only its fee, and their provider the rest.
    if bill.get("is_byok", upstream > cost):
        fee, cost = cost, upstream
    if not cost and model.listed:
        cost = sum(litellm.cost_per_token(model.listed_as, usage_object=used))
    return Usage(
        input_tokens=used.prompt_tokens,
        output_tokens=used.completion_tokens,
        cached_tokens=getattr(used.prompt_tokens_details, "cached_tokens", None) or 0,
        priced_usd=fee + cost,
        unpriced_calls=0 if cost else 1,
    )


def _fault(error: Exception, model: Model, timeout: float) -> errors.Fault:
    causes = list(_causes(error))
    headers = getattr(error, "litellm_response_headers", None) or {}
    error = getattr(error, "original_exception", None) or error
    # In mid-stream OpenRouter's code may be a word, and LiteLLM then fails to make it a number.
    for cause in causes:
        if isinstance(getattr(cause, "status_code", None), str):
            return errors.refusal(502, _providers_words(str(cause)), None, str(cause))
    detail = _providers_words(str(error))
    if isinstance(error, exceptions.ContextWindowExceededError):
        return errors.overflow(detail)
    if missing := next((cause for cause in causes if isinstance(cause, ImportError)), None):
        return errors.missing_library(model.provider, first_line(str(missing)))
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return errors.untrusted(_first_cause(causes))
    if "Unknown scheme for proxy" in str(causes[-1]):
        return errors.unusable_proxy()
    if any(isinstance(cause, httpx.ReadTimeout | TimeoutError) for cause in causes):
        return errors.silence(timeout)
    # LiteLLM reports a failed connection as a status 500, so look at what led to it.
    if any(isinstance(cause, httpx.TransportError | OSError | SOCKSError) for cause in causes):
        return errors.breakdown(_first_cause(causes))
    status = 401 if _NO_KEY.search(detail) else getattr(error, "status_code", 400)
    report = " ".join(f"{cause} {getattr(cause, 'body', '')}" for cause in causes)
    return errors.refusal(status, detail, headers.get("retry-after"), report)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _first_cause(causes: list[BaseException]) -> str:
    """Each library on the way wraps it in vaguer words, such as "Connection error"."""
    while isinstance(first := causes[-1], ExceptionGroup):  # one for each address that was tried
        causes = [*causes, first.exceptions[0]]
    if isinstance(first, ConnectionError) and first.errno:
        return f"{os.strerror(first.errno)}: {first_line(str(first), 300)}"
    return next(first_line(str(cause), 300) for cause in reversed(causes) if str(cause))


def _providers_words(report: str) -> str:
    """LiteLLM wraps them in its class names, the raw response, and at times a traceback."""
    quoted = re.search(r'"message":\s*"((?:[^"\\]|\\+.)+)"', report)
    words = quoted[1] if quoted else report.partition("Traceback")[0].split("Exception - ")[-1]
    return " ".join(words.split())[:300]
