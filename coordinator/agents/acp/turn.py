"""One turn of an outside agent.

The protocol can give no reason for a refusal, and agents give up on a call that takes long. So
whatever has to be explained, waited for or asked of a person ends the turn.
"""

import asyncio
import re
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from mimetypes import guess_type

from mcp.types import ImageContent

from coordinator.agents.acp.connection import AcpConnection, PendingPermission
from coordinator.agents.acp.history import History
from coordinator.agents.acp.permissions import PERMISSION, Action
from coordinator.agents.acp.tool_server import ServedCall
from coordinator.agents.acp.tools import OutsideTools
from coordinator.agents.acp.transcript import TurnRecorder
from coordinator.agents.acp.usage_limit import limit_in
from coordinator.agents.agent import Agent, Stuck
from coordinator.agents.budgets import check_budgets
from coordinator.domain.session import events as ev
from coordinator.domain.text import clipped

SECONDS_TO_DELIVER = 2
SECONDS_TO_STOP = 5
SECONDS_TO_ANSWER = 20  # Codex waits 30 for a call, and Claude 60
FAILURES_WITHOUT_TOOLS = 3
LATER = "This takes a while. Your turn ends here, and the next message brings the result."
PROVIDER_ERROR = re.compile(r'(?m)^(\{"error"|exceeded retry limit, |unexpected status \d).*\s*\Z')
NOT_RUN = "This call was not made, because your turn has ended."


class Turn:
    def __init__(
        self, agent: Agent, connection: AcpConnection, history: History, tools: OutsideTools
    ) -> None:
        self._agent, self._connection = agent, connection
        self._history, self._tools = history, tools
        self._transcript = TurnRecorder(agent, connection.program, history.spent)
        self._call: tuple[str, str] | None = None  # of one of our tools, which ends the turn
        self._unanswered: list[PendingPermission | ServedCall] = []
        self._using: asyncio.Task[None] | None = None  # a served call that outlasts the turn
        self._is_over = False

    @property
    def lacks_our_tools(self) -> bool:
        """A program tries our server once, and goes on without a word if that fails."""
        server = self._connection.server
        if not server or server.was_called or self._call:
            return False
        keeps_failing = self._transcript.failures >= FAILURES_WITHOUT_TOOLS
        if server.was_listed:  # an agent with tools of its own may just be running failing tests
            return keeps_failing and self._connection.program.kept_apart
        return keeps_failing or self._is_over

    async def take(self) -> None:
        listeners = self._agent.services.recorder.listeners
        listeners.append(self._notice)
        try:
            await self._converse()
            if self._using:
                await self._using
        finally:
            listeners.remove(self._notice)
            if self._using:
                self._using.cancel()
                await asyncio.gather(self._using, return_exceptions=True)

    async def _converse(self) -> None:
        self._tools.read_messages()
        served = self._connection.server is not None
        news = self._history.news(self._tools.manual(served), self._connection.takes_images)
        turn = self._connection.prompt(news)
        try:
            await self._follow()
            by_itself, words = self._is_over, self._transcript.words
            if by_itself:
                reason = turn.result().stop_reason
                self._call = self._tools.call_in(words)
        finally:
            try:
                await self._stop()
            finally:
                answered = turn.done() and not (turn.cancelled() or turn.exception())
                usage = turn.result().usage if answered else None
                self._transcript.close(usage, self._call, owed=self._using is not None)
        if by_itself and not self._call:
            self._require_no_trouble(reason, words)
            if not self.lacks_our_tools:
                self._tools.remind(words, served, cut_short=reason.startswith("max_"))

    def _require_no_trouble(self, reason: str, words: str) -> None:
        """Codex gives its provider's error as its own last line."""
        error = PROVIDER_ERROR.search(words)
        if error and (limit := limit_in(error[0], datetime.now().astimezone())):
            raise limit
        if reason == "refusal" or error:
            what = "refused to go on" if reason == "refusal" else "reports an error"
            why = f"{self._connection.program.name} {what}: {clipped(words.strip(), 600)}"
            raise Stuck(self._agent, why, by_provider=True)

    def _notice(self, entry: ev.Entry) -> None:
        if isinstance(entry.event, ev.MessageQueued) and entry.event.agent == self._agent.id:
            self._connection.arrivals.put_nowait(entry.event)

    async def _follow(self) -> None:
        """Until the turn is over, or has to be stopped."""
        while not (self._is_over or self._call or self._using or self.lacks_our_tools):
            was_calling = bool(self._transcript.open_calls)
            if not await self._hear_in_time():
                return
            has_called = was_calling and not self._transcript.open_calls
            match self._unanswered:
                case [PendingPermission() as request, *_]:
                    self._judge(request)
                case [ServedCall() as call, *_]:
                    await self._serve(call)
                    has_called = True
            if self._agent.state.submission is not None:
                return
            if has_called:
                check_budgets(self._agent)
            if self._agent.state.unread and not (self._using or await self._steer()) and has_called:
                return

    async def _hear_in_time(self) -> bool:
        """False once the attempt's time is up. Silence before that is a TimeoutError."""
        limits, transcript = self._agent.services.recorder.state.limits, self._transcript
        # An agent says nothing while its model writes a long call, or while a command runs.
        patience = limits.model_timeout + (limits.command_timeout if transcript.has_begun else 0)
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
        if isinstance(arrival, PendingPermission | ServedCall):
            self._unanswered.append(arrival)
        elif arrival is self._connection.turn:
            self._is_over = True
        else:
            self._transcript.note(arrival)

    async def _steer(self) -> bool:
        unread = list(self._agent.state.unread)
        if not self._connection.steers or self._is_over or self._call:
            return False
        async with asyncio.timeout(self._agent.services.recorder.state.limits.model_timeout):
            heard = await self._connection.steer("\n\n".join(message.text for message in unread))
        if heard and unread == self._agent.state.unread:
            self._tools.read_messages()
        return heard

    async def _serve(self, call: ServedCall) -> None:
        self._tools.check_progress()
        self._unanswered.remove(call)
        self._transcript.called(call.name, call.arguments)
        self._history.catch_up()
        pending = self._history.pending[0]
        pending.arguments = call.arguments  # the journal's copy is masked
        self._using = asyncio.create_task(self._tools.use(pending))
        await asyncio.wait(
            [self._using], timeout=call.arrived + SECONDS_TO_ANSWER - time.monotonic()
        )
        if not self._using.done() or self._using.exception():
            return call.reply(LATER)
        self._using = None
        self._transcript.answered()
        self._history.catch_up()
        result = self._history.last_result
        assert result
        return call.reply(result.result, result.failed, self._image(result.image))

    def _image(self, name: str | None) -> ImageContent | None:
        if not name:
            return None
        data = (self._agent.services.recorder.folder.attachments / name).read_bytes()
        kind = guess_type(name)[0] or "image/png"
        return ImageContent(type="image", data=b64encode(data).decode(), mime_type=kind)

    def _judge(self, request: PendingPermission) -> None:
        if not (self._connection.server and self._transcript.is_served(request.call)):
            action = self._transcript.asked(request.call)
            if not self._may(action):
                self._call = PERMISSION, action.model_dump_json(exclude_defaults=True)
                self._unanswered.remove(request)
                return request.answer.set_result("reject_once")
            stamp = self._agent.stamp
            self._agent.record(ev.ToolStarted(**stamp, tool=action.tool, summary=action.summary))
        self._unanswered.remove(request)
        return request.answer.set_result("allow_once")

    def _may(self, action: Action) -> bool:
        self._history.catch_up()
        granted = self._agent.services.recorder.masker.mask(action.summary) in self._history.grants
        verdict = action.verdict(self._agent)
        return verdict.action == "allow" or (verdict.action == "ask" and granted)

    async def _stop(self) -> None:
        """An agent that does not stop in time is left busy, and its process is ended."""
        # Stopped before our answer arrives, it would tell its model that the call was refused.
        async with _at_most(SECONDS_TO_DELIVER):
            while self._transcript.awaits_a_result and not self._is_over:
                await self._hear_and_refuse()
        if self._connection.program.forgets and self._agent.state.submission is not None:
            async with _at_most(SECONDS_TO_ANSWER):  # for its count of tokens
                await self._hear_to_the_end()
        if not self._is_over:
            async with _at_most(SECONDS_TO_STOP):
                await self._connection.cancel()
                await self._hear_to_the_end()

    async def _hear_to_the_end(self) -> None:
        while not self._is_over:
            await self._hear_and_refuse()

    async def _hear_and_refuse(self) -> None:
        while self._unanswered:
            if isinstance(request := self._unanswered.pop(), ServedCall):
                request.reply(NOT_RUN, failed=True)
            else:
                request.answer.set_result("cancelled")
        self._receive(await self._connection.arrivals.get())


@asynccontextmanager
async def _at_most(seconds: float) -> AsyncIterator[None]:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            yield
