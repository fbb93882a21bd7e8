import pytest

from coordinator.journal.locks import hold_alone
from coordinator.workspace.worktrees.worktree import Worktree
from tests.support.team import EVERYTHING, one_file

pytestmark = pytest.mark.slow


def refs(team):
    return team.repo.git("for-each-ref", "--format=%(refname)").splitlines()


def logs(team):
    return list(team.session.folder.logs.iterdir())


async def test_a_landed_session_is_freed_after_its_retention_but_for_the_journal(team, monkeypatch):
    team.plans(one_file("tax"), one_file("tip"))
    await team.run(*EVERYTHING)
    before = refs(team)
    assert "less than 30 days" in team.cli("gc")

    monkeypatch.setenv("COORDINATOR_RETENTION_DAYS", "0")
    assert "would free 5 logs" in team.cli("gc", "--dry-run")
    assert refs(team) == before and logs(team)

    team.cli("gc")
    assert refs(team) == ["refs/heads/trunk"] and not logs(team)
    assert team.cli("gc") == "Nothing to free.\n"
    assert "Commits vouch" in team.cli("audit", "--verify")
    team.cli("export", "--archive", team.root / "session.tar.gz")


async def test_only_what_has_landed_is_freed(team, monkeypatch):
    monkeypatch.setenv("COORDINATOR_RETENTION_DAYS", "0")
    team.plans(one_file("tax"), one_file("tip"))
    await team.run("plan")
    before = refs(team)
    assert "not finished" in team.cli("gc")
    assert refs(team) == before and len(list(team.session.folder.worktrees.iterdir())) == 2

    team.answer("patch", "reject", task="tip")
    await team.run("patch")
    team.answer("land", "reject")
    await team.run()
    branch, before = team.state.start.branch, refs(team)
    with hold_alone(team.session.folder.engine_lock):
        assert "it is running" in team.cli("gc")
    assert f"kept the branch {branch}: it has not landed" in team.cli("gc")
    assert refs(team) == before

    team.repo.git("merge", "--ff-only", branch)
    team.repo.git("switch", branch)
    assert "checked out" in team.cli("gc")
    private = [ref for ref in refs(team) if ref.startswith("refs/coordinator/")]
    assert private and all("/tip-" in ref for ref in private)


async def test_a_worktree_left_behind_is_saved_before_it_goes(team):
    team.plans(one_file("tax"))
    await team.run(*EVERYTHING)
    session = team.session
    left = Worktree(session.repository, session.folder.worktrees / "left")
    left.create(team.repo.head)
    (left.path / "idea.txt").write_text("precious")
    (session.folder.worktrees / ".half.removed/node_modules").mkdir(parents=True)

    assert "freed the worktree left" in team.cli("gc")
    assert not any(session.folder.worktrees.iterdir())
    assert team.repo.git("show", f"{session.folder.ref('saved/left')}:idea.txt") == "precious"
