"""Continuing the session that an outside agent has saved, or beginning a new one.

Programs save with a delay, so one that is cut off loses its last steps. It then gets a new session,
which is told everything from the journal, unless it has used tools of its own: of that work, what
it has saved is still more than we could tell it.
"""

import asyncio

from coordinator.agents.acp.connection import AcpConnection
from coordinator.agents.acp.history import History
from coordinator.agents.agent import Agent
from coordinator.domain.session import events as ev


async def open_session(agent: Agent, connection: AcpConnection, history: History) -> None:
    """A session belongs to one program and one folder, and a reader's folder is only borrowed."""
    recorder, place = agent.services.recorder, [connection.program.name, connection.folder]
    note = f"place of {agent.id}"
    remembers = history.is_briefed and not connection.program.forgets
    is_worth_it = history.own_calls or not recorder.journal.note(_unsaved_key(agent))
    goes_on = remembers and is_worth_it and recorder.journal.note(note) == place
    earlier = agent.state.outside_session if goes_on else None
    async with asyncio.timeout(recorder.state.limits.model_timeout):
        continued = await connection.open(earlier)
    if not continued:
        facts = {"session": connection.session, "steers": connection.steers}
        agent.record(ev.OutsideSessionOpened(**agent.stamp, **facts))
        recorder.journal.set_note(note, place)


def mark_unsaved(agent: Agent) -> None:
    agent.services.recorder.journal.set_note(_unsaved_key(agent), True)


def mark_saved(agent: Agent) -> None:
    agent.services.recorder.journal.set_note(_unsaved_key(agent), False)


def _unsaved_key(agent: Agent) -> str:
    return f"unsaved session of {agent.id}"
