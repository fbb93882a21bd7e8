"""OpenAI's chat completions, which most providers and local servers also speak."""

import json
import re

from tests.support.provider_formats import halves, tool_call

PATH = "/chat/completions"
CONTENT_TYPE = "text/event-stream"


def messages(body):
    return body["messages"]


def tools(body):
    return [tool["function"]["name"] for tool in body.get("tools") or []]


def objection(body):
    for message in body["messages"]:
        calls = message.get("tool_calls") or []
        if message["role"] == "assistant" and not (calls or message.get("content")):
            return "an assistant message is empty"
        for one in calls:
            if not (one["id"] and re.fullmatch(r"[\w-]{1,64}", one["function"]["name"], re.ASCII)):
                return f"a tool call has a bad id or name: {one}"
            try:
                json.loads(one["function"]["arguments"])
            except ValueError:
                return f"a tool call's arguments are not JSON: {one}"
    return None


def events(request, say):
    head = {"id": "chatcmpl-0", "object": "chat.completion.chunk", "created": 1}
    head["model"] = request.body["model"]
    for delta in _deltas(say):
        yield head | {"choices": [{"index": 0, "delta": delta}]}
    reason = "length" if say.truncated else "tool_calls" if say.calls else "stop"
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    usage = {
        "prompt_tokens": request.tokens,
        "completion_tokens": say.tokens,
        "total_tokens": request.tokens + say.tokens,
        "prompt_tokens_details": {"cached_tokens": say.cached},
    }
    yield head | {"choices": [], "usage": usage if say.bill is None else say.bill or None}
    yield None


def _deltas(say):
    yield {"role": "assistant", "content": ""}
    yield from ({"reasoning_content": piece} for piece in halves(say.thinking))
    yield from ({"content": piece} for piece in halves(say.text))
    for index, (identifier, one) in enumerate(say.identified()):
        yield {"tool_calls": [{"index": index, **tool_call(identifier, one.name, "")}]}
        for piece in halves(one.arguments):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def frame(event):
    return f"data: {json.dumps(event) if event else '[DONE]'}\n\n"
