"""Small dialogs: something to read, a confirmation, and the keys of a screen."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from textual.app import App, ComposeResult
from textual.containers import Vertical
from textual.content import Content

from coordinator.tui.actions import SCREENS, TITLES, Action
from coordinator.tui.keymap import shown
from coordinator.tui.screens.base import Dialog, KeyBar
from coordinator.tui.widgets.panes import TextPane
from coordinator.tui.widgets.text import column, literal, one_line


def frame(title: str) -> Vertical:
    box = Vertical(classes="dialog")
    box.border_title = one_line(title)
    return box


class Notice(Dialog[bool | None]):
    def __init__(self, title: str, body: str | Content) -> None:
        super().__init__()
        self._title, self._body = title, literal(body) if isinstance(body, str) else body

    def compose(self) -> ComposeResult:
        with frame(self._title):
            yield TextPane(body=self._body)
            yield KeyBar()


class Confirm(Notice):
    """Gives True for a yes. Enter is no yes."""

    SCOPES = SCREENS["confirm"]

    def action_yes(self) -> None:
        self.dismiss(True)


def confirm(app: App[Any], title: str, body: str, then: Callable[[], object]) -> None:
    def answered(yes: bool | None) -> None:
        if yes:
            then()

    app.push_screen(Confirm(title, body), answered)


MOVING = "Move with the arrows or j and k, page up and down, g and G; tab goes to the next pane."


class Help(Notice):
    def __init__(self, actions: list[Action]) -> None:
        lines = [literal(MOVING, "$text-muted")]
        for scope, group in by_scope(actions):
            lines += [literal(f"\n{TITLES[scope]}", "bold $secondary"), *map(_line, group)]
        super().__init__("Keys", Content("\n").join(lines))


def _line(action: Action) -> Content:
    return column(shown(action.keys), 7, "bold $primary") + action.help


def by_scope(actions: list[Action]) -> list[tuple[str, list[Action]]]:
    ranked = sorted(actions, key=lambda action: list(TITLES).index(action.scope))
    return [(scope, list(group)) for scope, group in groupby(ranked, lambda a: a.scope)]
