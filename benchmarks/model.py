"""A scripted model on loopback, which can also answer in one piece, or talk without end."""

import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.endpoint import Request, Say
from tests.support.provider_formats import openai, tool_call

Script = Callable[[Request], Say | Iterator[str]]  # a reply, or words as they come


class Model(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.requests: list[Request] = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # clients get killed
            super().handle_error(request, client_address)

    def first(self, role: str) -> Request:
        return next(request for request in self.requests if request.role == role)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.headers, body, openai.messages(body), openai.tools(body))
        self.server.requests.append(request)
        reply = self.server.script(request)
        if not isinstance(reply, Say):
            events = ({"choices": [{"index": 0, "delta": {"content": word}}]} for word in reply)
            self._send(openai.CONTENT_TYPE, map(openai.frame, events))
        elif body.get("stream"):
            self._send(openai.CONTENT_TYPE, map(openai.frame, openai.events(request, reply)))
        else:
            self._send("application/json", [json.dumps(_whole(request, reply))])

    def _send(self, kind: str, pieces: Iterable[str]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for data in map(str.encode, pieces):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


def _whole(request: Request, say: Say) -> dict:
    calls = [tool_call(id, call.name, call.arguments) for id, call in say.identified()]
    message = {"role": "assistant", "content": say.text, "tool_calls": calls}
    *_, usage, _ = openai.events(request, say)
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    return usage | {"object": "chat.completion", "choices": [choice]}
