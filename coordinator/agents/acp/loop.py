"""An outside agent's loop. Like our own, it can be left at any point."""

import asyncio
from contextlib import AsyncExitStack
from datetime import datetime
from typing import Any

from coordinator.agents.acp.history import WINDOW, History
from coordinator.agents.acp.presets import Program, programs_of
from coordinator.agents.acp.process import launched
from coordinator.agents.acp.session import mark_unsaved, open_session
from coordinator.agents.acp.tool_server import ToolServer
from coordinator.agents.acp.tools import OutsideTools
from coordinator.agents.acp.turn import Turn
from coordinator.agents.acp.usage_limit import UsageLimit
from coordinator.agents.agent import Agent, Stuck
from coordinator.agents.brief import introduction
from coordinator.agents.loop import make_room
from coordinator.agents.tools.registry import offered_to
from coordinator.domain.session import events as ev
from coordinator.domain.text import clipped, first_line
from coordinator.journal.logs import Mark


async def run_loop(agent: Agent) -> dict[str, Any]:
    """Work until the agent has submitted. Raises Waiting or Stuck."""
    programs = programs_of(agent)
    if not agent.state.role:
        agent.record(await introduction(agent, programs[0].name, WINDOW))
    history = History(agent)
    tools = OutsideTools(agent, history, await offered_to(agent))
    while await tools.needs_a_turn():
        program = await _first_available(agent, programs)
        try:
            await _take_turns(agent, program, history, tools)
        except UsageLimit as limit:
            agent.services.usage_limits[program.name] = limit
            agent.log.line(Mark.NOTICE, f"{program.name} says: {first_line(str(limit), 300)}")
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
        await open_session(agent, connection, history)
        while not connection.is_busy and await tools.needs_a_turn():
            if not history.is_briefed:  # it is about to be told all that has happened
                make_room(agent, history, [])
            mark_unsaved(agent)  # until its program is closed in good order
            turn = Turn(agent, connection, history, tools)
            await turn.take()
            if turn.lacks_our_tools:
                tools.note_unreached(program.name)
                return  # so that it is started again
            if program.forgets:
                return  # so that a new session is told it all


async def _first_available(agent: Agent, programs: list[Program]) -> Program:
    """A usage limit is a pause: the fallback goes on, or else whichever comes back first."""
    now, first, limits = _now(), programs[0], agent.services.usage_limits
    until = {
        each.name: limits[each.name].until if each.name in limits else now for each in programs
    }
    resets = {name: max(time, now) for name, time in until.items() if time}
    if not resets:  # forgotten, so that they are tried again once the person has seen to it
        said = [f"{name} says: {clipped(str(limits.pop(name)), 600)}" for name in until]
        raise Stuck(agent, "\n".join(said), by_provider=True)
    name = min(resets, key=resets.__getitem__)
    if resets.get(first.name) != now:
        cause = f"{first.name} has reached its usage limit"
        if first.name in resets:
            cause += f", until about {resets[first.name].astimezone():%a %H:%M}"
        cause += "" if name == first.name else f", so {name} takes over"
        wait = (resets[name] - now).total_seconds()
        agent.record(ev.ModelRetried(**agent.stamp, cause=cause, wait=wait, rate_limited=True))
        agent.log.line(Mark.NOTICE, f"{cause}.")
    while _now() < resets[name]:  # by the clock, since a laptop may sleep meanwhile
        await asyncio.sleep(min((resets[name] - _now()).total_seconds(), 60))
    return next(program for program in programs if program.name == name)


def _now() -> datetime:
    return datetime.now().astimezone()
