"""The part of `doctor` that runs the project's commands."""

import asyncio
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from coordinator.client.doctor import Finding
from coordinator.domain.checks.projects import findings, in_use
from coordinator.domain.errors import UsageError
from coordinator.domain.secrets import Masker, secret_values
from coordinator.domain.text import first_line, visible
from coordinator.engine.checks.standalone import try_checks
from coordinator.journal.logs import Log, Mark
from coordinator.settings.layers import load_settings
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository
from coordinator.workspace.sandbox.machine import indexes

LAST_LINES = 12
ADVICE = "Fix that, or set `check` and `setup` in coordinator.toml."


class Progress(Log):
    """Says on standard error what is running, since an install or a suite can take minutes."""

    def line(self, mark: Mark, text: str) -> None:
        if mark == Mark.CALL:
            print(f"Trying {visible(first_line(self.mask(text), 200))}", file=sys.stderr)


def trial_findings(folder: Path, flags: Mapping[str, Any]) -> Iterator[Finding]:
    """There are none where another finding already says what is wrong."""
    mask = Masker([*secret_values(os.environ), *indexes.secrets()]).mask
    try:
        repository = Repository(locate(folder))
        settings = load_settings(repository.location.root, flags)
        if not (head := repository.resolve("HEAD")):
            return
        log = Progress(Path(os.devnull), mask)
        projects = asyncio.run(try_checks(repository, head, settings, log))
    except (UsageError, OSError):
        return
    lines = [line[2:] for line in findings(projects)]
    troubled = [project.best for project in projects if project.best.outcome != "works"]
    for attempt in troubled:
        lines.append(f"The end of what `{'`, `'.join(attempt.recipe.check)}` gave:")
        lines += (f"| {line}" for line in attempt.output.splitlines()[-LAST_LINES:])
    if in_use(projects):
        text = "\n".join([*lines, ADVICE] if troubled else lines)
        yield Finding("note" if troubled else "ok", "trial", mask(text))
