"""Keeps the tools on PATH usable, and makes them load the worktree's code, not the checkout's."""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from shutil import which

from coordinator.sandbox.machine.checkout import Checkout
from coordinator.sandbox.machine.installations import Installations
from coordinator.sandbox.machine.pythons import imports_of
from coordinator.sandbox.paths import is_within, is_within_any, real, trail

VENVS = (".venv", "venv")
PROJECT_FILES = ("*/pyproject.toml", "*/setup.py", "packages/*/pyproject.toml")


class Toolchain:
    """It runs nothing, and nothing that the repository tracks makes it show a path."""

    def __init__(self, checkout: Checkout, env: Mapping[str, str], links: Path) -> None:
        self._checkout, self._links = checkout.root, links
        found = [checkout.root / name for name in VENVS]
        venvs = [venv / "bin" for venv in found if _is_users_venv(venv, checkout)]
        unactivated = [] if "VIRTUAL_ENV" in env else venvs[:1]
        self._path = [*unactivated, *_entries(env.get("PATH", os.defpath))]
        given = env.get("PYTHONPATH", "")
        self._python_path = _entries(given)
        self._relative = [Path(each) for each in given.split(":") if given and each[:1] != "/"]
        installed = Installations(checkout, [*self._path, *venvs])
        searches = [[each for each in self._path if not checkout.brings(each)], *zip(venvs)]
        imports = imports_of(filter(None, map(_python_in, searches)), checkout.root, env)
        inner = [each for each in real(installed.tools) if is_within(each, checkout.root)]
        self._environments = [each for each in inner if any(each.glob("lib/python*"))]
        entries = [*self._python_path, *imports.path]
        self._roots = [*self._sources(entries), *_roots_of_copies(checkout.root, imports.sites)]
        self._modules = {
            name: source for name, at in imports.modules.items() for source in self._sources([at])
        }
        self._source_bins = self._sources(self._path)
        beside = [at for at in (*entries, *imports.modules.values()) if not self._sources([at])]
        # Of a folder such as home, only the modules are a library.
        parts = ([at] if installed.may_show(at) else _importable([at]) for at in beside)
        own = filter(installed.may_show, (part for each in parts for part in each))
        self.tools, self.sites = installed.tools, list(filter(installed.may_show, imports.sites))
        self.libraries = [*installed.libraries, *own, *installed.linked_from(self.sites)]

    def variables(self, worktree: Path) -> dict[str, str]:
        venv = worktree / ".venv"
        twins = [self._twin(folder, worktree) for folder in self._source_bins]
        own = [venv / "bin", worktree / "node_modules/.bin", *twins]
        imports = [
            *(self._twin(root, worktree) for root in self._roots),
            *(self._root_for(name, worktree) for name in self._modules),
            *filter(_holds_python_modules, [worktree / "src"]),
            *(entry for entry in self._python_path if not self._sources([entry])),
            *self._relative,
        ]
        variables = {
            "PATH": _joined([*filter(os.path.isdir, own), *self._path]),
            "PYTHONPATH": _joined(imports),
            "VIRTUAL_ENV": str(venv) if os.access(venv / "bin", os.F_OK) else "",
        }
        return {name: value for name, value in variables.items() if value}

    def _sources(self, paths: Iterable[Path]) -> list[Path]:
        """Those that are the checkout's own code, each as far as it is followed to get there."""

        def is_source(path: Path) -> bool:
            installed = "site-packages" in path.parts or is_within_any(path, self._environments)
            return is_within(path, self._checkout) and not installed

        found = (next(filter(is_source, reversed(trail(path))), None) for path in paths)
        return list(filter(None, found))

    def _twin(self, path: Path, worktree: Path) -> Path:
        return worktree / path.relative_to(self._checkout)

    def _root_for(self, module: str, worktree: Path) -> Path:
        """A folder in which `module` is the worktree's. Its own may go by another name."""
        twin = self._twin(self._modules[module], worktree)
        parts = module.split(".")
        if list(twin.with_suffix("").parts[-len(parts) :]) == parts and twin != worktree:
            return twin.parents[len(parts) - 1]
        root = self._links / hashlib.sha256(bytes(worktree)).hexdigest()[:16]
        link = root.joinpath(*parts).with_suffix(".py" if twin.suffix == ".py" else "")
        if not any(parent.is_symlink() for parent in link.parents):  # else its package has one
            link.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                link.symlink_to(twin)
        return root


def _is_users_venv(folder: Path, checkout: Checkout) -> bool:
    return os.path.lexists(folder / "bin/python") and not checkout.brings(folder)


def _python_in(path: Iterable[Path]) -> Path | None:
    search = _joined(path)
    found = which("python", path=search) or which("python3", path=search)
    return Path(found) if found else None


def _roots_of_copies(checkout: Path, installed: list[Path]) -> list[Path]:
    """The checkout's folders whose modules are also installed, as after `pip install .`."""
    projects = {file.parent for name in PROJECT_FILES for file in checkout.glob(name)}
    roots = [
        project / folder for project in sorted({checkout, *projects}) for folder in ("", "src")
    ]
    return [
        root
        for root in filter(_holds_python_modules, roots)
        if any(
            (entry / module.name).exists() and module.name not in ("test", "tests")
            for module in _importable([root])
            for entry in installed
        )
    ]


def _holds_python_modules(folder: Path) -> bool:
    """Whether it can go on the import path without hiding one of Python's own modules."""
    names = {module.stem for module in _importable([folder])}
    return bool(names) and names.isdisjoint({"__init__", *sys.stdlib_module_names})


def _importable(roots: Iterable[Path]) -> list[Path]:
    modules = [module for root in roots for module in root.glob("*.py")]
    return modules + [init.parent for root in roots for init in root.glob("*/__init__.py")]


def _entries(variable: str) -> list[Path]:
    return [Path(entry) for entry in variable.split(os.pathsep) if entry.startswith("/")]


def _joined(paths: Iterable[Path]) -> str:
    return os.pathsep.join(dict.fromkeys(map(str, paths)))
