"""The timeline: who worked when, and where the time went."""

import asyncio
from collections import defaultdict
from itertools import groupby

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from coordinator.domain.session.graph import dependencies
from coordinator.domain.text import duration
from coordinator.journal.logs import BRANCH_LOG, PLANNER_LOG, REPORTER_LOG
from coordinator.reports.spans import Kind, Span, Spans, totals
from coordinator.tui.actions import SCREENS
from coordinator.tui.live_session import LiveSession
from coordinator.tui.screens.base import BaseScreen, KeyBar
from coordinator.tui.screens.session.header import Header
from coordinator.tui.screens.session.row_status import NAMES
from coordinator.tui.widgets.graph_lanes import ordered
from coordinator.tui.widgets.text import column, literal, spread
from coordinator.tui.widgets.virtual_list import VirtualList

# They differ in shape too, for terminals without colour.
BAR_STYLES: dict[Kind, tuple[str, str]] = {
    "model": ("▆", "$primary"),
    "tools": ("▂", "$secondary"),
    "checks": ("▄", "$success"),
    "you": ("·", "$warning"),
}
NAME, FIGURE = 14, 7  # widths


class Bars(VirtualList):
    def __init__(self, live: LiveSession) -> None:
        super().__init__()
        self.live, self.spans = live, Spans()
        self.ids: list[str] = []

    def row(self, index: int, width: int) -> Content:
        id, now = self.ids[index], self.live.now
        spans = self.spans.of(id, now)
        kinds = cells(spans, self.live.state.started_at, now, _bar_width(width))
        bar = Content().join(_segment(kind, len(list(run))) for kind, run in groupby(kinds))
        seconds = totals(spans)
        figures = (_time(seconds[kind]) if kind in seconds else "" for kind in BAR_STYLES)
        right = literal("".join(figure.rjust(FIGURE) for figure in figures), "$text-muted")
        return Content.assemble(column(NAMES.get(id, id), NAME), bar, right)


class TimelineScreen(BaseScreen[None]):
    SCOPES = SCREENS["timeline"]

    def __init__(self, live: LiveSession) -> None:
        super().__init__()
        self.live, self.bars = live, Bars(live)
        self.axis, self.legend = Static(id="axis"), Static(id="legend")

    def compose(self) -> ComposeResult:
        pane = Vertical(self.axis, self.bars, self.legend, classes="pane")
        pane.border_title = "Timeline"
        yield from (Header(self.live), pane, KeyBar())

    def on_mount(self) -> None:
        self.run_worker(self._keep_up())

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    async def _keep_up(self) -> None:
        while True:
            await asyncio.to_thread(self.bars.spans.read, self.live.session.folder.journal)
            self.call_after_refresh(self._draw)
            await asyncio.sleep(1)

    def _draw(self) -> None:
        state, now, bars = self.live.state, self.live.now, self.bars
        bars.ids = [PLANNER_LOG, *ordered(dependencies(state)), REPORTER_LOG, BRANCH_LOG]
        bars.set_count(len(bars.ids))
        width = _bar_width(bars.scrollable_content_region.width - 2)
        axis = spread(literal("0:00"), literal(duration(now - state.started_at)), width)
        heads = (literal(kind.rjust(FIGURE), style) for kind, (_, style) in BAR_STYLES.items())
        self.axis.update(Content.assemble(" " * (NAME + 1), axis, *heads))
        seconds = totals([span for id in bars.ids for span in bars.spans.of(id, now)])
        self.legend.update(Content("   ").join(_share(kind, seconds) for kind in BAR_STYLES))
        self.query_one(Header).redraw()

    def action_close(self) -> None:
        self.dismiss()


def _bar_width(width: int) -> int:
    return max(1, width - NAME - 1 - FIGURE * len(BAR_STYLES))


def _segment(kind: Kind | None, length: int) -> Content:
    glyph, style = BAR_STYLES[kind] if kind else (" ", "")
    return literal(glyph * length, style)


def _share(kind: Kind, seconds: dict[Kind, float]) -> Content:
    share = seconds[kind] / (sum(seconds.values()) or 1)
    name = "waiting for you" if kind == "you" else kind
    return _segment(kind, 2) + f" {name} {share:.0%}"


def _time(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 60 else duration(seconds)


def cells(spans: list[Span], start: float, end: float, width: int) -> list[Kind | None]:
    """For each of `width` slices of time, what took most of it."""
    scale = width / max(end - start, 1e-3)
    shares: list[defaultdict[Kind, float]] = [defaultdict(float) for _ in range(width)]
    for span in spans:
        left, right = max(0, span.start - start) * scale, (span.end - start) * scale
        for at in range(int(left), min(width, int(right) + 1)):
            shares[at][span.kind] += min(right, at + 1) - max(left, at)
    return [max(share, key=share.__getitem__, default=None) for share in shares]
