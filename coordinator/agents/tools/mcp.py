"""The tools of MCP servers. One that only reads just runs, and any other asks the person."""

import json
import re
from typing import TYPE_CHECKING, Any

from coordinator.agents.agent import Agent
from coordinator.agents.mcp_servers import ServerFailed
from coordinator.agents.permissions import Refused, require_approval
from coordinator.agents.tools.arguments import as_meant
from coordinator.agents.tools.base import Offer, Result, Tool, ToolContext
from coordinator.agents.tools.shell import INTERRUPTED
from coordinator.domain.secrets import has_mask
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import ToolRequest
from coordinator.domain.text import as_material, clipped, first_line
from coordinator.journal.logs import Mark

if TYPE_CHECKING:
    from mcp import types


class McpCall(Tool):
    server: str
    tool: str
    arguments: dict[str, Any]
    only_reads: bool

    @property
    def summary(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False)

    async def run(self, context: ToolContext) -> Result:
        agent, name = context.agent, context.call.name
        if has_mask(self.summary):
            raise Refused("Not called: it holds a mask, which is not the secret itself.", "policy")
        if not self.only_reads:
            if context.call.started:
                raise Refused(INTERRUPTED)
            self._ask_first(context)
            agent.record(ev.ToolStarted(**agent.stamp, tool=name, summary=self.summary))
        try:
            answer = await agent.services.mcp.call(self.server, self.tool, self.arguments)
        except ServerFailed as failure:
            raise Refused(f"{failure}. Whether the call took effect is unknown.") from None
        text = clipped(agent.services.recorder.masker.mask(_text(answer)), context.room)
        said = as_material(f"What {self.server} answered", text)
        return Result(said, first_line(text), failed=answer.is_error)

    def _ask_first(self, context: ToolContext) -> None:
        agent, name = context.agent, context.call.name
        if name not in agent.services.recorder.state.allowed_tools:
            request = ToolRequest(
                job=agent.job,
                agent=agent.id,
                subject=context.call.subject,
                tool=name,
                summary=f"{name} {self.summary}",
                reasons=[f"The MCP server {self.server} does not say that this tool only reads."],
                risk="medium",
            )
            require_approval(agent.services.recorder.ask(request))


async def mcp_offers(agent: Agent) -> list[Offer]:
    """A role that does not write gets only the tools that read."""
    servers, offers = agent.services.mcp, []
    own = agent.services.settings.roles.get(agent.role.name)
    wanted = agent.role.mcp if own is None or own.mcp is None else own.mcp
    for unknown in sorted(set(wanted) - {"*", *servers.configured}):
        agent.log.line(Mark.NOTICE, f"Your settings have no MCP server called {unknown}.")
    for server in (name for name in servers.configured if name in wanted or "*" in wanted):
        try:
            offers += [_offer(server, tool) for tool in await servers.tools(server)]
        except ServerFailed as failure:
            agent.log.line(Mark.NOTICE, f"{failure}. Its tools are left out.")
    return [offer for offer in offers if offer.only_reads or agent.role.writes]


def _offer(server: str, tool: "types.Tool") -> Offer:
    name = re.sub(r"[^\w-]", "_", f"{server}__{tool.name}", flags=re.ASCII)[:64]
    only_reads = bool(tool.annotations and tool.annotations.read_only_hint)

    def read(arguments: str) -> McpCall:
        given = as_meant(json.loads(arguments), tool.input_schema)
        return McpCall(server=server, tool=tool.name, arguments=given, only_reads=only_reads)

    return Offer(name, clipped(tool.description or "", 2000), tool.input_schema, only_reads, read)


def _text(answer: "types.CallToolResult") -> str:
    parts = (getattr(part, "resource", part) for part in answer.content)
    texts = [getattr(part, "text", None) or getattr(part, "uri", "[not text]") for part in parts]
    return "\n".join(map(str, texts)) or json.dumps(answer.structured_content)
