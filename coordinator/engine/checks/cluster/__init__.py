"""Where checks run: on this machine, or on the workers of a Dask cluster."""

import os
from contextlib import AsyncExitStack
from importlib.util import find_spec

from coordinator.domain.errors import UsageError
from coordinator.domain.settings import Settings
from coordinator.engine.checks.base import Checker
from coordinator.engine.checks.cache import CheckCache
from coordinator.engine.checks.local import LocalChecker, OnBlocked
from coordinator.engine.checks.worktree_pool import WorktreePool

NO_DASK = (
    "`cluster` is set, but Dask is not installed. Install coordinator with its [cluster] extra."
)


async def checker_for(
    settings: Settings,
    pool: WorktreePool,
    stack: AsyncExitStack,
    on_blocked: OnBlocked = lambda _: None,
    cache: CheckCache | None = None,
) -> Checker:
    local = LocalChecker(pool, settings.max_checks or os.cpu_count() or 1, on_blocked, cache)
    if not settings.cluster:
        return local
    if not find_spec("distributed"):
        raise UsageError(NO_DASK)
    from coordinator.engine.checks.cluster.checker import ClusterChecker
    from coordinator.engine.checks.cluster.client import ClusterClient

    cluster = await stack.enter_async_context(ClusterClient(settings.cluster))
    return ClusterChecker(cluster, pool, settings.limits, local)
