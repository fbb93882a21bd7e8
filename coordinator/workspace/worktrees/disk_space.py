"""Refusing to go on before a disk is full, since a full one fails in ways that name no cause."""

import shutil
from pathlib import Path

from coordinator.domain.errors import UsageError

RESERVE = 300 * 10**6


def require_room(folder: Path, size: int = 0) -> None:
    """Raise UsageError unless `size` bytes fit in the folder, which need not exist yet."""
    free = shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free
    if free < size + RESERVE:
        raise UsageError(
            f"The disk is too full: {folder} has {free // 10**6:,} MB free, and worktrees need "
            f"{(size + RESERVE) // 10**6:,} MB. Free some space, as with `coordinator gc`, or set "
            "COORDINATOR_HOME to a folder on another disk."
        )
