"""`run`: the engine in the foreground, with live progress on a terminal and lines in a pipe."""

import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, get_args

from coordinator.cli.engine import run_until_idle
from coordinator.cli.options import show
from coordinator.cli.output.events import as_json, narrate
from coordinator.cli.output.status import status_text, what_next
from coordinator.client.session import Session
from coordinator.domain.lifecycle.status import task_statuses
from coordinator.domain.session import events as ev
from coordinator.domain.session.orders import Answer
from coordinator.domain.session.requests import Standing
from coordinator.domain.text import cost, visible

Printer = Callable[[ev.Entry], None]
BUSY = ("running", "checking", "reviewing", "merging")


def run_with_progress(
    session: Session, flags: Mapping[str, Any], standing: Sequence[Standing], json: bool = False
) -> int:
    with _printer(session, json) as printer:

        def on_event(entry: ev.Entry) -> None:
            with suppress(OSError):  # a closed terminal or pipe must not stop the work
                printer(entry)

        if not session.state.engine:
            for entry in session.journal.entries():
                on_event(entry)
        status = run_until_idle(session, flags, standing, on_event=on_event)
    session.refresh()
    with suppress(OSError):
        print(f"\n{visible(what_next(session))}", file=sys.stderr if json else sys.stdout)
    return status


def run_approving_everything(session: Session) -> int:
    """For the demo alone, whose one risky command no standing answer would cover."""
    show("The model's replies are scripted; everything else is real. Approving every checkpoint.")
    with _printer(session, json=False) as printer:

        def on_event(entry: ev.Entry) -> None:
            with suppress(OSError):
                printer(entry)
            if isinstance(entry.event, ev.RequestOpened) and entry.event.request.kind == "command":
                id = entry.event.request.id
                session.send(Answer(request=id, decision="approve", confirmed=True, by="standing"))

        status = run_until_idle(session, {}, get_args(Standing), on_event=on_event)
    session.refresh()
    where = shlex.quote(str(session.root))
    show(f"\n{status_text(session)}\nRead the report with `coordinator -C {where} report`.")
    return status


@contextmanager
def _printer(session: Session, json: bool) -> Iterator[Printer]:
    if json:
        yield lambda entry: print(as_json(entry), flush=True)
    elif sys.stdout.isatty():
        with _live(session) as printer:
            yield printer
    else:
        yield lambda entry: _print_line(entry, show)


def _print_line(entry: ev.Entry, write: Callable[[str], None]) -> None:
    if text := narrate(entry.event):
        write(f"{entry.event.task}: {text}" if entry.event.task else text)


@contextmanager
def _live(session: Session) -> Iterator[Printer]:
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.text import Text

    words = TextColumn("{task.description}", markup=False)
    with Progress(
        SpinnerColumn(), BarColumn(20), TimeElapsedColumn(), words, transient=True
    ) as bar:
        row = bar.add_task("planning", total=None)

        def printer(entry: ev.Entry) -> None:
            _print_line(entry, lambda line: bar.console.print(Text(visible(line))))
            session.refresh()
            statuses = task_statuses(session.state)
            merged = list(statuses.values()).count("merged")
            busy = ", ".join([f"{id} {now}" for id, now in statuses.items() if now in BUSY][:4])
            words = f"{merged}/{len(statuses)} merged  {cost(session.state.usage)}  {busy}"
            if statuses:
                bar.update(row, total=len(statuses) + 1, completed=merged, description=words)

        yield printer
