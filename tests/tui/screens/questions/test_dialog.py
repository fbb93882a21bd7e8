from tests.support.app import NARROW, open_app
from tests.support.team import answer_citing


async def test_a_question_on_home_is_answered_followed_up_and_its_source_opened(team):
    team.start().close()
    team.roles["answerer"] = [answer_citing("shop.py", 2)]
    async with open_app(team.repo.path, size=NARROW) as user:
        await user.sees("New goal")
        user.app.screen.goal.text = "What is total?"
        await user.press("ctrl+g")
        await user.sees("› What is total?", "It adds them up.", "shop.py:2")
        await user.press(*"Why?", "enter")
        await user.until(lambda: user.screen.count("shop.py:2") == 2)
        assert "What is total?" in team.asked("answerer")[1].text
        await user.press("tab", "enter")
        await user.sees("return sum(prices)")
        await user.press("escape", "escape")
        await user.sees("What should be done?")


async def test_a_question_that_gets_no_answer_is_kept(fixed_session, watch):
    async with watch(fixed_session.mid_flight()) as user:
        await user.press("Q", *"Why?", "enter")
        await user.sees("✗ ")
        await user.until(lambda: user.app.screen.field.text == "Why?")
