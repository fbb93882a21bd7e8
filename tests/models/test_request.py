"""Providers that have no endpoint in these tests: what LiteLLM is asked to send them."""

import pytest

from coordinator.models.background_import import loaded
from coordinator.models.calls import Call
from tests.models.conftest import OPENING, TOOL

SONNET = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


async def arguments_for(name):
    await loaded()
    from coordinator.models import catalog, request

    call = Call(name, OPENING, [{"type": "function", "function": TOOL}], "s1", "executor")
    return request.arguments(call, catalog.look_up(name), None)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        (SONNET, 32_000),
        (f"converse/{SONNET}", 32_000),
        ("converse/arn:aws:bedrock:us-east-1:1:application-inference-profile/a", 8192),
    ],
)
async def test_bedrock_is_given_an_output_limit(name, limit):
    assert (await arguments_for(f"bedrock/{name}"))["max_tokens"] == limit


async def test_optional_arguments_stay_optional_on_azure():
    [tool] = (await arguments_for("azure/responses/our-deployment"))["tools"]
    assert tool["function"]["strict"] is False
