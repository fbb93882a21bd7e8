"""The person's own edits to a patch."""

import re
from pathlib import Path

import pytest

from coordinator.checks.environment.setup import SetupRunner
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Amend, Drop, Say, Steer
from coordinator.engine.task.edits import with_edits
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from tests.support.repo import Repo
from tests.support.team import EVERYTHING, SUBMIT, edit, one_file, task, write

pytestmark = pytest.mark.slow


def rates(**changed):
    return "".join(f"L{n} = {changed.get(f'L{n}', n)}\n" for n in range(1, 31))


def worktree(team, id):
    return Repo(Path(team.state.tasks[id].work.worktree.path))


def patched(team, id):
    return team.repo.git("show", f"{team.state.tasks[id].work.patch.commit}:rates.py") + "\n"


def amend(team, id, **changes):
    team.session.send(Amend(request=team.waiting("patch", id).id, **changes))


@pytest.fixture
async def two_hunks(team):
    team.repo.commit({"rates.py": rates(), ".gitignore": "*.csv\n"})
    steps = [write("rates.py", rates(L5="a", L25="b")), SUBMIT, edit("rates.py", "= b", "= c")]
    team.plans((task("tax", "rates.py"), [*steps, SUBMIT]))
    await team.run("plan")
    return worktree(team, "tax")


async def test_unsent_edits_follow_a_restack_and_keep_the_fix_underneath(team):
    team.repo.commit({"rates.py": rates()})
    low = [write("rates.py", rates(L5="wrong")), SUBMIT, edit("rates.py", "wrong", "fixed"), SUBMIT]
    high = [edit("rates.py", "L25 = 25", "L25 = high"), SUBMIT]
    team.plans((task("low", "rates.py"), low), (task("high", "rates.py", after=["low"]), high))
    await team.run("plan", work_ahead=True)
    worktree(team, "high").write({"rates.py": rates(L5="wrong", L7="mine", L25="high")})
    team.answer("patch", "reply", "Fix it.", task="low")
    await team.run()
    assert patched(team, "high") == rates(L5="fixed", L25="high")
    assert "rates.py are still unsent" in team.waiting("patch", "high").reasons[-1]

    amend(team, "high", edits=True)
    await team.run()
    assert patched(team, "high") == rates(L5="fixed", L7="mine", L25="high")


async def test_edits_that_are_made_while_a_restack_waits_are_kept(team):
    low = [step for n in "abc" for step in (write("low.py", f"{n} = 1\n"), SUBMIT)]
    team.plans((task("low", "low.py"), low), one_file("high", after=["low"]))
    await team.run("plan", work_ahead=True)
    team.repo.git("switch", "-q", team.state.start.branch)
    team.repo.commit({"low.py": "CONFLICT = 1\n"})
    team.repo.git("switch", "-q", "trunk")
    team.answer("patch", "reply", "Again.", task="low")
    await team.run()
    assert team.state.tasks["high"].waits_for_merges
    worktree(team, "high").write({"high.py": "MINE = 1\n"})
    await team.run("patch")

    assert "your edits to high.py" in team.waiting("land").reasons[-1]


async def test_edits_that_are_made_while_a_restacks_setup_runs_are_named(team, monkeypatch):
    low = [step for n in "ab" for step in (write("low.py", f"{n} = 1\n"), SUBMIT)]
    team.plans((task("low", "low.py"), low), one_file("high", after=["low"]))
    await team.run("plan", work_ahead=True)
    high, set_up_for = worktree(team, "high"), SetupRunner.set_up_for

    async def with_an_edit(runner, pooled, *rest):
        if pooled.worktree.path == high.path:
            pooled.checkout(team.state.tip)  # as a setup with the network does
            high.write({"high.py": "MINE = 1\n", "uv.lock": "Setup's.\n"})
        await set_up_for(runner, pooled, *rest)

    monkeypatch.setattr(SetupRunner, "set_up_for", with_an_edit)
    team.answer("patch", "reply", "Again.", task="low")
    await team.run()

    [note] = [each for each in team.waiting("patch", "high").reasons if "overwrote" in each]
    assert "high.py" in note and "+MINE = 1" in team.repo.git(*note.split("`")[1].split()[1:])
    assert "MINE" not in team.repo.git("show", team.state.tasks["high"].work.patch.commit)


async def test_edits_that_an_earlier_release_set_aside_come_back_unsent(team, two_hunks):
    work = team.state.tasks["tax"].work
    edited = two_hunks.commit({"rates.py": patched(team, "tax"), "mine.py": "MINE = 1\n"})
    two_hunks.write({"mine.py": None})
    team.session.journal.set_note(f"unsent edits {work.agent}", [work.patch.commit, edited])
    team.answer("patch", "reply", "Again.")
    await team.run()

    assert "mine.py are still unsent" in team.waiting("patch").reasons[-1]
    assert (two_hunks.path / "mine.py").read_text() == "MINE = 1\n"


async def test_a_drop_neither_takes_nor_wipes_an_edit_and_an_edit_does_not_undo_it(team, two_hunks):
    two_hunks.write({"rates.py": rates(L5="a", L7="mine", L25="b")})
    amend(team, "tax", drops=[Drop(path="rates.py", hunk=0)])
    await team.run()

    assert patched(team, "tax") == rates(L25="b")
    assert (two_hunks.path / "rates.py").read_text() == rates(L7="mine", L25="b")
    assert "without your edits to rates.py" in team.cli("approve", team.waiting("patch").id)


async def test_an_edit_that_conflicts_with_a_drop_is_shown_and_no_standing_answer_passes_it(
    team, two_hunks
):
    two_hunks.write({"rates.py": rates(L5="mine", L25="b")})
    amend(team, "tax", drops=[Drop(path="rates.py", hunk=0)], edits=True)
    await team.run(*EVERYTHING)

    request = team.waiting("patch")
    assert "Your edits conflict with this version, in rates.py" in request.reasons[-1]
    assert re.search(r"(?s)<{7}.*L5 = 5.*L5 = mine", (two_hunks.path / "rates.py").read_text())
    assert "markers are left at rates.py:5" in team.cli("reply", request.id, "--edits", exits=2)


async def test_what_was_not_sent_stays_out_of_the_patch_and_is_named_at_the_landing(
    team, two_hunks
):
    mine = {"try.py": "SECRET\n", "rates.csv": "1,2\n", "notes.log": "Mine.\n"}
    two_hunks.write(mine | {".gitignore": "*.csv\n*.log\n"})
    team.answer("patch", "reply", "Again.")
    await team.run("patch")

    assert team.repo.git("diff", "--name-only", "trunk", team.state.tip) == "rates.py"
    assert not any("SECRET" in request.text for request in team.endpoint.requests)
    edits, ignored = team.waiting("land").reasons
    commit = re.search(r"try\.py, in tax\. `git show (\w+)`", edits)[1]
    assert team.repo.git("show", f"{commit}:try.py") == "SECRET"
    copies = Path(re.search(r"Copies are in (.*)\.", ignored)[1])
    assert sorted(file.name for file in copies.iterdir()) == ["notes.log", "rates.csv"]


async def test_words_that_overtake_a_drop_do_not_cancel_it(team, two_hunks):
    amend(team, "tax", drops=[Drop(path="rates.py", hunk=0)])
    team.session.send(Say(task="tax", text="And make it c."))
    await team.run()

    assert patched(team, "tax") == rates(L25="c")
    assert "And make it c." in team.asked("executor")[2].news


async def test_a_sent_line_that_the_executor_overwrites_is_named(team):
    steps = [write("tax.py", "A = 1\n"), SUBMIT, write("tax.py", "A = 2\nKEPT = 1\n"), SUBMIT]
    team.plans((task("tax", "tax.py"), steps))
    await team.run("plan")
    worktree(team, "tax").write({"tax.py": "A = 1\nKEPT = 1\nMINE = 1\n"})
    amend(team, "tax", edits=True, text="Make it two.")
    await team.run()

    assert "lacks 1 line that you added, such as `MINE = 1`" in team.waiting("patch").reasons[-1]


async def test_edits_to_a_rejected_patch_are_named_when_the_session_ends(team):
    team.plans(one_file("tax"))
    await team.run("plan")
    worktree(team, "tax").write({"tax.py": "MINE = 1\n"})
    team.answer("patch", "reject")
    await team.run()

    commit = re.search(r"`git show (\w+)`", team.cli("status"))[1]
    assert team.repo.git("show", f"{commit}:tax.py") == "MINE = 1"


async def test_after_a_retry_the_edits_to_the_old_patch_are_named_whether_sent_or_not(team):
    team.plans(one_file("tax"))
    await team.run("plan")
    worktree(team, "tax").write({"tax.py": "SENT = 1\n"})
    amend(team, "tax", edits=True)
    await team.run()
    worktree(team, "tax").write({"tax.py": "NOT = 1\n"})
    team.session.send(Steer(task="tax", action="retry"))
    await team.run()

    commits = re.findall(r"`git show (\w+)`", "\n".join(team.waiting("patch").reasons))
    assert {team.repo.git("show", f"{each}:tax.py") for each in commits} == {
        "SENT = 1",
        "NOT = 1",
    }


def test_where_no_markers_can_show_a_conflict_the_persons_side_stays(tmp_path):
    lines = rates().replace("\n", "\r\n")
    repo = Repo.create(tmp_path, {"logo.png": b"\0old", "gone.py": "A = 1\n", "a.py": lines})
    patch = repo.head
    mine = repo.commit({"logo.png": b"\0mine", "gone.py": None, "a.py": f"{lines}MINE\r\n"})
    repo.git("reset", "--hard", patch)
    newer = repo.commit({"logo.png": b"\0new", "gone.py": "A = 2\n", "a.py": None, "b.py": lines})
    repository = Repository(locate(repo.path))
    edits = ev.EditsKept(agent="tax", commit=mine, files="")
    tree, conflicts = with_edits(repository, newer, [edits])

    assert conflicts == ["gone.py", "logo.png"]
    files = repository.read(tree, ["logo.png", "gone.py", "a.py", "b.py"])
    assert files == {"logo.png": b"\0mine", "b.py": f"{lines}MINE\r\n".encode()}
