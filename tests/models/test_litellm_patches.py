"""Each override is needed only while LiteLLM's public options leave its work on."""

import sys
from collections import Counter

from coordinator.models.background_import import loaded
from tests.support.endpoint import Endpoint, Say


async def test_litellm_still_does_the_work_that_the_no_op_logger_skips(monkeypatch):
    await loaded()
    import litellm

    from coordinator.models import provider
    from coordinator.models.litellm_patches import Logging, NoOpLiteLLMLogger

    overridden = {name for name in vars(NoOpLiteLLMLogger) if not name.startswith("_")}
    calls = Counter()

    def count(name, method):
        def counted(*args, **options):
            calls[name] += 1
            return method(*args, **options)

        monkeypatch.setattr(Logging, name, counted)

    for name in overridden:
        count(name, getattr(Logging, name))
    monkeypatch.setattr(litellm, "disable_streaming_logging", True)
    with Endpoint(lambda _: Say(text="Hi.")) as endpoint:
        options = {"api_base": endpoint.url, "api_key": "none", "stream": True, "no-log": True}
        messages = [{"role": "user", "content": "Hello."}]
        stream = await litellm.acompletion("openai/scripted", messages, **options)
        assert [chunk async for chunk in stream]
        await provider.close()

    assert overridden - set(calls) == set(), "LiteLLM no longer calls these: remove the overrides"


async def test_a_call_still_needs_the_module_that_is_imported_ahead(monkeypatch):
    await loaded()
    import litellm

    from coordinator.models.litellm_patches import FIRST_CALL_IMPORTS

    monkeypatch.delitem(sys.modules, FIRST_CALL_IMPORTS)
    litellm.completion("openai/scripted", [{"role": "user", "content": "Hi."}], mock_response="Hi.")

    assert FIRST_CALL_IMPORTS in sys.modules, "LiteLLM no longer needs it: remove `import_ahead`"
