"""What the app's box offers while the person types. All of it blocks."""

import heapq
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from coordinator.client.find import session_folders
from coordinator.client.mentions import description, saved_prompts
from coordinator.domain.errors import UsageError
from coordinator.domain.session import events as ev
from coordinator.journal.folder import repository_folder
from coordinator.journal.sessions import UNREADABLE
from coordinator.journal.store import Journal
from coordinator.workspace.git.command import GitError
from coordinator.workspace.git.locate import Location
from coordinator.workspace.git.repository import Repository

MOST_SUGGESTIONS, MOST_SESSIONS = 6, 50
FRESH_SECONDS = 10  # for which a list of the repository's files is used


class Suggestion(NamedTuple):
    text: str
    about: str = ""


class Completions:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._paths: list[str] = []
        self._stale_at = 0.0

    def of(self, word: str) -> list[Suggestion]:
        """For a word that begins with / or @."""
        typed = word[1:].casefold()
        if word.startswith("/"):
            return list(self._prompts(typed))[:MOST_SUGGESTIONS]

        def rank(path: str) -> tuple[bool, int, str]:
            starts = (path.rpartition("/")[2], path)
            return not any(it.casefold().startswith(typed) for it in starts), len(path), path

        matching = (path for path in self._files() if typed in path.casefold())
        best = heapq.nsmallest(MOST_SUGGESTIONS, matching, key=rank)
        return [Suggestion(f'@"{path}"' if " " in path else f"@{path}") for path in best]

    def _prompts(self, typed: str) -> Iterator[Suggestion]:
        root = self._location.root
        for name, file in saved_prompts(root).items():
            if name.casefold().startswith(typed):
                with suppress(UsageError):
                    yield Suggestion(f"/{name}", description(root, file))

    def _files(self) -> list[str]:
        if time.monotonic() > self._stale_at:
            kinds = ("--cached", "--others", "--exclude-standard", "--deduplicate")
            with suppress(GitError, OSError):
                self._paths = Repository(self._location).git.fields("ls-files", "-z", *kinds)
            self._stale_at = time.monotonic() + FRESH_SECONDS
        return self._paths


def earlier_goals(location: Location) -> list[str]:
    """Newest first."""
    said = []
    for folder in session_folders(location)[:MOST_SESSIONS]:
        with suppress(*UNREADABLE), closing(Journal(folder.journal)) as journal:
            for _, at, event in journal.of_types(ev.SessionStarted, ev.GoalAdded):
                if isinstance(event, ev.SessionStarted | ev.GoalAdded):
                    said.append((at, event.text if isinstance(event, ev.GoalAdded) else event.goal))
    return [text for _, text in sorted(said, reverse=True)]


def solo_marker(location: Location) -> Path:
    """It is there while the person wants solo jobs in this repository."""
    return repository_folder(location.git_dir) / "solo"
