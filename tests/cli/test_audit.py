import json
import sqlite3
from contextlib import closing

import pytest

from coordinator.client.audit import verify_session
from coordinator.journal.audit import Tampered
from coordinator.journal.store import chain
from coordinator.workspace.git.locate import locate
from tests.support.team import one_file

TAMPERINGS = {
    "UPDATE events SET data = replace(data, 'standing', 'person') WHERE type = 'RequestAnswered'": (
        r"\(RequestAnswered\) was changed"
    ),
    "UPDATE events SET at = at + 1 WHERE seq = 4": "Event 4 .* was changed",
    "DELETE FROM events WHERE seq = 5": "Event 5 was removed",
    "DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)": "on were removed",
    "DELETE FROM events WHERE seq > 9; UPDATE sqlite_sequence SET seq = 9": "Commit .* cut short",
    "DELETE FROM events; DELETE FROM sqlite_sequence": "from 1 on were removed",
    "UPDATE events SET seq = seq - 99 WHERE seq IN (5, 6);"
    "UPDATE events SET seq = -88 - seq WHERE seq < 0": "Event 5 .* moved",
    "UPDATE events SET data = CAST(x'ff' AS TEXT) WHERE seq = 3": "cannot be read",
    "DROP TABLE events": "cannot be read",
}


@pytest.fixture
async def landed(team):
    team.plans(one_file("tax"))
    await team.run("plan", "land")
    team.answer("patch", "approve")
    await team.run("land")
    return team


async def test_the_trail_says_who_did_what_and_can_be_filtered(landed):
    lines = landed.cli("audit").splitlines()

    def has(*words):
        return any(all(word in line for word in words) for line in lines)

    assert len(lines) == landed.state.seq
    assert has("standing answer ", "approve plan-") and has("person", "approve patch-")
    assert has("role executor", "model openai/scripted", "prompt ")
    assert has("write_file tax.py -> Wrote")
    filters = ("--task", "tax", "--role", "reviewer", "--type", "toolfinished")
    (event,) = map(json.loads, landed.cli("audit", "--json", *filters).splitlines())
    assert event["tool"] == "submit_review"
    assert "ToolFinished" in landed.cli("audit", "--type", "ToolDone", exits=2)


async def test_verify_finds_every_kind_of_tampering(landed):
    location, folder = locate(landed.repo.path), landed.session.folder
    assert 0 < verify_session(location, folder).sealed < landed.state.seq
    with closing(sqlite3.connect(folder.journal)) as real, closing(sqlite3.connect("")) as copy:
        real.backup(copy)
        for statements, message in TAMPERINGS.items():
            real.executescript(statements)
            with pytest.raises(Tampered, match=message):
                verify_session(location, folder)
            copy.backup(real)


async def test_a_chain_rewritten_whole_shows_in_the_commits_even_if_it_no_longer_parses(landed):
    assert "is whole" in landed.cli("audit", "--verify")
    database, hash = landed.session.journal.database, ""
    database.execute("UPDATE events SET data = '{' WHERE seq = 1")
    for row in database.execute("SELECT seq, at, type, agent, data FROM events").fetchall():
        hash = chain(hash, *row)
        database.execute("UPDATE events SET hash = ? WHERE seq = ?", (hash, row[0]))

    verdict = json.loads(landed.cli("audit", "--verify", "--json", exits=1))
    assert not verdict["intact"] and landed.repo.head[:10] in verdict["problem"]
    assert "--verify" in landed.cli("audit", exits=2)
