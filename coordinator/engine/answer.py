"""Answering a person's question. No session hears of it, and it leaves nothing behind."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from coordinator.agents.agent import Stuck
from coordinator.domain.errors import UsageError
from coordinator.domain.patches.validation import citation_faults
from coordinator.domain.questions import Exchange, Question
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job
from coordinator.domain.settings import Settings
from coordinator.domain.submissions import Retrieval
from coordinator.domain.text import first_line
from coordinator.engine.context import SessionContext
from coordinator.engine.jobs.cleanup import remove_strays
from coordinator.engine.run_agent import run_reader
from coordinator.engine.wiring import build_context
from coordinator.journal import database
from coordinator.journal.folder import SessionFolder, repository_folder
from coordinator.journal.recorder import Recorder, Waiting
from coordinator.journal.store import Journal
from coordinator.workspace.files import Files
from coordinator.workspace.git.locate import Location
from coordinator.workspace.threads import blocking
from coordinator.workspace.worktrees.worktree import Worktree

ROLE = "answerer"


async def answer(
    location: Location, settings: Settings, question: Question, on_step: Callable[[str], None]
) -> Exchange:
    """`on_step` hears what the agent is doing. Raises UsageError if there is no answer."""
    async with AsyncExitStack() as stack:
        recorder = stack.enter_context(_scratch_journal(location, settings, question))
        recorder.listeners.append(lambda entry: _tell(entry.event, on_step))
        local = settings.model_copy(update={"cluster": None})
        ctx = await build_context(recorder, local, stack, None, None)
        stack.push_async_callback(blocking, remove_strays, recorder, ctx.pool)
        try:
            found = await _run_answerer(ctx, question)
        except Stuck as stuck:
            raise UsageError(recorder.masker.mask(f"There is no answer. {stuck}")) from None
        except Waiting:
            (request,) = recorder.state.requests.values()
            raise UsageError(f"There is no answer. The agent stopped: {request.summary}") from None
        return Exchange(
            question=recorder.masker.mask(question.text),
            selection=question.selection,
            answer=found.answer,
            citations=found.citations,
            commit=question.subject.commit,
            usage=recorder.state.usage,
        )


async def _run_answerer(ctx: SessionContext, question: Question) -> Retrieval:
    subject = question.subject

    async def brief_variables() -> dict[str, Any]:
        diff = ""
        if subject.base:
            diff = await blocking(ctx.repository.diff, subject.base, subject.commit)
        return {"question": question.text, "asked": question, "diff": diff}

    def validate(found: Retrieval, worktree: Worktree) -> list[str]:
        return citation_faults(found.citations, Files(worktree, ctx.recorder.masker).line_count)

    job, log = Job("answer"), ctx.log(ROLE)
    return Retrieval.model_validate(
        await run_reader(ctx, ROLE, ROLE, job, subject.commit, log, brief_variables, validate)
    )


def _tell(event: ev.Event, on_step: Callable[[str], None]) -> None:
    if isinstance(event, ev.ToolFinished) and event.summary:
        on_step(first_line(f"{event.tool} {event.summary}"))
    elif isinstance(event, ev.ModelRetried):
        on_step(f"{first_line(event.cause)}; trying again in {event.wait:.0f} s")


@contextmanager
def _scratch_journal(
    location: Location, settings: Settings, question: Question
) -> Iterator[Recorder]:
    """An agent's conversation lives in a journal, so a question gets one for as long as it runs."""
    parent = repository_folder(location.git_dir) / "questions"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="question-", dir=parent) as path:
        folder = SessionFolder(Path(path))
        for inner in (folder.logs, folder.attachments, folder.worktrees, folder.scratch):
            inner.mkdir()
        start = ev.SessionStarted(
            session=folder.id,
            goal="",
            root=str(location.root),
            git_dir=str(location.git_dir),
            base=question.subject.commit,
            start_branch=None,
            branch="",
            rules=settings.rules.model_copy(update={"copied": [], "services": {}}),
            limits=settings.limits,
            roles=[],
        )
        database.create(folder.journal)
        with closing(Journal(folder.journal)) as journal:
            journal.append([start])
        recorder = Recorder(folder)
        with closing(recorder.journal):
            yield recorder
