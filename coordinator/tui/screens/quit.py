"""Leaving the app: whether the agents work on, and what to print afterwards."""

import shlex

from coordinator.domain.session.state import State
from coordinator.domain.text import visible
from coordinator.tui.actions import SCREENS
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.dialogs import Notice


class Quit(Notice):
    SCOPES = SCREENS["quit"]

    def __init__(self, live: LiveSession) -> None:
        text = "The agents can work on without the app, until they need you. No work is lost."
        super().__init__("Pause, or keep working?", text)
        self.live = live

    async def action_pause(self) -> None:
        await self.live.pause()
        self.app.exit(exit_message(self.live.state, working=False))

    def action_detach(self) -> None:
        self.app.exit(exit_message(self.live.state, working=True))


def outcome(state: State) -> str:
    assert state.end
    branch = state.start.branch
    merged = f" What merged is on {branch}." if state.history else ""
    return {
        "landed": f"✓ Landed on {state.start.start_branch}.",
        "pull request": f"✓ The pull request is open: {state.end.url}",
        "kept": f"✓ The result is on the branch {branch}.",
        "nothing to change": "✓ Nothing needs changing.",
        "nothing merged": "✗ The session ended with nothing merged.",
        "abandoned": f"✗ The session ended early.{merged}",
    }[state.end.ending]


def exit_message(state: State, working: bool) -> str:
    where = shlex.join(["-C", state.start.root, "-s", state.start.session])
    if state.end:
        sample = f"\nThe demo's repository is {state.start.root}" if state.start.scripted else ""
        report = f"Read the report with: coordinator report {where}"
        return visible(f"{outcome(state)}{sample}\n{report}")
    now = "The agents work on until they need you" if working else "The session is paused"
    return visible(f"{now}.\nCome back with: coordinator resume {where}")
