"""What each provider's documentation asks of a client, as it shows on the wire."""

import json

import pytest

from coordinator.models.calls import ModelUnavailable, StaleThinking, WindowExceeded
from coordinator.models.probe import what_fails
from tests.support.endpoint import Say, call, raw_call
from tests.support.provider_formats import signature

CLAUDE, GPT, ROUTER = "anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol", "openrouter/a/b"


def claude_stream(*blocks, **ending):
    usage = {"input_tokens": 9, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}]
    for index, block in enumerate(blocks):
        if block.startswith("toolu"):
            start = {"type": "tool_use", "id": block, "name": "run", "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": "{}"}]
        else:
            start = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": block}]
            deltas += [{"type": "signature_delta", "signature": signature(block)}]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": "tool_use"} | ending
    events.append({"type": "message_delta", "delta": delta, "usage": usage})
    return Say(events=[*events, {"type": "message_stop"}])


def chat_stream(*deltas, **last):
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    events = [chunk | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    ending = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
    return Say(events=[*events, chunk | ending | last])


async def test_claudes_thinking_goes_back_between_its_calls_and_its_notes_are_shown(connect):
    line = connect(CLAUDE, claude_stream("First.", "toolu_a", "Next.", "toolu_b"), Say(text="Hi."))
    await line.answer(await line.ask())

    [reply] = [m for m in line.requests[1].body["messages"] if m["role"] == "assistant"]
    blocks = [block.get("thinking") or block["id"] for block in reply["content"]]
    assert blocks == ["First.", "toolu_a", "Next.", "toolu_b"]
    assert line.pieces[:2] == ["First.", "Next."]
    assert line.requests[0].body["thinking"]["display"] == "summarized"


async def test_thinking_whose_past_has_changed_is_told_from_other_refusals(connect):
    line = connect(CLAUDE, Say(status=400, text="The thinking block is bound to another talk."))
    with pytest.raises(StaleThinking):
        await line.ask()


async def test_a_refusal_comes_with_its_reason(connect):
    details = {"category": "cyber", "explanation": "It could do harm."}
    line = connect(CLAUDE, claude_stream(stop_reason="refusal", stop_details=details))
    with pytest.raises(ModelUnavailable, match=r"refused to go on \(It could do harm"):
        await line.ask()


async def test_a_moderation_flag_is_not_called_a_bad_key(connect):
    line = connect(ROUTER, Say(status=403, text="Your input was flagged for violence."))
    with pytest.raises(ModelUnavailable, match=r"refused to go on.*flagged"):
        await line.ask()


@pytest.mark.parametrize("name", [CLAUDE, GPT, ROUTER])
async def test_keep_alives_are_not_silence(connect, name):
    line = connect(name, Say(text="Hi."), Say(text="Hi.", pause=1.5))
    await line.ask()  # the first call also loads code, which a short timeout would count
    line.gateway._timeout = 1
    assert (await line.ask()).message["content"] == "Hi." and not line.retries


@pytest.mark.parametrize(
    ("name", "say"),
    [
        (CLAUDE, Say(status=400, text="Your credit balance is too low.")),
        (GPT, Say(status=429, text="Check your plan.", error={"type": "insufficient_quota"})),
        ("xai/grok-4.7", Say(status=403, text="Your team has used all available credits.")),
        ("gemini/gemini-3.8-flash", Say(status=429, text="Your prepayment credits are depleted.")),
    ],
)
async def test_no_credit_is_called_that_and_not_retried(connect, name, say):
    line = connect(name, say)
    with pytest.raises(ModelUnavailable, match="out of credit"):
        await line.ask(must_call=True)
    assert len(line.requests) == 1


@pytest.mark.parametrize(
    ("words", "wait"), [("Please try again in 7m12.5s.", 432), ("Retry after 95 seconds.", 95)]
)
async def test_a_delay_stated_in_words_is_read(connect, words, wait):
    with pytest.raises(ModelUnavailable, match=f"a wait of {wait} s"):
        await connect("openai/scripted", Say(status=429, text=words)).ask()


async def test_an_answer_that_is_no_stream_is_not_taken_for_the_models(connect):
    with pytest.raises(ModelUnavailable, match=r"no reply of a model.*ends in /v1"):
        await connect("openai/scripted", Say(events=[])).ask()


async def test_calls_that_all_come_with_one_index_stay_apart(connect):
    calls = [{"index": 0, "id": id, "function": {"name": "run", "arguments": "{}"}} for id in "ab"]
    reply = await connect(
        "openai/scripted", chat_stream(*({"tool_calls": [c]} for c in calls))
    ).ask()
    assert ([one["id"] for one in reply.message["tool_calls"]], reply.defects) == (["a", "b"], {})


@pytest.mark.parametrize("sent", ['{"a": "1\n2"}', '{"a": "1\\n2"}<|call|>'])
async def test_a_bare_line_break_or_a_channel_token_in_arguments_is_forgiven(connect, sent):
    reply = await connect("openai/scripted", raw_call("run", sent)).ask()
    assert json.loads(reply.message["tool_calls"][0]["function"]["arguments"]) == {"a": "1\n2"}


async def test_geminis_stated_delay_is_honoured(connect):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.25s"}]
    limited = Say(status=429, error={"details": details})
    line = connect("gemini/gemini-3.8-flash", limited, Say(text="Hi."))
    await line.ask()
    assert [wait for _, wait, _ in line.retries] == [0.25]


@pytest.mark.parametrize(
    "words",
    [
        "the request exceeds the available context size, try increasing it",
        "The model is loaded with context length of only 4096 tokens",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
        "the input length exceeds the context length",
    ],
    ids=["llama.cpp", "LM Studio", "vLLM", "Ollama"],
)
@pytest.mark.parametrize("status", [400, 500])
async def test_a_local_servers_words_for_a_full_context(connect, words, status):
    with pytest.raises(WindowExceeded):
        await connect("openai/local", Say(status=status, text=words)).ask()


async def test_openrouter_gets_the_effort_and_its_reasoning_details_back_whole(connect):
    pieces = [{"text": "Let "}, {"text": "me see."}, {"signature": "sig"}]
    deltas = [{"reasoning_details": [{"type": "reasoning.text", "index": 0} | p]} for p in pieces]
    line = connect(ROUTER, chat_stream(*deltas, {"content": "Hi."}))
    await line.answer(await line.ask(effort="high"))

    assert line.requests[0].body["reasoning"] == {"effort": "high"}
    [detail] = line.requests[1].body["messages"][2]["reasoning_details"]
    assert (detail["text"], detail["signature"]) == ("Let me see.", "sig")


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        ({"code": "server_error", "message": "The provider hung up."}, "hung up"),
        ({"code": 400, "message": "The maximum context length is 8000."}, "model's window"),
    ],
)
async def test_an_error_in_the_middle_of_openrouters_stream_is_seen(connect, error, raised):
    with pytest.raises(ModelUnavailable, match=raised):
        await connect(ROUTER, chat_stream({"content": "Let me"}, error=error)).ask()


async def test_optional_arguments_stay_optional_on_responses(connect):
    line = connect("openai/responses/gpt-6.2-sol", Say(text="Hi."))
    await line.ask()
    assert line.requests[0].body["tools"][0]["strict"] is False


async def test_mistral_never_gets_a_users_message_straight_after_a_result(connect):
    line = connect("mistral/devstral-medium-latest", call("run"))
    reply = await line.ask()
    result = {"role": "tool", "tool_call_id": reply.message["tool_calls"][0]["id"], "content": "ok"}
    await line.ask(reply.message, result, {"role": "user", "content": "Again."})
    assert [m["role"] for m in line.requests[1].messages[-3:]] == ["tool", "assistant", "user"]


async def test_a_call_is_required_only_where_the_server_takes_that(connect):
    def strict(request):
        return Say(status=400) if request.body.get("tool_choice") else call("run")

    local, claude = connect("openai/local", strict), connect(CLAUDE, call("run"))
    assert (await local.ask(must_call=True)).message["tool_calls"]
    await claude.ask(must_call=True)
    assert [r.body.get("tool_choice") for r in local.requests] == ["required", None]
    assert "tool_choice" not in claude.requests[0].body


@pytest.mark.parametrize("name", ["run<|channel|>commentary", "functions.run", " run() "])
async def test_what_a_parser_leaves_around_a_name_or_arguments_is_ignored(connect, name):
    reply = await connect("openai/local", raw_call(name, json.dumps('{"a": 1}'))).ask()
    assert reply.message["tool_calls"][0]["function"] == {"name": "run", "arguments": '{"a": 1}'}


@pytest.mark.parametrize(
    ("replies", "found"),
    [
        ([call("look_up"), Say(text="Marmalade.")], "None"),
        ([Say(text="Hello.")], "without calling the tool"),
        ([call("look_up"), Say(status=400, text="No tool role.")], "with the result failed"),
    ],
)
async def test_a_probe_says_which_step_failed(connect, replies, found):
    line = connect("openai/local", *replies)
    assert found in str(await what_fails(line.gateway, line.model, None))
