"""Which screen a request opens."""

from coordinator.domain.session.requests import Request
from coordinator.tui.decisions.decision import Decision
from coordinator.tui.link import Link


def screen_for(link: Link, request: Request) -> Decision:
    """Each is imported when it is first needed: a question need not wait for a highlighter."""
    if request.kind == "patch":
        from coordinator.tui.decisions.patch import PatchReview

        return PatchReview(link, request)
    if request.kind == "plan":
        from coordinator.tui.decisions.plan import PlanReview

        return PlanReview(link, request)
    if request.kind == "land":
        from coordinator.tui.decisions.report import ReportScreen

        return ReportScreen(link, request)
    from coordinator.tui.decisions.ask import AskScreen

    return AskScreen(link, request)
