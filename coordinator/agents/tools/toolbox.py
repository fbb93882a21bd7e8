"""The tools that an agent is offered, and what happens around each call."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from coordinator.agents.agent import Agent
from coordinator.agents.conversation import Conversation, ToolCall
from coordinator.agents.permissions import Refused
from coordinator.agents.steering import refuse_if_overtaken
from coordinator.agents.submit import accepted, schema_of
from coordinator.agents.tools.base import Offer, Result, Tool, ToolContext
from coordinator.agents.tools.files import ApplyPatch
from coordinator.agents.tools.shell import Run
from coordinator.domain.session import events as ev
from coordinator.domain.text import first_line
from coordinator.journal.logs import HeldLog, Mark
from coordinator.journal.recorder import Waiting
from coordinator.workspace.files import FileRefused

AT_ONCE = 8  # calls
WITH_FILES_ALONE = (  # these need no worktree that is set up
    *("list_files", "search", "read_file", "edit_file", "write_file", "apply_patch"),
    *("retrieve", "request_scope", "ask", "replan"),
)


class Toolbox:
    def __init__(self, agent: Agent, conversation: Conversation, offers: Sequence[Offer]) -> None:
        self._agent, self._conversation = agent, conversation
        self._logged: ToolCall | None = None  # an interrupted call comes again, to be closed
        self._offers = {offer.name: offer for offer in offers}
        contract = schema_of(agent.role.contract)
        if "look" not in self._offers:  # then no page could be captured either
            fields = {name: it for name, it in contract["properties"].items() if name != "pages"}
            contract = contract | {"properties": fields}
        submit = {
            "name": agent.role.submit_tool,
            "description": "End your work with this, as your last call.",
            "parameters": contract,
        }
        self.schemas = [
            *(offer.schema for offer in offers),
            {"type": "function", "function": submit},
        ]

    async def use(self, call: ToolCall) -> None:
        """Carry out the first pending call, and record its result.

        If it only reads, those after it that only read run beside it. The journal and the log
        get them all in order.
        """
        agent = self._agent
        if agent.role.writes and not agent.worktree.path.is_dir():
            raise Waiting  # deleted by hand; the next job makes it again
        work = agent.task.candidates[agent.job.candidate] if agent.task else None
        is_bare = work and work.agent == agent.id and work.worktree and not work.worktree.set_up
        if is_bare and call.name not in WITH_FILES_ALONE:
            agent.log.line(Mark.NOTICE, f"`{call.name}` waits for setup and the baseline checks.")
            agent.record(ev.SetupAwaited(task=str(agent.job.task), candidate=agent.job.candidate))
            raise Waiting
        beside = [*takewhile(self._only_reads, self._conversation.pending)][1:AT_ONCE]
        logs = [HeldLog(agent.log) for _ in beside]
        first = ToolContext(agent, call, self._conversation)
        running = [
            asyncio.create_task(
                self._carry_out(replace(first, agent=replace(agent, log=log), call=it))
            )
            for it, log in zip(beside, logs, strict=True)
        ]
        try:
            agent.record(*await self._carry_out(first))
            for log, task in zip(logs, running, strict=True):
                log.release()
                agent.record(*await task)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        if agent.task and agent.task.outcome:
            raise Waiting  # it gave its task up

    def _only_reads(self, call: ToolCall) -> bool:
        return call.name in self._offers and self._offers[call.name].only_reads

    async def _carry_out(self, use: ToolContext) -> list[ev.Event]:
        agent, call, began, summary = use.agent, use.call, time.monotonic(), ""
        try:
            try:
                tool = self._tool_for(call)
                summary = tool.summary if tool else ""
            finally:
                if not (call.started and call is self._logged):
                    agent.log.line(Mark.CALL, f"{call.name} {first_line(summary, 300)}")
                self._logged = call
            refuse_if_overtaken(agent, call)
            result = await (tool.run(use) if tool else self._submit(call))
        except Refused as refusal:
            result = self._refused(refusal)
        except FileRefused as refusal:
            result = self._refused(Refused(str(refusal)))
        agent.log.line(Mark.FAILED if result.failed else Mark.DONE, first_line(result.gist, 300))
        finished = ev.ToolFinished(
            **agent.stamp,
            call_id=call.id,
            tool=call.name,
            summary=summary,
            result=result.text,
            failed=result.failed,
            from_person=result.from_person,
            image=result.image,
            seconds=time.monotonic() - began,
        )
        return [finished, *result.events]

    def _tool_for(self, call: ToolCall) -> Tool | None:
        """None stands for the submission."""
        if call.defect:
            raise Refused(call.defect, "schema")
        if call.name == self._agent.role.submit_tool:
            return None
        if call.name not in self._offers:
            names = ", ".join(schema["function"]["name"] for schema in self.schemas)
            raise Refused(f"You have no tool {call.name!r}. Yours are: {names}.", "schema")
        tool = self._offers[call.name].read(call.arguments)
        if isinstance(tool, Run) and "apply_patch" in self._offers:
            return ApplyPatch.from_command(tool.command) or tool
        return tool

    async def _submit(self, call: ToolCall) -> Result:
        if len(self._conversation.pending) > 1 or self._conversation.reply_went_wrong:
            raise Refused("Not accepted. Read the results of your other calls, then submit alone.")
        event = await accepted(self._agent, call.arguments)
        return Result("Submitted.", str(event.payload.get("summary", "")), events=[event])

    def _refused(self, refusal: Refused) -> Result:
        why, events = str(refusal), list[ev.Event]()
        if refusal.guard:
            events.append(ev.GuardTripped(**self._agent.stamp, guard=refusal.guard, detail=why))
        gist = " ".join(why.split())
        return Result(why, gist, failed=True, from_person=refusal.by_person, events=events)
