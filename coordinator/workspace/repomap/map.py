"""Rendering a commit's map, after parsing as much of it as time allows."""

import re
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path
from time import monotonic

from coordinator.workspace.git.repository import Repository
from coordinator.workspace.repomap.index import FILE_NAME, Entry, Index, key_of
from coordinator.workspace.repomap.layout import lay_out
from coordinator.workspace.repomap.ranking import Ranking

PARSING_SECONDS = 4.0
_BATCH = 200
_NO_TEXT = re.compile(
    r"(?i)\.(png|jpe?g|gif|webp|svg|ico|bmp|pdf|woff2?|ttf|otf|eot|mp[34]|wav|ogg|zip|gz|whl|jar)$"
)


class RepoMap:
    """`cache` is a folder that threads and processes may share, and that may be deleted."""

    def __init__(self, repository: Repository, cache: Path) -> None:
        self._repository = repository
        self._file = cache / FILE_NAME
        self._parsing = threading.Lock()

    def render(self, commit: str, *, query: str, focus: Sequence[str] = (), tokens: int) -> str:
        """`focus` holds gitignore-style globs. A commit with no files has an empty map."""
        files = self._repository.files(commit).items()
        keys = {path: key_of(path, blob) for path, blob in files if not _NO_TEXT.search(path)}
        if not keys:
            return ""
        ranking = Ranking(keys, query, focus)

        def render_with(database: Path | str) -> str:
            with closing(sqlite3.connect(database)) as connection:
                index = Index(connection)
                self._parse(index, commit, keys, ranking)
                ranked = ranking.by_content(index)
                return lay_out(ranked, lambda p: index.symbols(keys[p]), ranking.keywords, tokens)

        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            return render_with(self._file)
        except (sqlite3.DatabaseError, OSError):
            # A damaged cache or a full disk must not stop an agent. The next map starts afresh.
            with suppress(OSError):
                self._file.unlink()
            return render_with(":memory:")

    def _parse(
        self, index: Index, commit: str, keys: Mapping[str, str | None], ranking: Ranking
    ) -> None:
        """Likeliest files first. The rest rank by name alone, until a later map gets to them."""
        deadline = monotonic() + PARSING_SECONDS
        with self._parsing:
            missing = set(keys.values()) - index.keys() - {None}
            paths = ranking.by_name() if missing else []
            waiting = {key: path for path in paths if (key := keys[path]) and key in missing}
            # A thread that spent its time waiting for the lock still gets to its own best files.
            deadline = max(deadline, monotonic() + PARSING_SECONDS / 8)
            entries = self._entries(commit, [*waiting.items()])
            index.add([*takewhile(lambda _: monotonic() < deadline, entries)])

    def _entries(self, commit: str, waiting: Sequence[tuple[str, str]]) -> Iterator[Entry]:
        for start in range(0, len(waiting), _BATCH):
            batch = {path: key for key, path in waiting[start : start + _BATCH]}
            for path, source in self._repository.read(commit, [*batch]).items():
                yield Entry.parse(batch[path], source)
