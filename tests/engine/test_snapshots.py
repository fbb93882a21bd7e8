"""The journal's snapshots, of a session that an engine has run."""

from coordinator.domain.session.fold import fold
from coordinator.journal import snapshots
from tests.support.team import one_file


async def test_a_snapshot_gives_the_same_state_as_the_fold(team, monkeypatch):
    monkeypatch.setattr(snapshots, "EVERY", 7)
    team.plans(one_file("a"), one_file("b", after=["a"]))
    await team.run("plan", "patch")
    journal = team.session.journal
    folded = fold(journal.entries())
    journal.database.execute("DELETE FROM events WHERE seq < 7")  # so that no fold could succeed

    assert snapshots.load_state(journal) == folded
