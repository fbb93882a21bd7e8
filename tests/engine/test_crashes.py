"""Kill the engine at any step, resume, and get the same result. `make crashes` tries them all."""

import os
import random
from collections import Counter

import pytest

from coordinator.domain.session import events as ev
from coordinator.journal.audit import TRAILER, verify
from tests.support.killable_engine import live, noted, processes_in
from tests.support.scenarios import EventfulWorld

STEPS = 380  # a few more than the session takes; the first test keeps this true
EVERY = range(1, STEPS + 1)
SAMPLE = sorted(random.Random(4).sample(EVERY, 6))
REPLIES = {"planner": 1, "executor": 17, "reviewer": 6, "reporter": 1}


def assert_nothing_was_lost(team, base):
    folder, repo = team.session.folder, team.repo
    assert team.session.status == "done"
    changed = repo.git("diff", "--name-only", base, "trunk").split()
    assert {name: (repo.path / name).read_text() for name in changed} == EventfulWorld.result
    assert repo.git("status", "--porcelain", "--ignored") == ""

    merged = repo.git("log", "--format=%(trailers:key=Coordinator-Task,valueonly)", f"{base}..")
    assert sorted(merged.split()) == ["round", "sum", "tax", "till"]
    assert repo.git("rev-list", "--count", f"{base}..trunk") == "4"

    replies = team.events(ev.ModelReplied)
    assert Counter(team.state.agent(reply.agent).role for reply in replies) == REPLIES
    assert {answer["request"] for answer in noted(folder, "answers")} == set(team.state.answers)
    assert len(repo.git("worktree", "list").splitlines()) == 1
    assert not list(folder.worktrees.iterdir()) and not processes_in(folder)
    seals = team.session.repository.trailers(TRAILER, ["trunk"])
    assert verify(folder, seals).sealed


def test_the_session_has_a_revision_a_conflict_and_no_more_steps_than_are_tried(team):
    base, folder = team.repo.head, team.start().folder
    live(folder, EventfulWorld())

    assert_nothing_was_lost(team, base)
    assert {event.by for event in team.events(ev.WorkReturned)} == {
        "checks",
        "reviewer",
        "conflict",
    }
    assert STEPS * 0.9 < noted(folder, "steps")[0] <= STEPS


@pytest.mark.parametrize("step", EVERY if os.environ.get("COORDINATOR_TEST_CRASHES") else SAMPLE)
def test_a_crash_loses_nothing(team, step):
    base, folder = team.repo.head, team.start().folder
    killed = live(folder, EventfulWorld(), die_at=step)
    assert killed or step > STEPS * 0.9
    stored, asked = len(team.events(ev.ModelReplied)), len(noted(folder, "calls"))
    live(folder, EventfulWorld())

    assert_nothing_was_lost(team, base)
    assert len(noted(folder, "calls")) - asked == sum(REPLIES.values()) - stored
