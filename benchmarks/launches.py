"""How soon each command is of use."""

import time
from collections.abc import Iterator
from contextlib import closing

from benchmarks.figure import Figure, medians
from benchmarks.stage import WAITING, Stage, independent, one_file_each
from benchmarks.terminal import ENTER, Terminal, first_frame
from coordinator.journal.store import Journal
from tests.support.team import plan, task

ROUNDS = 21  # one launch varies by a fifth
PATCHES = 7
GOAL, KEYS_A_SECOND = "Add a tax to the total, and round it to whole cents.", 5
EMPTY_APP = """
from textual.app import App
class Empty(App):
    def compose(self):
        from textual.widgets import Static
        yield Static("Ready.")
Empty().run()
"""


def launch() -> Iterator[Figure]:
    with Stage(lambda _: plan(task("tax", "tax.py"))) as stage:

        def first_request() -> float:
            began = time.monotonic()
            stage.run("coordinator", "run", "Improve the shop", exits=WAITING)
            return stage.model.requests[-1].at - began

        ours, theirs = medians(
            3, first_request, lambda: stage.run("python", "-c", "import litellm")
        )
    yield Figure("Launch to first model request", ours, "`import litellm`", theirs, 1.25)


def enter() -> Iterator[Figure]:
    def first_request() -> float:
        with Stage(lambda _: plan(task("tax", "tax.py"))) as stage:
            with Terminal(stage, "coordinator") as terminal:
                terminal.until("Check command")  # the first run
                terminal.press(ENTER)
                terminal.until("New goal")
                for letter in GOAL:
                    terminal.press(letter)
                    terminal.watch(1 / KEYS_A_SECOND)
                began = time.monotonic()
                terminal.press(ENTER)
                terminal.until("review plan")
            return stage.model.first("planner").at - began

    with Stage(one_file_each) as stage:
        ours, theirs = medians(
            3, first_request, lambda: stage.run("python", "-c", "import litellm")
        )
    yield Figure("Enter to first model request", ours, "`import litellm`", theirs, 0.2)


def commands() -> Iterator[Figure]:
    with Stage(one_file_each) as stage:
        stage.work(independent(PATCHES))
        request = stage.status()["approvals"][0]["id"]

        def empty_app() -> float:
            return first_frame(stage, "Ready", "python", "-c", EMPTY_APP)

        def approving() -> float:
            seconds = stage.run("coordinator", "approve", request, "--confirm")
            with closing(Journal(stage.session.journal)) as journal:
                journal.database.execute("DELETE FROM inbox")  # so that it can be approved again
            return seconds

        empty, home, session = medians(
            ROUNDS,
            empty_app,
            lambda: first_frame(stage, "Improve", "coordinator"),
            lambda: first_frame(stage, r"Aim\d", "coordinator", "resume"),
        )
        yield Figure("Launch to first frame, Home", home, "empty Textual app", empty, 2.5)
        yield Figure("Launch to first frame, a session", session, "empty Textual app", empty, 2.5)
        empty, status, approve = medians(
            ROUNDS,
            empty_app,
            lambda: stage.run("coordinator", "status"),
            approving,
        )
        yield Figure("`status`", status, "empty Textual app", empty, 1.5)
        yield Figure("`approve`", approve, "empty Textual app", empty, 1.5)
