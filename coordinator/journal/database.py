"""The session's SQLite file and its format."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coordinator.domain.errors import UsageError

FORMAT = 1
SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, type TEXT NOT NULL,
    agent TEXT, data TEXT NOT NULL, hash TEXT NOT NULL
);
CREATE INDEX events_by_agent ON events (agent) WHERE agent IS NOT NULL;
CREATE INDEX events_by_type ON events (type);
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY, type TEXT NOT NULL, data TEXT NOT NULL,
    request TEXT UNIQUE, taken INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def create(path: Path) -> None:
    path.touch(mode=0o600, exist_ok=False)
    database = sqlite3.connect(path)
    database.executescript(SCHEMA)
    database.close()


def connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    try:
        (found,) = database.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise UsageError(f"Cannot read the journal {path}: {error}.") from error
    if found > FORMAT:
        raise UsageError(
            f"{path} was saved by a newer coordinator, in format {found}; this one reads up to "
            f"format {FORMAT}. Upgrade coordinator to open it."
        )
    # A commit outlives the process at once. Only `durable` ones wait for the disk as well.
    database.execute("PRAGMA synchronous = NORMAL")
    return database


@contextmanager
def transaction(database: sqlite3.Connection, durable: bool = False) -> Iterator[None]:
    if durable:
        database.execute("PRAGMA synchronous = FULL")
    try:
        with database:
            database.execute("BEGIN IMMEDIATE")
            yield
    finally:
        if durable:
            database.execute("PRAGMA synchronous = NORMAL")
