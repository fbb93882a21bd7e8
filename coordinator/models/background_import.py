"""LiteLLM takes seconds to import, so it loads in the background, and only once."""

import asyncio
import atexit
import gc
import importlib
import os
import sys
import threading
from concurrent.futures import Future
from functools import cache

_SWITCHES = {
    "LITELLM_MODE": "PRODUCTION",  # any other mode loads a .env file
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # these two lists are otherwise fetched
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}


def preload() -> None:
    """Start the import and return at once."""
    _loading()


async def loaded() -> None:
    """Wait for the import while the event loop goes on."""
    if not _loading().done():
        await asyncio.wrap_future(_loading())
    _loading().result()


@cache
def _loading() -> Future[None]:
    os.environ.update(_SWITCHES)
    gc.set_threshold(20_000)  # at Python's 700, a quarter of the import is a search for garbage
    done: Future[None] = Future()
    done.set_running_or_notify_cancel()  # so that a cancelled waiter cannot cancel it for all
    thread = threading.Thread(target=_load, args=(done,), name="load LiteLLM", daemon=True)
    thread.start()
    atexit.register(_stop, thread)
    return done


def _load(done: Future[None]) -> None:
    try:
        importlib.import_module("coordinator.models.provider")
    except Exception as error:
        done.set_exception(error)
    else:
        done.set_result(None)


def _stop(thread: threading.Thread) -> None:
    """Python may crash if it ends while a thread is in compiled code, so stop outside any."""

    def leave(event: str, details: tuple[str, ...]) -> None:
        is_loading = event == "import" and threading.current_thread() is thread
        if is_loading and details[0].startswith(("litellm", "openai")):
            raise SystemExit

    sys.addaudithook(leave)
    thread.join()
