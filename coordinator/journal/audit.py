"""Finding out whether a journal is still as it was written."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

from coordinator.domain.errors import UsageError
from coordinator.journal.folder import SessionFolder
from coordinator.journal.store import Journal, chain

TRAILER = "Coordinator-Audit"


class Tampered(Exception):
    """The message says which event, or which commit shows it."""


@dataclass(frozen=True)
class Verified:
    events: int
    sealed: int  # a commit vouches for the events up to this one


def seal(journal: Journal, session: str) -> str:
    """The chain's head, as a commit's trailer carries it."""
    return _seal(session, *journal.head())


def verify(folder: SessionFolder, seals: Iterable[tuple[str, str]]) -> Verified:
    """Hold the chain against the (commit, seal) pairs that git knows. No event is parsed."""
    try:
        with closing(Journal(folder.journal)) as journal:
            hashes = _hashes(journal.database)
    except (sqlite3.Error, UsageError) as error:
        raise Tampered(f"The journal cannot be read: {error}") from error
    known = {_seal(folder.id, seq, hash): seq for seq, hash in enumerate(hashes, start=1)}
    sealed = 0
    for commit, found in seals:
        if not found.startswith(f"{folder.id} "):
            continue
        if found not in known:
            raise Tampered(
                f"Commit {commit[:10]} carries a head that is not in this chain: "
                "the journal was rewritten or cut short."
            )
        sealed = max(sealed, known[found])
    return Verified(len(hashes), sealed)


def _seal(session: str, seq: int, hash: str) -> str:
    return f"{session} {seq} {hash}"


def _hashes(database: sqlite3.Connection) -> list[str]:
    database.execute("BEGIN")  # one view of both tables, though an engine may be writing
    hashes = [""]
    rows = database.execute("SELECT seq, at, type, agent, data, hash FROM events ORDER BY seq")
    for seq, at, type, agent, data, hash in rows:
        if seq != len(hashes):
            raise Tampered(f"Event {len(hashes)} was removed or moved.")
        if hash != chain(hashes[-1], seq, at, type, agent, data):
            raise Tampered(f"Event {seq} ({type}) was changed or moved.")
        hashes.append(hash)
    counter = database.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchone()
    if len(hashes) == 1 or counter != (len(hashes) - 1,):
        raise Tampered(f"The events from {len(hashes)} on were removed.")
    return hashes[1:]
