"""The engine's pen: everything that it writes down is masked, stored and folded here."""

from collections.abc import Callable
from typing import NoReturn

from coordinator.domain.checks.results import CheckResult
from coordinator.domain.lifecycle.requests import open_request
from coordinator.domain.secrets import Masker, masked
from coordinator.domain.session import events as ev
from coordinator.domain.session.fold import apply
from coordinator.domain.session.requests import Request
from coordinator.journal import snapshots
from coordinator.journal.folder import SessionFolder
from coordinator.journal.logs import Log, log_path
from coordinator.journal.store import Journal


class Waiting(Exception):
    """Ends a job for now. The scheduler starts it again when it can go on."""


class Recorder:
    def __init__(self, folder: SessionFolder) -> None:
        self.folder = folder
        self.journal = Journal(folder.journal)
        self.state = snapshots.load_state(self.journal)
        self.masker = Masker()
        self.listeners: list[Callable[[ev.Entry], None]] = []
        self._logs: dict[str, Log] = {}

    def record(self, *events: ev.Event, taking: int | None = None) -> None:
        """All of them or none."""
        before = self.state.seq
        for entry in self.journal.append([masked(event, self.masker) for event in events], taking):
            apply(self.state, entry)
            for listener in self.listeners:
                listener(entry)
        if before // snapshots.EVERY != self.state.seq // snapshots.EVERY:
            snapshots.save_state(self.journal, self.state)

    def wait_for(self, request: Request) -> NoReturn:
        self.record(open_request(self.state, request))
        raise Waiting

    def ask(self, request: Request) -> ev.RequestAnswered:
        """The answer about this request's subject. Until there is one, the job waits."""
        assert request.subject
        return self.state.answer_about(request.subject) or self.wait_for(request)

    def results(self, commit: str) -> list[CheckResult]:
        return self.journal.check_results(self.state.checked[commit])

    def log(self, name: str) -> Log:
        if name not in self._logs:
            self._logs[name] = Log(log_path(self.folder, name), lambda t: self.masker.mask(t))
        return self._logs[name]
