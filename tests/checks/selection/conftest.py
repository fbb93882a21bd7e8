import pytest

from coordinator.checks.runners.base import Skip
from coordinator.checks.selection.affected import unaffected
from coordinator.checks.selection.python_change import Unbounded
from coordinator.domain.evidence import cases, place_of
from coordinator.workspace.git.locate import locate
from coordinator.workspace.git.repository import Repository


class Recorded:
    """One whole run of a real runner, and what its record says of later edits."""

    def __init__(self, project):
        self.project, self.repo = project, project.repo

    async def run(self, files, command):
        self.files, self.command, touched = files, command, {}
        self.base = self.repo.commit({".gitignore": "node_modules\n__pycache__\n"} | files)
        results = await self.project.check({}, command, touched=touched)
        assert results[0].exit_code == 0, results[0].output
        self.tests, self.touched = list(cases(results, "passed")), touched[command]

    def affected(self, path, old, new, seconds=60):
        """The tests by their last word, or "all" if there is no telling. None deletes it."""
        assert old in self.files.get(path, "")
        self.repo.git("reset", "-q", "--hard", self.base)
        text = None if new is None else self.files.get(path, "").replace(old, new, 1)
        commit = self.repo.commit({path: text})
        repository, self.changed = Repository(locate(self.repo.path)), path
        try:
            self.same = unaffected(
                repository, self.touched, self.tests, [self.base], commit, seconds
            )
        except Unbounded:
            return "all"
        return words(set(self.tests) - self.same)

    async def run_affected(self):
        """After the last edit."""
        files = set(map(place_of, self.same)) - set(map(place_of, set(self.tests) - self.same))
        skip = {self.command: Skip(tuple(self.same), tuple(files - {self.changed}))}
        (result,) = await self.project.check({}, self.command, skip=skip)
        assert result.tests is not None, result.output
        return result.exit_code, words(cases([result]))


def words(tests):
    last = (name.rpartition("::")[2].lower().removeprefix("test").strip("_") for name in tests)
    return " ".join(sorted(last))


@pytest.fixture
def recorded(project):
    return Recorded(project)
