"""The top of the main screen: the goal, the totals, and whatever must not be missed."""

from textual.content import Content
from textual.widgets import Static

from coordinator.domain.lifecycle.status import merged_so_far
from coordinator.domain.session.state import State
from coordinator.domain.text import counted, first_line, listing
from coordinator.tui.lines import Bar
from coordinator.tui.link import Link
from coordinator.tui.quitting import outcome
from coordinator.tui.screens import Page
from coordinator.tui.session.looks import spent, tokens
from coordinator.tui.text import literal, one_line, renew, spread


class Header(Bar):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self.link = link

    def text(self, width: int) -> Content:
        state, waiting = self.link.state, len(self.link.requests)
        goal = one_line(first_line(state.start.goal, 300), "bold")
        name = literal("coordinator  " * (width >= 90), "bold $primary")
        totals = _joined(
            literal(f"◆ {waiting} need{'s' * (waiting == 1)} you" * (waiting > 0), "bold $warning"),
            literal(merged_so_far(state)),
            literal(_budget(state), "$error" * state.over_budget),
        )
        base = f"{state.start.start_branch or 'detached'}@{state.start.base[:7]}"
        ground = _joined(one_line(base, "$text-muted"), sandbox(state))
        lines = spread(name + goal, " " + totals, width), spread(ground, _model(state), width)
        return Content("\n").join(lines)


def sandbox(state: State) -> Content:
    if not (engine := state.engine):
        return literal("starting…", "$text-muted")
    gaps = "; ".join(engine.gaps)
    if engine.sandbox == "none":
        return one_line(f"no sandbox: {gaps}", "$error")
    if gaps:
        return literal(f"{engine.sandbox}, ", "$text-muted") + one_line(f"but {gaps}", "$warning")
    return literal(f"{engine.sandbox}: files and network confined", "$text-muted")


def _model(state: State) -> Content:
    if state.start.scripted:
        return literal("scripted replies", "$accent")
    return one_line((state.engine and state.engine.model) or "", "$text-muted")


def _budget(state: State) -> str:
    if state.usage.unpriced_calls:
        return f"{tokens(state.usage.tokens)} of {tokens(state.budget_tokens)} tokens"
    return f"{spent(state.usage) or '$0.00'} of ${state.budget_usd:,.2f}".removesuffix(".00")


def _joined(*parts: Content) -> Content:
    return Content("   ").join(filter(None, parts))


class Banner(Static):
    def __init__(self, link: Link, page: Page[None]) -> None:
        super().__init__()
        self.link, self.page = link, page
        self.display = False

    def redraw(self) -> None:
        renew(self, news := self._news())
        self.display = bool(news)

    def _news(self) -> Content:
        state, key = self.link.state, self.page.key_for
        if state.end:
            hint = f"  {key('main.report')} shows the report; {key('main.home')} takes a new goal."
            return literal(outcome(state), "bold") + hint
        resume = f" No work is lost: press {key('main.resume')} to resume."
        if self.link.engine == "died":
            words = literal("".join(f"\n{line}" for line in self.link.last_words()), "$text-muted")
            return Content.assemble(("✗ The engine died.", "bold $error"), resume, words)
        if state.paused and self.link.engine == "stopped":
            return literal("‖ The session is paused.", "bold $accent") + resume
        if state.start.uncommitted and not any(task.started_at for task in state.tasks.values()):
            files = state.start.uncommitted
            unseen = (
                f"! The agents do not see your uncommitted edits to {counted(len(files), 'file')}"
            )
            return literal(unseen, "$warning") + one_line(f": {listing(files, 3)}")
        return Content()
