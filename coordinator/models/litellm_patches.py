"""All that overrides LiteLLM's insides. A test says when an override is no longer needed."""

import uuid
from datetime import datetime
from typing import Any

from litellm.litellm_core_utils.litellm_logging import Logging


class NoOpLiteLLMLogger(Logging):
    """LiteLLM prices each call several times and copies it for loggers, of which we have none.

    That is a third of a call's CPU time, and `no-log` and `disable_streaming_logging` leave it on.
    """

    def __init__(self, model: str, messages: list[dict[str, Any]]) -> None:
        super().__init__(
            model=model,
            messages=messages,  # counted if the provider reports no tokens
            stream=True,
            call_type="acompletion",
            start_time=datetime.now(),
            litellm_call_id=str(uuid.uuid4()),
            function_id="",
        )

    def _skip(self, *_: Any, **__: Any) -> None:
        return None

    pre_call = post_call = response_cost_calculator = _skip

    def claim_stream_success(self) -> bool:
        return False

    def custom_pricing_for(self, result: object) -> bool:
        return False
