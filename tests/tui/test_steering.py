"""What tweaks and a wrong step cost, counted in the app."""

import threading

import pytest

from coordinator.client.session import Session
from coordinator.domain.session import events as ev
from tests.support.app import NARROW, open_app
from tests.support.endpoint import call
from tests.support.team import APPROVE, SUBMIT, shell, write

pytestmark = pytest.mark.slow

# It hangs on a size that is not final, so only a cancelled run ever ends.
SLOW_SUITE = {"verify.sh": "if grep -qs 'SIZE = [78]' size.py; then sleep 300; fi\n"}


def sized(size):
    submit = call("submit_work", summary="Done.", commit_subject=f"Set the size to {size}")
    return [write("size.py", f"SIZE = {size}\n"), submit]


async def test_three_quick_tweaks_are_each_shown_at_once_and_cost_one_more_round(team):
    team.repo.commit(SLOW_SUITE)
    approved = threading.Event()

    def slow_reviewer(request):
        if "+SIZE = 6" in request.text:
            approved.wait(120)
        return APPROVE

    team.executors["goal"] = [step for size in (9, 8, 7, 6) for step in sized(size)]
    team.roles["reviewer"] = slow_reviewer
    folder = team.start(solo=True).folder
    async with team.engine(), open_app(team.repo.path, Session(folder)) as user:
        for size in (9, 8, 7, 6):
            await user.sees("review patch")
            await user.press("n")
            await user.sees(f"SIZE = {size}", *["still to come"] * (size < 9))
            if size > 6:
                assert len(team.events(ev.PatchChecked)) == 1
                await user.press("r", *"Less", "enter")
        await user.sees("Review still to come")  # the evidence fills in
        await user.press("A")
        await user.sees("Set the size to 6")
        await user.press(*"pt", "enter")
        await user.until(lambda: len(team.state.answers) == 4)
        assert not team.events(ev.PatchApproved)
        approved.set()
        await user.sees("Landed on")

    assert len(team.events(ev.PatchChecked)) == len(team.asked("reviewer")) == 2
    assert team.repo.git("log", "-1", "--format=%s") == "Set the size to 6pt"


async def test_a_wrong_step_is_taken_back_with_three_keys_from_the_log(team):
    def executor(request):
        astray = [shell("rm shop.py"), call("ask", question="More?")]
        later = [SUBMIT] if "took back" in request.text else astray
        return [write("tax.py", "RATE = 1\n"), *later][request.turn]

    team.executors["goal"] = executor
    folder = team.start(solo=True).folder
    async with team.engine(), open_app(team.repo.path, Session(folder), size=NARROW) as user:
        await user.sees("1 needs you")
        await user.press("1")
        await user.sees("rm shop.py", "ask More?")
        await user.press("up")
        await user.sees("B Rewind")
        await user.press("B")
        await user.sees("takes back 2 steps", "2  run rm shop.py")
        await user.press("enter")
        await user.until(lambda: team.events(ev.PatchSubmitted))

    assert team.state.tasks["goal"].work.patch.submitted.paths == ["tax.py"]


async def test_a_tweak_opens_at_what_it_changed_with_room_to_read_it(team):
    team.repo.commit(SLOW_SUITE)
    rest = "".join(f"LINE_{n} = 0\n" for n in range(60))
    submit = call("submit_work", summary="Done.", answer="It is smaller now.")
    versions = [write("size.py", f"{rest}SIZE = {size}\n{rest}") for size in (9, 8)]
    team.executors["goal"] = [versions[0], SUBMIT, versions[1], submit]
    folder = team.start(solo=True).folder
    async with team.engine(), open_app(team.repo.path, Session(folder), size=NARROW) as user:
        await user.sees("review patch")
        await user.press("n")
        await user.sees("LINE_0")
        await user.press("r", *"Less", "enter")
        await user.until(lambda: any(request.early for request in user.app.live.requests))
        await user.press("n")
        await user.sees("It is smaller now.", "LINE_59", "SIZE = 8", "LINE_7 ")
        assert "Before you decide" not in user.screen
