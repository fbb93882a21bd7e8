"""An outside agent's loop. Like our own, it can be left at any point."""

import asyncio
from typing import Any

from coordinator.agents.acp.connection import AcpConnection
from coordinator.agents.acp.fenced_tools import FencedTools
from coordinator.agents.acp.history import WINDOW, History
from coordinator.agents.acp.presets import program_of
from coordinator.agents.acp.process import launched
from coordinator.agents.acp.turn import Turn
from coordinator.agents.agent import Agent
from coordinator.agents.brief import introduction
from coordinator.domain.session import events as ev


async def run_loop(agent: Agent) -> dict[str, Any]:
    """Work until the agent has submitted. Raises Waiting or Stuck."""
    program = program_of(agent)
    if not agent.state.role:
        agent.record(await introduction(agent, program.name, WINDOW))
    history = History(agent)
    tools = FencedTools(agent, history, run_loop)
    while await tools.needs_a_turn():
        async with launched(agent, program) as connection:
            await _open_session(agent, connection, history)
            while not connection.is_busy and await tools.needs_a_turn():
                await Turn(agent, connection, history, tools).take()
    assert agent.state.submission is not None
    return agent.state.submission


async def _open_session(agent: Agent, connection: AcpConnection, history: History) -> None:
    """A session belongs to one program and one folder, and a reader's folder is only borrowed."""
    recorder, place = agent.services.recorder, [connection.program.name, connection.folder]
    note = f"place of {agent.id}"
    goes_on = history.is_briefed and recorder.journal.note(note) == place
    earlier = agent.state.outside_session if goes_on else None
    async with asyncio.timeout(recorder.state.limits.model_timeout):
        continued = await connection.open(earlier)
    if not continued:
        agent.record(ev.OutsideSessionOpened(**agent.stamp, session=connection.session))
        recorder.journal.set_note(note, place)
