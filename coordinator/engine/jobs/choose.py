"""Best-of-N: picking among the candidates that passed the checks. Review and approval follow."""

import random
from typing import Any

from coordinator.domain.patches.diff import fingerprint
from coordinator.domain.session import events as ev
from coordinator.domain.session.requests import Job
from coordinator.domain.session.state import Candidate
from coordinator.domain.submissions import Choice
from coordinator.engine.context import SessionContext
from coordinator.engine.run_agent import run_reader
from coordinator.journal.logs import Mark, log_name
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.threads import blocking


async def choose(ctx: SessionContext, job: Job) -> None:
    task = ctx.state.tasks[str(job.task)]
    passed = [work for work in task.candidates if work.phase == "competing"]
    groups = await blocking(_equivalent, ctx.repository, passed)
    if ctx.state.start.rules.choose == "vote":
        groups = [group for group in groups if len(group) == max(map(len, groups))]
    reason = f"{len(groups[0])} of the {len(passed)} that passed the checks made this patch."
    field = [group[0] for group in groups]
    # Judges favour a position. The seed keeps the order, and so the replies, across a resume.
    random.Random(field[0].patches[-1].commit).shuffle(field)
    while len(field) > 1:
        a, b, *rest = field
        choice = await _judge(ctx, job, a, b)
        field, reason = [*rest, a if choice.better == "A" else b], f"The judge: {choice.reason}"
    ctx.record(ev.CandidateChosen(task=task.id, candidate=field[0].candidate, reason=reason))


def _diff(repository: Repository, work: Candidate) -> str:
    return repository.diff(work.patches[-1].base, work.patches[-1].commit)


def _equivalent(repository: Repository, candidates: list[Candidate]) -> list[list[Candidate]]:
    groups: dict[object, list[Candidate]] = {}
    for work in candidates:
        groups.setdefault(fingerprint(_diff(repository, work)), []).append(work)
    return list(groups.values())


async def _judge(ctx: SessionContext, job: Job, a: Candidate, b: Candidate) -> Choice:
    async def brief_variables() -> dict[str, Any]:
        diffs = {
            name: await blocking(_diff, ctx.repository, work) for name, work in (("A", a), ("B", b))
        }
        return {"diffs": {name: ctx.recorder.masker.mask(diff) for name, diff in diffs.items()}}

    log = ctx.log(log_name(a))
    log.line(Mark.HEADING, f"Judging: A is {log_name(a)}, B is {log_name(b)}")
    id = f"judge-{a.patches[-1].commit[:12]}-{b.patches[-1].commit[:12]}"
    payload = await run_reader(ctx, id, "judge", job, a.patches[-1].base, log, brief_variables)
    return Choice.model_validate(payload)
