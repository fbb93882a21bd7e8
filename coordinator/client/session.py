"""One session as a client sees it: read its state, and leave orders for its engine."""

from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from coordinator.client.checks import remember
from coordinator.client.mentions import attachments, keep, spelled_out
from coordinator.domain.errors import UsageError
from coordinator.domain.evidence import CheckResult
from coordinator.domain.lifecycle.orders import consequences
from coordinator.domain.lifecycle.refusals import refusal
from coordinator.domain.lifecycle.stack import restacks
from coordinator.domain.lifecycle.status import SessionStatus, session_status, waiting_for
from coordinator.domain.patches.diff import FileDiff, parse_diff
from coordinator.domain.questions import Question
from coordinator.domain.secrets import masked
from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import apply
from coordinator.domain.session.orders import Answer, Ask, Order, SetChecks, StopAnswering
from coordinator.domain.session.requests import Request
from coordinator.domain.session.state import Candidate, State, TaskState
from coordinator.journal.folder import SessionFolder
from coordinator.journal.locks import is_held
from coordinator.journal.snapshots import load_state
from coordinator.journal.store import Journal
from coordinator.sandbox.secrets import masker_for
from coordinator.workspace.git.locate import Location
from coordinator.workspace.git.repository import Repository


class Session:
    def __init__(self, folder: SessionFolder) -> None:
        self.folder = folder
        self.journal = Journal(folder.journal)
        self.state = load_state(self.journal)

    def close(self) -> None:
        self.journal.close()

    @property
    def id(self) -> str:
        return self.folder.id

    @property
    def root(self) -> Path:
        return Path(self.state.start.root)

    @cached_property
    def repository(self) -> Repository:
        return Repository(Location(self.root, Path(self.state.start.git_dir)))

    @property
    def engine_alive(self) -> bool:
        return is_held(self.folder.engine_lock)

    @property
    def will_read_orders(self) -> bool:
        """Ask after sending. An engine on its way out comes back for them, unless it was paused."""
        return self.engine_alive and not self._ahead().paused

    @property
    def status(self) -> SessionStatus:
        status = session_status(self.state, alive := self.engine_alive)
        if status == "waiting" and not self.requests():  # the answers are in the inbox
            return "running" if alive else "paused"
        return status

    @property
    def is_asked(self) -> bool:
        """Whether a question waits for its answer."""
        orders = self.journal.inbox.waiting().values()
        return bool(self.state.questions) or any(isinstance(order, Ask) for order in orders)

    @property
    def questions(self) -> list[Question]:
        """Those whose answers the person still wants."""
        orders = self.journal.inbox.waiting().values()
        stopped = {id for it in orders if isinstance(it, StopAnswering) for id in it.questions}
        unread = (order.worded for order in orders if isinstance(order, Ask))
        return [it for it in (*self.state.questions.values(), *unread) if it.id not in stopped]

    def waiting_for(self, engine_alive: bool) -> list[str]:
        """All that the session waits for, besides the requests."""
        if self.state.end:
            return []
        unread = bool(self.journal.inbox.waiting())
        if not engine_alive:
            has_work = unread or self.state.paused or waiting_for(self.state)
            return ["you to resume the session"] if has_work else []
        if self.state.paused and not unread:
            return ["the engine to stop"]
        return ["the engine to read your answer"] if unread else waiting_for(self.state)

    def refresh(self) -> list[ev.Entry]:
        """Bring the state up to date, and return what was new."""
        entries = list(self.journal.entries(after=self.state.seq))
        for entry in entries:
            apply(self.state, entry)
        return entries

    async def changes(self) -> AsyncGenerator[set[Path], None]:
        """Wakes with the journal and log files that changed, and twice a second in any case."""
        from watchfiles import awatch

        async for changed in awatch(
            self.folder.path, self.folder.logs, recursive=False, watch_filter=None,
            step=15, debounce=30, rust_timeout=500, yield_on_timeout=True,
        ):  # fmt: skip
            yield {Path(path) for _, path in changed}

    def requests(self) -> list[Request]:
        """The open requests, oldest first, less those that an order in the inbox will close."""
        ahead = self._ahead() if self.journal.inbox.waiting() else self.state
        return [request for id, request in self.state.requests.items() if id in ahead.requests]

    def send(self, order: Order, is_typed: bool = True) -> int:
        """Leave an order for the engine and return its id, or raise UsageError with the reason.

        Words that the person typed have their `@path` and `/name` spelled out.
        """
        masker = masker_for(self.state.start.rules, [self.root])
        if is_typed and (typed := getattr(order, "text", "")):
            text, files = spelled_out(self.root, typed, isinstance(order, Answer))
            names = keep(self.folder.attachments, attachments(self.root, files, masker))
            order = order.model_copy(update={"text": text, "attachments": names})
        if reason := refusal(self._ahead(), order):
            raise UsageError(reason)
        if isinstance(order, Answer):
            order = order.model_copy(update={"user": self.repository.person()})
        if isinstance(order, SetChecks):
            remember(self.state, order)
        id = self.journal.inbox.put(masked(order, masker))
        with suppress(OSError):  # the order is saved, and the engine looks twice a second anyway
            (self.folder.wake_dir / "ring").write_bytes(b".")
        return id

    def _ahead(self) -> State:
        """The state once the engine has taken the orders that wait for it."""
        orders = self.journal.inbox.waiting().values()
        if not orders and self.journal.head()[0] == self.state.seq:
            return self.state
        state = load_state(self.journal)
        for order in orders:
            if not refusal(state, order):
                _foresee(state, consequences(state, order))
                _foresee(state, restacks(state))
        return state

    def task(self, id: str) -> TaskState:
        if id not in self.state.tasks:
            raise UsageError(f"There is no task {id!r}. `coordinator status` lists them.")
        return self.state.tasks[id]

    def check_results(self, commit: str) -> list[CheckResult]:
        """Empty until the checks have run on that commit. See `long_results` for the rest."""
        seq = self.state.checked.get(commit)
        return self.journal.check_results(seq) if seq else []

    def live_diff(self, work: Candidate) -> str:
        """What is in the worktree right now, or else the last patch."""
        from coordinator.workspace.worktrees.worktree import Worktree

        if (made := work.worktree) and Path(made.path).is_dir():
            tree = Worktree(self.repository, Path(made.path)).snapshot(leave_out=made.leave_out)
            return self.repository.diff(made.base, tree)
        return self.patch_diff(work)

    def unsent_edits(self, work: Candidate) -> list[FileDiff]:
        """What the person has changed in a waiting patch's worktree."""
        from coordinator.workspace.worktrees.worktree import Worktree

        assert work.worktree and work.patch
        if not (worktree := Worktree(self.repository, Path(work.worktree.path))).exists():
            return []
        tree = worktree.snapshot(leave_out=work.worktree.leave_out)
        return parse_diff(self.repository.diff(work.patch.commit, tree))

    def patch_diff(self, work: Candidate) -> str:
        if not (patch := work.patch):
            return ""
        merged = self.state.tasks[work.task].commit
        if merged and not self.repository.resolve(patch.commit):  # `gc` let it go, as it landed
            return self.repository.diff(f"{merged}^", merged)
        return self.repository.diff(patch.base, patch.commit)

    def merged_diff(self) -> str:
        """What landing would bring to the user's branch."""
        snapshot, repository = self.state.snapshot, self.repository
        base = repository.parent(snapshot) if snapshot else self.state.onto
        return repository.diff(base, self.state.tip)


def _foresee(state: State, events: list[ev.Event]) -> None:
    for event in events:
        apply(state, ev.Entry(state.seq + 1, state.updated_at, event))
