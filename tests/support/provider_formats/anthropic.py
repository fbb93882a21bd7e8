"""Anthropic's Messages API, with signed thinking."""

import json

from tests.support.provider_formats import halves, signature, tool_call, tool_result

PATH = "/v1/messages"
CONTENT_TYPE = "text/event-stream"


def _blocks(message, kind):
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if block["type"] == kind]


def messages(body):
    found = [{"role": "system", "content": body["system"]}] if body.get("system") else []
    for message in body["messages"]:
        results, uses = _blocks(message, "tool_result"), _blocks(message, "tool_use")
        found += [tool_result(block["tool_use_id"], block["content"]) for block in results]
        calls = [tool_call(use["id"], use["name"], json.dumps(use["input"])) for use in uses]
        if (text := _blocks(message, "text")) or calls:
            found.append({"role": message["role"], "content": text, "tool_calls": calls})
    return found


def tools(body):
    return [tool["name"] for tool in body.get("tools") or []]


def objection(body):
    if json.dumps(body).count('"cache_control"') > 4:
        return "at most 4 blocks may have cache_control"
    for message in body["messages"]:
        for block in _blocks(message, "thinking"):
            if block.get("signature") != signature(block["thinking"]):
                return "a thinking block has an invalid signature"
        if not all(block["text"].strip() for block in _blocks(message, "text")):
            return "a text block is empty"
    return None


def events(request, say):
    usage = {"input_tokens": request.tokens - say.cached, "cache_read_input_tokens": say.cached}
    message = {"id": "msg_0", "type": "message", "role": "assistant", "content": []}
    message |= {"model": request.body["model"], "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message}
    for index, (block, deltas) in enumerate(_content(say)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = "max_tokens" if say.truncated else "tool_use" if say.calls else "end_turn"
    usage = {"output_tokens": say.tokens}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _content(say):
    if say.thinking:
        seal = {"type": "signature_delta", "signature": signature(say.thinking)}
        deltas = _deltas("thinking_delta", "thinking", say.thinking)
        yield {"type": "thinking", "thinking": ""}, [*deltas, seal]
    if say.text:
        yield {"type": "text", "text": ""}, _deltas("text_delta", "text", say.text)
    for identifier, one in say.identified():
        block = {"type": "tool_use", "id": identifier, "name": one.name, "input": {}}
        yield block, _deltas("input_json_delta", "partial_json", one.arguments)


def _deltas(kind, key, text):
    return [{"type": kind, key: piece} for piece in halves(text)]


def frame(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
