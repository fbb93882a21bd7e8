"""Running one job. Whatever goes wrong in it becomes a request, never a yes."""

import logging
import sqlite3

from coordinator.agents.agent import Stuck
from coordinator.checks.environment.pool import SetupFailed
from coordinator.domain.errors import UsageError
from coordinator.domain.lifecycle.access import blocked_request
from coordinator.domain.lifecycle.failures import fail_task
from coordinator.domain.lifecycle.idle import HUNKS
from coordinator.domain.lifecycle.requests import open_request
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import FailureRequest, Job
from coordinator.domain.session.state import State
from coordinator.engine.context import SessionContext
from coordinator.engine.jobs.answer import answer
from coordinator.engine.jobs.baseline import run_baseline
from coordinator.engine.jobs.choose import choose
from coordinator.engine.jobs.cleanup import clean_up
from coordinator.engine.jobs.land import land
from coordinator.engine.jobs.merge import merge
from coordinator.engine.jobs.plan import plan
from coordinator.engine.jobs.report import report
from coordinator.engine.jobs.suite import run_suite
from coordinator.engine.jobs.undo import undo
from coordinator.engine.jobs.undo_hunks import try_hunks
from coordinator.engine.network import ChecksBlocked
from coordinator.engine.task import advance
from coordinator.journal.recorder import Waiting
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.fast_forward import InTheWay

JOBS = {
    "answer": answer,
    "plan": plan,
    "baseline": run_baseline,
    "work": advance,
    "choose": choose,
    "merge": merge,
    "suite": run_suite,
    "undo": undo,
    "report": report,
    "land": land,
    "tidy": clean_up,
    "hunks": try_hunks,
}
HEADLINES: dict[type[Exception], str] = {
    SetupFailed: "The environment is broken: setup fails",
    GitError: "Git failed",
    InTheWay: "The session branch cannot move",
    UsageError: "The set-up is wrong",
    OSError: "The system refused",
}


async def run_job(ctx: SessionContext, job: Job) -> None:
    if job == HUNKS:  # it asks nobody, and the scheduler deals with its failure
        return await JOBS[job.kind](ctx, job)
    try:
        await JOBS[job.kind](ctx, job)
    except Waiting:
        pass
    except Stuck as stuck:
        ctx.record(*_about_stuck(ctx.state, job, stuck))
    except ChecksBlocked as stopped:
        ctx.record(open_request(ctx.state, blocked_request(job, stopped.blocked)))
    except sqlite3.Error:
        raise  # with no journal, there is nobody to ask
    except Exception as error:
        headline = next((text for kind, text in HEADLINES.items() if isinstance(error, kind)), None)
        if not headline:
            logging.exception("A fault in the coordinator itself, in %s", job)
        summary = f"{headline or type(error).__name__} ({job.task or job.kind})."
        request = FailureRequest(job=job, summary=summary, reasons=[str(error)])
        ctx.record(open_request(ctx.state, request))


def _about_stuck(state: State, job: Job, stuck: Stuck) -> list[ev.Event]:
    agent = stuck.agent
    trouble = "cannot be reached" if stuck.by_provider else "is stuck"
    summary = f"The {agent.role.name}{f' of {job.task}' if job.task else ''} {trouble}."
    if agent.role.writes and agent.task and not stuck.by_provider:
        return fail_task(state, agent.task.candidates[job.candidate], summary, str(stuck))
    request = FailureRequest(
        job=job,
        agent=agent.id,
        summary=summary,
        reasons=[str(stuck)],
        by_provider=stuck.by_provider,
    )
    return [open_request(state, request)]
