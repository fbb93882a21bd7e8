import pytest

from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Say as Message
from tests.support.app import NARROW
from tests.support.endpoint import Say, call
from tests.support.team import SUBMIT, edit, task, write
from tests.tui.reviewer import deciding, reviewing

pytestmark = pytest.mark.slow

RATES = "".join(f"RATE_{n} = {n}\n" for n in range(1, 21))
RAISED = RATES.replace("= 2\n", "= 200\n").replace("= 19\n", "= 1900\n")
FINDING = {"path": "rates.py", "line": 2, "message": "Is 200 a percentage?", "severity": "minor"}


@pytest.fixture
def steps(team):
    """The executor's. Its first patch has two files, one of them with two hunks."""
    team.repo.commit({"rates.py": RATES})
    submit = call("submit_work", summary="Raised two.", not_covered=["Refunds"], risks=["Totals"])
    steps = [Say(write("rates.py", RAISED), write("tax.py", "TAX = 1\n")), submit]
    team.plans((task("tax", "rates.py", "tax.py"), steps))
    review = call("submit_review", verdict="approve", summary="Fine.", findings=[FINDING])
    team.roles["reviewer"] = [review]
    return steps


def patched(team, path):
    return team.repo.git("show", f"{team.state.tasks['tax'].work.patch.commit}:{path}") + "\n"


async def test_a_patch_is_read_with_its_evidence_and_only_a_approves_it(team, steps):
    async with deciding(team, "patch", "plan") as user:
        await user.looks_like("patch")
        await user.press("v")
        await user.until(lambda: any(row.count("RATE_1 =") == 2 for row in user.screen.split("\n")))
        await user.press("enter", "enter", "ctrl+p")
        await user.sees("Send it back with words")
        assert "Say yes" not in user.screen
        await user.press("escape")
        assert team.waiting("patch")
        await user.press("a")
        await user.until(lambda: user.at_the_list and team.states["tax"] == "merged")


async def test_a_narrow_screen_shows_one_pane_at_a_time_and_rejecting_asks_first(team, steps):
    async with deciding(team, "patch", "plan", size=NARROW) as user:
        await user.looks_like("patch-narrow")
        await user.press("tab")
        await user.sees("Medium risk", "Files")
        await user.press("j", "enter")
        await user.sees("TAX = 1", "tax.py · 2 of 2")
        await user.press("x")
        await user.sees("The task tax is rejected")
        await user.press("y")
        await user.until(lambda: team.states["tax"] == "rejected")


async def test_comments_and_seen_marks_outlast_the_app_and_go_back_as_one_request(team, steps):
    steps += [edit("rates.py", "= 200", "= 20"), SUBMIT]
    async with deciding(team, "patch", "plan") as user:
        await user.sees("RATE_2 = 200")
        await user.press("G", "N", "g", "n", "c")
        await user.writes("Use [b]20[/b].", "enter")
        await user.press("space", "space", "c")
        await user.writes("Name it VAT.", "enter")
    async with deciding(team, "patch") as user:
        await user.sees("you: Use [b]20[/b].", "you: Name it VAT.", "✓ M rates.py", "✓ A tax.py")
        await user.press("a")
        await user.sees("without your 2 comments.")
        await user.press("escape", "r")
        await user.writes("Nearly.", "enter")
        await user.opens("patch", "attempt 2", "  M rates.py", "✓ A tax.py")
        sent = "Nearly.\n\nrates.py:2\n> RATE_2 = 200\nUse [b]20[/b].\n\ntax.py\nName it VAT."
        assert sent in team.asked("executor")[-1].text
        assert "you:" not in user.screen
        await user.press("i")
        await user.sees("- RATE_2 = 200", "+ RATE_2 = 20 ", "only what changed since")
        assert "1900" not in user.screen and "A tax.py" not in user.screen


async def test_a_whole_pass_costs_one_check_and_one_review(team, steps, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i 's/RATE_10 = 10/RATE_10 = 11/'")
    team.executors["tax"] = [*team.executors["tax"][:2], write("tax.py", "TAX = 2\n"), SUBMIT]
    async with deciding(team, "patch", "plan") as user:
        await user.sees("RATE_2 = 200")
        await user.press("J", "J", "d", "e")
        await user.sees("you: Drop this hunk.", "+ RATE_10 = 11")
        await user.press("c")
        await user.writes("Why so high?", "enter", "]", "c")
        await user.writes("Make it two.", "enter", "escape")
        await user.opens("patch", "2 comments, 1 drop, 1 edited file to send")
        checks, reviews = len(team.events(ev.ChecksFinished)), len(team.asked("reviewer"))
        await user.press("r", "enter")
        await user.opens("patch", "TAX = 2", "Reviewer")

    assert patched(team, "rates.py") == RATES.replace("= 2\n", "= 200\n").replace(
        "= 10\n", "= 11\n"
    )
    told = team.asked("executor")[2].news
    assert "+RATE_10 = 11" in told and "-RATE_19 = 1900" in told and "Why so high?" in told
    assert (len(team.events(ev.ChecksFinished)), len(team.asked("reviewer"))) == (
        checks + 1,
        reviews + 1,
    )


async def test_a_draft_with_no_words_needs_no_executor(team, steps, monkeypatch):
    program = team.root / "shell"
    program.write_text("#!/bin/sh\necho 'EXTRA = 7' >> rates.py\n")
    program.chmod(0o755)
    monkeypatch.setenv("SHELL", str(program))
    async with deciding(team, "patch", "plan") as user:
        await user.sees("RATE_2 = 200")
        await user.press("!")
        await user.sees("1 edited file to send")
        await user.press("u", "y")
        await user.until(lambda: "to send" not in user.screen)
        await user.press("!", "]", "D", "a")
        await user.sees("without your 1 drop, 1 edited")
        await user.press("escape", "r", "enter")
        await user.opens("patch", "you have edited it", "1 file ", "Reviewer")

    assert patched(team, "rates.py") == RAISED + "EXTRA = 7\n"
    assert len(team.asked("executor")) == 2


async def test_the_diff_is_searched_and_widened_and_a_comment_becomes_a_note(team, steps):
    async with deciding(team, "patch", "plan") as user:
        await user.sees("RATE_2 = 200")
        assert "RATE_10 " not in user.screen
        await user.press("J", "f", "/")
        await user.writes("rate_10", "enter", "c")
        await user.sees("Comment on rates.py:10")
        await user.writes("Rates are per cent.", "enter", "R")
        await user.sees("Keep as a note")
        await user.press("enter", "m")
        await user.sees("m does nothing here")
    assert "Rates are per cent." in team.cli("remember")


async def test_a_high_risk_needs_a_second_and_different_key(team):
    team.plans((task("ci", ".github/"), [write(".github/workflows/ci.yml", "on: push\n"), SUBMIT]))
    async with deciding(team, "patch", "plan") as user:
        await user.press("a", "a", "enter")
        await user.sees("This is high risk", "Approve anyway?")
        assert team.waiting("patch")
        await user.press("y")
        await user.until(lambda: team.states["ci"] == "merged")


async def test_a_patch_that_changes_while_it_is_shown_is_not_decided(team, steps):
    steps += [write("tax.py", "TAX = 2\n"), SUBMIT]
    async with deciding(team, "patch", "plan") as user:
        shown = team.waiting("patch")
        await user.press("r")
        team.session.send(Message(task="tax", text="Make it 2."))
        await team.until(lambda: [r for r in team.session.requests() if r != shown])
        await user.writes("My long answer.", "enter")
        await user.sees("The patch has a new commit.")
        await user.press("a", "x", "y", "escape")
        assert [answer.by for answer in team.state.answers.values()] == ["standing"]
        await user.opens("patch", "TAX = 2")
        await user.press("r")
        await user.sees("My long answer.")


async def test_candidates_are_compared_and_another_is_taken(team):
    rates = iter(["RATE = 1\n", "RATE = 2\n"])
    script = [lambda _: write("tax.py", next(rates)), SUBMIT]
    team.plans((task("tax", "tax.py", candidates=2), script))
    team.roles["judge"] = [call("submit_choice", better="A", reason="It is plainer.")]
    async with deciding(team, "patch", "plan") as user:
        chosen, first = team.state.tasks["tax"].chosen, patched(team, "tax.py").strip()
        other = "RATE = 2" if first == "RATE = 1" else "RATE = 1"
        await user.press("o")
        await user.sees("It is plainer.", "◆ chosen", "✓ passed")
        await user.press("k" if chosen else "j", "i")
        await user.sees(f"- {first}", f"+ {other}")
        await user.press("t")
        await user.opens("patch", f"candidate {2 - chosen} of 2", f"+ {other}")
        await user.press("escape", "3")
        await user.sees(f"+ {other}")
        await user.press("w")
        await user.sees(f"candidate {chosen + 1} of 2", f"+ {first}")


async def test_a_batch_approves_only_the_green_patches_that_it_lists_as_ticked(team):
    risky = task("ci", ".github/"), [write(".github/workflows/ci.yml", "on: push\n"), SUBMIT]
    names = ("one", "two", "three")
    notes = [(task(id, f"{id}.md"), [write(f"{id}.md", f"# {id}\n"), SUBMIT]) for id in names]
    team.plans(*notes, risky)
    await team.run("plan", max_parallel=1)
    async with team.engine(), reviewing(team) as user:
        await user.until(lambda: user.at_the_list)
        await user.press("b", "j", "space")
        await user.looks_like("batch")
        await user.press("a", "a")
        await user.until(lambda: list(team.states.values()).count("merged") == 2)
        assert [request.task for request in team.session.requests()] == ["two", "ci"]
