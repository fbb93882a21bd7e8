"""The hosts and ports that the person has opened for a repository, one a line."""

from pathlib import Path

from coordinator.domain.errors import UsageError
from coordinator.domain.network import Address

FILE = "allowed-hosts.txt"


def remembered_hosts(repository_folder: Path) -> list[str]:
    file = repository_folder / FILE
    lines = file.read_text("utf-8-sig", errors="replace").split() if file.exists() else []
    try:
        return list(dict.fromkeys(str(Address.parse(line)) for line in lines))
    except ValueError as error:
        raise UsageError(f"{file}: {error}. Correct that line, or remove it.") from None


def remember_hosts(repository_folder: Path, addresses: list[str]) -> None:
    known = remembered_hosts(repository_folder)
    lines = dict.fromkeys([*known, *addresses])
    (repository_folder / FILE).write_text("".join(f"{line}\n" for line in lines))
