"""The app beside a live engine, opened on a request as a person would open it."""

import re
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

from coordinator.client.session import Session
from coordinator.tui.screens.session.screen import SessionScreen
from tests.support.app import WIDE, User, open_app

SNAPSHOTS = Path(__file__).parent / "snapshots"


class Reviewer(User):
    @property
    def screen(self):
        """With the commit ids and the branch's number, which differ in every run, made alike."""
        text = re.sub(r"\b[0-9a-f]{7}\b", "c0ffee1", super().screen)
        return re.sub(r"(?<=improve-the-shop-)\d{4}", "0000", text)

    @property
    def at_the_list(self):
        return isinstance(self.app.screen, SessionScreen)

    async def opens(self, kind, *texts):
        await self.until(lambda: self.at_the_list and self._waits(kind))
        await self.press("n")
        await self.until(lambda: not self.at_the_list)
        await self.sees("q Quit", *texts)

    async def writes(self, text, *keys):
        """Into the field that has the focus, in place of what it holds."""
        await self.until(lambda: hasattr(self.app.focused, "load_text"))
        self.app.focused.load_text(text)
        await self.press(*keys)

    async def looks_like(self, name):
        await self.matches(SNAPSHOTS / f"{name}.txt")

    def _waits(self, kind):
        return any(request.kind == kind for request in self.app.live.requests)


@asynccontextmanager
async def reviewing(team, size=WIDE):
    async with open_app(team.repo.path, Session(team.session.folder), size) as user:
        user.app.suspend = nullcontext  # there is no terminal to hand over
        yield Reviewer(user.pilot)


@asynccontextmanager
async def deciding(team, kind, *standing, size=WIDE, **flags):
    async with team.engine(*standing, **flags):
        await team.until(lambda: any(r.kind == kind for r in team.session.requests()))
        async with reviewing(team, size) as user:
            await user.opens(kind)
            yield user
