"""What LiteLLM's bundled list knows of a model."""

import re
from dataclasses import dataclass
from functools import cache

import litellm
from litellm.exceptions import BadRequestError

from coordinator.models import errors

UNLISTED_WINDOW = 128_000
OLLAMA_WINDOW = 32_768  # Ollama reserves memory for the whole window


@dataclass(frozen=True)
class Model:
    provider: str
    name: str
    window: int
    sees_images: bool = False
    reasons: bool = False
    listed: bool = False
    longest_reply: int | None = None  # tokens
    always_thinks: bool = False
    takes_forced_calls: bool = True

    @property
    def is_claude(self) -> bool:
        """Behind an OpenAI-compatible gateway, Claude's own fields have no meaning."""
        return "claude" in self.name and self.provider != "openai"

    @property
    def route(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def listed_as(self) -> str:
        return f"{self.provider}/{_without_api(self.name)}"


def _without_api(name: str) -> str:
    """A name may open with which of its provider's APIs to use."""
    return re.sub(r"^(converse|invoke|responses)/", "", name)


@cache
def look_up(model: str) -> Model:
    try:
        name, provider, *_ = litellm.get_llm_provider(model)
    except BadRequestError:
        raise errors.unknown_provider() from None
    if provider in ("ollama", "ollama_chat"):  # only the second has native tool calls
        return Model("ollama_chat", name, OLLAMA_WINDOW, reasons=True, takes_forced_calls=False)
    bare = _without_api(name)
    facts = litellm.model_cost.get(f"{provider}/{bare}") or litellm.model_cost.get(bare, {})
    return Model(
        provider,
        name,
        window=int(facts.get("max_input_tokens") or UNLISTED_WINDOW),
        sees_images=bool(facts.get("supports_vision")),
        reasons=bool(facts.get("supports_reasoning")),
        listed=bool(facts),
        longest_reply=facts.get("max_output_tokens"),
        always_thinks=bool(facts.get("thinking_always_on")),
        takes_forced_calls=facts.get("supports_forced_tool_use") is not False,
    )
