"""Typing into the box, on Home and under the thread."""

from coordinator.domain.lifecycle.orders import consequences
from coordinator.domain.session.orders import Answer, Say
from tests.support.app import NARROW, open_app
from tests.support.team import answer_citing
from tests.tui.fixed_session import FixedSession


async def test_it_completes_recalls_grows_and_opens_the_editor(repo, monkeypatch):
    FixedSession(repo, goal="An earlier goal")
    saved = "---\ndescription: Check a file\n---\nCheck $ARGUMENTS\n"
    repo.write({".claude/commands/rate.md": saved, "src/till.py": "", "src/my till.py": ""})
    monkeypatch.setattr(
        "coordinator.tui.screens.goal_box.edit", lambda _, f: f.write_text("Mine\n")
    )
    async with open_app(repo.path, size=NARROW, agent="codex") as user:
        await user.sees("New goal")
        box = user.app.screen.box
        await user.press("/")
        await user.sees("/rate  Check a file")
        await user.press("enter", *"@til")
        await user.sees("@src/till.py", '@"src/my till.py"')
        await user.press("tab")
        await user.until(lambda: box.field.text == "/rate @src/till.py ")
        await user.press("up")
        await user.until(lambda: box.text == "An earlier goal")
        await user.press("down")
        await user.until(lambda: box.text == "/rate @src/till.py")
        await user.press(*["ctrl+j"] * 5)
        await user.until(lambda: box.field.size.height == 6)
        await user.press("ctrl+x")
        await user.until(lambda: box.field.text == "Mine")


async def test_the_choice_of_solo_is_remembered(repo):
    FixedSession(repo)
    for before, after in (("● Auto", "● Solo"), ("● Solo", "● Auto")):
        async with open_app(repo.path, agent="codex") as user:
            await user.sees(before)
            await user.press("ctrl+s")
            await user.sees(after)


async def test_a_question_that_arrives_in_mid_sentence_does_not_get_it(fixed_session, watch):
    fixed_session.plan({"one": [], "two": []}).begin("one")
    async with watch(fixed_session) as user:
        inbox = user.app.live.session.journal.inbox
        await user.press("space", *"Add")
        fixed_session.ask("question", "one", "Which colour?")
        await user.sees("Which colour?", "To the planner")
        await user.press("enter")
        await user.sees("Answer one")
        await user.press(*"Red", "enter")
        await user.until(lambda: len(inbox.waiting()) == 2)
        said, answered = inbox.waiting().values()
    assert said == Say(task="planner", text="Add")
    assert isinstance(answered, Answer) and answered.text == "Red"


async def test_who_was_chosen_still_hears_after_the_text_was_cleared(fixed_session, watch):
    fixed_session.plan({"one": []}).begin("one")
    fixed_session.ask("question", "one", "Which colour?")
    async with watch(fixed_session) as user:
        inbox = user.app.live.session.journal.inbox
        await user.press("space", "tab", "x", "backspace", *"Add", "enter")
        assert [*(await user.until(inbox.waiting)).values()] == [Say(task="planner", text="Add")]


async def test_a_digit_answers_a_question_on_its_own_screen(fixed_session, watch):
    fixed_session.plan({"one": []}).begin("one")
    fixed_session.ask("question", "one", "Which colour?", choices=["Red", "Green"])
    async with watch(fixed_session) as user:
        await user.press("n")
        await user.sees("An agent asks", "Green")
        await user.press("2")
        (answer,) = (await user.until(user.app.live.session.journal.inbox.waiting)).values()
    assert consequences(user.app.live.state, answer)[0].text == "Green"


async def test_only_asking_on_home_is_answered_followed_up_and_its_source_opened(team):
    team.start().close()
    team.roles["answerer"] = [answer_citing("shop.py", 2)]
    async with open_app(team.repo.path, size=NARROW) as user:
        await user.sees("New goal")
        await user.press(*"Total?", "ctrl+g")
        await user.sees("› Total?", "It adds them up.", "shop.py:2")
        await user.press("escape", "Q", *"Why?", "enter")
        await user.until(lambda: user.screen.count("shop.py:2") == 2)
        assert "Total?" in team.asked("answerer")[1].text
        await user.press("escape", "enter")
        await user.sees("return sum(prices)")
