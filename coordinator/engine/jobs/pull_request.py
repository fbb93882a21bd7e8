"""Landing by way of a pull request."""

import shlex

from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import CommandRequest, Job
from coordinator.domain.text import first_line
from coordinator.journal.recorder import Recorder
from coordinator.reports.markdown import render_report
from coordinator.workspace import github
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.threads import blocking


async def open_pull_request(
    recorder: Recorder, repository: Repository, job: Job, into: str
) -> None:
    """Pushing is asked about by itself, with the exact commands."""
    state, body = recorder.state, recorder.folder.path / "report.md"
    title = first_line(state.start.goal, 72)
    commands = await blocking(
        github.pull_request_commands, repository, state.start.branch, into, title, body
    )
    landings = sum(request.kind == "land" for request in state.closed.values())
    request = CommandRequest(
        job=job,
        subject=f"pull request {landings}",
        summary=" && ".join(map(shlex.join, commands)),
        reasons=["This publishes the session branch, with the report as the description."],
        risk="medium",
    )
    if recorder.ask(request).decision != "approve":
        return recorder.record(ev.LandingAbandoned())
    body.write_text(render_report(state, recorder.journal), encoding="utf-8")
    url = await blocking(github.open_pull_request, repository, commands)
    return recorder.record(ev.SessionEnded(ending="pull request", url=url))
