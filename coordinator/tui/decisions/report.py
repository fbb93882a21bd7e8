"""The report, and the landing when one is open."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget

from coordinator.domain.lifecycle.status import merged_so_far
from coordinator.domain.session.requests import LandRequest, Request
from coordinator.domain.text import first_line
from coordinator.reports.markdown import render_report
from coordinator.tui import prose
from coordinator.tui.action import Action
from coordinator.tui.actions import SCREENS
from coordinator.tui.decisions.changes import DiffSheet, FileList
from coordinator.tui.decisions.decision import Decision
from coordinator.tui.decisions.markdown import Markdown
from coordinator.tui.link import Link
from coordinator.tui.panes import Reading
from coordinator.tui.text import literal

NO_LANDING = LandRequest(summary="", commit="", subject="")


class ReportScreen(Decision):
    SCOPES = SCREENS["land"]
    CHANGING = ("pull_request",)
    AUTO_FOCUS = "#report"
    DEFAULT_CSS = "ReportScreen #reasons { height: auto; max-height: 35%; }"

    def __init__(self, link: Link, request: Request | None = None) -> None:
        landing = next((other for other in link.requests if other.kind == "land"), NO_LANDING)
        super().__init__(link, request or landing)
        self.tip = self.state.tip

    def columns(self) -> ComposeResult:
        text = render_report(self.state, self.link.session.journal)
        with Vertical(classes="main"):
            if reasons := self.request.reasons:
                warnings = prose.section("", prose.items("!", reasons))
                yield Reading("Before you land", warnings, id="reasons")
            yield Reading("Report", Markdown(text), id="report")

    def subject(self) -> Content:
        kind = "Report" if self.request is NO_LANDING else "Landing"
        risk = prose.risk(self.request.risk) if self.request.risk != "low" else ""
        return prose.headline(kind, risk, self.state.start.branch)

    def figures(self) -> Content:
        return Content(merged_so_far(self.state))

    def stakes(self) -> Content:
        if self.request is not NO_LANDING:
            return super().stakes()
        if end := self.state.end:
            return literal(f"The session has ended: {end.ending}. {end.url or ''}")
        return literal("The report as it stands. The landing opens when the work is done.")

    def pane_keys(self) -> dict[Widget, list[str]]:
        return {self.query_one("#report"): ["land.diff", "land.pull_request"]}

    def outdated(self) -> str | None:
        if self.state.tip != self.tip:
            return "The session branch has moved. Go back, and open the landing again."
        return super().outdated()

    def why_not(self, name: str) -> str | None:
        reason = super().why_not(name)
        return "" if reason and self.request is NO_LANDING else reason

    def reply_hint(self) -> str:
        plans = [f"• {first_line(plan.summary, 66)}" for plan in self.state.plans[-2:]]
        decisions = [f"• {first_line(text, 66)}" for text in self.state.decisions[-5:]]
        return "\n".join([f"{super().reply_hint()} It builds on:", *plans, *decisions])

    def action_diff(self) -> None:
        self.app.push_screen(WholeDiff(self.link))

    def action_pull_request(self) -> None:
        self.approve(pull_request=True)


class WholeDiff(DiffSheet):
    SCOPES = SCREENS["diff"]
    AUTO_FOCUS = "DiffView"

    def columns(self) -> ComposeResult:
        yield Vertical(FileList(self.diff_pane()), classes="side")
        yield self.diff

    def on_mount(self) -> None:
        self.load(self.link.session.merged_diff)

    def subject(self) -> Content:
        return prose.headline("Diff", self.state.start.branch)

    def stakes(self) -> Content:
        return literal("Everything that has merged into the session branch.")

    def label(self, action: Action) -> str:
        return "Back" if action.name == "close" else super().label(action)
