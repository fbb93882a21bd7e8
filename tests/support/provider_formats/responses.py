"""OpenAI's Responses API, where LiteLLM sends the tool calls of newer GPT models."""

import json

from tests.support.provider_formats import halves, signature, tool_call, tool_result

PATH = "/responses"
CONTENT_TYPE = "text/event-stream"


def messages(body):
    found = [{"role": "system", "content": body["instructions"]}] if "instructions" in body else []
    for item in body["input"]:
        if item["type"] == "message":
            found.append({"role": item["role"], "content": item["content"]})
        elif item["type"].endswith("_call_output"):
            found.append(tool_result(item["call_id"], item["output"]))
        elif item["type"] in ("function_call", "custom_tool_call"):
            if found[-1]["role"] != "assistant":
                found.append({"role": "assistant"})
            one = tool_call(item["call_id"], item["name"], item.get("arguments") or item["input"])
            found[-1].setdefault("tool_calls", []).append(one)
    return found


def tools(body):
    return [tool["name"] for tool in body.get("tools") or []]


def objection(body):
    for item in body["input"]:
        sealed = item.get("encrypted_content")
        if sealed and sealed != signature(item["summary"][0]["text"]):
            return "a reasoning item could not be verified"
    return None


def events(request, say):
    response = {"id": "resp_0", "object": "response", "created_at": 1, "output": []}
    response["model"] = request.body["model"]
    yield {"type": "response.created", "response": response | {"status": "in_progress"}}
    items = list(_items(say))
    for index, (item, unwritten, kind, text) in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        place |= {"content_index": 0, "summary_index": 0}
        yield place | {"type": "response.output_item.added", "item": item | unwritten}
        yield from (place | {"type": f"response.{kind}.delta", "delta": d} for d in halves(text))
        yield place | {"type": "response.output_item.done", "item": item}
    response |= {"output": [item for item, *_ in items], "status": "completed"}
    response["usage"] = {
        "input_tokens": request.tokens,
        "output_tokens": say.tokens,
        "total_tokens": request.tokens + say.tokens,
        "input_tokens_details": {"cached_tokens": say.cached},
    }
    if say.truncated:
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    yield {"type": f"response.{response['status']}", "response": response}


def _items(say):
    """Each output item, how it looks at first, and the kind and text of its deltas."""
    if say.thinking:
        item = {"type": "reasoning", "id": "rs_0", "encrypted_content": signature(say.thinking)}
        item["summary"] = [{"type": "summary_text", "text": say.thinking}]
        yield item, {"summary": []}, "reasoning_summary_text", say.thinking
    if say.text:
        item = {"type": "message", "id": "msg_0", "role": "assistant", "status": "completed"}
        item["content"] = [{"type": "output_text", "text": say.text, "annotations": []}]
        yield item, {"content": []}, "output_text", say.text
    for identifier, one in say.identified():
        if one.name == "exec":  # Codex has its model call tools from a script
            item = {"type": "custom_tool_call", "id": f"ct_{identifier}", "call_id": identifier}
            item |= {"name": "exec", "input": one.arguments}
            yield item, {"input": ""}, "custom_tool_call_input", one.arguments
            continue
        item = {"type": "function_call", "id": f"fc_{identifier}", "call_id": identifier}
        item |= {"name": one.name, "arguments": one.arguments}
        yield item, {"arguments": ""}, "function_call_arguments", one.arguments


def frame(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
