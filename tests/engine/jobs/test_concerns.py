"""A landing goes ahead unasked only if it is what the person approved."""

import pytest

from coordinator.client.goals import add_goal
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Amend
from coordinator.reports.markdown import render_facts
from tests.support.endpoint import Say
from tests.support.repo import Repo
from tests.support.team import EVERYTHING, SUBMIT, one_file, shell, task, write

pytestmark = pytest.mark.slow

KEY = "AKIA" + "IOSFODNN7QWERTYU"
LINES = "".join(f"L{n} = {n}\n" for n in range(20))
TWO_FILES = task("tax", "*.py"), [Say(write("tax.py", "A\n"), write("debug.py", "B\n")), SUBMIT]


def reasons(team):
    return "\n".join(team.waiting("land").reasons)


async def from_uncommitted(team, files):
    team.repo.write(files)
    team.plans(one_file("tax"))
    team.start(include_uncommitted=True)
    await team.run("plan", "patch")


async def test_what_is_taken_out_after_the_approval_stops_it_and_can_be_left_behind(team):
    many = {f"data/{n:03}.txt": f"{n}\n" for n in range(101)}
    await from_uncommitted(team, many | {"db.py": "A = 1\nPASSWORD = 'x'\n", "zz.dump": "Rows.\n"})
    team.answer("land", "approve")
    team.repo.write({"db.py": "A = 1\n", "zz.dump": None})
    await team.run(*EVERYTHING)
    assert "no longer in your files: db.py, zz.dump" in reasons(team)

    team.session.send(Amend(request=team.waiting("land").id, edits=True))
    assert await team.run("land") == "done"
    history = team.repo.git("log", "--patch")
    assert "+A = 1" in history and "PASSWORD" not in history and "zz.dump" not in history
    assert team.repo.git("status", "--porcelain") == ""


async def test_a_file_that_was_renamed_since_the_snapshot_lands_under_its_new_name(team):
    await from_uncommitted(team, {"db.py": "A = 1\nB = 2\n"})
    team.repo.write({"db.py": None, "store.py": "A = 1\nB = 2\nC = 3\n", "scratch.txt": "Mine.\n"})
    team.session.send(Amend(request=team.waiting("land").id, edits=True))

    assert await team.run("land") == "done"
    assert team.repo.git("show", "HEAD:store.py").endswith("C = 3")
    assert team.repo.git("status", "--porcelain") == "?? scratch.txt"


async def test_a_snapshot_is_held_to_the_rules_for_a_patch(team):
    await from_uncommitted(team, {"a.py": "<<<<<<< HEAD\n", "key.py": f"KEY = '{KEY}'\n"})
    await team.run(*EVERYTHING)

    assert team.waiting("land").risk == "high" and KEY not in reasons(team)
    assert "markers are left at a.py:1" in reasons(team) and "a secret: key.py" in reasons(team)


async def test_a_conflict_with_a_pull_costs_only_its_own_lines_and_shows_them(team):
    team.repo.commit({"rates.py": LINES})
    await from_uncommitted(team, {"rates.py": LINES.replace("= 2\n", "= mine\n") + "HOUR = 1\n"})
    pulled = LINES.replace("= 2\n", "= theirs\n")
    team.repo.commit({"rates.py": pulled})
    await team.run(*EVERYTHING)
    assert "conflicts with your branch in rates.py" in reasons(team)
    assert "+L2 = mine" in reasons(team)

    team.answer("land", "approve")
    assert await team.run() == "done"
    assert (team.repo.path / "rates.py").read_text() == f"{pulled}HOUR = 1\n"


@pytest.mark.parametrize("how", ["--squash", "--ff-only"])
async def test_work_that_was_merged_by_hand_is_not_picked_again(team, how):
    team.plans(TWO_FILES, one_file("fee", after=["tax"]), one_file("cap", after=["fee"]))
    await team.run("plan", "high-risk")
    team.repo.git("merge", how, f"{team.state.tip}~")
    team.repo.commit({})
    mine = team.repo.commit({"debug.py": None})
    await team.run("land")

    assert team.repo.git("diff", "--name-only", mine, "trunk") == "cap.py"


async def test_a_patch_of_which_only_a_part_is_left_is_asked_about(team):
    team.plans(TWO_FILES)
    await team.run("plan", "high-risk")
    team.repo.commit({"tax.py": "A\n"})
    await team.run("land")

    assert "tax is not the patch that you approved" in reasons(team) and "debug.py" in reasons(team)


async def test_a_tasks_own_check_runs_after_the_rebase(team):
    team.plans(one_file("tax", checks=["test ! -f mine.txt"]))
    await team.run("plan", "patch")
    team.repo.commit({"mine.txt": ""})
    await team.run("land")

    assert reasons(team) == "Broken by the rebase: test ! -f mine.txt"


async def test_a_commit_of_somebody_elses_on_the_session_branch_is_asked_about(team):
    team.plans(one_file("tax"))
    await team.run("plan", "patch")
    team.repo.git("switch", "-q", team.state.start.branch)
    team.repo.git("commit", "--allow-empty", "-m", "Theirs", "--author", "Other <o@example.com>")
    team.repo.git("switch", "-q", "trunk")
    await team.run("land")

    assert "by Other <o@example.com>: Theirs" in reasons(team)


@pytest.mark.parametrize(
    ("quick", "landed"),
    [(10.0, ["a.py", "b.py c.py", "d.py"]), (-1.0, ["a.py", "b.py c.py d.py"])],
    ids=["a quick suite runs on each", "a slow one does not"],
)
async def test_each_commit_passes_alone_or_lands_with_the_next(team, monkeypatch, quick, landed):
    monkeypatch.setattr("coordinator.engine.jobs.landing_commits.QUICK_SUITE", quick)
    check = 'check = "test -f c.py || test ! -f a.py || test ! -f b.py"\n'
    base = team.repo.commit({"coordinator.toml": check})
    team.plans(*map(one_file, "abcd"))
    await team.run("plan")
    for id in "abcd":
        team.answer("patch", "approve", task=id)
    await team.run()
    assert team.waiting("land").summary == f"Land {len(landed)} commits on trunk"
    assert await team.run("land") == "done"

    commits = team.repo.git("rev-list", "--reverse", f"{base}..").split()
    files = (team.repo.git("show", "--format=", "--name-only", commit) for commit in commits)
    assert [" ".join(names.split()) for names in files] == landed
    assert "Coordinator-Task: b\nCoordinator-Task: c" in team.repo.git("log", "--format=%B")


async def test_a_task_that_takes_back_part_of_what_was_merged_by_hand_still_lands(team):
    team.plans(TWO_FILES, (task("tidy", "debug.py", after=["tax"]), [shell("rm debug.py"), SUBMIT]))
    await team.run("plan", "high-risk")
    team.repo.git("merge", "--squash", f"{team.state.tip}~")
    mine = team.repo.commit({})
    await team.run("land")

    assert team.repo.git("diff", "--name-status", mine, "trunk") == "D\tdebug.py"


async def test_a_goal_after_a_merged_pull_request_does_not_bring_a_file_back_unasked(team):
    team.plans(TWO_FILES)
    await team.run("plan", "high-risk")
    team.session.journal.append([ev.SessionEnded(ending="pull request", url="http://forge.test/1")])
    team.repo.git("merge", "--squash", team.state.tip)
    team.repo.commit({})
    team.repo.commit({"debug.py": None})
    team.executors["goal-2"] = one_file("fee")[1]
    add_goal(team.session.folder, "Add a fee", solo=True).close()
    await team.run("high-risk")

    assert "brings back files that your branch has deleted: debug.py" in reasons(team)


async def test_a_fix_that_the_rebase_defeats_is_not_still_failing(team):
    test = "import rate, tax\n\n\ndef test_tax():\n    assert tax.TAX == rate.RATE\n"
    team.use_pytest()
    team.repo.commit({"test_tax.py": test, "rate.py": "RATE = 1\n", "tax.py": "TAX = 0\n"})
    team.plans((task("tax", "tax.py"), [write("tax.py", "TAX = 1\n"), SUBMIT]))
    await team.run("plan", "patch")
    team.repo.commit({"rate.py": "RATE = 2\n"})
    await team.run("land")

    assert reasons(team) == "Broken by the rebase: test_tax.py::test_tax"
    assert "Still failing" not in render_facts(team.state, team.session.journal)


async def test_nor_is_a_test_that_passed_before_the_pull_and_the_uncommitted_work_met(team):
    team.use_pytest()
    test = "import shop\n\n\ndef test_mine():\n    assert not hasattr(shop, 'NEW')\n"
    await from_uncommitted(team, {"test_mine.py": test})
    team.repo.commit({"shop.py": "NEW = 1\ntotal = sum\n"})
    await team.run("land")

    assert "Broken by the rebase: test_mine.py::test_mine" in reasons(team)


async def test_a_file_that_is_ignored_since_the_snapshot_is_asked_about_and_left_behind(team):
    await from_uncommitted(team, {"db.py": "A = 1\n", "rows.dump": "Rows.\n"})
    team.repo.write({".git/info/exclude": "*.dump\n"})
    await team.run("land")
    assert "no longer in your files: rows.dump" in reasons(team)

    team.session.send(Amend(request=team.waiting("land").id, edits=True))
    assert await team.run("land") == "done"
    assert "rows.dump" not in team.merged_files() and (team.repo.path / "rows.dump").exists()


async def test_a_staged_submodule_lands_and_a_file_taken_out_of_git_stays_on_disk(team):
    library = Repo.create(team.repo.path / "library", {"a.txt": "1\n"})
    team.repo.git("add", "library")
    team.repo.commit({"local.ini": "Mine.\n"})
    newer = library.commit({"a.txt": "2\n"})
    team.repo.git("add", "library")
    team.repo.git("rm", "--cached", "local.ini")
    await from_uncommitted(team, {".gitignore": "local.ini\n"})

    assert await team.run("land") == "done", reasons(team)
    assert team.repo.git("rev-parse", "HEAD:library") == newer
    assert "local.ini" not in team.merged_files() and (team.repo.path / "local.ini").exists()
