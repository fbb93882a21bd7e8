"""The commands that only read."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from coordinator.cli.options import Json, location_of, session_of, show, show_json
from coordinator.cli.output.status import overview, status_json, status_text
from coordinator.client.find import session_folders
from coordinator.client.session import Session
from coordinator.domain.errors import UsageError
from coordinator.workspace import programs


def status(context: typer.Context, json: Json = False) -> None:
    """The state of one session, and what waits for you."""
    session = session_of(context)
    if json:
        show_json(status_json(session), indent=2)
    else:
        show(status_text(session))


def sessions(context: typer.Context, json: Json = False) -> None:
    """This repository's sessions, newest first."""
    found = []
    for folder in session_folders(location_of(context)):
        try:
            session = Session(folder)
        except UsageError as error:
            print(error, file=sys.stderr)
            continue
        found.append(status_json(session) if json else overview(session))
        session.close()
    if json:
        show_json(found, indent=2)
    else:
        show("\n".join(map(str, found)) or "No sessions yet.")


def diff(
    context: typer.Context,
    task: Annotated[str | None, typer.Argument(help="By default, all that has merged.")] = None,
) -> None:
    """A task's patch or work in progress, or all that would land."""
    session = session_of(context)
    if task is None:
        text = session.merged_diff()
    else:
        work = session.task(task).work
        text = session.live_diff(work) if work.phase == "executing" else session.patch_diff(work)
    if sys.stdout.isatty():
        show(text, end="")
    else:  # for another program, so with nothing spelled out
        sys.stdout.write(text)


def logs(
    context: typer.Context,
    task: Annotated[
        str | None,
        typer.Argument(help="A task, or planner, reporter, branch or preview. By default, all."),
    ] = None,
    follow: Annotated[bool, typer.Option("-f", "--follow", help="Until the engine stops.")] = False,
) -> None:
    """What agents and checks did and printed."""
    from coordinator.cli.output.logs import print_logs

    print_logs(session_of(context), task, follow)


def report(context: typer.Context) -> None:
    """The session's report, in Markdown."""
    from coordinator.reports.markdown import render_report

    session = session_of(context)
    show(render_report(session.state, session.journal), end="")


def shell(
    context: typer.Context,
    task: Annotated[str | None, typer.Argument(help="By default, all that has merged.")] = None,
) -> None:
    """Try a task's patch, or the whole result, in a shell with no sandbox."""
    from coordinator.client.shell import GREETING, result_worktree, shell_environment

    session = session_of(context)
    made = session.task(task).work.worktree if task else None
    if task and not (made and Path(made.path).is_dir()):
        raise UsageError(f"{task} has no worktree now. Without a task, this opens the result.")
    with nullcontext(Path(made.path)) if made else result_worktree(session, show) as folder:
        print(GREETING, file=sys.stderr, flush=True)
        program, env = os.environ.get("SHELL") or "sh", shell_environment(session, folder)
        raise typer.Exit(programs.start([program], cwd=folder, env=env, whole_path=True).wait())
