"""The protocol's end of things. What arrives is queued, so that the job itself acts on it."""

import asyncio
import os
from asyncio.subprocess import Process
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

import acp
from acp import schema

from coordinator.agents.acp.presets import Program
from coordinator.agents.acp.tool_server import ToolServer

Block = schema.TextContentBlock | schema.ImageContentBlock


@dataclass(frozen=True)
class PendingPermission:
    """The agent waits for leave to make a call."""

    call: schema.ToolCallUpdate
    answer: asyncio.Future[Literal["allow_once", "reject_once", "cancelled"]]


class AcpConnection:
    def __init__(
        self, process: Process, program: Program, folder: Path, server: ToolServer | None
    ) -> None:
        self.program, self.folder, self.server = program, str(folder), server
        self.steers = False
        self.session = ""
        self.abilities = schema.AgentCapabilities()
        self.arrivals: asyncio.Queue[object] = asyncio.Queue()
        self.turn: asyncio.Task[schema.PromptResponse] | None = None
        client = cast(acp.Client, self)  # it offers no files and no terminal
        self.connection = acp.connect_to_agent(client, process.stdin, process.stdout)

    @property
    def is_busy(self) -> bool:
        return bool(self.turn and not self.turn.done())

    @property
    def takes_images(self) -> bool:
        takes = self.abilities.prompt_capabilities
        return bool(takes and takes.image)

    async def open(self, earlier: str | None) -> bool:
        """Whether the earlier session goes on. If not, a new one has begun."""
        greeting = await self.connection.initialize(acp.PROTOCOL_VERSION)
        self.abilities = greeting.agent_capabilities or self.abilities
        self.steers = bool((greeting.field_meta or {}).get("steering"))
        takes = self.abilities.mcp_capabilities
        self.server = self.server if takes and takes.http else None
        try:
            return await self._open(earlier)
        except acp.RequestError as error:
            known = os.environ | self.program.env
            ways = [way for variable, way in self.program.auth.items() if known.get(variable)]
            if not ways or error.code != acp.RequestError.auth_required().code:
                raise
        await self.connection.authenticate(method_id=ways[0])
        return await self._open(earlier)

    async def _open(self, earlier: str | None) -> bool:
        servers = [self.server.entry] if self.server else []
        where: dict[str, Any] = {"cwd": self.folder, "mcp_servers": servers, **self.program.meta}
        if earlier:
            with suppress(acp.RequestError):  # it has forgotten the session
                await self._continue(earlier, where)
        if not (continued := bool(self.session)):
            self.session = (await self.connection.new_session(**where)).session_id
        if title := self.program.title:
            with suppress(acp.RequestError):
                await self.connection.set_session_title(session_id=self.session, title=title)
        if mode := self.program.mode:
            await self.connection.set_session_mode(session_id=self.session, mode_id=mode)
        return continued

    async def _continue(self, session: str, where: dict[str, Any]) -> None:
        offers = self.abilities.session_capabilities
        if offers and offers.resume is not None:
            await self.connection.resume_session(session_id=session, **where)
        elif self.abilities.load_session:
            await self.connection.load_session(session_id=session, **where)
        else:
            return
        self.session = session

    def prompt(self, blocks: list[Block]) -> asyncio.Task[schema.PromptResponse]:
        """Begin a turn. When it ends, it is itself the last arrival."""
        self.arrivals = asyncio.Queue()  # without the history that loading a session replays
        if self.server:
            self.server.on_call = self.arrivals.put_nowait
        prompting = self.connection.prompt(session_id=self.session, prompt=[*blocks])
        self.turn = asyncio.create_task(prompting)
        self.turn.add_done_callback(self._ended)
        return self.turn

    def _ended(self, turn: asyncio.Task[schema.PromptResponse]) -> None:
        if not turn.cancelled():
            turn.exception()  # nobody else looks at a turn that was given up
        self.arrivals.put_nowait(turn)

    async def steer(self, text: str) -> bool:
        """Whether the turn under way took the message."""
        message = {
            "sessionId": self.session,
            "prompt": [{"type": "text", "text": text}],
            "_meta": {"steering": {"idleBehavior": "promptRequired"}},  # it starts no turn itself
        }
        with suppress(acp.RequestError):
            answer = await self.connection.ext_method("session/steering", message)
            return answer.get("outcome") == "injected"
        return False

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            await self.connection.cancel(session_id=self.session)

    async def session_update(self, update: object, **_: Any) -> None:
        self.arrivals.put_nowait(update)

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        request = PendingPermission(tool_call, asyncio.get_running_loop().create_future())
        self.arrivals.put_nowait(request)
        # Never "always": the agent would stop asking, and might save that in the worktree.
        kind = await asyncio.shield(request.answer)
        if chosen := next((option for option in options if option.kind == kind), None):
            selected = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
            return schema.RequestPermissionResponse(outcome=selected)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
