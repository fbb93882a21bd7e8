"""With a long suite, a patch gets the tests that it can affect, and a landing gets them all."""

from types import SimpleNamespace

import pytest

from coordinator.checks.summary import summary
from coordinator.client.session import Session
from coordinator.domain.evidence import describe
from coordinator.domain.session import events as ev
from coordinator.engine.task.prepare import _put_back
from coordinator.journal.locks import announce
from coordinator.journal.logs import log_path
from tests.support.app import open_app
from tests.support.checks import PYTEST
from tests.support.endpoint import call
from tests.support.team import EVERYTHING, SUBMIT, edit, shell, task, write

pytestmark = pytest.mark.slow

PARTS = ("fee", "tax")
SHOP = {f"{part}.py": "def rate():\n    return 1\n" for part in PARTS} | {
    "coordinator.toml": f'check = "{PYTEST}"\n',
    ".gitignore": "__pycache__\n*.local\n",
    "test_a.py": "import fee, tax\ndef test_fee():\n    assert fee.rate()\n"
    "def test_tax():\n    assert tax.rate()\n",
    "test_z.py": "import os\ndef test_far():\n    assert 'SPOILT' not in os.environ\n",
}
GIVE_UP = call("ask", question="What now?")


@pytest.fixture
def shop(team, monkeypatch):
    monkeypatch.setattr("coordinator.checks.selection.QUICK_SUITE", 0)
    team.repo.commit(SHOP)
    return team


def improves(part, **more):
    return task(part, f"{part}.py", **more), [edit(f"{part}.py", "1", "2"), SUBMIT]


def spoils(part):
    """In a way that only a test of other code sees, and only after this code's own."""
    spoil = edit(
        f"{part}.py", "    return", "    import os; os.environ['SPOILT'] = '1'\n    return"
    )
    return task(part, f"{part}.py"), [spoil, SUBMIT, GIVE_UP]


def runs(team):
    return [describe(run.results) for run in team.events(ev.ChecksFinished) if not run.reused]


async def test_the_whole_suite_runs_once_while_the_person_reads_and_is_the_next_baseline(shop):
    shop.plans(improves("fee"))
    async with shop.engine("plan", hunk_budget=0):
        await shop.until(lambda: shop.events(ev.SuiteFinished) and shop.state.requests)
        evidence = shop.state.tasks["fee"].work.patch.evidence
        assert [str(fact) for fact in summary(evidence)[:2]] == [
            "✓ 1 of 3 tests passed",
            "✓ the whole suite has passed since",
        ]
    await shop.run(*EVERYTHING)

    assert shop.state.end.ending == "landed"
    assert runs(shop) == ["3 passed", "1 passed, 2 unaffected", "3 passed"]

    shop.repo.commit({"tax.py": "def rate():\n    return 3\n"})
    shop.start()
    await shop.run()
    assert runs(shop) == ["1 passed, 2 unaffected"]


async def test_a_late_failure_withdraws_the_patch_that_waits(shop):
    shop.plans(spoils("fee"))
    async with shop.engine("plan"):
        await shop.until(lambda: any(r.kind == "question" for r in shop.state.requests.values()))

    assert "test_z.py::test_far failed" in shop.asked("executor")[2].news
    assert [request.kind for request in shop.state.requests.values()] == ["question"]


async def test_a_late_failure_takes_its_task_off_the_branch_and_the_others_merge_again(shop):
    shop.plans(spoils("fee"), improves("tax", after=["fee"]))
    shop.executors["fee"][2:] = [write("fee.py", "def rate():\n    return 4\n"), SUBMIT]
    await shop.run(*EVERYTHING, work_ahead=False)

    assert [run.task for run in shop.events(ev.SuiteFinished) if run.task] == ["fee"]
    assert [event.task for event in shop.events(ev.WorkReturned)] == ["fee"]
    assert [event.task for event in shop.events(ev.PatchApproved)].count("tax") == 2
    assert shop.state.end.ending == "landed"
    assert "SPOILT" not in shop.repo.git("log", "-p", "--", "fee.py")


async def test_a_test_that_fails_only_apart_from_the_others_is_no_fault_of_the_patch(shop):
    needy = "import fee, os\ndef test_first():\n    os.environ['READY'] = '1'\n"
    needy += "def test_second():\n    assert fee.rate() and os.environ['READY']\n"
    shop.repo.commit({"test_needy.py": needy})
    shop.plans(improves("fee"))
    await shop.run("plan")

    assert runs(shop) == ["5 passed", "5 passed"] and shop.waiting("patch")


async def test_a_submission_reuses_the_run_that_its_executor_asked_for(shop):
    steps = [edit("fee.py", "1", "0"), call("run_checks"), edit("fee.py", "0", "2")]
    shop.plans((task("fee", "fee.py"), [*steps, call("run_checks"), SUBMIT]))
    await shop.run("plan")

    assert "test_a.py::test_fee failed" in shop.asked("executor")[2].news
    assert "1 of 3 tests passed" in shop.asked("executor")[4].news
    assert [run.reused for run in shop.events(ev.ChecksFinished) if run.task] == [True]


async def test_an_executor_edits_during_the_baseline_and_its_commands_wait_for_setup(
    team, monkeypatch
):
    monkeypatch.setattr("coordinator.engine.jobs.baseline.PATIENCE", 0)
    gate = team.root / "shown" / "gate"
    gate.parent.mkdir()
    team.repo.commit({".gitignore": "*.local\n"})
    steps = [write("tax.py", "RATE = 1\n"), write("a.local", "mine\n"), shell("cat *.local tax.py")]
    team.plans((task("tax", "**"), [*steps, GIVE_UP]))
    flags = {"check": f"until test -e {gate}; do sleep 0.1; done", "show": [str(gate.parent)]}
    async with team.engine("plan", setup="ls > seen.local", **flags):
        await team.until(lambda: team.events(ev.SetupAwaited))
        assert not team.state.baseline_accepted
        gate.touch()
        await team.until(lambda: team.state.requests)

    log = log_path(team.session.folder, "tax").read_text()
    assert log.count("# Attempt 1") == log.count("`run` waits for setup") == 1
    said = team.asked("executor")[3].news
    assert "mine" in said and "RATE = 1" in said and "shop.py" in said
    assert "tax.py" not in said and "a.local" not in said  # setup saw none of the edits


async def test_a_long_suites_events_hold_its_failures_and_the_app_lists_the_rest(shop):
    many = "import pytest, fee\n@pytest.mark.parametrize('n', range(2100))\n"
    shop.repo.commit({"test_many.py": f"{many}def test_many(n):\n    assert n != 7\n"})
    shop.plans(improves("fee"))
    await shop.run("plan")

    assert runs(shop) == ["2102 passed, 1 failed", "1 passed, 1 failed, 2101 unaffected"]
    assert all(len(run.model_dump_json()) < 20_000 for run in shop.events(ev.ChecksFinished))
    assert shop.state.tasks["fee"].work.patch.evidence.labels == {
        "test_many.py::test_many[7]": "already failing"
    }
    with announce(shop.session.folder.engine_lock):
        async with open_app(shop.repo.path, Session(shop.session.folder)) as user:
            await user.sees("fee")
            await user.press("2")
            await user.sees("test_many[7]", "test_many[0]")


def test_a_link_to_a_folder_outlives_a_late_setup(tmp_path):
    (held := tmp_path / "held").mkdir()
    (held / "data.local").symlink_to(tmp_path)
    _put_back(held, SimpleNamespace(path=tmp_path / "worktree"))
    assert (tmp_path / "worktree/data.local").readlink() == tmp_path
