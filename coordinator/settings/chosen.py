"""The checks that the person chose for a repository in the middle of a session."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from coordinator.domain.record import Record
from coordinator.journal.whole_file import write_whole
from coordinator.settings.documents import read_document, validated


class Choice(Record):
    settings: dict[str, Any] = {}
    instead_of: dict[str, Any] = {}  # what the repository's file said of those keys
    accepted: list[str] | None = None  # detected checks, taken with all that they leave out


def choice_file(root: Path) -> Path:
    name = sha256(bytes(root)).hexdigest()[:16]
    return user_config_path("coordinator") / "repositories" / f"{name}.json"


def chosen_settings(root: Path, shared: Mapping[str, Any]) -> dict[str, Any]:
    """A choice lapses when the repository's own setting changes, since that is the newer word."""
    choice = _read(root)
    return {k: v for k, v in choice.settings.items() if shared.get(k) == choice.instead_of.get(k)}


def is_accepted(root: Path, checks: Sequence[str]) -> bool:
    return _read(root).accepted == list(checks)


def choose(root: Path, settings: Mapping[str, Any], shared: Mapping[str, Any]) -> None:
    old = _read(root)
    instead_of = old.instead_of | {key: shared.get(key) for key in settings}
    changes = {"settings": {**old.settings, **settings}, "instead_of": instead_of}
    _write(root, old.model_copy(update=changes))


def accept(root: Path, checks: Sequence[str]) -> None:
    _write(root, _read(root).model_copy(update={"accepted": list(checks)}))


def _read(root: Path) -> Choice:
    file = choice_file(root)
    return validated(Choice, read_document(file), file) if file.exists() else Choice()


def _write(root: Path, choice: Choice) -> None:
    write_whole(choice_file(root), json.dumps(choice.model_dump(), indent=2).encode())
