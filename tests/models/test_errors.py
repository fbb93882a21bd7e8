"""Real LiteLLM against loopback servers that fail."""

import asyncio
import socket
import time
from email.utils import formatdate

import pytest

from coordinator.models.calls import ModelUnavailable, WindowExceeded
from tests.support.endpoint import Say, ToolCall, call, raw_call

SCRIPTED, CLAUDE = "openai/scripted", "anthropic/claude-sonnet-5-5"
LS = call("run", command="ls")
FINE = Say(text="Fine.")


@pytest.mark.parametrize(
    "fault",
    [{"status": 429}, {"status": 500}, {"status": 529}, {"cut": True}, {"unfinished": True}],
    ids=str,
)
async def test_a_passing_fault_is_retried_in_plain_sight(connect, model, fault):
    line = connect(model, Say(LS, text="Half a reply.", **fault), FINE)

    reply = await line.ask()

    assert (reply.message["content"], reply.message.get("tool_calls")) == ("Fine.", None)
    assert [limited for _, _, limited in line.retries] == [fault == {"status": 429}]
    assert len(line.requests) == 2


@pytest.mark.parametrize("fault", ["silent", "stalled"])
async def test_silence_has_a_deadline(connect, model, fault):
    await connect(model, FINE).ask()  # the first call loads more of LiteLLM
    line = connect(model, Say(text="Half a reply.", **{fault: True}), timeout=0.2, delays=())

    with pytest.raises(ModelUnavailable, match=r"silent for 0\.2 s.*model_timeout"):
        await line.ask()


async def test_there_is_only_one_retry_layer(connect, model):
    line = connect(model, Say(status=503, text="Overloaded."), delays=(0.01, 0.02))

    with pytest.raises(ModelUnavailable, match=r"50\d: Overloaded\.\), and the retries are spent"):
        await line.ask()

    assert len(line.requests) == 3
    (_, first, _), (_, second, _) = line.retries
    assert 0.01 <= first < 0.02 <= second


async def test_retry_after_is_honoured(connect, model):
    line = connect(model, Say(status=429, retry_after=0.2), FINE)

    await line.ask()

    assert line.retries[0][1] == 0.2
    assert line.requests[1].at - line.requests[0].at >= 0.2


@pytest.mark.parametrize("when", [7200, formatdate(time.time() + 7200, usegmt=True)], ids=type)
async def test_a_long_wait_is_left_to_the_person(connect, when):
    line = connect(SCRIPTED, Say(status=429, retry_after=when))

    with pytest.raises(ModelUnavailable, match=r"rate limited.*a wait of \d{4} s"):
        await line.ask()

    assert len(line.requests) == 1


@pytest.mark.parametrize(("status", "fix"), [(401, "API key"), (404, "`model`"), (400, "tools")])
async def test_a_lasting_fault_names_its_cause_and_fix_at_once(connect, model, status, fix):
    line = connect(model, Say(status=status, text="No, thanks."))

    with pytest.raises(ModelUnavailable, match=rf"{model}: .*\({status}: No, thanks\.\).*{fix}"):
        await line.ask()

    assert (len(line.requests), line.retries) == (1, [])


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
async def test_a_missing_key_is_named_and_not_retried(connect, monkeypatch, provider):
    variable = f"{provider.upper()}_API_KEY"
    monkeypatch.delenv(variable)
    line = connect(f"{provider}/any", FINE)

    with pytest.raises(ModelUnavailable, match=variable):
        await line.ask()

    assert line.retries == []


async def test_a_name_without_a_provider_says_how_to_write_one(connect):
    line = connect("sonet", FINE)

    for asking in (line.ask(), line.gateway.abilities("sonet")):
        with pytest.raises(ModelUnavailable, match=r"sonet: .*provider/name"):
            await asking


async def test_a_server_that_is_down_points_at_api_base(connect, model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        line = connect(model, api_base=f"http://127.0.0.1:{closed.getsockname()[1]}", delays=(0,))

        with pytest.raises(ModelUnavailable, match=r"connection failed.*api_base"):
            await line.ask()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (SCRIPTED, "This model's maximum context length is 8192 tokens."),
        (SCRIPTED, "the request exceeds the available context size, try increasing it"),
        (CLAUDE, "prompt is too long: 210000 tokens > 200000 maximum"),
    ],
)
async def test_too_long_a_conversation_is_told_apart(connect, model, words):
    with pytest.raises(WindowExceeded, match="context_window"):
        await connect(model, Say(status=400, text=words)).ask()


async def test_a_fallback_answers_when_retries_are_spent(connect):
    line = connect(SCRIPTED, *[Say(status=503)] * 3, FINE, fallbacks=["openai/spare"])

    reply = await line.ask()

    assert (reply.model, line.requests[-1].body["model"]) == ("openai/spare", "spare")
    assert "falling back to openai/spare" in line.retries[-1][0]


async def test_every_models_cause_is_named_when_all_fail(connect):
    line = connect(SCRIPTED, Say(status=401), Say(status=404), fallbacks=["openai/spare"])

    with pytest.raises(ModelUnavailable, match=r"scripted: the key.*\nopenai/spare: .*not found"):
        await line.ask()


async def test_another_providers_key_never_goes_to_api_base(connect, monkeypatch):
    other = connect(CLAUDE, FINE)
    monkeypatch.setenv("ANTHROPIC_API_BASE", other.endpoint.root)
    line = connect(SCRIPTED, Say(status=401), fallbacks=[CLAUDE])

    assert (await line.ask()).model == CLAUDE
    assert (await line.ask(model=CLAUDE)).model == CLAUDE
    assert (len(line.requests), len(other.requests)) == (1, 2)


async def test_a_call_can_be_cancelled_in_mid_stream(connect):
    line = connect(SCRIPTED, Say(text="Half a reply.", stalled=True), FINE)
    asking = asyncio.create_task(line.ask())
    line.text = lambda _: asking.cancel()

    with pytest.raises(asyncio.CancelledError):
        await asking

    assert (await line.ask()).message["content"] == "Fine."


@pytest.mark.parametrize(
    "model", [SCRIPTED, CLAUDE, "gemini/gemini-3.8-flash", "openai/responses/gpt-6.2-sol"]
)
async def test_no_call_of_a_truncated_reply_may_run(connect, model):
    reply = await connect(model, Say(LS, LS, truncated=True)).ask()

    assert list(reply.defects) == [0, 1]
    assert "output limit" in reply.defects[0]


@pytest.mark.parametrize("model", [SCRIPTED, CLAUDE])
@pytest.mark.parametrize(
    "bad",
    [
        raw_call("run", '{"command": "rm -r bui'),
        raw_call("run", '["ls"]'),
        raw_call("run", '{"timeout": NaN}'),
        raw_call("run", r'{"command": "\ud83d"}'),
        raw_call("run it now", "{}"),
    ],
    ids=lambda say: say.calls[0].name + say.calls[0].arguments,
)
async def test_a_malformed_call_is_marked_and_does_not_poison_the_history(connect, model, bad):
    line = connect(model, Say(LS, bad), FINE)

    reply = await line.ask()

    assert list(reply.defects) == [1]
    assert (await line.answer(reply)).message["content"] == "Fine."


async def test_missing_and_repeated_ids_are_replaced_and_no_arguments_are_none(connect):
    calls = [ToolCall("run", "", id=one) for one in ("same", "same", "")]

    reply = await connect(SCRIPTED, Say(*calls)).ask()

    ids = [one["id"] for one in reply.message["tool_calls"]]
    assert (ids[0], len(set(filter(None, ids))), reply.defects) == ("same", 3, {})


@pytest.mark.parametrize("text", ["", " \n", "half a pair \ud83d"], ids=ascii)
async def test_an_empty_or_unencodable_reply_can_be_sent_back(connect, model, text):
    line = connect(model, Say(text=text, thinking=text), FINE)

    reply = await line.ask()

    assert reply.message["content"].strip().encode()
    assert (await line.answer(reply)).message["content"] == "Fine."
