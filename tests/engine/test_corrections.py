"""The person changes the checks, and no saved result outlives what it rests on."""

import json

import pytest

from coordinator.client.checks import remember
from coordinator.domain.lifecycle.orders import consequences
from coordinator.domain.network import Service
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import SetChecks, Steer
from tests.support.team import EVERYTHING, SUBMIT, edit, one_file, task

pytestmark = pytest.mark.slow

NEEDS_ENV = {
    ".gitignore": ".env\n",
    "verify.sh": "test -f .env && . ./.env\n: ${SHOP_CURRENCY:?}\n",
}


def runs(team):
    return [run.reused for run in team.events(ev.ChecksFinished)]


async def test_new_checks_meet_the_waiting_patch_and_later_sessions(team):
    team.plans(one_file("tax"))
    await team.run("plan")
    team.cli("run", "--resume", "--check", "! test -f tax.py", "--max-attempts", "1", exits=3)

    assert "`! test -f tax.py` failed" in team.waiting("failure").reasons[0]
    assert team.start().state.start.rules.check == ["! test -f tax.py"]
    team.repo.commit({"coordinator.toml": 'check = "true"\n'})
    assert team.start().state.start.rules.check == ["true"]


async def test_a_patch_that_failed_the_old_checks_gets_the_new_with_no_executor(team):
    team.plans((task("sum", "shop.py"), [edit("shop.py", "sum(prices)", "BROKEN"), SUBMIT]))
    await team.run("plan", max_attempts=1)
    calls = len(team.asked("executor"))
    team.cli("checks", "--check", "true")

    assert await team.run(*EVERYTHING) == "done"
    assert len(team.asked("executor")) == calls


async def test_accepting_the_checks_makes_what_they_leave_out_medium_risk(team):
    team.use_pytest()
    team.repo.git("rm", "-q", "coordinator.toml")
    team.repo.commit({"e2e/pay.spec.js": "it('pays', () => {})\n"})
    team.plans((task("sum", "shop.py"), [edit("shop.py", "(prices)\n", "(prices, 0)\n"), SUBMIT]))
    await team.run()
    assert "No check runs 1 test file: e2e/pay.spec.js" in team.cli("status")
    await team.run("plan")
    assert team.waiting("patch").risk == "high" and not team.asked("security")

    checked = len(runs(team))
    team.session.send(SetChecks())
    await team.run()
    assert team.waiting("patch").risk == "medium" and len(runs(team)) == checked


async def test_a_missing_env_file_is_named_and_the_advice_works(team):
    team.repo.commit(NEEDS_ENV)
    team.repo.write({".env": "SHOP_CURRENCY=EUR\n", "web/.env": "OTHER=1\n"})
    team.plans(one_file("tax"))
    await team.run("plan")
    request = team.waiting("failure")
    assert request.to_copy == [".env"] and "`coordinator checks --copy .env`" in request.reasons[0]

    team.cli("checks", "--copy", ".env")
    assert await team.run(*EVERYTHING) == "done"


async def test_no_attempt_is_spent_on_a_check_that_cannot_start(team):
    team.repo.commit({"verify.sh": 'echo "No frontend"; exit 4\n'})
    team.plans(one_file("tax"))
    await team.run("plan")
    assert "No frontend" in team.waiting("failure").reasons[0]
    assert not team.events(ev.WorkReturned)

    team.answer("failure", "reply", "Fix it.")
    await team.run(max_attempts=1)
    assert "No frontend" in team.asked("executor")[2].news


async def test_a_pass_does_not_outlive_an_edit_to_a_sibling_library(team, monkeypatch):
    (library := team.root / "money/money.py").parent.mkdir()
    library.write_text("CENTS = 100\n")
    monkeypatch.setenv("PYTHONPATH", str(library.parent))
    check = "! test -e tax.py || python -c 'import money; assert money.CENTS == 100'"
    team.repo.commit({"coordinator.toml": f"check = {json.dumps(check)}\n"})
    team.plans(one_file("tax"))
    await team.run("plan")
    library.write_text("CENTS = 1000\n")
    await team.run(*EVERYTHING, max_attempts=1)

    assert team.events(ev.WorkReturned)[0].by == "integration"
    assert not (team.repo.path / "tax.py").exists()


async def test_retry_uses_no_saved_result(team):
    team.plans(one_file("tax"))
    await team.run("plan")
    team.session.send(Steer(task="tax", action="retry"))
    await team.run()

    assert runs(team) == [False] * 4 and len(team.asked("reviewer")) == 2


async def test_a_saved_review_rests_on_all_that_the_reviewer_would_read(team):
    team.plans(one_file("tax"))
    note = team.root / "note.txt"

    async def reviews(attachment):
        note.write_text(attachment)
        team.start(attachments=[note])
        await team.run("plan")
        return len(team.asked("reviewer"))

    assert [await reviews("one"), await reviews("one"), await reviews("two")] == [1, 1, 2]
    team.repo.write({".coordinator/prompts/parts/reviewing.md": "Be strict.\n"})
    assert await reviews("two") == 3


async def test_a_patch_that_was_checked_under_another_still_gets_its_own_checks(team):
    team.plans(one_file("tax", checks=["test -f tax.py"]), one_file("fee", after=["tax"]))
    await team.run("plan")
    commit = team.state.tasks["tax"].work.patch.commit
    team.session.send(Steer(task="fee", action="retry"))
    await team.run()
    team.session.send(SetChecks())
    await team.run()

    last = [run for run in team.events(ev.ChecksFinished) if run.commit == commit][-1]
    assert "test -f tax.py" in [result.command for result in last.results]


def test_checks_that_are_remembered_keep_the_services_that_were_found_for_them(team):
    state = team.start().state
    services = {"db": Service(command="postgres", port=5432)}
    rules = state.start.rules.model_copy(update={"services": services})
    state.start = state.start.model_copy(update={"rules": rules})
    remember(state, SetChecks(check=["true"]))

    assert team.start().state.start.rules.services == services


async def test_candidates_that_still_compete_meet_the_new_checks_too(team):
    team.plans(one_file("tax", candidates=2))
    await team.run("plan", choose="vote")
    state = team.state
    state.tasks["tax"].chosen = None
    for work in state.tasks["tax"].candidates:
        work.phase = "competing"

    events = consequences(state, SetChecks(check=["true"]))
    assert len([event for event in events if isinstance(event, ev.RecheckRequested)]) == 2
