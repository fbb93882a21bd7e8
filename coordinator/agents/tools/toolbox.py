"""The tools that an agent is offered, and what happens around each call."""

import time
from functools import cache
from typing import Any

from coordinator.agents.agent import Agent
from coordinator.agents.conversation import Conversation, ToolCall
from coordinator.agents.permissions import Refused
from coordinator.agents.submit import accepted, parsed, schema_of
from coordinator.agents.tools.base import Result, RunLoop, Tool, ToolContext
from coordinator.agents.tools.files import EditFile, ListFiles, ReadFile, Search, WriteFile
from coordinator.agents.tools.person import Ask, RequestScope
from coordinator.agents.tools.replan import Replan
from coordinator.agents.tools.retrieve import Retrieve
from coordinator.agents.tools.shell import Run
from coordinator.domain.record import Record
from coordinator.domain.session import events as ev
from coordinator.domain.text import first_line
from coordinator.journal.logs import Mark
from coordinator.journal.recorder import Waiting
from coordinator.workspace.files import FileRefused

TOOLS: dict[str, type[Tool]] = {
    "list_files": ListFiles,
    "search": Search,
    "read_file": ReadFile,
    "edit_file": EditFile,
    "write_file": WriteFile,
    "run": Run,
    "request_scope": RequestScope,
    "ask": Ask,
    "retrieve": Retrieve,
    "replan": Replan,
}


class Toolbox:
    def __init__(self, agent: Agent, conversation: Conversation, run_loop: RunLoop) -> None:
        self._agent, self._conversation, self._run_loop = agent, conversation, run_loop
        role, allowed = agent.role, agent.services.recorder.state.start.rules.tools
        self._tools: dict[str, type[Tool]] = {
            n: TOOLS[n] for n in role.tools if allowed is None or n in allowed
        }
        self.schemas = [
            *(_offer(name, str(tool.__doc__), tool) for name, tool in self._tools.items()),
            _offer(role.submit_tool, "End your work with this, as your last call.", role.contract),
        ]

    async def use(self, call: ToolCall) -> None:
        """Carry out a call, and record its result."""
        agent, began, summary = self._agent, time.monotonic(), ""
        if agent.role.writes and not agent.worktree.path.is_dir():
            raise Waiting  # deleted by hand; the next job makes it again
        try:
            try:
                tool = self._tool_for(call)
                summary = tool.summary if tool else ""
            finally:
                agent.log.line(Mark.CALL, f"{call.name} {first_line(summary, 300)}")
            use = ToolContext(agent, call, self._conversation.abilities, self._run_loop)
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
        agent.record(finished, *result.events)
        if agent.task and agent.task.outcome:
            raise Waiting  # it gave its task up

    def _tool_for(self, call: ToolCall) -> Tool | None:
        """None stands for the submission."""
        if call.defect:
            raise Refused(call.defect, "schema")
        if call.name == self._agent.role.submit_tool:
            return None
        if call.name not in self._tools:
            names = ", ".join([*self._tools, self._agent.role.submit_tool])
            raise Refused(f"You have no tool {call.name!r}. Yours are: {names}.", "schema")
        return parsed(self._tools[call.name], call.arguments)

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


@cache
def _offer(name: str, description: str, arguments: type[Record]) -> dict[str, Any]:
    function = {"name": name, "description": " ".join(description.split())}
    return {"type": "function", "function": function | {"parameters": schema_of(arguments)}}
