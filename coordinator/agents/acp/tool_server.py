"""Serving an agent's tools to its own program, as an MCP server on loopback."""

import asyncio
import json
import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import uvicorn
from acp import schema
from mcp import types
from mcp.server.lowlevel import Server
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

SERVER = "coordinator"


@dataclass(frozen=True)
class ServedCall:
    name: str
    arguments: str
    answer: asyncio.Future[types.CallToolResult]
    arrived: float = field(default_factory=time.monotonic)

    def reply(
        self, text: str, failed: bool = False, image: types.ImageContent | None = None
    ) -> None:
        content: list[Any] = [types.TextContent(type="text", text=text), *filter(None, [image])]
        if not self.answer.done():
            self.answer.set_result(types.CallToolResult(content=content, is_error=failed))


class ToolServer:
    """Calls are only handed to `on_call`, so that the agent's job itself carries them out."""

    def __init__(self, offers: list[dict[str, Any]]) -> None:
        self._offers, self._token = offers, secrets.token_urlsafe()
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._socket.getsockname()[1]
        self.was_listed = self.was_called = False
        self.on_call: Callable[[ServedCall], None] = lambda call: call.reply(
            "Not now.", failed=True
        )

    @property
    def entry(self) -> schema.HttpMcpServer:
        headers = [schema.HttpHeader(name="Authorization", value=f"Bearer {self._token}")]
        url = f"http://127.0.0.1:{self.port}/mcp"
        return schema.HttpMcpServer(type="http", name=SERVER, url=url, headers=headers)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["ToolServer"]:
        mcp = Server(SERVER, on_list_tools=self._list, on_call_tool=self._call)
        app = self._guarded(mcp.streamable_http_app(json_response=True, stateless_http=True))
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level="critical",
            timeout_graceful_shutdown=1,
            timeout_keep_alive=86_400,  # a busy client may send into a connection as it closes
        )
        server = _Server(config)
        serving = asyncio.create_task(server.serve([self._socket]))
        try:
            yield self
        finally:
            server.should_exit = True
            await serving
            self._socket.close()

    def _guarded(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            given = dict(scope.get("headers", ())).get(b"authorization", b"")
            is_ours = secrets.compare_digest(given, f"Bearer {self._token}".encode())
            handler = app if is_ours or scope["type"] == "lifespan" else Response(status_code=401)
            await handler(scope, receive, send)

        return guarded

    async def _list(self, *_: object) -> types.ListToolsResult:
        self.was_listed = True
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=it["name"], description=it["description"], input_schema=it["parameters"]
                )
                for it in self._offers
            ]
        )

    async def _call(self, _: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        self.was_called = True
        answer = asyncio.get_running_loop().create_future()
        self.on_call(call := ServedCall(params.name, json.dumps(params.arguments or {}), answer))
        return await call.answer


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the engine's
