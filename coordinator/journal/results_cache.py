"""Results that a repository's sessions share, so that the same work is not done twice."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Generic, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_json

T = TypeVar("T")

MAX_AGE_SECONDS = 7 * 24 * 3600  # no key names everything that a machine may change


class ResultsCache(Generic[T]):
    """A key is anything that can be written as JSON. Its methods block."""

    def __init__(self, folder: Path, kind: type[T]) -> None:
        self._folder, self._adapter = folder, TypeAdapter(kind)

    def get(self, key: object) -> T | None:
        path = self._path(key)
        with suppress(OSError, ValueError):  # absent, or saved by another release
            return None if _is_old(path) else self._adapter.validate_json(path.read_bytes())
        return None

    def put(self, key: object, value: T) -> None:
        with suppress(OSError):  # the work will only be done again
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in filter(_is_old, self._folder.iterdir()):
                path.unlink()
            with NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(self._adapter.dump_json(value))
            Path(draft.name).replace(self._path(key))

    def _path(self, key: object) -> Path:
        return self._folder / sha256(to_json(key)).hexdigest()


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > MAX_AGE_SECONDS
