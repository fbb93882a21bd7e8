"""`python -m trials [NAME ...]` prints the table of docs/trials.md."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path

from trials.checkout import Checkout, missing_programs
from trials.projects import HELD_OUT, PROJECTS, Project, TrialError, load
from trials.trial import HEADINGS, hold, totals

CACHE = user_cache_path("coordinator-trials")
Names = Annotated[list[str] | None, typer.Argument(help="By default, all.")]
HeldOut = Annotated[bool, typer.Option("--held-out", help="Use the second list of projects.")]
ShellOnly = Annotated[bool, typer.Option("--shell-only", help="Install and test; no sessions.")]
Cache = Annotated[Path, typer.Option(envvar="TRIALS_CACHE", help="For downloads and installs.")]


def main(
    names: Names = None,
    held_out: HeldOut = False,
    shell_only: ShellOnly = False,
    cache: Cache = CACHE,
) -> None:
    """Try a harmless change and a breaking one on published projects, with no settings."""
    known = load(HELD_OUT if held_out else PROJECTS)
    if unknown := set(names or ()) - known.keys():
        raise typer.BadParameter(f"There is no {min(unknown)}. Choose from: {', '.join(known)}.")
    projects = [known[name] for name in names or known]
    _require_programs(projects)
    cache = cache.resolve() / "held-out" if held_out else cache.resolve()
    if not shell_only:
        _print_row(HEADINGS)
        _print_row(["---"] * len(HEADINGS))
    trials, errors = [], []
    for project in projects:
        checkout = Checkout(project, cache)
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
        print("", *totals(trials), f"The sessions' logs are in {cache / 'logs'}.", sep="\n")
    for problem in (*(stop for trial in trials for stop in trial.stops), *errors):
        print(f"\n{problem}")
    if errors or not all(trial.passed for trial in trials):
        raise typer.Exit(1)


def _require_programs(projects: Sequence[Project]) -> None:
    wanted_by: dict[str, list[str]] = {}
    for project in projects:
        for program in missing_programs(project):
            wanted_by.setdefault(program, []).append(project.name)
    for program, names in wanted_by.items():
        print(f"{program} is missing, and needed for: {', '.join(names)}.", file=sys.stderr)
    if wanted_by:
        print("Install them as docs/trials.md says, or name other projects.", file=sys.stderr)
        raise typer.Exit(2)


def _print_row(cells: Sequence[str]) -> None:
    widths = (20, 20, 15, 8, 16, 16)
    print("|", " | ".join(map(str.ljust, cells, widths)), "|", flush=True)


typer.run(main)
