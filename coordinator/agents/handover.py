"""What an executor would otherwise read first: the lines that its task names or its planner saw."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from coordinator.agents.agent import Agent
from coordinator.domain.patches.file_kinds import is_changelog, is_test_path
from coordinator.domain.patches.scope import outside
from coordinator.domain.session import events as ev
from coordinator.domain.session.plan import Task
from coordinator.domain.session.state import PLANNER, TaskState
from coordinator.domain.text import clipped
from coordinator.workspace.files import FileRefused, Files
from coordinator.workspace.files.text import TextFile, fitting
from coordinator.workspace.repomap.extracts import Extract, Lines, around
from coordinator.workspace.repomap.words import code_names

# In characters.
OWN_ROOM, SHARED_ROOM, SMALL_PLAN_ROOM = 24_000, 4000, 160_000
SHORT_FILE = 2500  # is sent whole, since a call to read the rest would cost more
MOST_FILES = 40
EXAMPLES = 2  # uses of a name among the tests, which show how to write another

_NUMBERED = re.compile(r"(?m)^(\d+)\t")
_MATCH = re.compile(r"(?m)^(?:\./)?([^\n:]+):(\d+):")
_PLACE = re.compile(r"[\w./-]*\w(?::[\w.-]*\w)?")
_ON_FILES = ("read_file", "submit_plan")


@dataclass
class Research:
    """What the planner saw on its way to one plan."""

    pages: defaultdict[str, list[Lines]] = field(default_factory=lambda: defaultdict(list))
    matches: defaultdict[str, list[Lines]] = field(default_factory=lambda: defaultdict(list))
    results: list[str] = field(default_factory=list)  # of its other calls
    tasks: list[Task] = field(default_factory=list)  # that came of it


class Handover:
    """Blocks. Text is read afresh from the worktree, where earlier tasks may have moved it."""

    def __init__(
        self, agent: Agent, research: Research, tracked: Collection[str], window: int
    ) -> None:
        assert agent.task
        self._agent, self._task, self._tracked = agent, agent.task, tracked
        self._research, self._masker = research, agent.services.recorder.masker
        self._small = self._task.origin.small
        self._room = min(window // 3, SMALL_PLAN_ROOM if self._small else OWN_ROOM)
        self._places = self._named_by(self._task.spec)
        self._aimed = any(self._places.values())  # its author gave lines, so we guess less

    def variables(self, repomap: str) -> dict[str, Any]:
        """For the brief. A task that comes with its inputs needs no map to find them."""
        own = self._own(ranked=[row.partition(": ")[0] for row in repomap.splitlines()])
        inputs = [_split(each)[0] for each in self._task.spec.inputs]
        results = (clipped(text, self._room // 4) for text in reversed(self._research.results))
        return {
            "shared_files": self._shared(),
            "own_files": own,
            "unread": [each for each in self._task.spec.inputs if _split(each)[0] not in own],
            "findings": fitting(results, self._room // 2)[::-1] if self._small else [],
            "map": "" if self._aimed or self._in_scope(inputs) else repomap,
        }

    def _shared(self) -> dict[str, str]:
        """The short pages that the planner read and gave to no task. Siblings get the same."""
        pages = [] if self._small else self._research.pages
        unclaimed = [path for path in pages if not is_changelog(path)]  # no task adds to it
        for spec in self._research.tasks:
            named = self._named_by(spec)
            unclaimed = [path for path in outside(spec.scope, unclaimed) if path not in named]
        room, extracts = min(self._room // 4, SHARED_ROOM), self._open(unclaimed)
        for extract in extracts:
            for lines in map(extract.moved, self._research.pages[extract.path]):
                room = extract.take(lines, room) if extract.size(lines) <= room else room
        return {extract.path: str(extract) for extract in extracts if extract.chosen}

    def _own(self, ranked: Sequence[str]) -> dict[str, str]:
        extracts, room = self._open(self._own_paths(ranked)), self._room
        wanted = [(*want, extract) for extract in extracts for want in self._wants(extract)]
        for rank, lines, extract in sorted(wanted, key=lambda want: (want[0], len(want[1]))):
            if rank == 0 or extract.size(lines) <= room:
                room = extract.take(lines, room)
        shown = {}
        for extract in extracts:
            outline = "" if self._places.get(extract.path) else extract.outline()
            fits = 0 < len(outline) <= room
            shown[extract.path] = f"{extract}\nNot shown: {outline}" if fits else str(extract)
            room -= len(outline) * fits
        return shown

    def _own_paths(self, ranked: Sequence[str]) -> list[str]:
        """The best of the map's files stands in, if nothing names one that may change."""
        pages, matches = list(self._research.pages), list(self._research.matches)
        paths = [
            *self._places,
            *self._in_scope([_split(glob)[0] for glob in self._task.scope]),
            *(pages if self._small else self._in_scope(pages)),
            *([] if self._aimed else self._in_scope(matches)),
        ]
        return paths if self._in_scope(paths) else paths + self._in_scope(ranked)[:1]

    def _wants(self, extract: Extract) -> Iterator[tuple[int, Lines]]:
        """Lines, each with its rank: 0 is what the task asks for, and later ranks are guesses."""
        path = extract.path
        asked = [lines for place in self._places.get(path, []) for lines in extract.at(place)]
        pages = [*map(extract.moved, self._research.pages.get(path, []))]
        guesses = [] if asked else self._guesses(extract, pages)
        if self._in_scope([path]):  # where imports are added, and new tests
            adds_tests = is_test_path(path) and not asked
            guesses.append([extract.opening, *[extract.ending] * adds_tests])
        ranks = [asked + pages * self._small, *guesses]
        return ((rank, lines) for rank, each in enumerate(ranks) for lines in each)

    def _guesses(self, extract: Extract, pages: list[Lines]) -> list[list[Lines]]:
        """The likeliest first."""
        spec, may_change = self._task.spec, bool(self._in_scope([extract.path]))
        names = code_names("\n".join([spec.title, spec.description, *spec.acceptance]))
        if is_changelog(extract.path):  # only its old entries name that code
            names = []
        most = EXAMPLES if self._aimed and is_test_path(extract.path) else None
        defined, used = extract.definitions(names), extract.uses(names, most) * may_change
        if defined or used:  # then a page from the top only led the planner there
            pages = [lines for lines in pages if lines.start > 1]
        matches = [] if self._aimed else self._research.matches.get(extract.path, [])
        is_short = extract.size(extract.whole) <= SHORT_FILE
        return [defined, pages, used, [*map(extract.moved, matches)], [extract.whole] * is_short]

    def _named_by(self, spec: Task) -> dict[str, list[str]]:
        """Its files, each with the ranges and symbols that follow the file's name."""
        places: dict[str, list[str]] = {}
        for word in (*spec.inputs, *_PLACE.findall(spec.description)):
            path, within = (word, []) if word in self._tracked else _split(word)
            if path in self._tracked:
                places.setdefault(path, []).extend(within)
        return places

    def _in_scope(self, paths: Sequence[str]) -> list[str]:
        others = set(outside(self._task.scope, paths))
        return [path for path in paths if path not in others and path in self._tracked]

    def _open(self, paths: Sequence[str]) -> list[Extract]:
        paths = list(dict.fromkeys(paths))[:MOST_FILES]
        files = Files(self._agent.worktree, self._masker, limit=sys.maxsize)
        repository, then = self._agent.worktree.repository, self._task.origin.commit
        changed = repository.changed(then, self._agent.commit) if then != self._agent.commit else []
        old = repository.read(then, [path for path in changed if path in paths]) if changed else {}
        extracts = []
        for path in paths:
            with suppress(FileRefused):
                earlier = TextFile.decode(path, old.get(path, b""), self._masker).shown
                extracts.append(Extract(path, files.text(path).split("\n")[:-1], earlier))
        return extracts


def _split(place: str) -> tuple[str, list[str]]:
    """`a.py:10-20,total` has a path and two places within it."""
    path, _, within = place.removeprefix("./").lstrip("/").partition(":")
    return path, [each.strip(": ") for each in within.split(",") if each.strip(": ")]


def research_for(agent: Agent, task: TaskState) -> Research:
    recorder, origin = agent.services.recorder, task.origin
    siblings = (
        other for other in recorder.state.tasks.values() if other.origin.until == origin.until
    )
    research = Research(tasks=[other.spec for other in siblings])
    for entry in recorder.journal.of_agent(PLANNER, after=origin.since):
        if entry.seq > origin.until:
            break
        if not isinstance(call := entry.event, ev.ToolFinished) or call.failed:
            continue
        if call.tool == "read_file" and (numbers := _NUMBERED.findall(call.result)):
            path = posixpath.normpath(call.summary)
            research.pages[path].append(range(int(numbers[0]), int(numbers[-1]) + 1))
        elif call.tool not in _ON_FILES:
            research.results.append(f"{call.tool} {call.summary}\n{call.result}")
            for path, line in _MATCH.findall(call.result):
                research.matches[path].append(around(int(line)))
    return research
