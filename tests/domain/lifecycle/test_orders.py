"""Orders and answers that change what a session is for, as rules."""

import pytest

from coordinator.domain.lifecycle.status import task_statuses
from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import IllegalEvent
from coordinator.domain.session.orders import End, Steer
from coordinator.domain.session.requests import Job
from tests.support.simulated_engine import SimulatedEngine
from tests.support.team import task


def started(*tasks):
    engine = SimulatedEngine()
    engine.run(*tasks)
    engine.answer("plan", "approve")
    return engine


def at_the_landing():
    engine = started(task("a", "a"))
    engine.run()
    engine.answer("patch", "approve", "a")
    engine.run()
    return engine


def with_a_dependency_replaced():
    engine = started(task("a", "a"), task("b", "b", after=["a"]))
    engine.send(Steer(task="b", action="cancel"))
    while engine.state.tasks["a"].phase != "executing":
        engine.step(engine.running[0])
    engine.step(Job("work", "a"), "replans")
    engine.run(task("other", "o"))
    engine.answer("plan", "approve")
    return engine


def test_a_task_whose_dependency_was_replaced_cannot_be_retried():
    reason = with_a_dependency_replaced().send(Steer(task="b", action="retry"))

    assert "it needs a, which a later plan dropped" in reason


def test_a_journal_in_which_it_was_retried_all_the_same_goes_on():
    engine = with_a_dependency_replaced()
    engine.record(ev.TaskReset(task="b"))
    engine.restart(work_ahead=False)

    assert engine.run() == {"b": "blocked", "other": "waiting"}


def test_rejecting_a_follow_up_plan_returns_to_the_landing_and_forgets_that_goal():
    engine = at_the_landing()
    engine.answer("land", "reply", text="Add a fee.")
    engine.run(task("fee", "fee"))
    engine.answer("plan", "reject")
    engine.run()

    assert engine.state.phase == "awaiting_landing" and not engine.state.corrections
    assert task_statuses(engine.state) == {"a": "merged"}


def test_a_reply_stays_with_its_task_but_an_answer_to_a_question_reaches_all():
    engine = started(task("a", "a"), task("b", "b"))
    while engine.state.tasks["b"].phase != "executing":
        engine.step(engine.running[-1])
    engine.step(Job("work", "b"), "asks")
    engine.run()
    engine.answer("patch", "reply", "a", "Rename it.")
    engine.answer("question", "reply", "b", "In cents.")

    def heard(id):
        return [correction.text for correction in engine.state.corrections_for(id)]

    assert heard("a") == ["Rename it.", "(asked: Which?) In cents."]
    assert heard("b") == heard(None) == ["(asked: Which?) In cents."]


def test_a_session_that_is_ended_with_everything_merged_keeps_its_branch():
    engine = at_the_landing()
    engine.send(End())

    assert engine.state.end.ending == "kept" and not engine.state.requests


@pytest.mark.parametrize(
    "event",
    [
        ev.TaskPaused(task="nobody"),
        ev.TaskMerged(task="a", commit="1", patch="1", checked_as="1"),
        ev.LandingApproved(commit="1"),
    ],
)
def test_an_event_that_does_not_fit_is_refused(event):
    with pytest.raises(IllegalEvent):
        started(task("a", "a")).record(event)
