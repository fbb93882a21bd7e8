"""Rewriting the project's modules as they are imported, so that they say what ran.

A tracer would slow every call of the program. This way the rest runs at full speed.
"""

from __future__ import annotations

import ast
import marshal
import re
import sys
from _imp import _fix_co_filename  # type: ignore[attr-defined]
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from .marks import SAVED_CODE, functions_in, receiver, root_of, slot, stored_by
from .report import FOLDER

_COMPILED_FURTHER = re.compile(rb"\b(?:numba|triton|n?jit(?![\w-]))\b")  # they trip over a mark
_CACHES = re.compile(r"cache(?!d_prop)|memo|once|lazy|singleton")
_OWN_FILES = ("loader.py", "marks.py", "record.py")
_OWN_SOURCE = b"".join(Path(__file__).with_name(name).read_bytes() for name in _OWN_FILES)
_REWRITER = [sys.version, sys.flags.optimize, sha256(_OWN_SOURCE).hexdigest()]


def install(lines: Any, record: Any) -> None:
    """Each is the module of that name, or None if it is not wanted."""
    loader_class: Any = SourceFileLoader
    get_code, exec_module = loader_class.get_code, loader_class.exec_module

    def rewritten_code(self: SourceFileLoader, name: str) -> Any:
        is_plain = type(self) is SourceFileLoader  # another loader may rewrite it too
        return (is_plain and _rewritten(self, name, lines, record)) or get_code(self, name)

    def exec_as_owner(self: SourceFileLoader, module: Any) -> None:
        if not (path := record.own_path(self.path)):
            return exec_module(self, module)  # type: ignore[no-any-return]
        record.loading(path)
        record.enter(f"import {path}")
        try:
            exec_module(self, module)
        finally:
            record.leave(f"import {path}")

    loader_class.get_code = rewritten_code
    if record:
        # Warnings step over the frames of such a file.
        code = exec_as_owner.__code__
        exec_as_owner.__code__ = code.replace(co_filename="<frozen importlib._bootstrap>")
        loader_class.exec_module = exec_as_owner


def _rewritten(loader: SourceFileLoader, module: str, lines: Any, record: Any) -> Any:
    changed = lines and lines.changed_file(loader.path, module)
    if not (changed or (record and record.own_path(loader.path))):
        return None
    source = loader.get_data(loader.path)
    path = record and not _COMPILED_FURTHER.search(source) and record.own_path(loader.path)
    if path:
        record.marked_files.add(loader.path)
        record.note(f"import {path}", [])
    elif not changed:
        return None
    # Rewriting a large project takes longer than a few of its tests.
    key = sha256(ascii([_REWRITER, path]).encode() + source)
    saved = f"{FOLDER.parent}/{SAVED_CODE}/{key.hexdigest()}"
    with suppress(OSError, ValueError, TypeError, EOFError):
        if not changed:
            code = marshal.loads(loader.get_data(saved))
            _fix_co_filename(code, loader.path)  # it may be from another worktree
            return code
    tree = ast.parse(source, loader.path)
    if changed:
        lines.add_notes(tree, changed, loader.path)
    if path:
        _add_marks(tree, path, record)
    code = compile(tree, loader.path, "exec", dont_inherit=True)
    with suppress(OSError):
        if not changed:
            loader.set_data(saved, marshal.dumps(code))
    return code


def _add_marks(tree: ast.Module, path: str, record: Any) -> None:
    """On the line of the first statement, so that the project's coverage sees no new path."""
    shared = {"cls", *(root_of(target) for each in _statements(tree) for target in _targets(each))}
    shared.update(each.name for each in tree.body if isinstance(each, ast.ClassDef))
    shared.discard("")
    for name, function in list(functions_in(tree)):
        body = function.body
        start = int(ast.get_docstring(function, clean=False) is not None)
        first = body[min(start, len(body) - 1)]
        line = min(each.lineno for each in [first, *getattr(first, "decorator_list", ())])
        text = f"{record.MAP}[{slot(f'{path}::{name}')}] = 1"
        if argument := receiver(name, function):
            text += f"; {record.CLASS}({argument})"
        if _fills_a_cache(function, shared):
            text = f"__scope__ = {record.SCOPE}({f'cache {path}::{name}'!r}); {text}"
        # Our names are gone while Python shuts down, and unknown where a function is unpickled.
        mark = ast.parse(f"try: {text}\nexcept NameError: pass").body[0]
        for node in ast.walk(mark):
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
        body.insert(start, mark)


def _fills_a_cache(function: Any, shared: set[str]) -> bool:
    """By a decorator, or by storing something that outlives the call."""
    decorators = " ".join(map(ast.dump, function.decorator_list))
    is_constructor = function.name == "__init__"  # it only makes the empty cache
    stores = any(isinstance(each, ast.Global) for each in function.body) or any(
        root_of(target) in shared or (not is_constructor and _CACHES.search(ast.dump(target)))
        for target in stored_by(function)
    )
    if not (stores or _CACHES.search(decorators)):
        return False
    return not re.search(r"id='(?:locals|vars)'|Yield", ast.dump(function))


def _statements(parent: ast.AST) -> Iterator[ast.AST]:
    """Those of its own scope."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, (ast.expr, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield node
            yield from _statements(node)


def _targets(statement: Any) -> list[ast.expr]:
    if isinstance(statement, ast.AnnAssign):
        return [statement.target]
    return statement.targets if isinstance(statement, ast.Assign) else []
