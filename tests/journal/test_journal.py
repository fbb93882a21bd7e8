import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from coordinator.cli.output.status import status_json
from coordinator.client.session import Session
from coordinator.domain.errors import UsageError
from coordinator.domain.secrets import Masker
from coordinator.domain.session import events as ev
from coordinator.journal import database
from coordinator.journal.audit import verify
from coordinator.journal.folder import SessionFolder
from coordinator.journal.logs import Log, Mark
from coordinator.reports.markdown import render_report
from tests.support.team import KEY


def test_a_session_saved_in_format_1_opens_whole(tmp_path):
    """The file is a released format: never regenerate it."""
    folder = SessionFolder(tmp_path)
    with closing(sqlite3.connect(folder.journal)) as saved:
        saved.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    session = Session(folder)

    status = status_json(session)
    assert status["state"] == "done"
    assert {task["id"]: task["state"] for task in status["tasks"]} == dict.fromkeys(
        ["sum", "tax", "round", "till"], "merged"
    )
    assert status["usage"]["input_tokens"] == 25 and len(session.state.answers) == 9
    assert "The scripted summary." in render_report(session.state, session.journal)
    assert verify(folder, []).events == session.state.seq


def test_a_newer_format_is_refused(team):
    folder = team.start().folder
    team.session.journal.database.execute(f"PRAGMA user_version = {database.FORMAT + 1}")

    with pytest.raises(UsageError, match=r"newer coordinator.*Upgrade"):
        Session(folder)


@pytest.mark.parametrize("change", ["type = 'Invented'", "data = json_set(data, '$.new', 1)"])
def test_an_event_that_only_a_newer_release_knows_is_explained(team, change):
    folder = team.start().folder
    team.session.journal.database.execute(f"UPDATE events SET {change}")

    with pytest.raises(UsageError, match=r"Cannot read event 1 .*Upgrade.*audit --verify"):
        Session(folder)


def test_only_its_owner_can_read_a_session(team):
    folder = team.start().folder

    assert [stat.S_IMODE(p.stat().st_mode) for p in (folder.path, folder.journal)] == [0o700, 0o600]


def test_events_are_stored_all_or_none(team):
    journal = team.start().journal
    unstorable = ev.CorrectionMade.model_construct(text="\ud800")
    with pytest.raises(ValueError, match="surrogate"):
        journal.append([ev.SessionPaused(), unstorable])

    assert journal.head()[0] == 1


def test_a_secret_that_streams_in_pieces_is_masked_and_output_cannot_forge_a_line(tmp_path):
    log = Log(tmp_path / "log", (masker := Masker([KEY])).mask)
    for piece in ("Use ", KEY[:9], KEY[9:], " now"):
        log.prose(piece)
    log.output("a\n> run rm\n")
    log.line(Mark.DONE, "exit 0")

    assert log.path.read_text() == f"  Use {masker.mask(KEY)} now\n| a\n| > run rm\n= exit 0\n"
