"""The key that asks a question, for any screen to take as a part."""

from collections.abc import Callable
from typing import Any

from coordinator.client.session import Session
from coordinator.domain.questions import Selection
from coordinator.tui.screens.base import BaseScreen, Part


class Asking(Part):
    """Its screen lists the scope "asking". `task` and `selection` are read at each question."""

    def __init__(
        self,
        screen: BaseScreen[Any],
        session: Session,
        task: Callable[[], str | None] = lambda: None,
        selection: Callable[[], Selection | None] = lambda: None,
    ) -> None:
        self._screen, self._session = screen, session
        self._task, self._selection = task, selection

    def action_question(self) -> None:
        from coordinator.client.questions import Topic
        from coordinator.tui.screens.questions.dialog import AnswerDialog

        app, session = self._screen.app, self._session
        topic = Topic(session.repository.location, session.folder, self._task())
        app.push_screen(AnswerDialog(topic, self._selection(), remembered=session.state.flags))
