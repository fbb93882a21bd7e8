"""Reaching a person who is looking elsewhere: the terminal's title, and a bell."""

import asyncio
from subprocess import DEVNULL

from coordinator.domain.lifecycle.answers import covered_by
from coordinator.domain.lifecycle.goals import landing_at_once
from coordinator.domain.text import first_line, visible
from coordinator.tui.base_app import BaseApp
from coordinator.tui.live_session import LiveSession

DIED = "The engine died."


def warn_of_notify(app: BaseApp, status: int) -> None:
    app.notify(f"Your `notify` command ended with {status}.", severity="warning")


class Alerts:
    def __init__(self, app: BaseApp, live: LiveSession) -> None:
        self.app, self.live = app, live
        self._known = set(self._messages())
        self.update()

    def update(self) -> None:
        waiting, goal = len(self.live.requests), first_line(self.live.state.start.goal, 60)
        count = f"({waiting}) " if waiting else ""
        self.app.set_terminal_title(f"{count}coordinator: {goal}")
        messages = self._messages()
        if fresh := [text for key, text in messages.items() if key not in self._known]:
            self.alert(fresh[0])
        # While it lives, the engine runs the person's command itself.
        if DIED in fresh and self.app.settings.notify:
            self.app.run_worker(self._run(self.app.settings.notify, DIED))
        self._known = set(messages)

    def _messages(self) -> dict[str, str]:
        engine = self.live.state.engine
        messages = {
            request.id: f"{request.task or request.kind} needs you: {request.summary}"
            for request in self.live.requests
            if not (engine and covered_by(engine.standing, request))
            and not landing_at_once(self.live.state, request)
        }
        return messages | ({"died": DIED} if self.live.engine == "died" else {})

    def alert(self, news: str) -> None:
        settings, text = self.app.settings, visible(first_line(news))
        if settings.alert == "bell":
            self.app.write_to_terminal("\a")
        elif settings.alert == "desktop":
            self.app.write_to_terminal(f"\x1b]9;coordinator: {text}\x07")

    async def _run(self, command: str, text: str) -> None:
        """The text is the command's `$1`, never a part of it."""
        argv = ("/bin/sh", "-c", command, "coordinator", text)
        process = await asyncio.create_subprocess_exec(
            *argv, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
        )
        if status := await process.wait():
            warn_of_notify(self.app, status)
