"""Writing down which functions and files each test touches.

Each of the project's functions sets a byte of a map as it starts. The map is a shared file, so
child processes set the same bytes. The runner empties it whenever the owner of the work changes:
a test, a module being imported, a shared fixture, or a function that fills a cache.
"""

from __future__ import annotations

import builtins
import sys
from _weakref import ref
from contextlib import suppress
from json import dumps
from mmap import mmap
from os import O_CREAT, O_RDWR, O_WRONLY, environ, fsdecode
from os.path import abspath, basename, dirname, exists, realpath
from posix import close, ftruncate, getpid, open  # bound now, since tests may mock `os`
from time import time_ns
from typing import Any

from . import report
from .marks import ANY_DATA, ANYTHING, EVERYONE, MADE, SLOTS, USED, slot
from .report import FOLDER, WORKTREE
from .startup import HOME

MAP, SCOPE, CLASS = "__check_map__", "__check_scope__", "__check_class__"
MOST_SCOPES = 200  # calls of one function that caches

_LAUNCHERS = ("python", "pypy", "sh", "bash", "env", "make", "uv", "tox", "nox", "poetry")
_FIND_FILES = ("importlib", "_frozen_importlib", "_pytest", "unittest", "coverage", "pkg_resources")

_inherited = environ.get("CHECK_MAP")
_stem = f"{FOLDER}/out/{time_ns()}-{getpid()}"
_collector = None if _inherited else getpid()
_descriptor = open(_inherited or f"{_stem}.map", O_RDWR | O_CREAT, 0o600)
ftruncate(_descriptor, SLOTS)
_map = mmap(_descriptor, SLOTS)
close(_descriptor)

_is_shared = bool(_inherited)
_seen: set[str] = set()
_owners = [EVERYONE]
_scopes: dict[str, int] = {}
_paths: dict[str, str] = {}
_classes: dict[tuple[int, bool], tuple[ref[type], list[int]]] = {}
marked_files: set[str] = set()  # their functions mark themselves


def install() -> None:
    setattr(builtins, MAP, _map)
    setattr(builtins, SCOPE, _Scope)
    setattr(builtins, CLASS, _made)
    handlers = {
        "open": _opened,
        "sqlite3.connect": _opened,
        "os.listdir": _listed,
        "os.scandir": _listed,
        "exec": _executed,
        "subprocess.Popen": lambda program, _, folder, env: _started(program, env),
        "os.posix_spawn": lambda program, _, env: _started(program, env),
        "os.exec": lambda program, _, env: _started(program, env),
        "os.system": lambda _: _started("sh", None),
    }

    def hear(event: str, details: tuple[Any, ...]) -> None:
        if event in handlers:
            try:  # noqa: SIM105 (the handlers count frames)
                handlers[event](*details)  # type: ignore[operator]
            except Exception:  # recording must never fail a test
                pass

    sys.addaudithook(hear)


def share_with_children() -> None:
    """For a runner. What any other process starts has a map of its own."""
    global _is_shared
    _is_shared = True
    environ["CHECK_MAP"] = _inherited or f"{_stem}.map"


def mark(name: str) -> None:
    _map[slot(name)] = 1


def _mark_file(path: str) -> None:
    mark(path)
    if path not in _seen:
        _seen.add(path)
        note(f"file {path}", [])


def _made(subject: object) -> None:
    """An instance or a class. One with no methods of its own leaves no other trace."""
    try:
        is_class = issubclass(type(subject), type)
        kind: Any = subject if is_class else type(subject)
        known = _classes.get((id(kind), is_class))
        if not known or known[0]() is not kind:
            known = _classes[id(kind), is_class] = ref(kind), _class_slots(kind, is_class)
        for each in known[1]:
            _map[each] = 1
    except Exception:  # recording must never fail a test
        pass


def _class_slots(kind: type, is_class: bool) -> list[int]:
    """Its own and its bases'. They are read past the metaclass, whose methods would call us."""
    slots, plain = [], vars(type)
    for each in plain["__mro__"].__get__(kind):
        with suppress(Exception):  # it has no file
            module, title = (plain[key].__get__(each) for key in ("__module__", "__name__"))
            if path := own_path(sys.modules[module].__file__):
                slots.append(slot(f"{USED if is_class else MADE}{path}::{title}"))
                if each is kind and not is_class:  # its constructor shows every instance
                    note(f"{MADE}{path}::{title}", [])
    return slots


def loading(path: str) -> None:
    """Whoever set off the import is known to load the module, even if it runs none of it."""
    if getpid() == _collector:
        note(_owners[:2][-1], [slot(f"loads {path}")])
    else:
        mark(f"loads {path}")
        if getattr(sys, "argv", [""])[:1] in (["-c"], ["-"]):  # no file shows what it reads there
            mark(path)


def enter(owner: str) -> None:
    hand_to(None)
    _owners.append(owner)


def leave(owner: str) -> None:
    hand_to(None, always=True)
    with suppress(ValueError):  # threads may leave in any order, and at once
        _owners.remove(owner)


def hand_to(owner: str | None, always: bool = False) -> None:
    """Give away what has been marked: to `owner`, or else to whoever is at work."""
    if getpid() != _collector:
        return
    marks, slots = _map[:], []
    at = marks.find(1)
    while at >= 0:
        slots.append(at)
        _map[at] = 0
        at = marks.find(1, at + 1)
    for each in ([owner] if owner else reversed(_owners)) if slots or always else ():
        note(each, slots)
        if not each.startswith("cache "):
            break


def note(owner: str, slots: list[int]) -> None:
    report.append(f"{_stem}.touched", dumps([owner, slots]))


def own_path(file: Any) -> str:
    """Where the file lies in the worktree. Empty if it is not one of the project's."""
    whole = abspath(fsdecode(file))  # noqa: PTH100 (pathlib is too slow for every open)
    if whole not in _paths:
        is_own = f"{whole}/".startswith(f"{WORKTREE}/") and "/site-packages/" not in whole
        real = realpath(whole) if is_own else ""
        _paths[whole] = real[len(WORKTREE) + 1 :] or "." if real.startswith(WORKTREE) else ""
    return _paths[whole]


class _Scope:
    """A local variable of a function that caches. It dies as the function returns."""

    def __init__(self, owner: str) -> None:
        _scopes[owner] = _scopes.get(owner, 0) + 1
        self.owner = owner if _scopes[owner] <= MOST_SCOPES else None
        if self.owner:
            enter(owner)

    def __del__(self) -> None:
        if self.owner:
            leave(self.owner)


def _caller() -> str:
    return str(sys._getframe(3).f_globals.get("__name__"))


def _opened(file: Any, _: Any = None, flags: int = 0) -> None:
    if isinstance(file, int) or flags & O_WRONLY or not (path := own_path(file)):
        return
    # Source is also read to be imported, linted, or quoted in a traceback.
    is_for_a_test = (report.current_test or _inherited) and not path.endswith(".pyc")
    if not path.endswith((".py", ".pyc")) or (
        is_for_a_test and not _caller().startswith((*_FIND_FILES, "tokenize"))
    ):
        _mark_file(path)


def used(file: Any) -> None:
    if path := own_path(file):
        _mark_file(path)


def _listed(folder: Any) -> None:
    if (path := own_path(folder or ".")) and not _caller().startswith(_FIND_FILES):
        mark(f"{path}/")


def _executed(code: Any) -> None:
    """A module whose functions do not mark themselves counts as a whole."""
    if code.co_filename.startswith("<") or not (path := own_path(code.co_filename)):
        return None
    try:
        caller = _caller()
    except ValueError:  # a script
        caller = ""
    if not caller.startswith(_FIND_FILES):
        return _mark_file(path)
    is_tests = basename(path).startswith(("test", "conftest")) or path.endswith("_test.py")  # noqa: PTH119
    if caller.startswith("_pytest") and (is_tests or _owners[-1] == f"import {path}"):
        note(f"import {path}", [])  # which tests a change there affects shows in the source
    elif code.co_filename not in marked_files:
        note(EVERYONE, [slot(path)])
        note(f"import {path}", [])


def _started(program: Any, env: Any) -> None:
    if not _is_shared:
        return
    env, name = environ if env is None else env, basename(fsdecode(program))  # noqa: PTH119
    is_python = name.startswith(_LAUNCHERS[:2]) or exists(f"{dirname(sys.executable)}/{name}")  # noqa: PTH110, PTH120
    may_start_python = (
        is_python or name in _LAUNCHERS or ("/" in str(program) and own_path(program))
    )
    if may_start_python and not ("CHECK_MAP" in env and HOME in env.get("PYTHONPATH", "")):
        mark(ANYTHING)
    elif not is_python and name not in ("git", "uname", "ldconfig", "file"):
        mark(ANY_DATA)
