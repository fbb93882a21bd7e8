"""The merge queue, conflicts, undo and replanning."""

import pytest

from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Steer
from tests.support.endpoint import call
from tests.support.team import EVERYTHING, SUBMIT, edit, one_file, plan, task, write

pytestmark = pytest.mark.slow

NOT_BOTH = 'check = "! (grep -qs ON a.py && grep -qs ON c.py)"\n'


def switch(id):
    steps = [write(f"{id}.py", "ON = 1\n"), SUBMIT, write(f"{id}.py", "OFF = 1\n"), SUBMIT]
    return task(id, f"{id}.py"), steps


def approve_in_order(team, *ids):
    for id in ids:
        team.answer("patch", "approve", task=id)


async def test_waiting_patches_are_checked_together_once(team):
    team.plans(*map(one_file, "abcd"))
    await team.run("plan")
    approve_in_order(team, *"abcd")
    await team.run()

    (move,) = team.events(ev.MoveStarted)
    assert [merge.task for merge in move.merges] == list("abcd")
    on_the_branch = [e.commit for e in team.events(ev.ChecksFinished) if e.task is None]
    assert on_the_branch[:2] == [team.state.start.base, team.state.tip]


async def test_bisecting_sends_back_only_the_patch_that_breaks_the_others(team):
    team.repo.commit({"coordinator.toml": NOT_BOTH})
    team.plans(*map(switch, "abcd"))
    await team.run("plan")
    first = team.waiting("patch", "c")
    approve_in_order(team, *"abcd")
    await team.run()

    assert team.states == {"a": "merged", "b": "merged", "c": "waiting", "d": "merged"}
    assert "Together they fail" in team.asked("executor", "c")[2].news
    assert team.waiting("patch", "c").commit != first.commit
    assert await team.run(*EVERYTHING) == "done"


async def test_a_conflict_returns_with_both_sides_and_markers_never_merge(team):
    mine, merged = "round(sum(prices))", "def total(prices):\n    return round(abs(sum(prices)))\n"
    widen = call("request_scope", paths=["shop.py"], reason="It is there.")
    steps = [call("ask", question="Now?"), widen, edit("shop.py", "sum(prices)", mine), SUBMIT]
    team.plans(
        (task("abs", "shop.py"), [edit("shop.py", "sum(prices)", "abs(sum(prices))"), SUBMIT]),
        (task("round", "round.py"), [*steps, SUBMIT, write("shop.py", merged), SUBMIT]),
    )
    await team.run("plan", "patch")
    team.answer("question", "approve")

    assert await team.run(*EVERYTHING) == "done"
    conflict, markers = (request.news for request in team.asked("executor", "round")[4:6])
    assert mine in conflict and "abs(sum(prices))" in conflict
    assert "markers are left at shop.py:2" in markers
    assert len(team.asked("reviewer", "round")) == 2
    assert (team.repo.path / "shop.py").read_text() == merged


async def test_undo_takes_dependents_too_and_keeps_their_commits(team):
    base = team.repo.head
    team.plans(one_file("a"), one_file("b", after=["a"]), one_file("c"))
    await team.run("plan")
    approve_in_order(team, "a", "c")
    await team.run("patch")
    stale, old_tip = team.waiting("land"), team.state.tip
    team.session.send(Steer(task="a", action="undo"))
    await team.run(*EVERYTHING)

    assert team.states == {"a": "undone", "b": "undone", "c": "merged"}
    assert team.repo.git("diff", "--name-only", base, team.state.start.branch) == "c.py"
    assert team.repo.git("log", "--format=%s", f"{base}..{team.state.tip}") == "Do c"
    assert team.repo.git("for-each-ref", "--contains", old_tip, "refs/coordinator")
    assert team.state.tip in team.state.checked and team.waiting("land").id != stale.id

    for id in "ab":
        team.session.send(Steer(task=id, action="retry"))
    assert await team.run(*EVERYTHING) == "done"


async def test_an_undo_that_would_break_the_rest_asks_first(team):
    team.repo.commit({"coordinator.toml": 'check = "test -f a.py || test ! -f b.py"\n'})
    team.plans(one_file("a"), (task("b", "a.py", "b.py"), one_file("b")[1]))
    await team.run("plan", "high-risk")
    team.session.send(Steer(task="a", action="undo"))
    await team.run()

    assert "this fails" in team.waiting("failure").reasons[0]
    team.answer("failure", "reject")
    assert await team.run(*EVERYTHING) == "done"


async def test_on_failure_planner_replans_the_remainder_with_a_new_approval(team):
    broken = task("tax", "tax.py", on_failure="planner"), [write("tax.py", "BROKEN\n"), SUBMIT]
    team.plans(broken, one_file("till", after=["tax"]))
    team.roles["planner"].append(plan(one_file("fees")[0]))
    team.executors["fees"] = one_file("fees")[1]
    await team.run(max_attempts=1)
    team.answer("plan", "approve")
    await team.run("patch")

    assert "tax has failed" in team.asked("planner")[1].news and team.waiting("plan")
    assert await team.run(*EVERYTHING) == "done"
    assert team.states == {"fees": "merged"}


async def test_on_failure_skip_asks_nobody(team):
    broken = task("tax", "tax.py", on_failure="skip"), [write("tax.py", "BROKEN\n"), SUBMIT]
    team.plans(broken, one_file("till"))
    await team.run(*EVERYTHING)

    assert team.states == {"tax": "failed", "till": "merged"}
    assert [request.kind for request in team.session.requests()] == ["land"]


async def test_an_executor_that_finds_the_plan_wrong_causes_a_replan(team):
    team.plans((task("tax", "tax.py"), [call("replan", reason="Tax lives in shop.py.")]))
    team.roles["planner"].append(plan(one_file("fees")[0]))
    team.executors["fees"] = one_file("fees")[1]

    assert await team.run(*EVERYTHING) == "done"
    assert "Tax lives in shop.py." in team.asked("planner")[1].news


async def test_commits_that_the_user_makes_on_the_session_branch_are_kept(team):
    team.plans(one_file("a"), one_file("b"))
    await team.run("plan")
    team.repo.git("switch", "-q", team.state.start.branch)
    mine = team.repo.commit({"mine.py": "MINE = 1\n"})

    assert await team.run(*EVERYTHING) == "done"
    team.repo.git("merge-base", "--is-ancestor", mine, "trunk")
    assert (team.repo.path / "b.py").exists() and team.repo.git("status", "--porcelain") == ""


async def test_a_replan_leaves_a_rejection_on_record(team):
    team.plans(
        one_file("a"),
        (task("b", "b.py"), [call("ask", question="Now?"), call("replan", reason="No.")]),
    )
    team.roles["planner"].append(plan(one_file("c")[0]))
    team.executors["c"] = one_file("c")[1]
    await team.run("plan")
    team.answer("patch", "reject")
    team.answer("question", "approve")

    assert await team.run(*EVERYTHING) == "waiting"
    assert team.states == {"a": "rejected", "c": "merged"} and list(team.state.replaced) == ["b"]


async def test_an_undo_stops_a_dependent_that_is_under_way(team):
    team.plans(one_file("a"), one_file("b", after=["a"]))
    await team.run("plan")
    team.answer("patch", "approve", task="a")
    await team.run()
    team.session.send(Steer(task="a", action="undo"))

    assert await team.run() == "failed"
    assert team.states == {"a": "undone", "b": "blocked"} and not team.state.worktrees
