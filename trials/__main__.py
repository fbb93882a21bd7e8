"""`python -m trials [NAME ...]` prints the table of docs/trials.md."""

from collections.abc import Sequence
from typing import Annotated

import typer

from trials.options import CACHE, Cache, HeldOut, Names, chosen
from trials.projects import TrialError
from trials.trial import HEADINGS, hold, totals

ShellOnly = Annotated[bool, typer.Option("--shell-only", help="Install and test; no sessions.")]


def main(
    names: Names = None,
    held_out: HeldOut = False,
    shell_only: ShellOnly = False,
    cache: Cache = CACHE,
) -> None:
    """Try a harmless change and a breaking one on published projects, with no settings."""
    checkouts = chosen(names, held_out, cache)
    if not shell_only:
        _print_row(HEADINGS)
        _print_row(["---"] * len(HEADINGS))
    trials, errors = [], []
    for checkout in checkouts:
        project = checkout.project
        try:
            checkout.ready()
            if shell_only:
                print(f"{project.name} passes in {checkout.path}", flush=True)
            else:
                trials.append(hold(checkout))
                _print_row(trials[-1].cells)
        except TrialError as error:
            errors.append(f"{project.name} could not be tried: {error}")
    if trials:
        logs = checkouts[0].cache / "logs"
        print("", *totals(trials), f"The sessions' logs are in {logs}.", sep="\n")
    for problem in (*(stop for trial in trials for stop in trial.stops), *errors):
        print(f"\n{problem}")
    if errors or not all(trial.passed for trial in trials):
        raise typer.Exit(1)


def _print_row(cells: Sequence[str]) -> None:
    widths = (20, 20, 15, 8, 16)
    print("|", " | ".join(map(str.ljust, cells, widths)), "|", flush=True)


typer.run(main)
