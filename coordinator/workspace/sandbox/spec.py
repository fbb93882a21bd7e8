"""What one command is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class SandboxSpec:
    worktree: Path
    scratch: Path  # private temp and cache folder; keeps its files between commands
    writable: bool = True
    network: bool = False
    readable: tuple[Path, ...] = ()  # even inside a hidden folder
    opened: tuple[Path, ...] = ()  # readable and writable, even if hidden; must exist already
    env: Mapping[str, str] = field(default_factory=dict)  # set as given, secret or not

    @property
    def temp(self) -> Path:
        return self.scratch.resolve() / "tmp"

    def prepare(self) -> None:
        if not self.temp.is_dir() or self.temp.is_symlink():  # an earlier command may have meddled
            self.temp.unlink(missing_ok=True)
        self.temp.mkdir(mode=0o700, parents=True, exist_ok=True)
