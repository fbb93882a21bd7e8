"""Best-of-N."""

import pytest

from coordinator.domain.errors import UsageError
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import TakeCandidate
from tests.support.endpoint import call
from tests.support.team import EVERYTHING, SUBMIT, task, write

pytestmark = pytest.mark.slow


def competing(team, *contents, **more):
    """Each executor that starts writes the next of these, and then fixes it if it must."""
    firsts = iter(contents)
    steps = [lambda _: write("tax.py", next(firsts)), SUBMIT, write("tax.py", "FIXED\n"), SUBMIT]
    team.plans((task("tax", "tax.py", **more), steps))

    def judge(request):
        best_is_first = "+BEST" in request.text.partition("# Patch B")[0]
        return call("submit_choice", better="A" if best_is_first else "B", reason="It is best.")

    team.roles["judge"] = judge


def landed(team):
    return (team.repo.path / "tax.py").read_text()


async def test_failing_candidates_drop_out_and_a_judge_picks_among_the_rest(team):
    competing(team, "FAIR\n", "BROKEN\n", "BEST\n", "GOOD\n", candidates=4)

    assert await team.run(*EVERYTHING) == "done" and landed(team) == "BEST\n"
    assert len({event.path for event in team.events(ev.WorktreePrepared)}) == 4
    assert [len(team.asked(role)) for role in ("executor", "judge", "reviewer")] == [8, 2, 1]
    assert not any("BROKEN" in request.text for request in team.asked("judge"))
    assert team.state.usage.input_tokens == sum(r.tokens for r in team.endpoint.requests)


async def test_a_vote_takes_the_commonest_patch_but_replaces_no_approval(team):
    competing(team, "SAME\n", "BEST\n", "SAME  \n\n")
    await team.run("plan", candidates=3, choose="vote")

    assert "+SAME" in team.asked("reviewer")[0].text and not team.asked("judge")
    assert team.waiting("patch") and "tax.py" not in team.merged_files()


async def test_when_all_fail_the_last_one_goes_on_with_the_reason(team):
    competing(team, "BROKEN 1\n", "BROKEN 2\n", candidates=2)

    assert await team.run(*EVERYTHING) == "done" and landed(team) == "FIXED\n"
    assert len(team.asked("executor")) == 6


async def test_the_person_can_take_another_that_passed_and_it_is_reviewed_too(team):
    competing(team, "BEST\n", "GOOD\n", "BROKEN\n", candidates=3)
    await team.run("plan")
    by_phase = {work.phase: work.candidate for work in team.state.tasks["tax"].candidates}
    id = team.waiting("patch").id
    with pytest.raises(UsageError, match="passed the checks"):
        team.session.send(TakeCandidate(request=id, candidate=by_phase["dropped"]))
    team.session.send(TakeCandidate(request=id, candidate=by_phase["competing"]))

    assert await team.run(*EVERYTHING) == "done" and landed(team) == "GOOD\n"
    assert len(team.asked("reviewer")) == 2
