"""Driving the app by its keys, and reading its screen."""

import asyncio
import os
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from coordinator.tui.app import CoordinatorApp
from coordinator.workspace.git.locate import locate

WIDE, NARROW = (120, 36), (80, 24)
PATIENCE = 60  # seconds; a busy machine is slow


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        """All that the terminal shows, as plain text."""
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips) + "\n"

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.pilot.press(*text)

    async def until(self, condition):
        """Wait for a condition, and return its value."""
        deadline = asyncio.get_running_loop().time() + PATIENCE
        while not (value := condition()):
            assert asyncio.get_running_loop().time() < deadline, f"In vain:\n{self.screen}"
            await self.pilot.pause(0.05)
        return value

    async def sees(self, *texts):
        await self.until(lambda: all(map(self.screen.__contains__, texts)))

    async def matches(self, snapshot: Path):
        """The screen equals a text file. UPDATE_SNAPSHOTS=1 writes the file instead."""
        await self.pilot.pause()
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await self.pilot.pause(0.5)
            snapshot.parent.mkdir(exist_ok=True)
            snapshot.write_text(self.screen, encoding="utf-8")
        expected = snapshot.read_text(encoding="utf-8")
        try:
            await asyncio.wait_for(self.until(lambda: self.screen == expected), 10)
        except TimeoutError:
            pytest.fail(f"The screen is not {snapshot.name}:\n{self.screen}")


@asynccontextmanager
async def open_app(root, session=None, size=WIDE, **flags):
    """The app starts a detached engine, unless the session's engine lock is already held."""
    app = CoordinatorApp(locate(root), session, flags)
    async with app.run_test(size=size, notifications=True) as pilot:
        yield User(pilot)
