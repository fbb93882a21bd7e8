"""An outside agent's loop. Like our own, it can be left at any point."""

import asyncio
from contextlib import AsyncExitStack
from datetime import datetime
from typing import Any

from coordinator.agents.acp.connection import AcpConnection
from coordinator.agents.acp.history import WINDOW, History
from coordinator.agents.acp.presets import Program, programs_of
from coordinator.agents.acp.process import launched
from coordinator.agents.acp.tool_server import ToolServer
from coordinator.agents.acp.tools import OutsideTools
from coordinator.agents.acp.turn import Turn
from coordinator.agents.acp.usage_limit import UsageLimit
from coordinator.agents.agent import Agent
from coordinator.agents.brief import introduction
from coordinator.agents.tools.registry import offered_to
from coordinator.domain.session import events as ev
from coordinator.journal.logs import Mark


async def run_loop(agent: Agent) -> dict[str, Any]:
    """Work until the agent has submitted. Raises Waiting or Stuck."""
    programs = programs_of(agent)
    if not agent.state.role:
        agent.record(await introduction(agent, programs[0].name, WINDOW))
    history = History(agent)
    tools = OutsideTools(agent, history, run_loop, await offered_to(agent))
    resets = {program.name: _now() for program in programs}
    while await tools.needs_a_turn():
        program = await _first_available(agent, programs, resets)
        try:
            await _take_turns(agent, program, history, tools)
        except UsageLimit as limit:
            resets[program.name] = limit.until
    assert agent.state.submission is not None
    return agent.state.submission


async def _take_turns(
    agent: Agent, program: Program, history: History, tools: OutsideTools
) -> None:
    async with AsyncExitStack() as stack:
        server = None
        if program.mcp:
            server = await stack.enter_async_context(ToolServer(tools.offers).running())
        connection = await stack.enter_async_context(launched(agent, program, server))
        await _open_session(agent, connection, history)
        while not connection.is_busy and await tools.needs_a_turn():
            await Turn(agent, connection, history, tools).take()
            if program.forgets:
                return  # so that a new session is told it all


async def _first_available(
    agent: Agent, programs: list[Program], resets: dict[str, datetime]
) -> Program:
    """A usage limit is a pause: the fallback goes on, or else whichever comes back first."""
    now, first = _now(), programs[0]
    program = min(programs, key=lambda each: max(resets[each.name], now))
    if resets[first.name] > now:
        wait = max((resets[program.name] - now).total_seconds(), 0)
        until = resets[first.name].astimezone()
        cause = f"{first.name} has reached its usage limit, until about {until:%a %H:%M}"
        cause += "" if program is first else f", so {program.name} takes over"
        agent.record(ev.ModelRetried(**agent.stamp, cause=cause, wait=wait, rate_limited=True))
        agent.log.line(Mark.NOTICE, f"{cause}.")
        while _now() < resets[program.name]:  # by the clock, since a laptop may sleep meanwhile
            await asyncio.sleep(min((resets[program.name] - _now()).total_seconds(), 60))
    return program


def _now() -> datetime:
    return datetime.now().astimezone()


async def _open_session(agent: Agent, connection: AcpConnection, history: History) -> None:
    """A session belongs to one program and one folder, and a reader's folder is only borrowed."""
    recorder, place = agent.services.recorder, [connection.program.name, connection.folder]
    note = f"place of {agent.id}"
    remembers = history.is_briefed and not connection.program.forgets
    goes_on = remembers and recorder.journal.note(note) == place
    earlier = agent.state.outside_session if goes_on else None
    async with asyncio.timeout(recorder.state.limits.model_timeout):
        continued = await connection.open(earlier)
    if not continued:
        facts = {"session": connection.session, "steers": connection.steers}
        agent.record(ev.OutsideSessionOpened(**agent.stamp, **facts))
        recorder.journal.set_note(note, place)
