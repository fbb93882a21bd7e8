"""`python -m benchmarks.replay PATH --check COMMAND` replays its last commits as patches."""

import asyncio
import os
import random
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.figure import Figure, print_table
from coordinator.checks.checker import Checker, temporary_checker
from coordinator.checks.verify import Change, unrun_at_base, verify, verify_together, verify_whole
from coordinator.domain.evidence import describe
from coordinator.domain.languages import language_of
from coordinator.domain.patches.file_kinds import is_test_path
from coordinator.domain.settings import Settings
from coordinator.journal.logs import Log, Mark
from coordinator.workspace.git import trees
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository

FAULTS = {
    r" ===? ": " != ",
    r" <=? ": " > ",
    r" \+ ": " - ",
    r" and ": " or ",
    r" && ": " || ",
    r"\bTrue\b": "False",
    r"\btrue\b": "false",
    r"(?<![\w.])\d+(?![\w.])": "77",
}
_PROSE = re.compile(r"\s*(?:#|//|/?\*|>>>|\.\.\.|\"\"\")")


class Reasons(Log):
    """Says why a selection gave way to the whole suite."""

    def line(self, mark: Mark, text: str) -> None:
        if mark == Mark.NOTICE and "all" in text.lower().split():
            print(f"  {text}", file=sys.stderr)


@dataclass
class Project:
    repository: Repository
    check: str
    peer: str  # {files} stands for the changed ones
    timeout: float = 3600

    def shell(self, commit: str, command: str) -> tuple[float, bool]:
        """In the checkout itself: the seconds that it took, and whether it passed."""
        root = self.repository.location.root
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=root, check=True)
        began = time.monotonic()
        done = subprocess.run(
            ["timeout", str(self.timeout), "sh", "-c", command],
            cwd=root,
            input=b"",
            capture_output=True,
        )
        return time.monotonic() - began, done.returncode in (0, 5)  # 5: pytest had none to run

    def with_peer(self, base: str, commit: str) -> tuple[float, bool]:
        there = self.repository.files(commit)
        files = [path for path in self.repository.changed(base, commit) if path in there]
        return self.shell(commit, self.peer.replace("{files}", shlex.join(files)))


async def replay(project: Project, commits: list[str], faults: int) -> list[Figure]:
    log, name = Reasons(Path(os.devnull), str), project.repository.location.root.name
    suite, _ = project.shell(commits[0], project.check)
    project.timeout = 4 * suite  # a seeded fault may be an endless loop
    settings = Settings(check=[project.check], command_timeout=project.timeout)
    async with temporary_checker(project.repository, settings, commits[-1]) as checker:
        await checker.refresh()
        recording = sum(result.seconds for result in await checker.results_at(commits[0]))
        await unrun_at_base(checker)  # part of a baseline
        if "{files}" not in project.peer:
            project.shell(commits[0], project.peer)  # it records too
        ours, theirs = [], []
        for base, commit in pairwise(commits[:-1]):  # the last has just had its checks
            began = time.monotonic()
            found = await verify(checker, Change(base, commit, commit, affected_only=True), log)
            ours.append(time.monotonic() - began)
            theirs.append(project.with_peer(base, commit)[0])
            said = f"{ours[-1]:.1f} s, peer {theirs[-1]:.1f} s: {describe(found.results)}"
            print(f"{commit[:7]} {said}", file=sys.stderr)
        caught = [each async for each in _seed(project, checker, commits[-1], faults, log)]
    work, whole = f"{name}: verdict, mean of {len(ours)} commits", "one run of the suite"
    figures = [
        Figure(work, mean(ours), whole, suite, 0.25),
        Figure(work, mean(ours), "the peer", mean(theirs), 1),
        Figure(f"{name}: a whole run that records", recording, whole, suite, 1.3),
    ]
    for who, index in (("our selection", 0), ("the peer", 1)) if caught else ():
        missed = sum(not each[index] for each in caught)
        work = f"{name}: faults that {who} misses"
        figures.append(Figure(work, missed, "faults found", len(caught), 0.01, "count"))
    return figures


async def _seed(project: Project, checker: Checker, base: str, count: int, log: Log):
    """For each fault that the suite finds: whether our selection does, and the peer."""
    for commit in _faulty_commits(project.repository, base, count):
        change = Change(base, commit, base, affected_only=True)
        ours = not (await verify_together(checker, change, log)).evidence.passed
        if ours or not (await verify_whole(checker, change, log)).evidence.passed:
            theirs = not project.with_peer(base, commit)[1]
            if "{files}" not in project.peer:
                project.with_peer(commit, base)  # or its record would be of the fault
            print(f"fault {commit[:7]}: ours {ours}, peer {theirs}", file=sys.stderr)
            yield ours, theirs


def _faulty_commits(repository: Repository, base: str, count: int) -> Iterator[str]:
    """Each has one operator or number changed, in a source file drawn at random."""
    paths = [
        path
        for path in repository.files(base)
        if language_of(path) in ("Python", "JavaScript") and not is_test_path(path)
        if not re.match(r"\.|(?:docs?|examples?|benchmarks?|scripts?|tools|app|e2e)/", path)
    ]
    texts = {path: data.decode() for path, data in repository.read(base, paths).items()}
    places, dice = {path: list(_places_in(text)) for path, text in texts.items()}, random.Random(0)
    for path in dice.choices(sorted(filter(places.get, places)), k=count):
        (start, end), wrong = dice.choice(places[path])
        text = texts[path][:start] + wrong + texts[path][end:]
        tree = trees.with_content(repository.git, base, [path], text.encode())
        yield repository.commit(tree, [base], "A seeded fault")


def _places_in(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    for pattern, wrong in FAULTS.items():
        for found in re.finditer(pattern, text):
            if not _PROSE.match(text, text.rfind("\n", 0, found.start()) + 1):
                yield found.span(), wrong


def main(
    checkout: Annotated[Path, typer.Argument(help="A clean one, with its packages installed.")],
    check: Annotated[str, typer.Option(help="Runs the whole suite.")],
    peer: Annotated[str, typer.Option(help="Such as `pytest --testmon`. May hold {files}.")],
    commits: int = 30,
    faults: int = 20,
) -> None:
    """Run it with the project's environment active, on a machine that is otherwise idle."""
    repository = Repository(locate(checkout))
    if repository.uncommitted():
        raise typer.BadParameter(f"{checkout} has uncommitted files.")
    start = repository.branch() or str(repository.resolve("HEAD"))
    history = repository.git.text("rev-list", "--first-parent", f"-{commits + 2}", "HEAD").split()
    project = Project(repository, check, peer)
    with TemporaryDirectory(dir=Path.home(), ignore_cleanup_errors=True) as state:
        os.environ["COORDINATOR_HOME"] = state
        try:
            print_table([("replay", asyncio.run(replay(project, history[::-1], faults)))])
        finally:
            subprocess.run(["git", "checkout", "--quiet", start], cwd=checkout, check=True)


typer.run(main)
