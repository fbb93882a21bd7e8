import re

import pytest

from coordinator.domain.session import events as ev
from tests.support.team import EVERYTHING, SUBMIT, edit, one_file, task, write

pytestmark = pytest.mark.slow

MINE = "def total(prices):\n    return sum(prices)  # to do\n"
FINISH = (task("sum", "shop.py"), [edit("shop.py", "to do", "done"), SUBMIT])


def subjects(team, *options):
    return team.repo.git("log", "--format=%s", *options).splitlines()


def reasons(team):
    return "\n".join(team.waiting("land").reasons)


def branches(team):
    return team.repo.git("branch", "--format=%(refname:short)").split()


async def test_on_a_branch_that_moved_the_work_is_rebased_checked_and_asked_about_again(team):
    team.plans(one_file("tax"))
    await team.run("plan", "patch")
    team.answer("land", "approve")
    mine = team.repo.commit({"mine.py": "BROKEN = 1\n"})

    assert await team.run(*EVERYTHING) == "waiting"
    assert team.waiting("land").reasons == ["Still failing: sh verify.sh"]
    assert team.repo.head == mine
    team.answer("land", "approve")
    assert await team.run() == "done"
    assert team.repo.git("rev-parse", "trunk^@") == mine and branches(team) == ["trunk"]


async def test_a_conflict_goes_to_its_executor_and_only_what_needs_it_is_held_back(team):
    rate = [write("rate.py", "RATE = 1\n"), SUBMIT, write("rate.py", "RATE = 3\n"), SUBMIT]
    team.plans((task("rate", "rate.py"), rate), one_file("tax", after=["rate"]), one_file("fee"))
    await team.run("plan", "patch")
    mine = team.repo.commit({"rate.py": "RATE = 2\n"})
    team.answer("land", "approve")
    await team.run("land")

    assert "RATE = 2" in team.asked("executor", "rate")[2].news and team.repo.head == mine
    assert team.states == {"rate": "waiting", "tax": "waiting", "fee": "merged"}
    assert await team.run(*EVERYTHING) == "done"
    assert subjects(team, f"{mine}..") == ["Do tax", "Do rate", "Do fee"]
    assert (team.repo.path / "rate.py").read_text() == "RATE = 3\n"
    assert len(team.asked("executor", "tax")) == 2


async def test_a_commit_that_the_user_dropped_does_not_come_back(team):
    team.repo.commit({"regret.py": ""})
    team.plans(one_file("tax"))
    await team.run("plan", "patch")
    team.repo.git("reset", "-q", "--hard", "HEAD~")
    team.answer("land", "approve")

    assert await team.run(*EVERYTHING) == "done"
    assert sorted(path.name for path in team.repo.path.glob("*.py")) == ["shop.py", "tax.py"]


async def test_nor_does_one_that_they_had_merged_into_the_session_branch(team):
    team.plans(one_file("tax"))
    await team.run("plan", "patch")
    regret = team.repo.commit({"regret.py": ""})
    team.repo.git("switch", "-q", team.state.start.branch)
    team.repo.git("merge", "-q", "--no-edit", "trunk")
    team.repo.git("switch", "-q", "trunk")
    team.repo.git("reset", "-q", "--hard", "HEAD~")
    await team.run(*EVERYTHING)

    assert f"You dropped {regret[:7]} from trunk" in team.waiting("land").reasons[0]


async def test_a_renamed_branch_is_followed_and_a_deleted_one_is_not_made_again(team):
    team.plans(one_file("tax"))
    await team.run("plan")
    team.repo.git("branch", "-m", "trunk", "main")
    await team.run("patch")
    assert team.waiting("land").summary == "Land 1 commit on main"

    team.repo.git("switch", "-q", "--detach")
    team.repo.git("branch", "-D", "main")
    await team.run("land")
    assert "main no longer exists" in team.waiting("land").reasons[0]


@pytest.mark.parametrize(
    ("way", "parents", "commits"), [("squash", 1, "1 commit"), ("merge", 2, "2 commits")]
)
async def test_a_squash_or_a_merge_is_one_commit_on_the_first_parents(team, way, parents, commits):
    base = team.repo.head
    team.plans(one_file("tax"), one_file("fee", after=["tax"]))
    await team.run("plan", "patch", landing=way)
    assert team.waiting("land").summary == f"Land {commits} on trunk"
    team.answer("land", "approve")

    assert await team.run() == "done"
    assert subjects(team, "--first-parent", f"{base}..") == ["Improve the shop"]
    assert "- Do tax\n- Do fee" in team.repo.git("log", "-1", "--format=%b")
    assert len(team.repo.git("rev-parse", "HEAD^@").split()) == parents
    assert team.repo.git("status", "--porcelain") == "" and branches(team) == ["trunk"]
    assert "Commits vouch" in team.cli("audit", "--verify")


async def test_a_goal_too_long_for_a_subject_is_whole_in_the_body(team):
    goal = "Add a tax and a fee to the shop, " * 3 + "and round both down"
    team.plans(one_file("tax"), one_file("fee"))
    team.start(goal, landing="squash")
    await team.run(*EVERYTHING)

    assert goal in " ".join(team.repo.git("log", "-1", "--format=%b").split())


async def test_a_message_of_the_persons_own_must_pass_the_hook(team):
    team.plans(one_file("tax"))
    await team.run("plan", "patch")
    team.repo.hook("commit-msg", "grep -q '^feat: ' \"$1\" || ! echo 'Begin with feat:'")
    team.answer("land", "approve", message="Tax")
    await team.run()
    assert "Begin with feat:" in team.waiting("land").reasons[0]

    team.cli("approve", team.waiting("land").id, "-m", "feat: tax")
    assert await team.run() == "done" and subjects(team, "-1") == ["feat: tax"]


@pytest.mark.parametrize("how", ["rebase", "squash"])
async def test_a_trailer_that_the_hook_adds_lands_beside_ours(team, how):
    team.repo.hook("commit-msg", 'git interpret-trailers --in-place --trailer "Seen: yes" "$1"')
    team.plans(one_file("tax"))
    assert await team.run(*EVERYTHING, landing=how) == "done"

    trailers = team.repo.git("log", "-1", "--format=%(trailers)").splitlines()
    assert trailers.count("Seen: yes") == 1 and "Coordinator-Task: tax" in trailers


async def test_uncommitted_work_is_built_on_and_an_edit_made_since_is_never_overwritten(team):
    team.repo.write({"shop.py": MINE, "notes.txt": "Round down.\n"})
    team.repo.git("add", "shop.py")
    before = team.repo.git("status", "--porcelain")
    team.plans(FINISH)
    team.start(include_uncommitted=True)
    await team.run("plan", "patch")
    assert team.repo.git("status", "--porcelain") == before

    team.repo.write({"shop.py": f"{MINE}# later\n", "notes.txt": "Round down.\nAlways.\n"})
    await team.run("land")
    assert "would be overwritten: shop.py" in team.waiting("land").reasons[0]
    assert "# later" in (team.repo.path / "shop.py").read_text()

    team.repo.write({"shop.py": MINE})
    assert await team.run("land") == "done"
    assert "# done" in (team.repo.path / "shop.py").read_text()
    assert team.repo.git("status", "--porcelain").split() == ["M", "notes.txt"]
    assert (team.repo.path / "notes.txt").read_text() == "Round down.\nAlways.\n"


async def test_what_they_stash_stage_or_delete_after_the_snapshot_is_respected(team):
    team.repo.write({"shop.py": MINE, "notes.txt": "1\n", "customers.csv": ""})
    team.plans(FINISH)
    team.start(include_uncommitted=True)
    await team.run("plan")
    team.repo.git("checkout", "shop.py")
    team.repo.write({"notes.txt": "2\n", "customers.csv": None})
    team.repo.git("add", "notes.txt")
    team.repo.write({"notes.txt": "3\n"})
    team.answer("patch", "approve", land=True)
    await team.run()
    assert "no longer in your files: customers.csv, notes.txt, shop.py" in reasons(team)

    team.answer("land", "approve")
    assert await team.run() == "done" and team.repo.git("show", ":notes.txt") == "2"


async def test_the_way_and_the_message_come_with_the_patch_and_outlast_an_obstacle(team):
    team.plans(one_file("tax"))
    await team.run("plan")
    team.repo.write({"tax.py": "in the way\n"})
    team.answer("patch", "approve", land=True, message="Add tax")
    await team.run()
    team.repo.write({"tax.py": None})
    team.answer("land", "approve")

    assert await team.run() == "done" and subjects(team, "-1") == ["Add tax"]


async def test_uncommitted_work_that_has_since_been_committed_does_not_land_twice(team):
    team.repo.write({"shop.py": MINE})
    team.plans(FINISH)
    team.start(include_uncommitted=True)
    await team.run("plan", "patch")
    mine = team.repo.commit({"shop.py": MINE})

    assert await team.run(*EVERYTHING) == "done"
    assert subjects(team, f"{mine}..") == ["Do sum"] and team.events(ev.BranchRebased)


async def test_the_result_can_be_tried_in_a_shell_before_it_lands(team, monkeypatch):
    team.plans(one_file("tax"))
    await team.run("plan", "patch")
    team.repo.hook("shell", "ls; echo > tax.py")
    monkeypatch.setenv("SHELL", str(team.repo.path / ".git/hooks/shell"))
    assert re.search(r"(?s)tax\.py.*do not land\. They are kept in commit \w{7}", team.cli("shell"))
    assert len(team.repo.git("worktree", "list").splitlines()) == 1
