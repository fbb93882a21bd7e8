"""Landing by way of a pull request."""

import shlex

from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job, Request
from coordinator.domain.text import first_line
from coordinator.engine.context import SessionContext
from coordinator.reports.markdown import render_report
from coordinator.workspace import github
from coordinator.workspace.threads import blocking


async def open_pull_request(ctx: SessionContext, job: Job, into: str) -> None:
    """Pushing is asked about by itself, with the exact commands."""
    state, body = ctx.state, ctx.recorder.folder.path / "report.md"
    title = first_line(state.start.goal, 72)
    commands = await blocking(
        github.pull_request_commands, ctx.repository, state.start.branch, into, title, body
    )
    landings = sum(request.kind == "land" for request in state.closed.values())
    request = Request(
        kind="command",
        job=job,
        subject=f"pull request {landings}",
        summary=" && ".join(map(shlex.join, commands)),
        reasons=["This publishes the session branch, with the report as the description."],
        risk="medium",
    )
    if ctx.recorder.ask(request).decision != "approve":
        return ctx.record(ev.LandingAbandoned())
    body.write_text(render_report(state, ctx.recorder.journal), encoding="utf-8")
    url = await blocking(github.open_pull_request, ctx.repository, commands)
    return ctx.record(ev.SessionEnded(ending="pull request", url=url))
