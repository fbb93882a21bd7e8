"""Landing by way of a pull request."""

import shlex

from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import CommandRequest, Job
from coordinator.domain.text import first_line
from coordinator.journal.recorder import Recorder
from coordinator.reports.markdown import render_report
from coordinator.workspace.forges.base import Draft
from coordinator.workspace.forges.publish import as_description, fetch_newer, plan_publication
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.threads import blocking


async def open_pull_request(
    recorder: Recorder, repository: Repository, job: Job, into: str
) -> None:
    """Pushing is asked about by itself, with the exact commands."""
    state, body = recorder.state, recorder.folder.path / "report.md"
    title = first_line(state.start.goal.partition("\n")[0], 72)
    draft = Draft(state.start.branch, into, title, body)
    publication = await blocking(plan_publication, repository, draft)
    if publication.url:  # a push would be refused if others have pushed meanwhile
        ref = recorder.folder.ref("pull-request")
        await blocking(fetch_newer, repository, draft.branch, into, state.tip, ref)
    new = "This publishes the session branch, with the report as the description."
    landings = sum(request.kind == "land" for request in state.closed.values())
    request = CommandRequest(
        job=job,
        subject=f"pull request {landings}",
        summary=" && ".join(map(shlex.join, publication.commands)),
        reasons=[f"This adds the new commits to {publication.url}." if publication.url else new],
        risk="medium",
    )
    if recorder.ask(request).decision != "approve":
        return recorder.record(ev.LandingAbandoned())
    body.write_text(as_description(render_report(state, recorder.journal)), encoding="utf-8")
    url = await blocking(publication.run, repository)
    return recorder.record(ev.SessionEnded(ending="pull request", url=url))
