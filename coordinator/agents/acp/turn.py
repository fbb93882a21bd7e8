"""One turn of an outside agent.

The protocol can give no reason for a refusal, and no message during a turn. So whatever has to be
said to the agent, or asked of a person, ends the turn.
"""

import asyncio
from contextlib import suppress

from coordinator.agents.acp.connection import AcpConnection, PendingPermission
from coordinator.agents.acp.fenced_tools import FencedTools
from coordinator.agents.acp.history import History
from coordinator.agents.acp.permissions import PERMISSION, Action
from coordinator.agents.acp.transcript import TurnRecorder
from coordinator.agents.agent import Agent
from coordinator.domain.session import events as ev

SECONDS_TO_STOP = 5


class Turn:
    def __init__(
        self, agent: Agent, connection: AcpConnection, history: History, tools: FencedTools
    ) -> None:
        self._agent, self._connection, self._history, self._tools = (
            agent,
            connection,
            history,
            tools,
        )
        self._transcript = TurnRecorder(agent, connection.program, history.spent)
        self._call: tuple[str, str] | None = None  # of one of our tools, which ends the turn
        self._unanswered: list[PendingPermission] = []
        self._is_over = False

    async def take(self) -> None:
        self._tools.read_messages()
        turn = self._connection.prompt(
            self._history.news(self._tools.manual, self._connection.takes_images)
        )
        try:
            await self._follow()
            by_itself, words = self._is_over, self._transcript.words
            if by_itself:
                turn.result()
                self._call = self._tools.call_in(words)
        finally:
            try:
                await self._stop()
            finally:
                answered = turn.done() and not (turn.cancelled() or turn.exception())
                self._transcript.close(turn.result().usage if answered else None, self._call)
        if by_itself and not self._call:
            self._tools.remind(words)

    async def _follow(self) -> None:
        """Until the turn is over, or has to be stopped."""
        while not (self._is_over or self._call):
            was_calling = bool(self._transcript.open_calls)
            if not await self._hear_in_time():
                return
            if self._unanswered:
                self._judge(self._unanswered[0])
            elif was_calling and not self._transcript.open_calls:
                self._agent.check_budgets()
                if self._agent.state.unread:
                    return

    async def _hear_in_time(self) -> bool:
        """False once the attempt's time is up. Silence before that is a TimeoutError."""
        limits, transcript = self._agent.services.recorder.state.limits, self._transcript
        patience = limits.model_timeout + (limits.command_timeout if transcript.open_calls else 0)
        left = limits.attempt_timeout - self._agent.state.seconds - transcript.unrecorded_seconds
        ends_first = transcript.has_begun and left < patience
        try:
            async with asyncio.timeout(left if ends_first else patience):
                self._receive(await self._connection.arrivals.get())
        except TimeoutError:
            if not ends_first:
                raise
            return False
        return left > 0

    def _receive(self, arrival: object) -> None:
        if isinstance(arrival, PendingPermission):
            self._unanswered.append(arrival)
        elif arrival is self._connection.turn:
            self._is_over = True
        else:
            self._transcript.note(arrival)

    def _judge(self, request: PendingPermission) -> None:
        action = self._transcript.asked(request.call)
        if not self._may(action):
            self._call = PERMISSION, action.model_dump_json(exclude_defaults=True)
            return
        stamp = self._agent.stamp
        self._agent.record(ev.ToolStarted(**stamp, tool=action.tool, summary=action.summary))
        self._unanswered.pop(0).granted.set_result(True)

    def _may(self, action: Action) -> bool:
        self._history.catch_up()
        granted = self._agent.services.recorder.masker.mask(action.summary) in self._history.grants
        verdict = action.verdict(self._agent)
        return verdict.action == "allow" or (verdict.action == "ask" and granted)

    async def _stop(self) -> None:
        """An agent that does not stop in time is left busy, and its process is ended."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_TO_STOP):
                if not self._is_over:
                    await self._connection.cancel()
                while not self._is_over:
                    while self._unanswered:
                        self._unanswered.pop().granted.set_result(False)
                    self._receive(await self._connection.arrivals.get())
