"""The engine's main loop: take orders, start the jobs that are due, wait for a change."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from watchfiles import awatch

from coordinator.domain.lifecycle.answers import covered_by
from coordinator.domain.lifecycle.goals import landing_at_once
from coordinator.domain.lifecycle.idle import HUNKS, idle_job
from coordinator.domain.lifecycle.orders import consequences, interrupts
from coordinator.domain.lifecycle.refusals import refusal
from coordinator.domain.lifecycle.requests import withdraw_requests
from coordinator.domain.lifecycle.schedule import due_jobs
from coordinator.domain.lifecycle.stack import WITHOUT_A_BASE, restacks, start_task
from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import IllegalEvent
from coordinator.domain.session.orders import Answer, Order
from coordinator.domain.session.requests import Job, Standing
from coordinator.engine.context import SessionContext
from coordinator.engine.jobs import run_job
from coordinator.journal.locks import is_held


class Scheduler:
    def __init__(self, ctx: SessionContext, standing: Collection[Standing], detached: bool) -> None:
        """A `detached` engine stays while an app is open, and finishes its idle work."""
        self._ctx, self._state = ctx, ctx.state
        self._standing, self._detached = standing, detached
        self._jobs: dict[Job, asyncio.Task[None]] = {}
        self._cancelled: set[Job] = set()
        self._wake = asyncio.Event()
        self._inherited = set(ctx.state.requests)
        ctx.recorder.listeners.append(self._interrupt)

    async def run(self) -> None:
        closing = asyncio.Event()
        wake_dir = asyncio.create_task(self._watch_inbox(closing))
        try:
            while self._turn():
                with suppress(TimeoutError):  # to notice a closed app, or do without the watcher
                    async with asyncio.timeout(0.5):
                        await self._wake.wait()
                self._wake.clear()
        finally:
            closing.set()
            for job in self._jobs.values():
                job.cancel()
            await asyncio.gather(wake_dir, *self._jobs.values(), return_exceptions=True)

    def _turn(self) -> bool:
        """Whether to go on."""
        self._collect_finished()
        for id, order in self._ctx.recorder.journal.inbox.waiting().items():
            self._restack()
            self._apply_order(order, id)
        self._restack()
        self._give_standing_answers()
        if not self._state.over_budget and (
            obsolete := withdraw_requests(self._state, lambda r: not r.job)
        ):
            self._ctx.record(*obsolete)
        if self._state.end or self._state.paused:
            return False
        # What a cancelled job was using is free only once it has wound down.
        if not self._cancelled - {HUNKS}:
            for job in due_jobs(self._state, self._jobs):
                self._start(job)
        real_work = self._jobs.keys() - {HUNKS}
        if not (real_work or self._detached):
            return False
        self._use_idle_cores(real_work)
        return bool(self._jobs) or is_held(self._ctx.recorder.folder.viewers_lock)

    def _use_idle_cores(self, real_work: Collection[Job]) -> None:
        job = idle_job(self._state, real_work)
        if job and job not in self._jobs:
            self._start(job)
        elif not job and HUNKS in self._jobs.keys() - self._cancelled:
            self._jobs[HUNKS].cancel()
            self._cancelled.add(HUNKS)

    def _collect_finished(self) -> None:
        for job in [job for job, running in self._jobs.items() if running.done()]:
            self._cancelled.discard(job)
            if not (finished := self._jobs.pop(job)).cancelled():
                finished.result()

    def _restack(self) -> None:
        if events := restacks(self._state):
            self._ctx.record(*events)

    def _apply_order(self, order: Order, id: int | None = None) -> None:
        recorder = self._ctx.recorder
        if not (reason := refusal(self._state, order)):
            try:
                return recorder.record(*consequences(self._state, order), taking=id)
            except IllegalEvent as error:  # left in the inbox, it would stop every later engine
                reason = str(error)
        if id is not None:
            recorder.journal.inbox.release(id)
            recorder.record(ev.OrderRefused(order=type(order).__name__, reason=reason), taking=id)

    def _interrupt(self, entry: ev.Entry) -> None:
        if isinstance(entry.event, ev.AgentEvent):
            return
        if HUNKS in self._jobs:
            self._wake.set()  # it may have to give way
        for job, running in self._jobs.items():
            unaware = running is not asyncio.current_task() and job not in self._cancelled
            if unaware and interrupts(entry.event, job):
                running.cancel()
                self._cancelled.add(job)

    def _give_standing_answers(self) -> None:
        for request in list(self._state.requests.values()):
            # What has just been tried in vain gets its next try from the next invocation.
            obstructed = request.kind == "land" and request.obstructed
            futile = obstructed and request.id not in self._inherited
            if covered_by(self._standing, request) and not futile:
                self._apply_order(
                    Answer(request=request.id, decision="approve", confirmed=True, by="standing")
                )
            elif answer := landing_at_once(self._state, request):
                self._apply_order(answer)

    def _start(self, job: Job) -> None:
        if (task := self._state.tasks.get(job.task or "")) and task.phase in WITHOUT_A_BASE:
            self._ctx.record(start_task(self._state, task))
        self._jobs[job] = asyncio.create_task(run_job(self._ctx, job))
        self._jobs[job].add_done_callback(lambda _: self._wake.set())

    async def _watch_inbox(self, closing: asyncio.Event) -> None:
        wake_dir = self._ctx.recorder.folder.wake_dir
        async for _ in awatch(wake_dir, step=10, stop_event=closing):
            self._wake.set()
