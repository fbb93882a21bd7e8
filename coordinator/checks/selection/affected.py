"""Which tests a change can affect, by the record of what each one touched."""

import json
import re
import tomllib
from array import array
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from posixpath import basename, dirname

from coordinator.checks.probes.python.check_probe.marks import (
    ANY_DATA,
    ANYTHING,
    EVERYONE,
    MADE,
    USED,
    slot,
)
from coordinator.checks.runners.base import Touched
from coordinator.checks.selection.python_change import PythonChange, Unbounded
from coordinator.checks.selection.python_classes import Classes
from coordinator.domain.evidence import place_of
from coordinator.domain.languages import language_of
from coordinator.domain.patches.file_kinds import is_inert, is_manifest, is_test_path
from coordinator.workspace.git import trees
from coordinator.workspace.git.repository import Repository

# No probe sees all the ways in which these reach a test.
_CONFIGURES_TESTS = re.compile(
    r"(?:^|/)(?:\.?pytest\.\w+|\w+customize\.py|\.(?:mocha|babel|swc)rc[^/]*"
    r"|\.env[^/]*|[tj]sconfig[^/]*|[^/]*(?:\.config|\.workspace|[sS]etup[\w-]*)\.[cm]?[jt]s"
    r"|__mocks__/.+)$"
)
_FOR_OTHER_TOOLS = re.compile(
    r"^(?:\.github|\.vscode|\.changeset|docs?)/|(?:^|/)\.?(?:pre-commit-config|readthedocs|mkdocs"
    r"|gitlab-ci|eslint|prettier|ruff|flake8|mypy|pylintrc|biome|renovate|codecov"
    r"|towncrier|tbump|bumpversion)[^/]*(?<!\.py)$"
    r"|\.pyi$"
)
_STARTS_TESTS = ("tox.ini", "noxfile.py")  # their readers are Python, and so would be seen
_LINTERS = ("black", "codespell", "isort", "mypy", "pylint", "pyright", "ruff", "towncrier", "ty")
_CACHING_METHOD = re.compile(r"cache .*::\w+\.")
_CONSTRUCTORS = (".__call__", ".__new__", ".__init__")
_BUNDLERS_GLOBS = ("import.meta.glob", "require.context")
_SNAPSHOT = re.compile(r"__snapshots__/([^/]+)\.snap$")


def unaffected(
    repository: Repository,
    touched: Touched,
    tests: Sequence[str],
    olds: Iterable[str],
    new: str,
    seconds: float,
) -> set[str]:
    """The tests that would do the same on `new` as on each of `olds`.

    Raises Unbounded, as it does if following Python names takes more than these `seconds`.
    """
    change = _Change(repository, touched, tests, new, seconds)
    for old in olds:
        change.add_since(old)
    change.follow()
    return change.unaffected()


class _Change:
    def __init__(
        self,
        repository: Repository,
        touched: Touched,
        tests: Sequence[str],
        commit: str,
        seconds: float,
    ) -> None:
        self._repository, self._touched, self._commit = repository, touched, commit
        self._tests, self._places = tests, set(map(place_of, tests))
        self._files = repository.files(commit)
        owners = (owner.removeprefix("import ") for owner in touched if owner.startswith("import "))
        self._modules = {path for path in owners if path.endswith(".py")}
        self._made = {owner for owner in touched if owner.startswith(MADE)}
        self._python = PythonChange(
            repository,
            commit,
            self._files,
            self._places,
            self._modules,
            Classes(self._made),
            seconds,
        )
        loaded = [owner for owner in touched if language_of(owner) == "JavaScript"]
        self._loads_javascript = bool(loaded)
        self._built = [path for path in loaded if path not in self._files]
        self._slots: set[int] = set()
        self._bumped: set[str] = set()  # manifests with nothing new but a version or a lint rule
        self._owners: set[str] = set()  # imports, fixtures, caches and files that it has reached

    def add_since(self, old: str) -> None:
        self._repository.git.run("cat-file", "-e", old)  # once pruned, its files would read as new
        changed = self._repository.changed(old, self._commit)
        bumped = {path for path in changed if self._is_same_for_tests(path, old)}
        self._bumped |= bumped
        self._slots.update(map(slot, bumped))
        paths = [path for path in changed if path not in bumped]
        old_files = self._repository.files(old) if paths else {}
        for path in paths:
            self._add(path, is_new=path not in old_files)
        if any((path in old_files) != (path in self._files) for path in paths):
            moved = _entries(old_files) ^ _entries(self._files)
            self._slots.update(slot(f"{dirname(entry) or '.'}/") for entry in moved)
            if self._loads_javascript:  # a bundler lists folders before any test starts
                globbing = trees.mentioning(self._repository.git, self._commit, _BUNDLERS_GLOBS)
                self._slots.update(map(slot, globbing))
                self._owners.update(self._places.intersection(globbing))
        code = [path for path in paths if path.endswith(".py")]
        before, after = (self._repository.read(each, code) for each in (old, self._commit))
        for path in code:
            self._python.add(path, before.get(path), after.get(path))

    def follow(self) -> None:
        """Whoever has touched what is changed is changed too."""
        names = set(self._tests)
        left = {o: set(_slots(marks)) for o, marks in self._touched.items() if o not in names}
        read_by_the_runner = map(slot, self._places | self._bumped)
        left.get(EVERYONE, set()).difference_update(read_by_the_runner)
        used = {slot(name.replace(MADE, USED, 1)) for name in self._made}
        made = set(map(slot, self._made))
        for owner in filter(_CACHING_METHOD.match, left):  # each subclass has its own results
            left[owner] -= used
            if owner.endswith(_CONSTRUCTORS):  # any other may keep the instance for later callers
                left[owner] -= made
        while True:
            self._python.follow()
            self._slots.update(map(slot, self._python.marks))
            if not (reached := [o for o, slots in left.items() if slots & self._slots]):
                return
            if EVERYONE in reached:
                raise Unbounded("the change bears on what happens before any test")
            for owner in reached:
                del left[owner]
                self._owners.add(owner)
                self._slots.add(slot(owner))
                kind, _, name = owner.partition(" ")
                if kind == "import":
                    self._python.imported(name)
                elif kind == "cache":
                    self._python.cached(*name.rsplit("::", 1))

    def unaffected(self) -> set[str]:
        found = {test for test in self._tests if self._is_unaffected(test)}
        for path, names in self._python.to_load.items():  # one test is enough to see it load
            marks = set(map(slot, names))
            importers = {path} | {
                place
                for place in self._places
                if not marks.isdisjoint(self._marks_of(f"import {place}"))
            }
            users = (
                test
                for test in sorted(self._tests, key=found.__contains__)
                if place_of(test) in importers or not marks.isdisjoint(self._marks_of(test))
            )
            found.discard(next(users, ""))
        return found

    def _is_unaffected(self, test: str) -> bool:
        place, python = place_of(test), self._python
        title = test.partition("[")[0].rpartition("::")[2]
        if place in self._owners or place in python.files:
            return False
        if (place, title) in python.titles or (None, title) in python.titles:
            return False
        is_known = test in self._touched or place in self._touched
        return is_known and self._slots.isdisjoint(self._marks_of(test))

    def _marks_of(self, test: str) -> Sequence[int]:
        return _slots(self._touched.get(test, b""))

    def _add(self, path: str, is_new: bool) -> None:
        is_starter = basename(path) in _STARTS_TESTS
        if is_starter and not (is_new or self._is_seen(path)):
            return
        is_for_others = is_inert(path) or bool(_FOR_OTHER_TOOLS.search(path))
        if not is_for_others:
            if is_starter or is_manifest(path) or _CONFIGURES_TESTS.search(path):
                raise Unbounded(f"{path} bears on every test")
            self._slots.update(map(slot, [ANYTHING] + [ANY_DATA] * (not path.endswith(".py"))))
            if not is_test_path(path):  # nothing says which sources a build was made from
                self._slots.update(map(slot, self._built))
        name = _SNAPSHOT.sub(r"\1", path)
        if path.endswith(".go"):
            name = (
                f"{'tests of' if path.endswith('_test.go') else 'package'} {dirname(path) or '.'}"
            )
        elif is_new:  # Go embeds it, or a test finds it in testdata
            packages = (f"package {folder}" for folder in PurePosixPath(path).parents)
            name = next(filter(self._touched.__contains__, packages), name)
        self._slots.update(map(slot, [path, name]))
        if name in self._places and not name.endswith(".py"):
            self._owners.add(name)
        elif not (is_new or is_for_others or self._is_seen(name) or self._would_be_seen(path)):
            raise Unbounded(f"no test was seen to read {path}, so any may")

    def _is_same_for_tests(self, path: str, old: str) -> bool:
        if basename(path) not in ("pyproject.toml", "package.json"):
            return False
        texts = (self._repository.read(each, [path]).get(path) for each in (old, self._commit))
        was, now = (_for_tests(path, text) for text in texts)
        return was is not None and was == now

    def _is_seen(self, path: str) -> bool:
        return any(name in self._touched for name in (path, f"import {path}", f"file {path}"))

    def _would_be_seen(self, path: str) -> bool:
        """Whether the tests load code like it as it is, and not from a build or an install."""
        nearby = (owner for owner in self._touched if dirname(owner) == dirname(path))
        loaded = self._modules if path.endswith(".py") else nearby
        language = language_of(path)
        return language in ("Python", "JavaScript") and any(
            each in self._files and language_of(each) == language and not is_test_path(each)
            for each in loaded
        )


def _for_tests(path: str, text: bytes | None) -> str | None:
    """A manifest without its version and its linters' settings. None if it cannot be read."""
    parse = tomllib.loads if path.endswith(".toml") else json.loads
    try:
        manifest = parse((text or b"?").decode())
        manifest.get("project", manifest).pop("version", None)
        for name in _LINTERS:
            manifest.get("tool", {}).pop(name, None)
    except (ValueError, AttributeError, TypeError):
        return None
    return repr(manifest)  # the order of a package's exports matters


def _slots(marks: bytes) -> Sequence[int]:
    return array("I", marks)


def _entries(paths: Iterable[str]) -> set[str]:
    """The files, and the folders above them."""
    folders = set(map(dirname, paths))
    return {*paths, *folders, *(str(up) for each in folders for up in PurePosixPath(each).parents)}
