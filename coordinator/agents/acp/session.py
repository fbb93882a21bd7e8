"""Continuing the session that an outside agent has saved, or beginning a new one.

A session belongs to one program and one folder, and a reader's folder is only borrowed. So a note
in the journal says where the session can go on, if anywhere.

Programs save with a delay, so one that is cut off loses its last steps. An agent that calls our
tools is then told it all anew, from the journal. Any other goes on with what it has saved, which
is still more than we could tell it.
"""

import asyncio

from coordinator.agents.acp.connection import AcpConnection
from coordinator.agents.acp.history import History
from coordinator.agents.agent import Agent
from coordinator.domain.session import events as ev


async def open_session(agent: Agent, connection: AcpConnection, history: History) -> None:
    recorder, place = agent.services.recorder, _place(connection)
    remembers = history.is_briefed and not connection.program.forgets
    goes_on = remembers and recorder.journal.note(_note(agent)) == place
    earlier = agent.state.outside_session if goes_on else None
    async with asyncio.timeout(recorder.state.limits.model_timeout):
        continued = await connection.open(earlier)
    if not continued:
        facts = {"session": connection.session, "steers": connection.steers}
        agent.record(ev.OutsideSessionOpened(**agent.stamp, **facts))
    recorder.journal.set_note(_note(agent), None if connection.server else place)


def keep_session(agent: Agent, connection: AcpConnection) -> None:
    """Call this once the program has had its time to save."""
    if connection.has_answered:
        agent.services.recorder.journal.set_note(_note(agent), _place(connection))


def _note(agent: Agent) -> str:
    return f"place of {agent.id}"


def _place(connection: AcpConnection) -> list[str]:
    return [connection.program.name, connection.folder]
