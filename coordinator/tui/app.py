"""The app: which screen is open, and on which session."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from subprocess import Popen
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.screen import Screen

from coordinator.client.find import session_folders
from coordinator.client.session import Session
from coordinator.client.start_engine import spare_engine
from coordinator.domain.questions import Selection
from coordinator.domain.session.requests import Standing
from coordinator.tui.actions import APPROVING
from coordinator.tui.base_app import BaseApp
from coordinator.tui.keymap import check_keys, shown
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.base import BaseScreen
from coordinator.tui.screens.dialogs import Help
from coordinator.tui.screens.quit import Quit, exit_message
from coordinator.tui.themes import THEMES
from coordinator.workspace.git.locate import Location

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"

WARM_AFTER = 0.3  # seconds, so that the first frame does not share the cores


class CoordinatorApp(BaseApp):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # the table of actions opens it
    BINDINGS = [Binding("ctrl+c", "quit")]  # unless there is a selection to copy

    def __init__(
        self,
        location: Location,
        session: Session | None = None,
        flags: Mapping[str, Any] = {},
        standing: Sequence[Standing] = (),
    ) -> None:
        super().__init__(location, flags)
        self.standing, self._first_session = standing, session.id if session else None
        self._spare: Popen[bytes] | None = None
        self._opened = {session.id: session} if session else {}
        check_keys(self.settings.keys)
        self.live = LiveSession(self, session, flags, standing) if session else None
        for theme in THEMES:
            self.register_theme(theme)
        self.set_reactive(App.theme, "dark")  # a change of theme parses all styles a second time
        self.stylesheet.set_variables(self.get_css_variables())
        self.theme = self.settings.theme

    # Screens. Each is imported when it is first shown, which keeps the first frame early.

    def on_mount(self) -> None:
        self.set_keymap(self.settings.keys)
        self.write_to_terminal(SAVE_TITLE)
        self.push_screen(self._session_screen(self.live) if self.live else self._start_screen())

    def run_to_the_end(self) -> str | None:
        """What to print afterwards."""
        message = self.run()
        if self.return_code and (typed := self.unsent_goal or self.last_typed):
            return f"What you typed last:\n\n{typed}"
        return message

    async def on_unmount(self) -> None:
        self.write_to_terminal(RESTORE_TITLE)
        if self._spare:
            self._spare.terminate()

    def open_session(
        self, session: Session, request: str | None = None, talking: bool = False
    ) -> None:
        # Textual keeps old screens, so a journal for each visit would use up the open files.
        if (first := self._opened.setdefault(session.id, session)) is not session:
            session.close()
            (session := first).refresh()
        flags = {} if session.state.start.scripted else self.flags  # no model's name fits a demo
        # Standing answers were not given for the other sessions that a key moves through.
        is_ours = session.id == self._first_session or not session.state.engine
        self.live = LiveSession(self, session, flags, self.standing if is_ours else ())
        if session.is_asked or not session.state.end:
            self.lend_engine()
        self.switch_screen(self._session_screen(self.live, request, talking))

    def ask_about(self, task: str | None, selection: Selection | None) -> None:
        from coordinator.tui.screens.session.screen import SessionScreen

        page = next(page for page in self.screen_stack if isinstance(page, SessionScreen))
        if self.screen is not page:
            self.screen.dismiss()
        page.ask_about(task, selection)

    def lend_engine(self) -> None:
        if self.live and not (self.live.spare or self.live.session.engine_alive):
            self.live.spare, self._spare = self._spare, None

    def prepare_engine(self) -> None:
        if not self._spare and self.settings.model and not self.settings.agent:
            with suppress(OSError):  # it only saves time
                self._spare = spare_engine()

    def go_home(self) -> None:
        self.live = None
        self.switch_screen(self._start_screen())

    def _session_screen(
        self, live: LiveSession, request: str | None = None, talking: bool = False
    ) -> Screen[None]:
        from coordinator.tui.screens.session.screen import SessionScreen

        return SessionScreen(live, request, talking)

    def _start_screen(self) -> Screen[None]:
        self.set_terminal_title("coordinator")
        self.set_timer(WARM_AFTER, self.prepare_engine)  # a pasted goal leaves no time for that
        if self.has_model and session_folders(self.location):
            from coordinator.tui.screens.home.screen import HomeScreen

            return HomeScreen()
        from coordinator.tui.screens.home.welcome import WelcomeScreen

        return WelcomeScreen()

    # Actions that every screen has

    def action_help(self) -> None:
        if isinstance(page := self.screen, BaseScreen):
            self.push_screen(Help(page.actions))

    def action_commands(self) -> None:
        if isinstance(page := self.screen, BaseScreen):
            unlisted = ("commands", *APPROVING)  # Enter runs an entry, and Enter never approves
            offered = [
                a for a in page.actions if a.name not in unlisted and page.why_not(a.name) != ""
            ]
            self.search_commands([
                (page.label(a), partial(page.action_do, a.id), f"{a.help} ({shown(a.keys)})")
                for a in offered
            ])  # fmt: skip

    def action_theme(self) -> None:
        self.theme = "light" if self.theme == "dark" else "dark"

    async def action_quit(self) -> None:
        if not self.live:
            self.exit()
        elif self.live.engine != "running" or self.live.state.end:
            self.exit(exit_message(self.live.state, working=False))
        elif not isinstance(self.screen, Quit):
            self.push_screen(Quit(self.live))
