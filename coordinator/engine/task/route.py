"""Routing a session's tasks by the evaluation records that the `route` setting lists."""

from functools import cache
from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.domain.settings import Settings
from coordinator.routing.router import Result, Router, lessons_from, unproven
from coordinator.settings.lines import read_lines


def routed_model(settings: Settings, text: str) -> str | None:
    """Blocks, as does `routing_warning`."""
    return _router(*settings.route).pick(text) if settings.route else None


def routing_warning(settings: Settings) -> str | None:
    if not settings.route:
        return None
    router = _router(*settings.route)
    if settings.agent:
        return f"`route` picks among models, and the tasks go to the agent {settings.agent}."
    sound = len(router.models) == 1 or router.beats_its_best_model()
    return None if sound else unproven(router.models)


@cache  # so that a task keeps its model while the files grow
def _router(*files: str) -> Router:
    paths = [Path(file).expanduser() for file in files]
    results = [result for path in paths for result in read_lines(Result, path)]
    if other := next((result.model for result in results if result.imported), None):
        raise UsageError(
            f"`route`: {other} was imported from another harness, so it takes no task."
        )
    if lessons := lessons_from(results):
        return Router(lessons)
    raise UsageError(
        f"`route`: {', '.join(files)} hold no case that every model has tried without an error. "
        "Give each model the same suite with `coordinator eval run`."
    )
