"""Changing the parallelism and the budget while the session runs."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from coordinator.domain.session.orders import SetLimits
from coordinator.domain.settings import Limits
from coordinator.tui.actions import SCREENS
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.base import Dialog, KeyBar
from coordinator.tui.screens.dialogs import frame

FIELDS = {
    "max_parallel": "Agents at work at once",
    "budget_usd": "Budget in dollars",
    "budget_tokens": "Budget in tokens",
}


class LimitsForm(Dialog[None]):
    SCOPES = SCREENS["limits"]

    def __init__(self, live: LiveSession) -> None:
        super().__init__()
        self.live, state = live, live.state
        now = state.limits.max_parallel, f"{state.budget_usd:.2f}", state.budget_tokens
        self._before = dict(zip(FIELDS, map(str, now), strict=True))

    def compose(self) -> ComposeResult:
        with frame("Limits"):
            for key, label in FIELDS.items():
                field = Input(self._before[key], id=key, compact=True)
                yield Horizontal(Label(label), field, classes="field")
            yield KeyBar()

    def action_next_field(self) -> None:
        self.focus_next()

    def action_apply(self) -> None:
        changes = {}
        for key, label in FIELDS.items():
            if (text := self.query_one(f"#{key}", Input).value) != self._before[key]:
                try:
                    changes[key] = getattr(Limits.model_validate({key: text}), key)
                except ValueError:
                    kind = "a number" if key == "budget_usd" else "a whole number"
                    self.notify(f"{label}: give {kind} above zero.", severity="warning")
                    return
        if not changes or self.live.send(SetLimits(**changes)):
            self.dismiss()
