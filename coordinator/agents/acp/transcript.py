"""Writing down one turn of an outside agent: in the log, and in the journal as steps."""

import re
import time
import uuid
from dataclasses import dataclass
from typing import Any

from acp import schema

from coordinator.agents.acp.history import ENDING
from coordinator.agents.acp.permissions import Action
from coordinator.agents.acp.presets import Program
from coordinator.agents.acp.tool_server import SERVER
from coordinator.agents.acp.usage import price_beyond, tokens_of
from coordinator.agents.agent import Agent
from coordinator.domain.session import events as ev
from coordinator.domain.text import clipped, first_line
from coordinator.domain.usage import Usage
from coordinator.journal.logs import Mark

CallUpdate = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
RESULT_CHARS = 4000


@dataclass
class _Call:
    known: schema.ToolCallUpdate
    served: bool = False  # it calls one of our tools
    begun: bool = False
    ended: bool = False
    shown: str = ""
    streamed: str = ""  # Codex sends a command's output apart from its content

    @property
    def output(self) -> str:
        parts = (getattr(part, "content", None) for part in self.known.content or [])
        texts = (part.text for part in parts if isinstance(part, schema.TextContentBlock))
        return self.streamed or "\n".join(texts)

    @property
    def exit_code(self) -> object:
        """The protocol has no place for it. This is OpenCode's."""
        match self.known.raw_output:
            case {"metadata": {"exit": code}}:
                return code
        return None


class TurnRecorder:
    def __init__(self, agent: Agent, program: Program, spent: Usage) -> None:
        self._agent, self._program = agent, program
        self._calls: dict[str, _Call] = {}
        self._mark = time.monotonic()
        self._spent = spent  # what the journal holds of this session
        self._total_usd = 0.0  # the session's, if it has been reported since the last step
        self.words = ""  # since its last call
        self.failures = 0  # in a row, of calls that were not ours
        self._has_called = False

    @property
    def unrecorded_seconds(self) -> float:
        return time.monotonic() - self._mark

    @property
    def has_begun(self) -> bool:
        return bool(self._calls or self.words or self._has_called)

    @property
    def open_calls(self) -> list[_Call]:
        return [call for call in self._calls.values() if call.begun and not call.ended]

    @property
    def awaits_a_result(self) -> bool:
        """Whether it has yet to say that it got the answer to a call of one of our tools."""
        served = (call.known.status for call in self._calls.values() if call.served)
        return any(status not in ("completed", "failed") for status in served)

    def note(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.words += text
                self._agent.log.prose(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._progress(self._merged(update))
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=total)) if (
                self._program.is_billed
            ):
                self._total_usd = total

    def is_served(self, update: schema.ToolCallUpdate) -> bool:
        """Such a call is judged and recorded when it reaches our server."""
        return self._merged(update).served

    def called(self, name: str, arguments: str) -> None:
        self._has_called = True
        self._step(Usage(), [_call(f"served-{uuid.uuid4().hex[:8]}", name, arguments)])

    def answered(self) -> None:
        self._lap()  # the tool has counted its own time

    def asked(self, update: schema.ToolCallUpdate) -> Action:
        call = self._merged(update)
        self._begin(call)
        return self._action(call)

    def close(self, tokens: schema.Usage | None, call: tuple[str, str] | None, owed: bool) -> None:
        """Record how the turn ended, unless it did nothing. `owed`: a result is still due."""
        self._agent.log.flush()
        for unfinished in self.open_calls:
            self._end(unfinished, "interrupted")
        if not (self.has_begun or tokens):
            return
        calls = [_call(ENDING, *call)] if call else []
        self._step(tokens_of(tokens) + Usage(unpriced_calls=self._total_usd <= 0), calls, owed)

    def _merged(self, update: CallUpdate) -> _Call:
        """An update holds only what has changed."""
        id = update.tool_call_id
        call = self._calls.setdefault(id, _Call(schema.ToolCallUpdate(tool_call_id=id)))
        changes = {name: value for name, value in update if value and name != "session_update"}
        if isinstance(call.known.raw_input, dict) and isinstance(update.raw_input, dict):
            changes["raw_input"] = call.known.raw_input | update.raw_input
        call.known = call.known.model_copy(update=changes)
        call.served |= not call.begun and _names_our_server(call.known)
        meta = update.field_meta or {}
        if isinstance(
            more := meta.get("terminal_output_delta") or meta.get("terminal_output"), dict
        ):
            call.streamed += str(more.get("data") or "")
        return call

    def _progress(self, call: _Call) -> None:
        if call.ended or call.known.status in (None, "pending") or call.served:
            return
        self._begin(call)
        if call.known.kind == "execute" and (output := call.output).startswith(call.shown):
            self._agent.log.output(output.removeprefix(call.shown))
            call.shown = output
        if call.known.status == "failed":
            self._end(call, first_line(call.output, 300) or "failed")
        elif call.known.status == "completed":
            self._end(call, f"exit {call.exit_code}" if call.exit_code else None)

    def _begin(self, call: _Call) -> None:
        if not call.begun:
            call.begun, action = True, self._action(call)
            self._step(Usage(), [])
            self._agent.log.line(Mark.CALL, f"{action.tool} {first_line(action.summary, 300)}")

    def _end(self, call: _Call, failure: str | None) -> None:
        call.ended, action, agent = True, self._action(call), self._agent
        self.failures = self.failures + 1 if failure else 0
        agent.log.line(Mark.FAILED if failure else Mark.DONE, failure or "done")
        finished = ev.ToolFinished(
            **agent.stamp,
            call_id=call.known.tool_call_id,
            tool=action.tool,
            summary=action.summary,
            result=clipped(agent.services.recorder.masker.mask(call.output), RESULT_CHARS),
            failed=bool(failure),
            seconds=self._lap(),
        )
        agent.record(finished)

    def _step(self, usage: Usage, calls: list[dict[str, Any]], only_usage: bool = False) -> None:
        if self._total_usd > 0:  # zero is what OpenCode says of a price that it does not know
            usage += price_beyond(self._spent, self._total_usd)
        replied = ev.ModelReplied(
            **self._agent.stamp,
            model=self._program.name,
            message={}
            if only_usage
            else {"role": "assistant", "content": self.words, "tool_calls": calls},
            usage=usage,
            seconds=self._lap(),
        )
        self._agent.record(replied)
        self.words, self._total_usd, self._spent = "", 0.0, self._spent + usage

    def _action(self, call: _Call) -> Action:
        folder = self._agent.worktree.path.resolve()
        return Action.of(call.known, folder, self._program.title_is_command)

    def _lap(self) -> float:
        seconds, self._mark = self.unrecorded_seconds, time.monotonic()
        return seconds


def _names_our_server(call: schema.ToolCallUpdate) -> bool:
    match call.field_meta, call.raw_input:
        case {"is_mcp_tool_call": True}, {"server": server}:  # Codex
            return bool(server == SERVER)
        case {"gemini-cli": {"mcp": {"server_name": server}}}, _:
            return bool(server == SERVER)
    return bool(re.fullmatch(rf"(mcp[._]+)?{SERVER}[._]+[\w-]+", call.title or ""))


def _call(id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
