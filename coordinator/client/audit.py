"""Reading a journal as an audit trail. Nothing here trusts the folded state."""

from collections.abc import Collection, Iterator
from contextlib import closing
from difflib import get_close_matches

from coordinator.domain.errors import UsageError
from coordinator.domain.session import events as ev
from coordinator.journal.audit import TRAILER, Verified, verify
from coordinator.journal.folder import SessionFolder
from coordinator.journal.store import Journal
from coordinator.workspace.git.locate import Location
from coordinator.workspace.git.repository import Repository


def verify_session(location: Location, folder: SessionFolder) -> Verified:
    """Raises Tampered."""
    # Every ref is searched, since a rewritten journal could name any branch.
    everywhere = ["--all", "--fixed-strings", f"--grep={TRAILER}: {folder.id}"]
    return verify(folder, Repository(location).trailers(TRAILER, everywhere))


def trail(
    folder: SessionFolder,
    *,
    task: str | None,
    role: str | None,
    agent: str | None,
    types: Collection[str],
) -> Iterator[ev.Entry]:
    """The entries that pass every filter given."""
    wanted = tuple(map(_type_named, types)) or ev.Event
    roles: dict[str | None, str] = {}
    for entry in _entries(folder):
        event = entry.event
        by = event.agent if isinstance(event, ev.AgentEvent) else None
        if isinstance(event, ev.AgentStarted):
            roles[by] = event.role
        its_role = event.role if isinstance(event, ev.PatchReviewed) else roles.get(by)
        fits = task in (None, _task_of(event)) and role in (None, its_role) and agent in (None, by)
        if fits and isinstance(event, wanted):
            yield entry


def _task_of(event: ev.Event) -> str | None:
    return event.request.task if isinstance(event, ev.RequestOpened) else event.task


def _entries(folder: SessionFolder) -> Iterator[ev.Entry]:
    with closing(Journal(folder.journal)) as journal:
        yield from journal.entries()


def _type_named(name: str) -> type[ev.Event]:
    types = {known.lower(): type for known, type in ev.Event.types.items()}
    if name.lower() in types:
        return types[name.lower()]
    nearest = (types[near].__name__ for near in get_close_matches(name.lower(), types, cutoff=0))
    raise UsageError(f"There is no event type {name!r}. The nearest: {', '.join(nearest)}.")
