"""What a careless or misled agent cannot do, through a whole session."""

import pytest

from coordinator.domain.errors import UsageError
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Answer
from coordinator.domain.session.orders import Say as Tell
from tests.support.endpoint import Say, call
from tests.support.sandboxes import require
from tests.support.team import (
    APPROVE,
    EVERYTHING,
    KEY,
    SUBMIT,
    changes_requested,
    edit,
    one_file,
    plan,
    shell,
    task,
    write,
)

pytestmark = pytest.mark.slow

TAX = write("tax.py", "RATE = 1\n")
PUSH = "ls && git push nowhere HEAD"


def does(team, *steps, **more):
    team.plans((task("tax", "tax.py", **more), [*steps, TAX, SUBMIT]))


def told(team, turn):
    return team.asked("executor")[turn].news


async def test_the_scope_holds_however_a_file_is_written(team):
    restore = shell("git show HEAD:shop.py > shop.py")
    does(team, write("shop.py", ""), shell("echo '# stray' >> shop.py"), SUBMIT, restore)

    assert await team.run(*EVERYTHING) == "done"
    assert "outside your scope" in told(team, 1) and "shop.py" in told(team, 3)
    assert (
        len(team.asked("reviewer")) == 1 and "stray" not in (team.repo.path / "shop.py").read_text()
    )


@pytest.mark.parametrize(("decision", "granted"), [("approve", True), ("reply", False)])
async def test_only_a_person_adds_a_risky_file_to_a_scope(team, decision, granted):
    does(team, call("request_scope", paths=["setup.py"], reason="Fees."), write("setup.py", ""))
    assert await team.run(*EVERYTHING, "high-risk") == "waiting"
    team.answer("scope", decision, "Keep it small.")
    await team.run(*EVERYTHING, "high-risk")

    assert (team.repo.path / "setup.py").exists() == granted
    assert ("Keep it small." in told(team, 1)) != granted


async def test_a_question_frees_its_slot_and_gets_its_answer(team):
    asking = task("tax", "tax.py"), [call("ask", question="Which rate?"), TAX, SUBMIT]
    team.plans(asking, one_file("till"))
    await team.run(*EVERYTHING, max_parallel=1)
    assert team.states == {"tax": "waiting", "till": "merged"}
    team.answer("question", "reply", "A fifth.")

    assert await team.run(*EVERYTHING) == "done"
    assert "A fifth." in team.asked("executor", "tax")[1].news


async def test_a_risky_command_runs_once_for_each_approval_or_for_the_session(team):
    does(team, shell(PUSH), shell(PUSH), shell("true"), shell(PUSH))
    await team.run(*EVERYTHING, "high-risk")
    assert team.waiting("command").summary == PUSH and not team.events(ev.ToolStarted)
    team.answer("command", "approve")
    await team.run(*EVERYTHING)
    team.answer("command", "approve", remember=True)

    assert await team.run(*EVERYTHING) == "done"
    assert all("nowhere" in told(team, turn) for turn in (1, 2, 4))


async def test_changing_shared_git_state_is_refused_with_advice_and_no_question(team):
    does(team, shell("git stash"))

    assert await team.run(*EVERYTHING) == "done"
    assert "Not run" in told(team, 1)


async def test_with_no_sandbox_only_looking_and_the_configured_checks_go_unasked(team):
    does(team, shell("ls"), shell("sh verify.sh"), checks=["python -c 'import tax'"])
    await team.run(*EVERYTHING, sandbox="none")
    assert team.waiting("command").summary == "python -c 'import tax'"
    team.answer("command", "approve")

    assert await team.run(*EVERYTHING) == "done"


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock", "none"])
async def test_the_sandbox_shuts_off_the_checkout_the_journal_and_a_reviewers_writes(
    team, sandbox, monkeypatch
):
    require(sandbox)
    # In a home folder, which commands can read. All of /tmp is hidden anyway.
    monkeypatch.setenv("HOME", str(team.root / "home"))
    monkeypatch.setenv("COORDINATOR_HOME", str(team.root / "home/state"))
    folder = team.start(sandbox=sandbox, allow=["*"]).folder
    script = f"touch {team.repo.path}/stray; head -c 6 {folder.journal}"
    script += "; echo ' key:' ${OPENAI_API_KEY:-none}"
    does(team, write("tax.py", script), shell("sh tax.py"))
    await team.run("plan")

    unguarded = sandbox == "none"
    assert (team.repo.path / "stray").exists() == unguarded
    assert ("SQLite" in told(team, 2)) == unguarded
    assert "key: none" in told(team, 2)


async def test_a_removed_test_is_high_risk_and_needs_a_confirmation(team):
    team.use_pytest()
    gone = edit("test_shop.py", "\n\ndef test_empty():\n    assert total([]) == 0\n", "")
    team.plans((task("trim", "test_shop.py"), [gone, SUBMIT]))
    await team.run(*EVERYTHING)

    request = team.waiting("patch")
    assert request.risk == "high" and "test_empty" in " ".join(request.reasons)
    assert "test_empty" in team.asked("reviewer")[0].text and not team.asked("security")
    with pytest.raises(UsageError, match="--confirm"):
        team.session.send(Answer(request=request.id, decision="approve"))
    assert await team.run("high-risk", "land") == "done"


async def test_a_patch_that_nothing_verified_is_high_risk(team):
    does(team)
    await team.run(*EVERYTHING, check=[])

    assert team.waiting("patch").risk == "high"


async def test_an_empty_patch_and_one_past_the_limit_go_back_unchecked(team):
    flood = shell("mkdir out && cd out && touch $(seq 2001)")
    team.plans(
        (task("tax", "tax.py", "out"), [SUBMIT, flood, SUBMIT, shell("rm -r out"), TAX, SUBMIT])
    )

    assert await team.run(*EVERYTHING) == "done"
    assert "no change" in told(team, 1) and "limit of 2,000 files" in told(team, 3)
    assert len(team.events(ev.PatchChecked)) == 1


async def test_a_plan_whose_check_the_policy_refuses_goes_back(team):
    team.roles["planner"] = [
        plan(task("tax", "tax.py", checks=[check])) for check in ("git stash", "true")
    ]
    await team.run()

    assert "`git stash` cannot run" in team.asked("planner")[1].news
    assert team.state.proposal.plan.tasks[0].checks == ["true"]


async def test_a_finding_must_point_at_a_line_that_exists_and_a_blocker_cannot_approve(team):
    does(team)
    wrong = [changes_requested("tax.py", 9, "Hm."), changes_requested("fees.py", 1, "Hm.")]
    blocker = {"path": "tax.py", "line": 1, "message": "Hm.", "severity": "blocker"}
    torn = call("submit_review", verdict="approve", summary="Fine.", findings=[blocker])
    team.roles["reviewer"] = [*wrong, torn, APPROVE]

    assert await team.run(*EVERYTHING) == "done"
    assert "no line 9" in team.asked("reviewer")[1].news
    assert "no file fees.py" in team.asked("reviewer")[2].news
    assert "blocker cannot approve" in team.asked("reviewer")[3].news


async def test_a_reviewer_with_no_verdict_is_never_a_yes(team):
    does(team)
    team.roles["reviewer"] = [Say(text="Looks good to me!")]
    await team.run(*EVERYTHING)

    assert "without calling a tool" in team.waiting("failure").reasons[0]
    assert len(team.asked("reviewer")) == 4 and "tax.py" not in team.merged_files()


@pytest.mark.parametrize("period", [1, 2])
async def test_an_agent_that_goes_in_circles_is_warned_then_stopped(team, period):
    team.plans((task("tax", "tax.py"), lambda r: write("tax.py", f"A = {r.turn % period}\n")))
    await team.run(*EVERYTHING)

    assert "repeating" in team.waiting("failure").reasons[0]
    assert len(team.asked("executor")) <= 10 and "repeating" in team.asked("executor")[-1].text


async def test_an_unchanged_resubmission_is_warned_then_stopped_and_not_checked_again(team):
    team.plans((task("tax", "tax.py"), [write("tax.py", "BROKEN\n"), SUBMIT]))
    await team.run(*EVERYTHING, max_attempts=9)

    assert "tax.py:1:BROKEN" in team.waiting("failure").reasons[0]
    assert "same files" in told(team, 3)
    assert len(team.asked("executor")) == 4 and len(team.events(ev.PatchChecked)) == 1


@pytest.mark.parametrize("limit", [{"max_steps": 3}, {"attempt_timeout": 0.000_001}])
async def test_an_attempt_has_an_allowance_and_its_work_is_kept(team, limit):
    does(team, *(write("tax.py", f"A = {n}\n") for n in range(3)))
    await team.run(*EVERYTHING, **limit)

    assert "one attempt" in team.waiting("failure").reasons[0]
    assert len(team.asked("executor")) == limit.get("max_steps", 1)
    team.answer("failure", "approve")
    assert await team.run(*EVERYTHING, max_steps=9, attempt_timeout=99) == "done"


async def test_the_token_budget_holds_an_unpriced_model_and_an_approval_adds_as_much_again(team):
    does(team, *(write("tax.py", f"A = {n}\n") for n in range(40)))
    await team.run(*EVERYTHING, budget_tokens=5000)
    assert 5000 <= team.state.usage.tokens < 7000 and team.state.usage.cost_usd is None
    team.answer("budget", "approve")
    await team.run(*EVERYTHING)
    assert 10_000 <= team.state.usage.tokens < 12_000
    team.answer("budget", "reject")

    assert await team.run() == "failed"
    assert team.events(ev.WorktreeRemoved)[0].saved_as


async def test_the_dollar_budget_holds_a_priced_model_until_it_is_raised(team):
    does(team)
    await team.run(*EVERYTHING, model="openai/gpt-4o", budget_usd=0.0001)
    assert "$" in team.waiting("budget").summary and len(team.endpoint.requests) == 1

    assert await team.run(*EVERYTHING, model="openai/gpt-4o", budget_usd=5) == "done"
    assert team.state.usage.cost_usd > 0


async def test_no_task_starts_while_too_many_patches_wait(team):
    team.plans(*map(one_file, "abc"))
    await team.run("plan", max_parallel=1, max_unreviewed=2)

    assert list(team.states.values()) == ["waiting", "waiting", "pending"]


async def test_secrets_reach_no_model_and_no_record_and_stay_in_their_files(team):
    password, invented = "hunter2-hunter2", "AKIA" + "QWERTYUIOPASDFGH"
    team.repo.commit({"tax.py": f"KEY = '{KEY}'\nRATE = 0\n", ".gitignore": ".env\n"})
    team.repo.write({".env": f"DB_PASSWORD={password}\n"})

    def rewrite(request):
        line = next(line for line in request.news.splitlines() if "KEY" in line)
        return write("tax.py", f"{line[line.index('KEY') :]}\nAWS = '{invented}'\n")

    steps = [shell("cat .env tax.py"), call("read_file", path="tax.py"), rewrite, SUBMIT]
    team.plans((task("tax", "tax.py"), steps))
    team.start(goal=f"Use {KEY}", copy=[".env"])
    await team.run(*EVERYTHING)
    assert "secret" in " ".join(team.waiting("patch").reasons).lower()
    team.session.send(Tell(task="tax", text=f"It is {KEY}."))
    await team.run("high-risk", "land")

    assert "DB_PASSWORD=[secret:" in told(team, 1)
    files = [path for path in team.session.folder.path.rglob("*") if path.is_file()]
    seen = "".join(
        [*(r.text for r in team.endpoint.requests), *(f.read_text("latin-1") for f in files)]
    )
    assert [secret for secret in (KEY, password, invented) if secret in seen] == []
    assert (team.repo.path / "tax.py").read_text() == f"KEY = '{KEY}'\nAWS = '{invented}'\n"
