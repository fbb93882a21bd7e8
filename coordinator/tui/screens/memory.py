"""The repository's standing notes: read, add, reword and forget them."""

from typing import Any

from textual import on
from textual.app import App, ComposeResult
from textual.content import Content
from textual.widgets import Static

from coordinator.domain.errors import UsageError
from coordinator.domain.memory import MAX_NOTES, Note, texts_by
from coordinator.journal.memory import Memory
from coordinator.tui.actions import SCREENS
from coordinator.tui.screens.base import Dialog, KeyBar
from coordinator.tui.screens.dialogs import confirm, frame
from coordinator.tui.screens.prompt import Prompt
from coordinator.tui.widgets.panes import ListPane, TextPane
from coordinator.tui.widgets.text import column, literal, one_line, update_title
from coordinator.tui.widgets.virtual_list import VirtualList

ABOUT = "Every agent reads your notes. Only the planner reads the reporter's."


def remember(app: App[Any], memory: Memory, text: str, instead_of: Note | None = None) -> bool:
    """Keep the words as a note, or show why they are refused."""
    try:
        memory.remember(text, instead_of)
    except (UsageError, OSError) as error:
        app.notify(str(error), severity="warning")
        return False
    return True


class MemoryDialog(Dialog[None]):
    SCOPES = SCREENS["memory"]
    AUTO_FOCUS = "ListPane"

    def __init__(self, memory: Memory) -> None:
        """Raises UsageError if the notes cannot be read."""
        super().__init__()
        self._memory, self._notes = memory, memory.notes()
        self.listing, self.detail = ListPane("Notes", self._row), TextPane()

    def compose(self) -> ComposeResult:
        with frame("Remembered for this repository"):
            yield Static(ABOUT, classes="hint")
            yield from (self.listing, self.detail, KeyBar())

    def on_mount(self) -> None:
        self._show()

    def why_not(self, name: str) -> str | None:
        return "" if name in ("edit", "forget") and not self._notes else None

    def on_virtual_list_moved(self) -> None:
        text = self._notes[self.listing.cursor].text if self._notes else "There are no notes yet."
        self.detail.show(literal(text))

    def action_add(self) -> None:
        self._write(None, "")

    @on(VirtualList.Chosen)
    def action_edit(self) -> None:
        note = self._notes[self.listing.cursor]
        self._write(note, note.text)

    def action_forget(self) -> None:
        note = self._notes[self.listing.cursor]

        def forget() -> None:
            self._memory.forget(note)
            self._show()

        confirm(self.app, "Forget this note?", note.text, forget)

    def _write(self, note: Note | None, draft: str) -> None:
        def save(text: str | None) -> None:
            if text and not remember(self.app, self._memory, text, note):
                self._write(note, text)  # refused, but the words are not lost
            elif text:
                self._show()

        title = "Reword the note" if note else "New note"
        self.app.push_screen(Prompt(title, text=draft, verb="Save"), save)

    def _show(self) -> None:
        self._notes = self._memory.notes()
        own = len(texts_by("person", self._notes))
        update_title(self.listing, literal(f"Notes · {own} of {MAX_NOTES}"))
        self.listing.set_count(len(self._notes))
        self.on_virtual_list_moved()
        self.refresh_bindings()

    def _row(self, index: int, width: int) -> Content:
        note = self._notes[index]
        author = column("you" if note.by == "person" else note.by, 8, "$text-muted")
        return author + one_line(note.text.partition("\n")[0])
