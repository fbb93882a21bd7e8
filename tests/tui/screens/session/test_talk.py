"""Nothing that is typed into a session's box is lost."""

from textual import events

from coordinator.domain.questions import Question, Subject
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import StopAnswering
from tests.support.app import NARROW


async def test_escape_stops_an_answer_and_gives_the_question_back(fixed_session, watch):
    question = Question(id="q", text="Why so?", subject=Subject(commit="c"))
    fixed_session.add(ev.QuestionAsked(question=question))
    async with watch(fixed_session) as user:
        await user.press("space")
        await user.sees("esc Stop")
        await user.press("escape")
        await user.sees("esc Back", "Ask about the work")
        assert user.app.screen.talk.box.text == "Why so?"
    assert [*fixed_session.journal.inbox.waiting().values()] == [StopAnswering(questions=["q"])]


async def test_refused_and_unsent_words_wait_in_the_box(fixed_session, watch):
    async with watch(fixed_session) as user:
        await user.press("space", *"Half")
        fixed_session.add(ev.OrderRefused(order="Say", reason="It has merged.", text="And blue."))
        await user.sees("And blue.")
    async with watch(fixed_session) as user:
        assert user.app.screen.talk.box.text == "And blue.\nHalf"


async def test_a_task_whose_command_needs_the_setup_does_not_seem_to_run(fixed_session, watch):
    fixed_session.plan({"a": []})
    bare = ev.WorktreePrepared(task="a", path="gone", base="b", leave_out=[], set_up=False)
    fixed_session.add(
        ev.ChecksChanged(check=["other"]), ev.TaskStarted(task="a"), bare, ev.SetupAwaited(task="a")
    )
    async with watch(fixed_session) as user:
        await user.sees("waits for setup", "Waiting for the baseline checks")
        assert "running" not in user.screen


async def test_the_latest_turn_stays_in_view_until_the_reader_scrolls_away(fixed_session, watch):
    fixed_session.add(*(ev.CorrectionMade(text=f"Remark {n}.") for n in range(20)))
    async with watch(fixed_session, NARROW) as user:
        await user.press("space")
        fixed_session.add(ev.NothingToChange(summary="One.\n\nTwo.\n\nThree."))
        await user.sees("One.", "Three.")
        await user.press("pageup", "pageup", "pageup", "pageup", "ctrl+j", "ctrl+j")
        await user.sees("Remark 0.")
        await user.pilot.pause()
        assert "Three." not in user.screen


async def test_keys_that_arrive_together_keep_their_order(fixed_session, watch):
    async with watch(fixed_session) as user:
        for key in ("space", *"old", "ctrl+u", *"nw", "backspace", *"ew"):
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.until(lambda: user.app.screen.talk.box.text == "new")


async def test_escape_leaves_a_new_chore_to_the_planner_while_tasks_are_at_work(
    fixed_session, watch
):
    fixed_session.mid_flight().add(ev.PlanRequested())
    async with watch(fixed_session) as user:
        await user.press("space", "escape")
        await user.sees("space Talk")
    assert not fixed_session.journal.inbox.waiting()


async def test_a_long_message_keeps_its_indent_and_a_switched_model_is_named(fixed_session, watch):
    said = ev.CorrectionMade(text="word " * 14 + "overflows")
    fixed_session.add(said, ev.ModelChosen(role="executor", model="bigger"))
    async with watch(fixed_session, NARROW) as user:
        await user.sees("│ › word word", "│   overflows", "executor: bigger")


async def test_after_a_request_the_detail_is_of_the_selected_task(fixed_session, watch):
    async with watch(fixed_session.mid_flight()) as user:
        page = user.app.screen
        page.set_focus(page.tasks)
        await user.press("G", "n", "escape")
        assert page.detail.subject.row == page.selected in ("redis", "metrics")
