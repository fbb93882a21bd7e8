"""`preview`: the application as a patch has it."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from coordinator.cli.options import session_of, show
from coordinator.client.session import Session
from coordinator.domain.errors import UsageError
from coordinator.domain.text import visible

if TYPE_CHECKING:
    from coordinator.client.preview import Status


def preview(
    context: typer.Context,
    task: Annotated[str | None, typer.Argument(help="By default, all that has merged.")] = None,
    pages: Annotated[
        bool, typer.Option("--pages", help="Print where its pages are, before and after.")
    ] = False,
) -> None:
    """Run the application from a task's patch, or from the whole result, in the sandbox."""
    from coordinator.engine.signals import until_signalled

    session = session_of(context)
    patch = session.task(task).work.patch if task else None
    if not pages:
        raise typer.Exit(until_signalled(_follow(session, task)) or 1)
    if not (patch and (file := session.folder.pages(patch.commit)).exists()):
        raise UsageError("Name a task whose executor said which pages it changed.")
    show(str(file))


async def _follow(session: Session, task: str | None) -> None:
    """Returns only if the application never starts."""
    import asyncio

    from coordinator.client.preview import open_previews

    has_served = False

    def report(status: "Status") -> None:
        nonlocal has_served
        commit = status.commit[:7]
        if status.phase == "serving":
            has_served = True
            show(f"{status.address} serves {commit}, with `{status.detail}`.")
            sys.stdout.flush()
        elif status.phase == "starting":
            print(f"Starting {commit}. Its output: `coordinator logs preview`.", file=sys.stderr)
        else:
            print(visible(status.detail), file=sys.stderr)
            if not has_served:
                running.cancel()

    async with open_previews(session.folder, {}) as previews:
        running = asyncio.create_task(previews.run(task, report))
        try:
            await running
        except asyncio.CancelledError:
            if (own := asyncio.current_task()) and own.cancelling():
                raise
