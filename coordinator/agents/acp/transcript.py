"""Writing down one turn of an outside agent: in the log, and in the journal as steps."""

import time
from dataclasses import dataclass
from typing import Any

from acp import schema

from coordinator.agents.acp.permissions import Action
from coordinator.agents.acp.presets import Program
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
    begun: bool = False
    ended: bool = False
    shown: str = ""

    @property
    def output(self) -> str:
        parts = (getattr(part, "content", None) for part in self.known.content or [])
        return "\n".join(part.text for part in parts if isinstance(part, schema.TextContentBlock))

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

    @property
    def unrecorded_seconds(self) -> float:
        return time.monotonic() - self._mark

    @property
    def has_begun(self) -> bool:
        return bool(self._calls or self.words)

    @property
    def open_calls(self) -> list[_Call]:
        return [call for call in self._calls.values() if call.begun and not call.ended]

    def note(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.words += text
                self._agent.log.prose(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._progress(self._merged(update))
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=total)):
                self._total_usd = total

    def asked(self, update: schema.ToolCallUpdate) -> Action:
        call = self._merged(update)
        self._begin(call)
        return self._action(call)

    def close(self, tokens: schema.Usage | None, call: tuple[str, str] | None) -> None:
        """Record how the turn ended, unless the agent did nothing at all."""
        self._agent.log.flush()
        for unfinished in self.open_calls:
            self._end(unfinished, "interrupted")
        if not (self.has_begun or tokens):
            return
        function = call and {"name": call[0], "arguments": call[1]}
        calls = [{"id": "ending", "type": "function", "function": function}] if call else []
        self._step(tokens_of(tokens) + Usage(unpriced_calls=self._total_usd <= 0), calls)

    def _merged(self, update: CallUpdate) -> _Call:
        """An update holds only what has changed."""
        id = update.tool_call_id
        call = self._calls.setdefault(id, _Call(schema.ToolCallUpdate(tool_call_id=id)))
        changes = {name: value for name, value in update if value and name != "session_update"}
        if isinstance(call.known.raw_input, dict) and isinstance(update.raw_input, dict):
            changes["raw_input"] = call.known.raw_input | update.raw_input
        call.known = call.known.model_copy(update=changes)
        return call

    def _progress(self, call: _Call) -> None:
        if call.ended or call.known.status in (None, "pending"):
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

    def _step(self, usage: Usage, calls: list[dict[str, Any]]) -> None:
        if self._total_usd > 0:  # zero is what OpenCode says of a price that it does not know
            usage += price_beyond(self._spent, self._total_usd)
        replied = ev.ModelReplied(
            **self._agent.stamp,
            model=self._program.name,
            message={"role": "assistant", "content": self.words, "tool_calls": calls},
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
