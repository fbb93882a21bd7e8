"""Which functions a change to Python code reaches.

The record says who runs a function. Nobody runs a constant, a class or an import, so a change to
one is followed by its name, to the functions that mention it.
"""

import builtins
import re
import sys
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from pathlib import PurePosixPath

from coordinator.checks.selection.python_classes import Classes, new_registration
from coordinator.checks.selection.python_parts import READ_PROSE, Module, Part, parse
from coordinator.domain.patches.file_kinds import is_test_path
from coordinator.workspace.git import trees
from coordinator.workspace.git.repository import Repository

_SEES_SUBCLASSES = ("__subclasses__", "__init_subclass__")
_ONLY_IF_MISSING = ("__getattr__", "__missing__")
_FIXTURE = re.compile(r"fixture\b(?:.*\bname='(\w+)')?")


class Unbounded(Exception):
    """Any test may be affected. The message says why."""


class PythonChange:
    """Its methods block, and raise Unbounded."""

    def __init__(
        self,
        repository: Repository,
        commit: str,
        paths: Collection[str],
        tests: Collection[str],
        imported: Collection[str],
        classes: Classes,
        seconds: float,
    ) -> None:
        """Of the commit's `paths`, some hold `tests`, and some were `imported` by those.

        It gives up after these `seconds` of processor time.
        """
        self._deadline = time.thread_time() + seconds
        self._imported, self._classes = set(imported), classes
        self._repository, self._commit, self._tests = repository, commit, tests
        self._mentioning = cache(self._search)
        folders = (part for path in paths if path.endswith(".py") for part in path[:-3].split("/"))
        self._packages = frozenset(folders) - sys.stdlib_module_names
        self._modules: dict[str, Module] = {}
        self._reached: set[tuple[str, Part]] = set()
        self._names: set[tuple[str, str]] = set()  # changed, and yet to be followed
        self._imports: set[tuple[str, str]] = set()  # those of the names that an import sets
        self._everywhere: set[str] = set()  # names that have been followed into every module
        self._lent: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # to these modules
        self._followed: set[tuple[str, str]] = set()
        self._must_be_used: set[tuple[str, str]] = set()
        self._methods: set[tuple[str, str]] = set()  # added or removed, and yet to be followed
        self._gone: set[str] = set()  # whoever still imports one of these names does not load
        self.marks: set[str] = set()  # a test that has set one of these is affected
        self.files: set[str] = set()  # so is every test in these
        self.titles: set[tuple[str | None, str]] = set()  # and these, in that file or in any
        self.to_load: dict[str, set[str]] = {}  # modules, with the marks of who loads them

    def add(self, path: str, before: bytes | None, after: bytes | None) -> None:
        if before is not None and path not in self._imported:
            return
        self._imported.add(path)
        old, new = self._parse(path, before or b""), self._parse(path, after or b"")
        self._modules[path] = new
        if not is_test_path(path) and (
            why := new_registration(path, old, new, before is None, lambda: self._sees_subclasses)
        ):
            raise Unbounded(why)
        if before is None and not _is_conftest(path):
            return  # what uses it has changed too
        if path in self._tests and not is_test_path(path):  # doctests
            self.files.add(path)
        old_functions, new_functions, old_names = old.functions, new.functions, old.names
        self._gone |= old_names - new.names
        if after is None:
            self._load_importers_of(path)
        self._classes.compare(path, old, new)
        self._names.update((path, name) for name in (old.exported - new.exported) & new.names)
        self._follow_prose(path, old, new)
        for name in old.classes.keys() & new.classes.keys():
            self._follow_registries(old.classes[name], new.classes[name])
        for part in set(old.parts) ^ set(new.parts):
            if not part.function:
                self._load(path)
                self._follow_if_unused(path, part, old if part in old.parts else new)
                is_for_pytest = is_test_path(path) and not (part.is_import or part.is_class)
                rebinds = part.binds & old_names or part.binds & vars(builtins).keys()
                if rebinds or part.acts or is_for_pytest:
                    self._reach(path, part)
                continue
            self._reach(path, part)
            was, now = old_functions.get(part.function), new_functions.get(part.function)
            owner = part.function.rpartition(".")[0]
            if is_test_path(path) or owner in old_functions or (owner and owner not in old_names):
                continue
            if not (was and now):
                (self._methods if owner else self._names).add((path, part.function))

    @cached_property
    def _sees_subclasses(self) -> bool:
        return not self._imported.isdisjoint(self._mentioning(*_SEES_SUBCLASSES))

    @cached_property
    def _prose_readers(self) -> list[tuple[str, Part]]:
        modules = self._read(self._imported & self._mentioning("__doc__", *READ_PROSE))
        return [(path, part) for path, part in _parts_of(modules) if part.reads_prose]

    def _follow_prose(self, path: str, old: Module, new: Module) -> None:
        """A docstring may be a help text, a message or a doctest."""
        changed = {name for name, text in old.prose.items() if new.prose.get(name, text) != text}
        for part in new.parts if "" in changed else ():
            if "__doc__" in part.uses:
                self._reach(path, part)
        for other, part in self._prose_readers if changed and not is_test_path(path) else ():
            if part.function or part.uses & {name.partition(".")[0] for name in changed}:
                self._reach(other, part)

    def _follow_registries(self, was: Part, now: Part) -> None:
        """A decorator or a base may file a class under one of its fields."""
        if not (fields := now.fields_unlike(was)):
            return
        keepers = {text.partition("(")[0].rpartition(".")[2] for text in now.decorators}
        keepers.update(["__init_subclass__"] if now.bases and self._sees_subclasses else [])
        modules = self._read(self._imported & self._mentioning(*keepers)) if keepers else {}
        for path, part in _parts_of(modules):
            if part.fills and fields & part.attributes and keepers & {*part.function.split(".")}:
                owner = part.function.partition(".")[0]
                kept = {owner if name == "cls" else name for name in part.fills}
                self._names.update((path, name) for name in kept & modules[path].names)

    def _follow_if_unused(self, path: str, part: Part, module: Module) -> None:
        """An import that its module has no use for is there for others, or for what it does."""
        names = part.binds & module.imported if part.is_import else frozenset()
        if not (is_test_path(path) or any(names & each.uses for each in module.parts)):
            self._names.update((path, name) for name in names - {"*"})
            self._must_be_used.update((path, name) for name in names)

    def _load(self, path: str) -> None:
        functions = self._modules[path].functions
        self.to_load[path] = {f"loads {path}", *(f"{path}::{name}" for name in functions)}

    def _load_importers_of(self, deleted: str) -> None:
        name = deleted.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        for path, part in _parts_of(self._read(self._imported & self._mentioning(name))):
            if part.is_import and re.search(rf"['.]{re.escape(name)}['.]", part.code):
                self._load(path)

    def imported(self, path: str) -> None:
        """Changed code ran as this module was imported, so what it made may differ."""
        if path in self._tests:
            self.files.add(path)
        if not path.endswith(".py"):
            return
        module = self._read([path])[path]
        for part in module.parts:
            may_run_a_property = not part.function and part.reads_from(module.own_names)
            if (part.calls or may_run_a_property) and not _test_title(part):
                self._reach(path, part)

    def cached(self, path: str, function: str) -> None:
        """Changed code filled this function's cache, and its later callers get the result."""
        self.marks.add(f"{path}::{function}")
        module = self._read([path])[path]
        if part := module.functions.get(function):  # others may read what it keeps, as a registry
            self._names.update((path, name) for name in part.binds | (part.fills & module.names))
        # Python calls a special method each time, and unless it is wrapped that sets its mark.
        is_special = function.endswith("__") and not function.endswith(_ONLY_IF_MISSING)
        if not (part and is_special and not part.decorators):
            (self._methods if "." in function else self._names).add((path, function))

    def follow(self) -> None:
        while (self._names | self._methods) - self._followed:
            names, methods = self._names - self._followed, self._methods - self._followed
            self._followed |= names | methods
            imports = names & self._imports
            words = {name.rpartition(".")[2] for _, name in (names - imports) | methods}
            modules = self._loaded(self._mentioning(*words)) if words else {}
            for path, name in names - imports:
                self._follow_name(path, name, modules)
                self._everywhere.add(name)
            for path, name in imports:
                self._follow_name(path, name, self._loaded({path} | self._borrowers(path, name)))
            for path, name in methods:
                self._follow_method(path, name, modules)
            while self._classes.traced and self._classes.fields:  # or names have led to the readers
                self._follow_field(self._classes.fields.pop())

    def _borrowers(self, path: str, name: str) -> set[str]:
        """Others can take what a module imports only by naming that module."""
        if name in self._everywhere and (path, name) not in self._must_be_used:
            return self._lent[path, name]
        stem, found = PurePosixPath(path).stem, self._mentioning(name)
        lends_all = stem == "__init__" or self._mentioning(f"{stem} import *", whole=False)
        return found if lends_all else found & self._mentioning(stem)

    def _search(self, *words: str, whole: bool = True) -> set[str]:
        return set(trees.mentioning(self._repository.git, self._commit, words, whole))

    def _loaded(self, paths: set[str]) -> dict[str, Module]:
        """Any other Python file is a script, and counts as a whole."""
        self.marks.update(path for path in paths - self._imported if path.endswith(".py"))
        return self._read(paths & self._imported)

    def _follow_name(self, path: str, name: str, modules: dict[str, Module]) -> None:
        self._give_up_if_late()
        users = [
            (other, part)
            for other, part in _parts_of(modules)
            if name in (part.uses if other == path else part.borrows)
            if (other, part) not in self._reached or part.function or name not in part.binds
            if not self._takes_elsewhere(other, part, path, name)
        ]
        makers = set() if name in self._gone else self._classes.trace(path, name)
        self.marks |= makers
        if is_traced := bool(makers) or name in self._classes.traced & self._modules[path].imported:
            users = [(other, part) for other, part in users if not part.only_quotes(name)]
        elif not users and (path, name) in self._must_be_used:  # so a framework looks it up
            raise Unbounded(f"there is no telling what reads {name} in {path}")
        for other, part in users:
            self._reach(other, part, is_traced=is_traced and part.is_alias)
            self._classes.fields |= part.fields_using([name])
            if part.is_import and name in self._gone:
                self._load(other)

    def _takes_elsewhere(self, other: str, part: Part, path: str, name: str) -> bool:
        """Whether it imports the name from another module, which may yet pass the change on."""
        if other == path or not part.is_import:
            return False
        lenders = set(filter(part.source_in(other).search, self._imported & self._mentioning(name)))
        if path in lenders or any(name not in each.names for each in self._read(lenders).values()):
            return False
        for lender in lenders:
            self._lent[lender, name].add(other)
        return bool(lenders)

    def _follow_field(self, field: str) -> None:
        """It may be read from the class, with no instance."""
        found = self._mentioning(f".{field}", f"'{field}'", f'"{field}"', whole=False)
        for path, part in _parts_of(self._read(self._imported & found)):
            if field in part.of_others:
                self._reach(path, part)

    def _follow_method(self, path: str, function: str, modules: dict[str, Module]) -> None:
        owner, _, name = function.rpartition(".")
        classes = [p for p in self._modules[path].parts if p.is_class and owner in p.binds]
        if name.startswith("__") and name.endswith("__"):
            users = []
        else:
            users = [(other, part) for other, part in _parts_of(modules) if name in part.attributes]
            # Whoever ran one of that name may now get this one.
            self.marks.update(
                f"{other}::{part.function}"
                for other, part in _parts_of(modules)
                if part.function.endswith(f".{name}")
            )
        for other, part in users:
            self._reach(other, part)
        if all(is_test_path(other) for other, _ in users):  # Python may call it, or a base class
            for part in (each for each in classes if each.calls or name.endswith("__")):
                self._reach(path, part)

    def _reach(self, path: str, part: Part, is_traced: bool = False) -> None:
        """What `is_traced` needs no reader by name, since the record shows who uses it."""
        if (path, part) in self._reached:
            return None
        self._reached.add((path, part))
        self.marks.add(path)
        if part.function:
            return self._reach_function(path, part)
        if part.acts or (is_test_path(path) and not part.is_import):
            self._reach_all_of(path, part)
        module = self._modules[path]
        self._names.update((path, name) for name in part.binds)
        self._imports.update((path, name) for name in part.binds if part.is_import)
        if not (part.is_import or is_traced or is_test_path(path)):
            kept = (name for name in part.binds & module.names if not name.startswith("_"))
            self._must_be_used.update((path, name) for name in kept)
        for name, method in module.functions.items():
            if name.partition(".")[0] in part.binds:
                self._reach(path, method)

    def _reach_function(self, path: str, part: Part) -> None:
        self.marks.add(f"{path}::{part.function}")
        outermost, decorators = part.function.partition(".")[0], " ".join(part.decorators)
        if (title := _test_title(part)) and (is_test_path(path) or path in self._tests):
            self.titles.add((path if title == outermost else None, title))  # it may be inherited
        elif is_test_path(path):  # under pytest its functions set no marks
            fixture = _FIXTURE.search(decorators)
            if fixture and "autouse" not in decorators:
                self.marks.add(f"fixture {fixture[1] or part.function.rpartition('.')[2]}")
            elif fixture or outermost.startswith("pytest_") or path in self._tests:
                self._reach_all_of(path, part)
            self._names.update([] if fixture else [(path, outermost)])

    def _reach_all_of(self, path: str, part: Part) -> None:
        if path in self._tests:
            self.files.add(path)
        is_for_all = _is_conftest(path) and not part.is_class
        if is_for_all or (part.acts and not (path in self._tests and is_test_path(path))):
            raise Unbounded(f"what {path} does on import may bear on any test")

    def _read(self, paths: Collection[str]) -> dict[str, Module]:
        self._give_up_if_late()
        missing = [path for path in paths if path not in self._modules]
        sources = self._repository.read(self._commit, missing) if missing else {}
        self._modules |= {path: self._parse(path, sources.get(path, b"")) for path in missing}
        return {path: self._modules[path] for path in paths}

    def _parse(self, path: str, source: bytes) -> Module:
        self._give_up_if_late()
        try:
            return parse(source, self._packages)
        except (SyntaxError, ValueError, RecursionError):
            raise Unbounded(f"{path} cannot be read as Python") from None

    def _give_up_if_late(self) -> None:
        if time.thread_time() > self._deadline:
            raise Unbounded("the change reaches too far to follow")


def _parts_of(modules: dict[str, Module]) -> Iterator[tuple[str, Part]]:
    return ((path, part) for path, module in modules.items() for part in module.parts)


def _test_title(part: Part) -> str | None:
    return next((name for name in part.function.split(".") if name.startswith("test")), None)


def _is_conftest(path: str) -> bool:
    return path.rpartition("/")[2] == "conftest.py"
