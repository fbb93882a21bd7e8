"""Questions and their answers, over the screen that they were asked on."""

import asyncio
from collections.abc import Mapping
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static, TextArea

from coordinator.client.answerer import Answerer
from coordinator.client.questions import Topic, cited_lines
from coordinator.domain.errors import UsageError
from coordinator.domain.questions import Exchange, Selection
from coordinator.domain.submissions import Citation
from coordinator.tui.actions import SCREENS, Action
from coordinator.tui.screens.base import Dialog, KeyBar
from coordinator.tui.screens.dialogs import frame
from coordinator.tui.screens.questions.source import SourceDialog
from coordinator.tui.widgets.glyphs import spent
from coordinator.tui.widgets.markdown import Markdown
from coordinator.tui.widgets.panes import ListPane, TextPane
from coordinator.tui.widgets.text import literal, one_line, tail
from coordinator.tui.widgets.virtual_list import VirtualList


class Transcript(VerticalScroll):
    BINDINGS = TextPane.BINDINGS

    async def add_question(self, text: str, selection: Selection | None) -> Static:
        place = literal(f"{selection}  " if selection else "", "$text-muted")
        await self.mount(shown := Static(literal("› ", "$primary") + place + literal(text, "bold")))
        self.scroll_end(animate=False)
        return shown

    async def add_answer(self, question: Static, answer: str) -> None:
        await self.mount(Markdown(answer))
        self.call_after_refresh(self.scroll_to_widget, question, top=True, animate=False)


class AnswerDialog(Dialog[None]):
    """With a `first` question, it asks that at once, and begins a new conversation."""

    SCOPES = SCREENS["answers"]
    AUTO_FOCUS = "TextArea"
    DEFAULT_CSS = """
    AnswerDialog {
        Transcript { display: none; height: 1fr; padding: 0 1; }
        Markdown { padding: 0 0 1 2; }
        #status { height: auto; max-height: 6; margin: 0 1; }
        &.-asked Transcript { display: block; }
    }
    """

    def __init__(
        self,
        topic: Topic,
        selection: Selection | None = None,
        first: str = "",
        remembered: Mapping[str, Any] = {},
    ) -> None:
        super().__init__()
        self._topic, self._selection, self._remembered = topic, selection, remembered
        self._exchanges = [] if first else topic.exchanges()
        self._cited: list[tuple[Citation, Exchange]] = []
        self._answerer: Answerer | None = None
        self._waiting = False
        self.transcript, self.status = Transcript(), Static(id="status")
        self.sources = ListPane("Sources", self._source_row)
        self.field = TextArea(first, compact=True, highlight_cursor_line=False)

    def compose(self) -> ComposeResult:
        whole = "the plan and what has merged" if self._topic.session else "the code"
        with frame(f"Ask about {self._selection or self._topic.task or whole}"):
            yield from (self.transcript, self.sources, self.status, self.field, KeyBar())

    async def on_mount(self) -> None:
        self._ready_answerer()
        for exchange in self._exchanges:
            shown = await self.transcript.add_question(exchange.question, exchange.selection)
            await self.transcript.add_answer(shown, exchange.answer)
        self._show_idle()
        if self.field.text:
            self.action_send()

    def on_unmount(self) -> None:
        self._close_answerer()

    def why_not(self, name: str) -> str | None:
        if name == "send" and self._waiting and self.focused is not self.sources:
            return "The last question is still being answered."
        if name == "newline" and self.focused is not self.field:
            return ""
        if name in ("switch", "restart") and not self._exchanges:
            return ""
        return "" if name == "restart" and self._waiting else None

    def label(self, action: Action) -> str:
        if action.name == "send" and self.focused is self.sources:
            return "Open"
        return "Stop" if action.name == "close" and self._waiting else action.label

    @on(VirtualList.Chosen)
    def action_send(self) -> None:
        if self.focused is self.sources:
            self.run_worker(self._open(*self._cited[self.sources.cursor]))
        elif text := self.field.text.strip():
            self._waiting = True
            self.field.clear()
            self.run_worker(self._ask(text), group="ask")

    def action_newline(self) -> None:
        self.field.insert("\n")

    def action_switch(self) -> None:
        self.focus_previous()

    async def action_restart(self) -> None:
        self._exchanges = []
        self._topic.save([])
        await self.transcript.remove_children()
        self._show_idle()
        self.set_focus(self.field)

    def action_close(self) -> None:
        if self._waiting:
            self.workers.cancel_group(self, "ask")
            self._close_answerer()
        else:
            self.dismiss()

    async def _ask(self, text: str) -> None:
        self.add_class("-asked")
        self._show_step("reading")
        self.refresh_bindings()
        shown = await self.transcript.add_question(text, self._selection)
        try:
            question = await asyncio.to_thread(
                self._topic.question, text, self._exchanges, self._selection
            )
            exchange = await self._ready_answerer().ask(question, self._show_step)
            self._topic.save([*self._exchanges, exchange])
        except (UsageError, OSError) as error:
            self._take_back(shown, text)
            self.status.update(literal(f"✗ {error}", "$error"))
        except asyncio.CancelledError:
            self._take_back(shown, text)
            raise
        else:
            self._exchanges = self._topic.exchanges()
            await self.transcript.add_answer(shown, exchange.answer)
            self._show_idle()

    def _take_back(self, shown: Static, text: str) -> None:
        """A question that got no answer returns to the field, to be asked again."""
        if self.is_attached:
            shown.remove()
            self.field.insert(text, (0, 0))
            self._show_idle()

    async def _open(self, place: Citation, exchange: Exchange) -> None:
        try:
            lines = await asyncio.to_thread(cited_lines, self._topic.location, exchange, place.path)
        except UsageError as error:
            self.notify(str(error), severity="warning")
        else:
            self.app.push_screen(SourceDialog(place, lines))

    def _show_step(self, step: str) -> None:
        self.status.update(literal("● ", "$primary") + one_line(f"{step}…", "$text-muted"))

    def _show_idle(self) -> None:
        self._waiting = False
        self.set_class(bool(self._exchanges), "-asked")
        self._cited = [(p, e) for e in reversed(self._exchanges) for p in e.citations]
        self.sources.display = bool(self._cited)
        self.sources.set_count(len(self._cited))
        self.sources.place(0)
        self.field.placeholder = "A follow-up question" if self._exchanges else "Your question"
        price = spent(self._exchanges[-1].usage) if self._exchanges else ""
        unit = "" if price.startswith("$") else " tokens"
        note = f" The last answer took {price}{unit}." if price else ""
        self.status.update(literal(f"Asking changes nothing.{note}", "$text-muted"))
        self.refresh_bindings()

    def _source_row(self, index: int, width: int) -> Content:
        place, exchange = self._cited[index]
        style = "" if exchange is self._exchanges[-1] else "$text-muted"
        return tail(one_line(f"{place.path}:{place.line}", style), width)

    def _ready_answerer(self) -> Answerer:
        if not (self._answerer and self._answerer.alive):
            self._answerer = Answerer(self._topic.location, self.app.flags, self._remembered)
        return self._answerer

    def _close_answerer(self) -> None:
        if self._answerer:
            self._answerer.close()
            self._answerer = None
