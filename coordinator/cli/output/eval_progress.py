"""Running, validating and mining a suite, with a line for each case and a progress bar."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from rich import progress
from rich.text import Text

from coordinator.cli.options import show
from coordinator.cli.output.eval_tables import console, show_run
from coordinator.domain.errors import UsageError
from coordinator.domain.text import cost, counted, duration, first_line, visible
from coordinator.engine.signals import until_signalled
from coordinator.evals.cases import Case
from coordinator.evals.clones import giveaways
from coordinator.evals.conditions import Conditions
from coordinator.evals.grade import MISSING
from coordinator.evals.imported import Prediction, graded
from coordinator.evals.mine import try_out
from coordinator.evals.parallel import for_each
from coordinator.evals.records import CaseRecord, append_record, read_records
from coordinator.evals.run import remaining, run_cases
from coordinator.evals.suites import Suite, write_case
from coordinator.evals.validate import validate


def run_suite(suite: Suite, cases: list[Case], conditions: Conditions, out: Path, jobs: int) -> int:
    left = remaining(cases, conditions, out)
    show(f"{counted(len(left), 'case')} of {len(cases)} to run. Records go to {out}")

    def tell(record: CaseRecord) -> None:
        facts = f"{record.outcome}, {duration(record.seconds)}, {cost(record.usage)}."
        step(record.solved, record.case, f"{facts} {record.reason}")

    with _bar(len(cases), len(cases) - len(left)) as step:
        if status := until_signalled(run_cases(suite, left, conditions, out, jobs, tell)):
            show(f"Interrupted. To continue, repeat the command with --out {out}")
            return status
    records = read_records(out)
    show_run([records[case.id] for case in cases])
    return any(records[case.id].cut_short for case in cases)


def validate_suite(suite: Suite, cases: list[Case], conditions: Conditions, jobs: int) -> int:
    conditions, valid = conditions.hiding(*giveaways(suite.path, suite.cases)), []

    async def check(case: Case) -> None:
        fault = (await validate(case, conditions)).fault
        valid.append(not fault)
        step(not fault, case.id, fault or "fails untouched, passes with its reference patch")

    with _bar(len(cases)) as step:
        status = until_signalled(for_each(cases, check, jobs))
    show(f"{sum(valid)} of {counted(len(cases), 'case')} valid.")
    return status or not all(valid)


def mine_suite(
    found: list[Case], conditions: Conditions, folder: Path, wanted: int, jobs: int
) -> int:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    conditions = conditions.hiding(*giveaways(folder, found))
    kept = {path.stem for path in folder.glob("*.json")}
    new = [case for case in found if case.id not in kept]
    show(f"{counted(len(found), 'commit')} changed both code and tests.")

    missing: Counter[str] = Counter()

    async def consider(case: Case) -> None:
        tried = await try_out(case, conditions)
        fault = tried.fault
        missing.update(MISSING.findall(fault))
        if not fault and len(kept) >= wanted:
            fault = "The suite is full."
        if not fault:
            write_case(tried.case, folder)
            kept.add(case.id)
        step(not fault, case.id, fault or "kept")

    with _bar(len(new)) as step:
        status = until_signalled(
            for_each(takewhile(lambda _: len(kept) < wanted, new), consider, jobs)
        )
    show(f"{folder} holds {counted(len(kept), 'case')}.")
    for cause, times in missing.most_common(3):
        advice = "Give the command that installs it with --setup."
        show(f"! {counted(times, 'commit')} could not run: {cause}. {advice}")
    if kept:
        show("Each goal is a commit's message: check that it says all that its tests need.")
    return status or not kept


def import_run(
    suite: Suite, found: list[Prediction], conditions: Conditions, out: Path, jobs: int
) -> int:
    cases = {case.id: case for case in suite.only([each.instance_id for each in found])}
    conditions = conditions.hiding(*giveaways(suite.path, suite.cases))

    async def add(each: Prediction) -> None:
        record = await graded(each, suite.name, cases[each.instance_id], conditions)
        append_record(out, record)
        step(record.solved, record.case, f"{record.outcome}. {record.reason}")

    with _bar(len(found)) as step:
        if status := until_signalled(for_each(found, add, jobs)):
            return status
    show_run(records := list(read_records(out).values()))
    return any(record.cut_short for record in records)


@contextmanager
def _bar(total: int, done: int = 0) -> Iterator[Callable[[bool, str, str], None]]:
    def step(well: bool, case: str, words: str) -> None:
        mark = Text("✓", "green") if well else Text("✗", "red")
        line = visible(first_line(" ".join(words.split()), 300))
        bar.console.print(Text.assemble(mark, f" {case}  {line}"), soft_wrap=True)
        bar.advance(task)

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    terminal = console()
    with progress.Progress(
        *columns, console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield step
