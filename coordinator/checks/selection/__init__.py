"""Running only the tests that a change can affect. The others keep their last result.

That only buys time: nothing lands until the whole suite has run on it.
"""

import re
from dataclasses import dataclass, replace

from coordinator.checks.cache import CheckCache
from coordinator.checks.failures import is_under_floor
from coordinator.checks.known_runs import KnownRun
from coordinator.checks.run import Checked, CheckRun, Machine
from coordinator.checks.runners.base import Skip
from coordinator.checks.selection.affected import unaffected
from coordinator.checks.selection.python_change import Unbounded
from coordinator.domain.evidence import CheckResult, broke, cases, place_of
from coordinator.journal.logs import UNLOGGED, Log, Mark
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.threads import blocking

QUICK_SUITE = 10.0  # seconds; a quicker one just runs whole
LEAST_PATIENCE = 5.0  # seconds for selecting; a long suite allows a twentieth of its time

_REPEATED = re.compile(r" #\d+$")  # a test that one check runs twice


@dataclass(frozen=True)
class Selecting:
    """A machine that records what tests touch, and uses that for a run with a `since`."""

    machine: Machine
    repository: Repository
    cache: CheckCache

    async def run(self, run: CheckRun, log: Log) -> Checked:
        if run.only or not (run.checks and (run.since or run.record)):
            return await self.machine.run(run, log)
        known = await blocking(self.cache.known, run)
        is_first = any(c.command not in known for c in run.checks if c.origin == "project")
        if not (is_first or _is_slow(known)):
            known = {}
        whole = replace(run, record=run.record and (is_first or bool(known)))
        skip = await blocking(self._to_skip, run, known, log) if run.since else {}
        checked = await self._some(replace(whole, skip=skip), known, log) if skip else None
        checked = checked or await self.machine.run(whole, log)
        if run.record:
            await blocking(self._keep, run, checked, known)
        return checked

    def saves_time(self, run: CheckRun) -> bool:
        """Blocks. Whether the suite is a long one with a record."""
        known = self.cache.known(run)
        return _is_slow(known) and any(each.touched for each in known.values())

    def _to_skip(self, run: CheckRun, known: dict[str, KnownRun], log: Log) -> dict[str, Skip]:
        if not any(each.touched for each in known.values()) or self.cache.has(run):
            return {}
        own = {check.command for check in run.checks if check.origin != "project"}
        since, skip = self.repository.tree(str(run.since)), {}
        for command, each in known.items():
            if command in own or not each.touched or broke(each.result):
                continue
            tests = [_REPEATED.sub("", name) for name in cases([each.result])]
            try:
                olds = {each.tree, since}
                patience = max(LEAST_PATIENCE, each.seconds / 20)
                same = unaffected(self.repository, each.touched, tests, olds, run.commit, patience)
            except Unbounded as why:
                log.line(Mark.NOTICE, f"All the tests of `{command}` run, since {why}.")
                continue
            except GitError:  # git has cleaned the recorded tree away
                continue
            # A failure is never taken on trust, since it would excuse a patch.
            same -= {_REPEATED.sub("", name) for name in cases([each.result], "failed")}
            needed = {place_of(test) for test in tests if test not in same}
            needed.update(*(self.repository.changed(old, run.commit) for old in olds))
            files = set(map(place_of, same)) - needed
            same = {test for test in same if test in each.touched or place_of(test) in files}
            if same:
                skip[command] = Skip(tuple(sorted(same)), tuple(sorted(files)))
        return skip

    async def _some(self, run: CheckRun, known: dict[str, KnownRun], log: Log) -> Checked | None:
        """None if what went wrong may be the fault of running them apart from the others."""
        checked = await self.machine.run(run, log)
        results = [
            await blocking(_with_the_rest, each, known[each.command], run.skip[each.command])
            if each.command in run.skip
            else each
            for each in checked.results
        ]
        if any(each.carried for each in results):
            results = list(map(_without_floor, results))
        partial = [each for each in results if each.command in run.skip]
        crashed = any(not each.timed_out and (broke(each) or not each.tests) for each in partial)
        if crashed or (run.rerun and not await self._failures_hold(run, partial, known)):
            log.line(Mark.NOTICE, "These tests may need the others, so all of them run.")
            return None
        artifacts = {
            path for each in known.values() for path in each.artifacts if run.list_artifacts
        }
        return replace(
            checked, results=results, artifacts=sorted(artifacts.union(checked.artifacts))
        )

    async def _failures_hold(
        self, run: CheckRun, results: list[CheckResult], known: dict[str, KnownRun]
    ) -> bool:
        """Whether the tests that have stopped passing do pass alone without the change."""
        earlier, failed = [each.result for each in known.values()], cases(results, "failed").keys()
        if run.since == run.commit:  # a base, whose failures excuse those of patches
            return failed <= cases(earlier, "failed").keys()
        if not (broken := failed & cases(earlier, "passed").keys()):
            return True
        checks = tuple(check for check in run.checks if check.origin == "project")
        alone = CheckRun(
            str(run.since), run.trusted, checks, only=tuple(sorted(broken)), rerun=False
        )
        on_base = await self.machine.run(alone, UNLOGGED)
        return broken <= cases(on_base.results, "passed").keys()

    def _keep(self, run: CheckRun, checked: Checked, known: dict[str, KnownRun]) -> None:
        if checked.reused:
            return
        tree = self.repository.tree(run.commit)
        for result in (r for r in checked.results if r.origin == "project" and not r.timed_out):
            earlier, touched = known.get(result.command), checked.touched.get(result.command, {})
            bare = self.cache.masked(result.model_copy(update={"coverage": {}}))
            if earlier and result.carried:
                self.cache.runs.keep(result.command, earlier.then(tree, bare, touched))
            elif not (earlier and broke(result)):
                artifacts = (
                    checked.artifacts if run.list_artifacts or not earlier else earlier.artifacts
                )
                made = KnownRun(tree, bare, touched, artifacts, result.seconds)
                self.cache.runs.keep(result.command, made)


def _is_slow(known: dict[str, KnownRun]) -> bool:
    return sum(each.seconds for each in known.values() if each.result.tests) >= QUICK_SUITE


def _with_the_rest(result: CheckResult, known: KnownRun, skip: Skip) -> CheckResult:
    if result.tests is None:
        return result
    ran, skipped = cases([result]), set(skip.tests)
    rest = [
        case.model_copy(update={"flaky": False}) if case.flaky else case
        for name, case in cases([known.result]).items()
        if name not in ran and _REPEATED.sub("", name) in skipped
    ]
    if not rest:  # the runner ran them all
        return result
    return result.model_copy(update={"tests": rest + result.tests, "carried": len(rest)})


def _without_floor(result: CheckResult) -> CheckResult:
    """A part of the tests cannot reach a coverage floor. The whole run will be held to it."""
    is_excused = broke(result) and result.exit_code in (1, 2) and is_under_floor(result.output)
    if not is_excused or result.timed_out:
        return result
    return result.model_copy(update={"exit_code": 0, "complaints": []})
