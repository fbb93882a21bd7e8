"""Trying a model with one tiny tool call and its follow-up, as an agent would use it."""

from dataclasses import replace

from coordinator.models.calls import Call, Gateway, ModelUnavailable

WORD = "marmalade"
QUESTION = "Call `look_up` once. Then answer with the word that it gives."
LOOK_UP = {
    "name": "look_up",
    "description": "Gives a word.",
    "parameters": {"type": "object", "properties": {"hint": {"type": "string"}}},
}


class _Unheard:
    def text(self, piece: str) -> None: ...

    def retrying(self, cause: str, wait: float, rate_limited: bool) -> None: ...


async def what_fails(gateway: Gateway, model: str, effort: str | None) -> str | None:
    tools = [{"type": "function", "function": LOOK_UP}]
    call = Call(
        model, [{"role": "user", "content": QUESTION}], tools, "doctor", "doctor", None, effort
    )
    step = "The first request failed."
    try:
        reply = await gateway.complete(call, _Unheard())
        if defect := next(iter(reply.defects.values()), None):
            return f"Its tool call was malformed. {defect}"
        if not (calls := reply.message.get("tool_calls")):
            return "It answered without calling the tool. Agents need a model that calls tools."
        step = "It called the tool, but the request with the result failed."
        results = ({"role": "tool", "tool_call_id": c["id"], "content": WORD} for c in calls)
        call = replace(call, messages=[*call.messages, reply.message, *results])
        reply = await gateway.complete(call, _Unheard())
    except ModelUnavailable as error:
        return f"{step} {error}"
    if WORD not in str(reply.message).lower():
        return "It called the tool, but its answer ignored the result."
    return None
