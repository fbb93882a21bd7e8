"""Where a run keeps its cases' clones, and freeing them once they are old."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coordinator.agents.roles import version_of
from coordinator.client.gc import DAY
from coordinator.domain.errors import UsageError
from coordinator.journal.folder import home, repository_folder
from coordinator.journal.locks import hold_alone
from coordinator.workspace.paths import delete


@contextmanager
def folder_of_run(out: Path) -> Iterator[Path]:
    """For its clones. It is the same for as long as the file of records exists."""
    (runs := _runs()).mkdir(mode=0o700, parents=True, exist_ok=True)
    link = runs / f"{version_of(str(out))}.latest"
    try:
        with hold_alone(link.with_suffix(".lock")):
            if not (out.exists() and link.exists()):
                link.unlink(missing_ok=True)
                link.symlink_to(tempfile.mkdtemp(prefix=f"{out.stem[:40]}-", dir=runs))
                _create(out)
            os.utime(link)  # of the folder, whose age `free_runs` goes by
            yield link.resolve()
    except BlockingIOError:
        raise UsageError(f"Another run is writing {out}. Name a new file with --out.") from None


def free_runs(days: float, dry_run: bool) -> Iterator[Path]:
    """The folders of runs that are idle and were last started that long ago."""
    links = {link.resolve(): link for link in _runs().glob("*.latest")}
    for folder in sorted(p for p in _runs().glob("*") if p.is_dir() and not p.is_symlink()):
        lock = links.get(folder, _runs() / "replaced").with_suffix(".lock")
        with suppress(BlockingIOError), hold_alone(lock):
            if time.time() - folder.stat().st_mtime >= days * DAY:
                if not dry_run:
                    _free(folder)
                yield folder


def _free(folder: Path) -> None:
    for clone in folder.iterdir():
        delete(repository_folder(clone / ".git"))  # its session and caches
    delete(folder)


def _runs() -> Path:
    return home() / "evals/runs"


def _create(out: Path) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch()
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from None
