"""The hosts and ports that the person has opened for a repository, one a line."""

from pathlib import Path
from urllib.parse import quote

from coordinator.domain.errors import UsageError
from coordinator.domain.network import Address
from coordinator.journal.whole_file import write_whole

FILE = "allowed-hosts.txt"


def remembered_hosts(repository_folder: Path, program: str | None = None) -> list[str]:
    file = _file(repository_folder, program)
    lines = file.read_text("utf-8-sig", errors="replace").split() if file.exists() else []
    try:
        return list(dict.fromkeys(str(Address.parse(line)) for line in lines))
    except ValueError as error:
        raise UsageError(f"{file}: {error}. Correct that line, or remove it.") from None


def remember_hosts(
    repository_folder: Path, addresses: list[str], program: str | None = None
) -> None:
    known = remembered_hosts(repository_folder, program)
    lines = dict.fromkeys([*known, *addresses])
    write_whole(_file(repository_folder, program), "".join(f"{line}\n" for line in lines).encode())


def _file(repository_folder: Path, program: str | None) -> Path:
    """What is opened to an outside agent's process is not open to commands."""
    return repository_folder / (f"{quote(program, safe='')}-{FILE}" if program else FILE)
