"""What became of landed work: whether it was reverted, or soon changed by hand."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from coordinator.domain.session import events as ev
from coordinator.workspace.git.repository import Repository

SOON = 30 * 24 * 3600  # seconds; a later change says little about the patch
SESSION = re.compile(r"^\s*Coordinator-Session: (\S+)", re.MULTILINE)
TASK = re.compile(r"^\s*Coordinator-Task: (\S+)", re.MULTILINE)
REVERT = re.compile(r"This reverts commit ([0-9a-f]{40,})")
OLD_LINES = re.compile(r"^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    id: str
    at: int
    message: str


@dataclass
class History:
    """Of the branch that is checked out."""

    repository: Repository
    since: float

    def outcome(self, session: str, patch: ev.PatchSubmitted) -> Counter[str]:
        """Counts it as landed, and as reverted or changed by hand."""
        holding = (c for c in self._commits if session in SESSION.findall(c.message))
        ours = {c.id: c for c in holding if patch.task in TASK.findall(c.message)}
        if not ours:
            return Counter()
        if ours.keys() & self._reverted:
            return Counter(["landed", "reverted"])
        edited = any(self._edits(commit, patch.paths) for commit in ours.values())
        return Counter(["landed", "changed_by_hand"] if edited else ["landed"])

    @cached_property
    def _commits(self) -> list[Commit]:
        if not self.repository.resolve("HEAD"):
            return []
        since = f"--max-age={int(self.since)}"
        log = self.repository.git.text("log", "-z", "--format=%H %ct %B", since, "HEAD", "--")
        fields = (entry.split(" ", 2) for entry in log.split("\0") if entry)
        return [Commit(id, int(at), "".join(message)) for id, at, *message in fields]

    @cached_property
    def _reverted(self) -> set[str]:
        reverted: set[str] = set()
        for commit in self._commits:  # newest first, so a revert that was reverted does not count
            if commit.id not in reverted:
                reverted.update(REVERT.findall(commit.message))
        return reverted

    def _edits(self, ours: Commit, paths: list[str]) -> bool:
        """Whether somebody's own commit changed or removed a line that ours wrote."""
        by_hand = {
            commit.id
            for commit in self._commits
            if commit.at <= ours.at + SOON
            and not (SESSION.search(commit.message) or REVERT.search(commit.message))
        }
        walk = ("rev-list", "--no-merges", "--ancestry-path", f"{ours.id}..HEAD", "--")
        return any(
            ours.id in self._authors_of_changed_lines(later, path)
            for path in paths
            for later in by_hand.intersection(self.repository.git.text(*walk, path).split())
        )

    def _authors_of_changed_lines(self, commit: str, path: str) -> set[str]:
        git = self.repository.git
        diff = git.text("diff-tree", "-p", "-U0", "-w", f"{commit}^", commit, "--", path)
        ranges = [f"-L{at},+{size or 1}" for at, size in OLD_LINES.findall(diff) if size != "0"]
        blame = (
            git.text("blame", "--incremental", *ranges, f"{commit}^", "--", path) if ranges else ""
        )
        return {line.partition(" ")[0] for line in blame.splitlines()}
