"""The box that the person talks into, on Home and under a session's thread."""

import asyncio
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from coordinator.client.typing_aids import Completions, Suggestion, earlier_goals, solo_marker
from coordinator.tui.editor import edit
from coordinator.tui.screens.base import BaseScreen, Part
from coordinator.tui.widgets.text import literal, one_line, tail, update_title
from coordinator.tui.widgets.text_field import TextField
from coordinator.tui.widgets.virtual_list import Bar

BEING_TYPED = re.compile(r"(?:\A/|(?<![^\s(])@)\S*\Z")
STEPS = {"up": -1, "down": 1}
ROOM_FOR_OPTIONS = 70  # columns; with fewer, a switch shows only how it stands


class GoalBox(Vertical, Part):
    """Its screen lists the scope "goal"."""

    class Picked(Message):
        """The person pressed the number of a choice, which is now the text."""

    @dataclass
    class Paged(Message):
        """The person wants to scroll what is above the box."""

        step: int

    def __init__(self, page: BaseScreen[None], text: str = "") -> None:
        super().__init__()
        self.page, self.field = page, _Field(self, text)
        self.menu, self.switches = _Menu(self), _Switches(self)
        self._solo_marker = solo_marker(page.app.location)
        self.solo, self.uncommitted = self._solo_marker.exists(), False
        self.choices, self.is_sending = 0, False
        self.suggestions: list[Suggestion] = []
        self.cursor = 0  # among the suggestions
        self._completions = Completions(page.app.location)
        self._history: list[str] = []  # newest first, after the text that it was opened from
        self._recalled = 0

    def compose(self) -> ComposeResult:
        yield from (self.field, self.menu, self.switches)

    def on_mount(self) -> None:
        self.field.move_cursor(self.field.document.end)

    @property
    def text(self) -> str:
        return self.field.text.strip()

    def show(self, title: str, hint: str, choices: int = 0, switches: bool = True) -> None:
        update_title(self.field, one_line(title))
        self.field.placeholder, self.choices, self.switches.display = hint, choices, switches

    def sent(self, text: str) -> None:
        """What was typed since stays."""
        if not text.isdigit():  # a choice is not worth recalling
            self.page.app.sent.append(text)
        self._history, self._recalled = [], 0
        self._replace(self.field.text.lstrip().removeprefix(text).lstrip())

    def take_back(self, text: str) -> None:
        """Words that reached nobody return, above any that were typed since."""
        if text:
            self._replace("\n".join(filter(None, [text, self.field.text])))

    # Completing

    async def on_text_area_selection_changed(self) -> None:
        await self._suggest()

    async def _suggest(self) -> None:
        word = self._word()
        found = await asyncio.to_thread(self._completions.of, word) if word else []
        if word == self._word() and found != self.suggestions:
            self.suggestions, self.cursor = found, 0
            self.menu.styles.height = len(found)
            self.menu.redraw()
            self.page.refresh_bindings()

    def _word(self) -> str:
        """The `@path` or `/name` that the cursor is at the end of."""
        before = self.field.get_text_range((0, 0), self.field.cursor_location)
        found = None if self._is_recalled else BEING_TYPED.search(before, max(0, len(before) - 300))
        return found[0] if found else ""

    async def complete(self, by_enter: bool = False) -> bool:
        """Whether it did. Enter takes only what was plainly meant, since `@word` may be prose."""
        await self._suggest()
        if not (self.suggestions and (word := self._word())):
            return False
        chosen = self.suggestions[self.cursor].text
        if by_enter and (chosen == word or not (self.cursor or word.startswith("/"))):
            return False
        row, column = self.field.cursor_location
        self.field.replace(f"{chosen} ", (row, column - len(word)), (row, column))
        return True

    async def move(self, step: int) -> bool:
        """Up or down, among the suggestions or through what was sent before. Whether it did."""
        if self.suggestions:
            self.cursor = (self.cursor + step) % len(self.suggestions)
            self.menu.redraw()
            return True
        place, navigator = self.field.cursor_location, self.field.navigator
        at_edge = navigator.is_first_wrapped_line if step < 0 else navigator.is_last_wrapped_line
        if not (at_edge(place) or self._is_recalled):
            return False
        if step < 0 and not self._recalled:
            app = self.page.app
            older = await asyncio.to_thread(earlier_goals, app.location)
            self._history = list(dict.fromkeys([self.field.text, *reversed(app.sent), *older]))
        if not 0 <= (wanted := self._recalled - step) < len(self._history):
            return False
        self._history[self._recalled], self._recalled = self.field.text, wanted
        self._replace(self._history[wanted])
        return True

    @property
    def _is_recalled(self) -> bool:
        """And untouched, so that the arrows go on through the history."""
        untouched = self._recalled and self.field.text == self._history[self._recalled]
        return bool(untouched and self.field.cursor_at_end_of_text)

    def _replace(self, text: str) -> None:
        self.field.replace(text, (0, 0), self.field.document.end, maintain_selection_offset=False)

    # Keys

    def why_not(self, name: str) -> str | None:
        if name in ("solo", "uncommitted"):
            return None if self.switches.display else ""
        return None if self.field.has_focus else ""

    def action_newline(self) -> None:
        self.field.insert("\n")

    def action_editor(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "message.md")).write_text(self.field.text, errors="replace")
            if edit(self.app, file):
                self._replace(file.read_text(errors="replace").rstrip())

    def action_solo(self) -> None:
        self.solo = not self.solo
        self.switches.redraw()
        with suppress(OSError):  # it then holds until the app closes
            self._solo_marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.solo:
                self._solo_marker.touch()
            else:
                self._solo_marker.unlink()

    def action_uncommitted(self) -> None:
        self.uncommitted = not self.uncommitted
        self.switches.redraw()


class _Field(TextField):
    def __init__(self, box: GoalBox, text: str) -> None:
        super().__init__(text, highlight_cursor_line=False, classes="pane")
        self._box = box

    async def on_key(self, event: events.Key) -> None:
        box, key = self._box, event.key
        if key == "enter":
            event.prevent_default()  # it goes on to the screen, which sends the text
        elif key in ("pageup", "pagedown"):
            event.prevent_default().stop()
            box.post_message(box.Paged(-1 if key == "pageup" else 1))
        elif not self.text and key in map(str, range(1, box.choices + 1)):
            self.call_later(box.post_message, box.Picked())
        elif (key == "tab" and await box.complete()) or (
            key in STEPS and await box.move(STEPS[key])
        ):
            event.prevent_default().stop()


class _Menu(Bar):
    def __init__(self, box: GoalBox) -> None:
        super().__init__(id="menu")
        self._box = box

    def text(self, width: int) -> Content:
        lines = []
        for n, (text, about) in enumerate(self._box.suggestions):
            mark, style = ("▌", "bold") if n == self._box.cursor else (" ", "")
            name = tail(one_line(text, style), width - 1)
            line = Content.assemble((mark, "$primary"), name, "  ", one_line(about, "$text-muted"))
            lines.append(line.truncate(width, ellipsis=True))
        return Content("\n").join(lines)


class _Switches(Bar):
    ALLOW_SELECT = False

    def __init__(self, box: GoalBox) -> None:
        super().__init__(id="switches")
        self._box, self.auto_links = box, False

    def text(self, width: int) -> Content:
        box = self._box
        switches = (
            self._switch("goal.solo", "Auto", "Solo", box.solo),
            self._switch("goal.uncommitted", "Last commit", "Files as they are", box.uncommitted),
        )
        return Content("  ").join(switches).truncate(width, ellipsis=True)

    def _switch(self, action: str, off: str, on: str, is_on: bool) -> Content:
        key = literal(self._box.page.key_for(action), "bold $primary")
        options = [_option(off, not is_on), _option(on, is_on)]
        if self.size.width < ROOM_FOR_OPTIONS:
            del options[not is_on]
        return Content.assemble(key, " ", *options).stylize(f"@click=screen.do({action!r})")


def _option(name: str, chosen: bool) -> Content:
    return literal(f"● {name}  ", "bold") if chosen else literal(f"○ {name}  ", "$text-muted")
