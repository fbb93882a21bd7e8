"""One run of checks on one commit: what a machine is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Literal, Protocol

from coordinator.checks.hooks import HookRun
from coordinator.checks.runners.base import Skip, Touched
from coordinator.domain.evidence import Changed, CheckResult
from coordinator.journal.logs import Log


@dataclass(frozen=True)
class Check:
    command: str
    origin: Literal["project", "task", "hook"] = "project"


@dataclass(frozen=True)
class CheckRun:
    commit: str
    trusted: str  # the commit on which `setup` may use the network
    checks: tuple[Check, ...]
    known_failing: tuple[str, ...] = ()  # tests whose failure needs no rerun
    hooks: HookRun | None = None
    list_artifacts: bool = False
    changed: Changed = field(default_factory=dict)  # the lines whose coverage to measure
    only: tuple[str, ...] = ()  # the tests to run; with none, all
    rerun: bool = True  # a test that newly fails gets a second run
    timeout: float = inf  # for each check, if that is less than the settings allow
    since: str | None = None  # with one, a long suite runs only what differs from that commit
    skip: Mapping[str, Skip] = field(default_factory=dict)  # what that comes to, by command
    record: bool = False  # what the tests touch, for later runs to choose by


@dataclass(frozen=True)
class Checked:
    results: list[CheckResult]
    artifacts: list[str]  # files that the checks left behind, if asked for
    reused: bool = False
    touched: Mapping[str, Touched] = field(default_factory=dict)  # by command, if asked for


class Machine(Protocol):
    """This one, or a cluster."""

    async def run(self, run: CheckRun, log: Log) -> Checked:
        """Raises SetupFailed."""
