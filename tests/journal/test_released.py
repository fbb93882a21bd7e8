"""Sessions that a release saved. The files are never regenerated."""

import sqlite3
from contextlib import closing
from pathlib import Path

from coordinator.cli.output.status import status_json, status_text
from coordinator.client.session import Session
from coordinator.domain.lifecycle.schedule import due_jobs
from coordinator.journal.audit import verify
from coordinator.journal.folder import SessionFolder


def test_a_session_that_the_release_could_no_longer_open_is_whole(tmp_path):
    """Saved by f575c23: b was cancelled, a plan replaced what it needs, and b was retried."""
    folder, dump = SessionFolder(tmp_path), Path(__file__).with_name("format-1-retried.sql")
    with closing(sqlite3.connect(folder.journal)) as saved:
        saved.executescript(dump.read_text(encoding="utf-8"))
    session = Session(folder)

    states = {task["id"]: task["state"] for task in status_json(session)["tasks"]}
    assert states == {"b": "blocked", "other": "waiting"}
    assert "blocked by a" in status_text(session) and due_jobs(session.state, ()) == []
    assert verify(folder, []).events == session.state.seq
