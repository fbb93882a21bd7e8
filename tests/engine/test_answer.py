"""Questions, through the client's topics and the engine's answerer."""

import pytest

from coordinator.client.questions import Topic, cited_lines
from coordinator.domain.errors import UsageError
from coordinator.domain.questions import Selection
from coordinator.engine.answer import answer
from coordinator.settings.layers import load_settings
from coordinator.workspace.git.locate import locate
from tests.support.endpoint import call
from tests.support.team import answer_citing, one_file


async def ask(topic, text, earlier=(), selection=None):
    question = topic.question(text, list(earlier), selection)
    return await answer(topic.location, load_settings(topic.location.root), question, print)


async def test_the_checkout_is_read_as_it_is_now_and_left_as_it_was(team):
    repo, topic = team.repo, Topic(locate(team.repo.path))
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
        answer_citing("draft.py", 9),
        answer_citing("draft.py", 1),
    ]

    exchange = await ask(topic, "What is there?")

    _, found, hidden, corrected = (request.news for request in team.asked("answerer"))
    assert "DRAFT = 1" in found and "EDITED = 1" in found and "does not exist" in hidden
    assert "there is no line 9" in corrected
    assert [repo.git(*view) for view in views] == before
    (repo.path / "draft.py").unlink()
    assert cited_lines(topic.location, exchange, "draft.py") == ["DRAFT = 1"]


async def test_a_question_about_a_patch_leaves_the_session_as_it_was(team):
    team.plans(one_file("tax"))
    team.roles["answerer"] = [answer_citing("tax.py", 1)]
    await team.run("plan")
    topic, seq = Topic(locate(team.repo.path), team.session.folder, "tax"), team.state.seq

    first = await ask(topic, "Why that name?")
    await ask(topic, "And this?", [first], Selection(path="tax.py", first=1, last=1))

    opening, follow_up = (request.text for request in team.asked("answerer"))
    assert "+NAME = 'tax'" in opening and "The reviewer: Looks right." in opening
    assert "Why that name?" in follow_up and first.answer in follow_up
    assert "1\tNAME = 'tax'" in follow_up
    assert team.state.seq == seq and team.waiting("patch")


async def test_an_agent_that_does_not_answer_is_a_clear_error(team, monkeypatch):
    monkeypatch.setenv("COORDINATOR_MAX_STEPS", "1")
    team.roles["answerer"] = [call("list_files")]
    with pytest.raises(UsageError, match=r"There is no answer\. It used all 1 steps"):
        await ask(Topic(locate(team.repo.path)), "What is there?")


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
        Topic(locate(team.repo.path)).question(text, [], selection)
