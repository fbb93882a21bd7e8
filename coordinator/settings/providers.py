"""The model to use when only a provider's key is set."""

from collections.abc import Mapping

MODEL_BY_KEY = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai/gpt-6.2-sol",
    "GEMINI_API_KEY": "gemini/gemini-3.8-flash",
    "OPENROUTER_API_KEY": "openrouter/openai/gpt-6.2-sol",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-v4-pro",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "XAI_API_KEY": "xai/grok-4.7",
}

NO_MODEL = """\
No model is configured. Do one of these:
  - export a provider's key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY;
  - name a LiteLLM model with --model or COORDINATOR_MODEL, such as ollama_chat/qwen3-coder;
  - use an agent that you already pay for: `coordinator agents` lists those that you have.
To see it work with no key, run `coordinator demo`."""


def default_model(environment: Mapping[str, str]) -> str | None:
    return next((model for key, model in MODEL_BY_KEY.items() if environment.get(key)), None)
