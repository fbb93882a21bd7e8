"""A script: a small agent that speaks the Agent Client Protocol, and does as it is told.

FOLDER/script.json holds its abilities and, for each task or submit tool, a list of turns whose last
one repeats. A turn is a list of steps. What it hears goes to FOLDER/heard.jsonl.
"""

import atexit
import json
import os
import re
import subprocess
import sys
import urllib.request
import uuid
from pathlib import Path

FOLDER = Path(sys.argv[1])
SCRIPT = json.loads((FOLDER / "script.json").read_text())
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_once")
]


class Cancelled(Exception):
    pass


class Failed(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    while "error" in (message := json.loads(sys.stdin.readline() or sys.exit())):
        pass
    return message


def remember(**fact):
    with (FOLDER / "heard.jsonl").open("a") as file:
        file.write(json.dumps(fact) + "\n")


class Turn:
    def __init__(self, session):
        self.session, self.usage = session, None

    def update(self, kind, /, **fields):
        update = {"sessionUpdate": kind, **fields}
        send(method="session/update", params={"sessionId": self.session, "update": update})

    def say(self, text):
        for piece in (text[:7], text[7:]):
            self.update("agent_message_chunk", content={"type": "text", "text": piece})

    def use(self, call, command, asks=True):
        id = uuid.uuid4().hex
        self.update("tool_call", toolCallId=id, status="pending", **call)
        if asks:
            params = {"sessionId": self.session, "toolCall": {"toolCallId": id}, "options": OPTIONS}
            send(id=id, method="session/request_permission", params=params)
            while "result" not in (answer := receive()):
                pass
            if answer["result"]["outcome"].get("optionId") != "allow_once":
                raise Cancelled
        ran = subprocess.run(command, shell=True, input="", capture_output=True, text=True)
        text = {"type": "text", "text": ran.stdout + ran.stderr}
        status = "failed" if ran.returncode else "completed"
        content = [{"type": "content", "content": text}]
        self.update("tool_call_update", toolCallId=id, status=status, content=content)

    def retry(self, command):
        subprocess.run(f"while :; do {command}; sleep 0.3; done", shell=True, capture_output=True)

    def bill(self, tokens, usd=None):
        self.usage = {"inputTokens": tokens - 1, "outputTokens": 1, "totalTokens": tokens}
        if usd is not None:
            self.update("usage_update", used=1, size=9, cost={"amount": usd, "currency": "USD"})

    def garble(self):
        sys.stdout.buffer.write(b'Welcome!\n\xff\xfe\n[1]\n"x"\n{"id": []}\n{"unfinished\n')
        self.update("from_the_future")

    def wait(self):
        while receive().get("method") != "session/cancel":
            pass
        remember(cancelled=True)
        raise Cancelled

    def ignore(self):
        while receive():
            pass

    def fail(self, code, message):
        raise Failed({"code": code, "message": message})

    def crash(self, words):
        sys.exit(words)

    def die_later(self):
        atexit.register(os._exit, 1)


def prompt(sessionId, prompt):
    text = "".join(block.get("text", "") for block in prompt)
    if not (file := FOLDER / f"{sessionId}.session").exists():
        tool = (re.search(r"```submit_(\w+)", text) or re.search(r"submit_(\w+)", text))[1]
        file.write_text(re.search(r"# Task (\w+)", text)[1] if tool == "work" else tool)
    turns = SCRIPT["turns"][who := file.read_text()]
    with (FOLDER / f"{who}.turns").open("a") as tally:
        steps = turns[min(tally.tell(), len(turns) - 1)]
        tally.write("|")
    images = [block["mimeType"] for block in prompt if block["type"] == "image"]
    remember(who=who, session=sessionId, text=text, images=images)
    turn = Turn(sessionId)
    try:
        for name, *arguments in steps:
            getattr(turn, name)(*arguments)
    except Cancelled:
        return {"stopReason": "cancelled", "usage": turn.usage}
    return {"stopReason": "end_turn", "usage": turn.usage}


def new(mcpServers, **_):
    for server in mcpServers:
        headers = {header["name"]: header["value"] for header in server["headers"]}
        headers |= {"Content-Type": "application/json", "Accept": "application/json"}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        answer = json.load(direct.open(urllib.request.Request(server["url"], body, headers)))
        remember(tools=[tool["name"] for tool in answer["result"]["tools"]])
    return {"sessionId": uuid.uuid4().hex}


def load(sessionId, **_):
    if not (FOLDER / f"{sessionId}.session").exists():
        raise Failed({"code": -32002, "message": "No such session"})
    Turn(sessionId).say("A replay of old words.")
    return {}


METHODS = {
    "initialize": lambda **_: {"protocolVersion": 1, "agentCapabilities": SCRIPT["abilities"]},
    "session/new": new,
    "session/load": load,
    "session/prompt": prompt,
}

while request := receive():
    if method := METHODS.get(request.get("method")):
        try:
            send(id=request["id"], result=method(**request["params"]))
        except Failed as failure:
            send(id=request["id"], error=failure.args[0])
