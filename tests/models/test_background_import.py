import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.endpoint import Endpoint, Say

PROGRAM = """
import asyncio, os, sys
from unittest.mock import Mock

from coordinator.models.calls import Call
from coordinator.models.gateway import LiveGateway

assert "litellm" not in sys.modules

def only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("looked up", arguments[0])
        raise OSError

async def main():
    impatient = asyncio.create_task(LiveGateway(api_base=None, timeout=60).abilities("openai/x"))
    await asyncio.sleep(0)
    assert impatient.cancel(), "the import blocked the event loop"
    for model, url in [("openai/x", sys.argv[1] + "/v1"), ("anthropic/claude-x", sys.argv[1])]:
        gateway = LiveGateway(api_base=url, timeout=60, delays=[0])
        call = Call(model, [{"role": "user", "content": "Hello."}], [], "s1", "planner")
        print((await gateway.complete(call, Mock())).message["content"])
        await gateway.close()
    assert "FROM_DOTENV" not in os.environ

sys.addaudithook(only_loopback)
asyncio.run(main())
"""

LEAVING = """
import atexit, sys, threading, time

from coordinator.models.background_import import preload

# Registered first, so it runs last.
atexit.register(lambda: print(threading.active_count(), "litellm" in sys.modules))
preload()
preload()
while sys.argv[1] not in sys.modules:
    time.sleep(0.001)
"""


def run(program, *arguments, cwd):
    root = str(Path(__file__).parents[2])
    env = {"PATH": os.defpath, "HOME": str(cwd), "PYTHONPATH": root, "ANTHROPIC_API_KEY": "key"}
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def test_litellm_loads_late_prints_nothing_fetches_nothing_and_ignores_dotenv(tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    replies = [Say(text="Hi."), Say(text="Hi.", bill={}), Say(status=500)]

    with Endpoint(lambda _: replies.pop()) as endpoint:
        assert run(PROGRAM, endpoint.root, cwd=tmp_path) == (0, "Hi.\nHi.\n", "")


@pytest.mark.parametrize("module", ["coordinator.models.provider", "pydantic_core", "openai"])
def test_a_process_that_ends_while_litellm_is_loading_stops_the_import_first(tmp_path, module):
    assert run(LEAVING, module, cwd=tmp_path) == (0, "1 False\n", "")
