"""What a repository's commands may use: the person's settings, and their lasting answers."""

from collections.abc import Sequence
from pathlib import Path

from coordinator.domain.network import Allowlist
from coordinator.domain.settings import Settings
from coordinator.journal.remembered_hosts import remembered_hosts
from coordinator.journal.whole_file import write_whole

PATHS = "shown-paths.txt"  # one a line
PASSWORDS = "index-passwords-allowed"  # an empty file


def standing_allowlist(settings: Settings, repository_folder: Path) -> Allowlist:
    return Allowlist.of(
        [*settings.allow_hosts, *remembered_hosts(repository_folder)],
        settings.local_ports,
        [*settings.show, *_paths(repository_folder)],
        settings.index_passwords or (repository_folder / PASSWORDS).exists(),
    )


def remember_access(repository_folder: Path, paths: Sequence[str], passwords: bool) -> None:
    if paths:
        lines = dict.fromkeys([*_paths(repository_folder), *paths])
        write_whole(repository_folder / PATHS, "".join(f"{line}\n" for line in lines).encode())
    if passwords:
        (repository_folder / PASSWORDS).touch()


def _paths(repository_folder: Path) -> list[str]:
    file = repository_folder / PATHS
    text = file.read_text("utf-8-sig", errors="replace") if file.exists() else ""
    return [line.strip() for line in text.splitlines() if line.strip() and "\0" not in line]
