"""Ollama's own chat API, which pairs calls and results by their order."""

import json

from tests.support.provider_formats import halves, openai, tool_call, tool_result

PATH = "/api/chat"
CONTENT_TYPE = "application/x-ndjson"

tools = openai.tools


def messages(body):
    return [_message(message) for message in body["messages"]]


def _message(message):
    if message["role"] == "tool":
        return tool_result("next", message["content"])
    uses = [one["function"] for one in message.get("tool_calls") or []]
    calls = [tool_call("next", use["name"], json.dumps(use["arguments"])) for use in uses]
    return message | {"tool_calls": calls}


def objection(body):
    return None


def events(request, say):
    def event(**message):
        message = {"role": "assistant", "content": ""} | message
        return {"model": request.body["model"], "message": message, "done": False}

    yield from (event(content=piece) for piece in halves(say.text))
    for one in say.calls:
        function = {"name": one.name, "arguments": json.loads(one.arguments)}
        yield event(tool_calls=[{"function": function}])
    counts = {"prompt_eval_count": request.tokens, "eval_count": say.tokens}
    yield event() | counts | {"done": True, "done_reason": "length" if say.truncated else "stop"}


def frame(event):
    return json.dumps(event) + "\n"
