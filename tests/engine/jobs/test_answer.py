"""Questions that are to change nothing, and the work that follows from their answers."""

import asyncio
import json

import pytest

from coordinator.client.create import create_session
from coordinator.client.find import find_session
from coordinator.client.questions import (
    ask_about_checkout,
    ask_about_work,
    cited_lines,
    latest_conversation,
)
from coordinator.domain.errors import UsageError
from coordinator.domain.questions import Selection
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import StopAnswering
from coordinator.engine.session import answer_questions, run_engine
from coordinator.journal.folder import repository_folder
from coordinator.workspace.git.locate import locate
from tests.support.endpoint import call
from tests.support.team import answer_citing, one_file, shell, write

pytestmark = pytest.mark.slow


async def ask(session, order):
    """The turn that follows the question."""
    session.send(order)
    await answer_questions(session.folder)
    session.refresh()
    return session.state.thread[-1]


async def test_the_checkout_and_its_history_are_read_and_left_as_they_were(team):
    repo = team.repo
    repo.commit({".gitignore": ".env\n"})
    (repo.path / ".env").write_text("PRIVATE=1\n")
    (repo.path / "draft.py").write_text("DRAFT = 1\n")
    (repo.path / "shop.py").write_text("STAGED = 1\n")
    repo.git("add", "shop.py")
    (repo.path / "shop.py").write_text("EDITED = 1\n")
    views = ("status", "--porcelain"), ("for-each-ref",), ("worktree", "list"), ("diff", "--cached")
    before = [repo.git(*view) for view in views]
    team.roles["answerer"] = [
        call("search", pattern="= ?1"),
        call("read_file", path=".env"),
        shell("git log --format=%H"),
        shell("echo hello", network=True),
        answer_citing("draft.py", 9),
        answer_citing("draft.py", 1),
    ]
    session, order = ask_about_checkout(locate(repo.path), "What is there?")

    answer = await ask(session, order)

    _, found, hidden, log, refused, corrected = (it.news for it in team.asked("answerer"))
    assert "DRAFT = 1" in found and "EDITED = 1" in found and "does not exist" in hidden
    assert repo.git("rev-parse", "HEAD") in log and "refused" in refused
    assert "there is no line 9" in corrected
    assert [repo.git(*view) for view in views] == before and not session.requests()
    (repo.path / "draft.py").unlink()
    assert cited_lines(session.repository, answer.commit, "draft.py") == ["DRAFT = 1"]


async def test_a_question_about_a_patch_leaves_it_waiting_and_its_executor_hears_of_it(team):
    spec, steps = one_file("tax")
    team.plans((spec, [*steps, call("ask", question="Like so?")]))
    team.roles["answerer"] = [answer_citing("tax.py", 1)]
    await team.run("plan")
    session, lines = team.session, Selection(path="tax.py", first=1, last=1)
    request = team.waiting("patch")

    first = await ask(session, ask_about_work(session.folder, "Why that name?", "tax"))
    await ask(session, ask_about_work(session.folder, "And this?", "tax", lines))

    opening, follow_up = (request.text for request in team.asked("answerer"))
    assert "+NAME = 'tax'" in opening and "The reviewer: Looks right." in opening
    assert "Why that name?" in follow_up and first.text in follow_up
    assert "1\tNAME = 'tax'" in follow_up and team.waiting("patch") == request

    team.answer("patch", "reply", "Do as it says.")
    await team.run()
    assert first.text in team.asked("executor")[-1].news


async def test_a_follow_up_gets_a_conversation_that_an_earlier_release_saved(team):
    location = locate(team.repo.path)
    with pytest.raises(UsageError, match="Nothing has been asked"):
        latest_conversation(location)
    old = {"question": "How?", "answer": "Option 2: a rate.", "citations": [], "commit": "c"}
    (folder := repository_folder(location.git_dir) / "questions").mkdir(parents=True)
    (folder / "@all.json").write_text(json.dumps([old | {"selection": None, "usage": {}}]))
    submit = call("submit_work", summary="Done.", commit_subject="Add a tax rate")
    team.executors["goal"] = [write("tax.py", "RATE = 1\n"), submit]

    session = create_session(location, "Do it", solo=True, earlier=latest_conversation(location))
    await run_engine(session.folder)

    assert all("Option 2: a rate." in team.asked(role)[0].text for role in ("executor", "reviewer"))
    assert team.session.state.title == "Add a tax rate"
    branches = team.repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads/coordinator")
    assert branches.split() == [f"coordinator/add-a-tax-rate-{session.id[-4:]}"]


async def test_an_answer_is_stopped_in_the_middle_of_a_command(team):
    team.roles["answerer"] = [shell("sleep 600")]
    session, order = ask_about_checkout(locate(team.repo.path), "What is there?")
    session.send(order)

    def stop(entry):
        if isinstance(entry.event, ev.ToolStarted):
            session.send(StopAnswering(questions=[order.question.id]))

    await asyncio.wait_for(answer_questions(session.folder, on_event=stop), 90)
    session.refresh()
    assert session.state.thread[-1].text.endswith("It was stopped.") and not session.is_asked


def test_a_question_does_not_become_the_session_that_commands_mean(team):
    work, location = team.start(), locate(team.repo.path)
    ask_about_checkout(location, "Why?")
    assert find_session(location).id == work.id


async def test_an_agent_that_does_not_answer_is_said_in_the_thread(team, monkeypatch):
    monkeypatch.setenv("COORDINATOR_MAX_STEPS", "1")
    team.roles["answerer"] = [call("list_files")]
    last = await ask(*ask_about_checkout(locate(team.repo.path), "What is there?"))
    assert last.text.startswith("There is no answer. It used all 1 steps")
    assert not team.events(ev.RequestOpened)


@pytest.mark.parametrize(
    ("text", "selection", "said"),
    [
        (" ", None, "empty"),
        ("x" * 100_001, None, "longer than"),
        ("Why?", Selection(path="shop.py", first=2, last=3), "no lines shop.py:2-3"),
        ("Why?", Selection(path="../shop.py", first=1, last=1), "no file"),
    ],
    ids=["empty", "long", "lines", "path"],
)
def test_a_bad_question_is_refused_before_any_model_is_called(team, text, selection, said):
    with pytest.raises(UsageError, match=said):
        ask_about_checkout(locate(team.repo.path), text, selection=selection)
