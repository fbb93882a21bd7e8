"""The results of checks, kept so that the same files never get the same checks twice."""

from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from coordinator.checks.environment.diagnose import diagnose
from coordinator.checks.environment.pool import WorktreePool
from coordinator.checks.failures import only_complains
from coordinator.checks.history import History
from coordinator.checks.known_runs import KnownRun, KnownRuns
from coordinator.checks.run import Checked, CheckRun
from coordinator.domain.evidence import CheckResult, broke
from coordinator.domain.secrets import masked
from coordinator.journal.folder import SessionFolder
from coordinator.journal.results_cache import ResultsCache
from coordinator.workspace.paths import modification_times

REUSED = "These very files have had these checks, and the results stand."


@dataclass(frozen=True)
class _Saved:
    changed: dict[str, list[int]]
    artifacts: list[str] | None  # None: it was not listed
    results: list[CheckResult]


class CheckCache:
    """Its methods block."""

    def __init__(self, pool: WorktreePool, folder: SessionFolder, history: History) -> None:
        self._pool, self._history = pool, history
        self._saved = ResultsCache(folder.caches / "checks", _Saved)
        self._version = version("coordinator")
        self.surroundings = ""  # at the last look
        self.runs = KnownRuns(
            folder.caches / "records", self._conditions, lambda: history.distrusted_at
        )

    def get(self, key: object, run: CheckRun) -> Checked | None:
        if self._is_unknowable():
            return None
        saved = self._saved.get(key, since=self._history.distrusted_at)
        if not saved or (run.list_artifacts and saved.artifacts is None):
            return None
        if run.changed and saved.changed != run.changed:
            return None
        return Checked(saved.results, saved.artifacts or [] if run.list_artifacts else [], True)

    def put(self, key: object, run: CheckRun, checked: Checked) -> None:
        """A failure that the machine may have caused is not kept, so that trying again does."""
        crashed = any(broke(result) and not only_complains(result) for result in checked.results)
        if crashed or diagnose(checked.results) or self._is_unknowable():
            return
        saved = _Saved(
            {path: list(lines) for path, lines in run.changed.items()},
            checked.artifacts if run.list_artifacts else None,
            list(map(self.masked, checked.results)),
        )
        self._saved.put(key, saved)

    def look(self) -> str:
        """Take a fingerprint of all that a check can read but the commit. It is not cheap."""
        parts = [
            self._version,
            self._pool.sandbox.fingerprint(),
            modification_times(self._copied()),
        ]
        self.surroundings = sha256(ascii(parts).encode()).hexdigest()
        return self.surroundings

    def has(self, run: CheckRun) -> bool:
        return self.get(self.key(run), run) is not None

    def known(self, run: CheckRun) -> dict[str, KnownRun]:
        """The nearest earlier run of each of its project checks that has had one."""
        tree = self._pool.repository.tree(run.since or run.commit)
        commands = (check.command for check in run.checks if check.origin == "project")
        found = {command: self.runs.nearest(command, tree) for command in commands}
        return {command: known for command, known in found.items() if known}

    def masked(self, result: CheckResult) -> CheckResult:
        return masked(result, self._history.masker)

    def key(self, run: CheckRun) -> object:
        """To be made before the run, since the surroundings may change during it."""
        chosen = [run.checks, run.only, dict(run.skip), run.rerun]
        return [self.subject(run.commit, run.trusted), chosen, self._conditions()]

    def subject(self, commit: str, trusted: str) -> tuple[str, ...]:
        """The trees that the checks see: a setup that builds may do so from the trusted one."""
        commits = (commit, trusted) if self._pool.setup_builds else (commit,)
        return tuple(map(self._pool.repository.tree, commits))

    def _conditions(self) -> object:
        rules = self._pool.rules.model_dump(
            include={"junit", "coverage", "services", "hide", "copied"}
        )
        return [self._pool.setup.command, rules, self.surroundings or self.look()]

    def _is_unknowable(self) -> bool:
        """What is behind an open port, or deep in a copied folder, may change unseen."""
        return bool(self._pool.sandbox.allowlist().addresses) or any(
            map(Path.is_dir, self._copied())
        )

    def _copied(self) -> list[Path]:
        root, globs = self._pool.repository.location.root, self._pool.rules.copied
        return [path for glob in globs for path in root.glob(glob.strip("/"))]
