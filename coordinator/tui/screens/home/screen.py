"""Home: a new goal, or a saved session."""

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static, TextArea

from coordinator.client.find import session_folders
from coordinator.client.session import Session
from coordinator.tui.actions import SCREENS, Action
from coordinator.tui.screens.base import KeyBar
from coordinator.tui.screens.home.base import StartScreen, logo
from coordinator.tui.screens.home.saved import SavedSessions
from coordinator.tui.widgets.text import one_line
from coordinator.tui.widgets.virtual_list import VirtualList


class HomeScreen(StartScreen):
    SCOPES = SCREENS["home"]

    def compose(self) -> ComposeResult:
        self.goal = TextArea(
            placeholder="What should the team do? You will see a plan before any work starts.",
            highlight_cursor_line=False,
            classes="pane",
        )
        self.goal.border_title = "New goal"
        self.saved = SavedSessions(session_folders(self.app.location))
        settings = self.app.settings
        worker = one_line(settings.agent or settings.model or "no model is set")
        where = Content.assemble(one_line(self.app.location.root.name, "bold"), "  ·  ", worker)
        yield Vertical(logo(), Static(where, classes="hint"), self.goal, self.saved)
        yield KeyBar()

    def why_not(self, name: str) -> str | None:
        if name == "switch" and not self.saved.folders:
            return ""
        return "" if name == "newline" and self.focused is self.saved else None

    def label(self, action: Action) -> str:
        in_list = {"start": "Open", "switch": "New goal"} if self.focused is self.saved else {}
        return in_list.get(action.name, action.label)

    @on(VirtualList.Chosen)
    def action_start(self) -> None:
        if self.focused is self.saved:
            self.enter(lambda: Session(self.saved.folders[self.saved.cursor]))
        else:
            self.enter(self._create)

    def _create(self) -> Session:
        from coordinator.client.create import create_session

        return create_session(self.app.location, self.goal.text, self.app.flags)

    def action_newline(self) -> None:
        self.goal.insert("\n")

    def action_switch(self) -> None:
        self.focus_next()
