"""The evidence and the risk of a commit, whoever wrote it. No model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from coordinator.checks.changed_file import ChangedFile, changed_files, text_at
from coordinator.checks.checker import Checker
from coordinator.checks.coverage import changed_code, with_coverage
from coordinator.checks.evidence import weigh
from coordinator.checks.experiments import Experiments
from coordinator.checks.failures import leaves_nothing, runs_tests
from coordinator.checks.risk.rules import RiskRules, risk_of
from coordinator.checks.run import Check, CheckRun
from coordinator.checks.runners.base import Skip
from coordinator.checks.unstable_names import may_be_unstable, renamed, unstable_stems
from coordinator.domain.evidence import Changed, CheckResult, Evidence, Risk, broke, cases, failing
from coordinator.domain.record import Tier
from coordinator.journal.logs import Log, Mark
from coordinator.workspace.threads import blocking


@dataclass(frozen=True)
class Change:
    """A commit, the one to hold it against, and what its author says of it."""

    base: str
    commit: str
    trusted: str  # the newest approved commit, on which `setup` may use the network
    own_checks: Sequence[str] = ()
    message: str | None = None  # with one, the commit hooks run too
    task: str | None = None
    declared: Tier | None = None
    other_checks: Sequence[str] = ()  # of other tasks; a change to their scripts is a risk too
    affected_only: bool = False  # a long suite then runs only the tests that it can affect
    merges: bool = True  # otherwise it is only reviewed

    @property
    def since(self) -> str | None:
        return self.base if self.affected_only else None

    @property
    def trusted_at_base(self) -> str:
        """The base of a trusted commit is trusted too, and may need other packages."""
        return self.base if self.trusted == self.commit else self.trusted


class Verified(NamedTuple):
    evidence: Evidence
    risk: Risk
    results: list[CheckResult]


async def verify(checker: Checker, change: Change, log: Log) -> Verified:
    """The checks are the base's. Raises SetupFailed."""
    repository, base = checker.repository, change.base
    files = await blocking(changed_files, repository, base, change.commit)
    changed = changed_code(files)
    run = await _first_run(checker, change, changed)
    # As another patch's base, a commit has had no hooks, no probes and no checks of its own.
    if checker.history.was_checked_for(change.commit, change.task):
        after = checker.results(change.commit)
    else:
        after = await checker.run(run, log, change.task)
    before = await _comparable(checker, change, after, log)
    evidence = with_coverage(await blocking(weigh, before, after), changed, after)
    if not evidence.passed:
        return Verified(evidence, Risk(), after)

    runs = Experiments(repository, checker.machine, change.commit, change.trusted, after, log)
    telling = await runs.new_tests_fail_alone(base, files, evidence.labelled("new"))
    evidence = evidence.model_copy(update={"new_tests_fail_without_patch": telling})
    outgrown = await runs.old_tests_failing(base, before, files)
    rules = _risk_rules(checker, change, await _unrun_with(checker, files, runs))
    rules = replace(rules, blind=await runs.blind_linters(files, evidence.excused))
    read = partial(text_at, repository, base)
    risk = await blocking(risk_of, files, evidence, rules, read, outgrown)
    # Spoiling a file costs a run, so it is done only where the risk could still be low.
    if unexercised := await runs.unexercised(files, may_spoil=risk.tier == "low"):
        evidence = evidence.model_copy(update={"unexercised": unexercised})
        risk = await blocking(risk_of, files, evidence, rules, read, outgrown)
    return Verified(evidence, risk, after)


async def unrun_at_base(checker: Checker) -> Sequence[str]:
    """The test files of the starting commit that no check runs."""
    base, history = str(checker.pool.base), checker.history
    if (known := history.unrun_tests) is not None:
        return known
    results = await checker.results_at(base)
    runs = Experiments(checker.repository, checker.machine, base, base, results, history.log)
    unrun = await runs.unrun()
    history.keep_unrun(unrun)
    return unrun


async def verify_together(checker: Checker, change: Change, log: Log) -> Verified:
    """For work that was rated piece by piece: every check runs, and only the evidence is new."""
    before = await checker.results_at(change.base)
    checks = checker.commands(change.own_checks)
    run = CheckRun(
        change.commit, change.trusted, checks, tuple(failing(before)), since=change.since
    )
    after = await checker.run(run, log)
    before = await _comparable(checker, change, after, log)
    return Verified(await blocking(weigh, before, after), Risk(), after)


async def verify_whole(checker: Checker, change: Change, log: Log) -> Verified:
    """As `verify_together`, for work whose affected tests have passed: all the others run too."""
    await checker.refresh()
    after = await checker.whole_at(change.commit, change.trusted, log)
    before = await _comparable(checker, change, after, log)
    return Verified(await blocking(weigh, before, after), Risk(), after)


async def try_out(checker: Checker, change: Change, log: Log) -> Verified:
    """For an author at work. It keeps no history, and `verify` of the same files reuses its run."""
    files = await blocking(changed_files, checker.repository, change.base, change.commit)
    run = await _first_run(checker, change, changed := changed_code(files))
    after = (await checker.machine.run(replace(run, record=True), log)).results
    before = await checker.results_at(change.base, change.trusted_at_base)
    before = renamed(before, after, checker.history.unstable_names)
    return Verified(
        with_coverage(await blocking(weigh, before, after), changed, after), Risk(), after
    )


async def _first_run(checker: Checker, change: Change, changed: Changed) -> CheckRun:
    await checker.refresh()
    before = await checker.results_at(change.base, change.trusted_at_base)
    paths = await blocking(checker.repository.changed, change.base, change.commit)
    return CheckRun(
        commit=change.commit,
        trusted=change.trusted,
        checks=checker.commands(change.own_checks, paths),
        known_failing=tuple(failing(before)),
        hooks=None if change.message is None else await checker.hooks(change.base, change.message),
        changed=changed,
        since=change.since,
    )


async def _comparable(
    checker: Checker, change: Change, after: list[CheckResult], log: Log
) -> list[CheckResult]:
    """The base's results, with tests whose names vary named as they are in `after`.

    To tell which those are, the base's files in which names differ are run a second time.
    """
    base, trusted, history = change.base, change.trusted_at_base, checker.history
    before = await checker.results_at(base, trusted)
    is_broken = cases(before, "passed").keys() & cases(after, "failed").keys()
    if is_broken and not any(each.carried for each in after):  # its passes may be old ones
        before = await checker.whole_at(base, trusted, log)
    known = renamed(before, after, history.unstable_names)
    if is_broken or not (places := may_be_unstable(known, after)):  # broken, it fails in any case
        return known
    log.line(Mark.NOTICE, "Checking the base again, to see which tests' names vary by themselves.")
    checks = tuple(Check(each.command) for each in before if not leaves_nothing(each))
    skip = {each.command: Skip.all_but(places, cases([each])) for each in before}
    # With no rerun it is another run than the base's, and so gets no result of that one.
    again = await checker.machine.run(CheckRun(base, trusted, checks, rerun=False, skip=skip), log)
    earlier = set(history.unstable_names.get(base, ()))
    if stems := set(unstable_stems(before, again.results, places)) - earlier:
        history.keep_unstable(base, sorted(earlier | stems))
    return renamed(before, after, history.unstable_names)


async def _unrun_with(checker: Checker, files: list[ChangedFile], runs: Experiments) -> list[str]:
    """A patch may add tests that no check runs, or make those of the base load at last."""
    old = await unrun_at_base(checker)
    added = [file.path for file in files if file.diff.status in ("added", "renamed")]
    # A check that passed on the base without using a file will not use it now.
    settled = not any(broke(r) and runs_tests(r) for r in checker.results(str(checker.pool.base)))
    return await runs.unrun({*old, *added}, spoilt_in_vain=old if settled else ())


def _risk_rules(checker: Checker, change: Change, unrun: list[str]) -> RiskRules:
    history, rules = checker.history, checker.history.rules
    checks = [*rules.check, *change.own_checks, *change.other_checks, *filter(None, [rules.setup])]
    return RiskRules(
        checks,
        history.masker,
        rules.protect,
        change.declared,
        history.projects,
        unrun,
        history.accepted,
        merges=change.merges,
    )
