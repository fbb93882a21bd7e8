"""Gemini's generateContent, which pairs results by name and signs a turn's first call."""

import base64
import json

from tests.support.provider_formats import halves, signature, tool_call, tool_result

PATH = ":streamGenerateContent"
CONTENT_TYPE = "text/event-stream"
UNSIGNED = base64.b64encode(b"skip_thought_signature_validator").decode()  # for others' calls


def _field(holder, snake_name):
    """The API takes each field under two spellings."""
    first, second = snake_name.split("_")
    return holder.get(snake_name) or holder.get(first + second.title())


def _each(parts, snake_name):
    return [found for part in parts if (found := _field(part, snake_name))]


def messages(body):
    system = _field(body, "system_instruction")
    found = [{"role": "system", "content": system["parts"]}] if system else []
    for content in body["contents"]:
        parts = content["parts"]
        results, uses = _each(parts, "function_response"), _each(parts, "function_call")
        found += [tool_result(one["name"], json.dumps(one["response"])) for one in results]
        calls = [tool_call(use["name"], use["name"], json.dumps(use["args"])) for use in uses]
        if (text := [part for part in parts if "text" in part]) or calls:
            role = "assistant" if content["role"] == "model" else "user"
            found.append({"role": role, "content": text, "tool_calls": calls})
    return found


def tools(body):
    groups = _each(body.get("tools") or [], "function_declarations")
    return [function["name"] for group in groups for function in group]


def objection(body):
    for content in body["contents"]:
        for part in content["parts"]:
            use, seal = _field(part, "function_call"), _field(part, "thought_signature")
            if use and seal and seal not in (signature(use["name"]), UNSIGNED):
                return "a function call has an invalid thought signature"
    return None


def events(request, say):
    for parts in _parts(say):
        yield {"candidates": [{"content": {"role": "model", "parts": parts}}]}
    last = {"content": {"role": "model", "parts": [{"text": ""}]}}
    last["finishReason"] = "MAX_TOKENS" if say.truncated else "STOP"
    usage = {
        "promptTokenCount": request.tokens,
        "cachedContentTokenCount": say.cached,
        "candidatesTokenCount": say.tokens,
        "totalTokenCount": request.tokens + say.tokens,
    }
    yield {"candidates": [last], "usageMetadata": usage}


def _parts(say):
    yield from ([{"text": piece, "thought": True}] for piece in halves(say.thinking))
    yield from ([{"text": piece}] for piece in halves(say.text))
    uses = [{"functionCall": {"name": c.name, "args": json.loads(c.arguments)}} for c in say.calls]
    if uses:
        uses[0]["thoughtSignature"] = signature(say.calls[0].name)
        yield uses


def frame(event):
    return f"data: {json.dumps(event)}\n\n"
