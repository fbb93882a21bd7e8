"""Working ahead, as rules."""

from coordinator.domain.lifecycle.stack import above, directly_under
from coordinator.domain.lifecycle.status import task_statuses, why_waiting
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Say, Steer
from coordinator.domain.session.requests import Job
from tests.support.simulated_engine import SimulatedEngine
from tests.support.team import task

DIAMOND = [
    task("a", "a"),
    task("b", "b", after=["a"]),
    task("c", "c", after=["a"]),
    task("d", "d", after=["b", "c"]),
]


def worked_ahead(*tasks, **limits):
    engine = SimulatedEngine(work_ahead=True, **limits)
    engine.run(*tasks)
    engine.answer("plan", "approve")
    engine.run()
    return engine


def merged(engine):
    return [entry.task for entry in engine.state.history]


def authors(engine, id):
    return [patch.submitted.by for patch in engine.state.tasks[id].work.patches]


def test_a_whole_graph_is_ready_in_one_sitting_and_merges_in_the_order_of_the_stack():
    engine = worked_ahead(*DIAMOND)
    state = engine.state
    assert [directly_under(state, state.tasks[id]) for id in "abd"] == [[], ["a"], ["b", "c"]]
    assert [other.id for other in above(state, state.tasks["b"])] == ["d"]

    for id in "dcb":
        engine.answer("patch", "approve", id)
    assert set(engine.run().values()) == {"waiting"} and not merged(engine)
    assert why_waiting(state, state.tasks["d"], ()) == "approved, waits for a"
    engine.answer("patch", "approve", "a")
    engine.run()

    assert merged(engine) == ["a", "c", "b", "d"]
    assert all(authors(engine, id) == ["executor"] for id in "abcd")


def test_a_change_underneath_voids_approvals_above_and_spends_none_of_their_attempts():
    engine = worked_ahead(*DIAMOND, max_attempts=1)
    engine.answer("patch", "approve", "d")
    engine.answer("patch", "reply", "b")
    assert [request.task for request in engine.state.requests.values()] == ["a", "c"]
    engine.run()

    d = engine.state.tasks["d"]
    assert (d.phase, d.work.attempt) == ("awaiting_approval", 1)
    assert authors(engine, "d") == ["executor", "restack"] and authors(engine, "c") == ["executor"]


def test_a_rejection_blocks_dependents_but_a_task_that_shared_a_file_moves_down():
    engine = worked_ahead(task("a", "f"), task("b", "b", after=["a"]), task("c", "f"))
    assert list(engine.state.tasks["c"].under) == ["a"]
    engine.answer("patch", "reject", "a")

    assert engine.run() == {"a": "rejected", "b": "blocked", "c": "waiting"}
    assert not engine.state.tasks["c"].under

    engine.send(Steer(task="a", action="retry"))
    engine.run()
    assert authors(engine, "b") == ["executor", "restack"], "its work was kept"


def test_words_to_a_task_that_waits_for_a_base_reach_its_executor():
    engine = worked_ahead(*DIAMOND[:2])
    engine.answer("patch", "reply", "a")
    engine.send(Say(task="b", text="Mind this."))
    engine.run()

    assert authors(engine, "b") == ["executor", "executor"]


def test_patches_that_cannot_be_combined_make_a_task_wait_for_their_merge():
    engine = SimulatedEngine(work_ahead=True)
    engine.run(*DIAMOND[:2])
    engine.answer("plan", "approve")
    while Job("work", "b") not in engine.running:
        engine.step(engine.running[0])
    engine.step(Job("work", "b"), "badly")

    assert engine.run() == {"a": "waiting", "b": "pending"}
    engine.answer("patch", "approve", "a")
    assert engine.run() == {"a": "merged", "b": "waiting"}


def test_max_unreviewed_bounds_the_bet():
    chain = [task(f"t{n}", f"f{n}", after=[f"t{n - 1}"] if n else []) for n in range(4)]
    engine = worked_ahead(*chain, max_unreviewed=2)

    assert list(task_statuses(engine.state).values()) == ["waiting"] * 2 + ["pending"] * 2
    assert sum(isinstance(event, ev.TaskStarted) for event in engine.events) == 2
