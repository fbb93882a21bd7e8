"""A Python module as its parts: each function, and each statement that runs on import."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from posixpath import join, normpath

from coordinator.checks.probes.python.check_probe.marks import (
    functions_in,
    receiver,
    root_of,
    stored_by,
)

READ_PROSE = ("getdoc", "testmod", "DocTestSuite", "DocTestFinder")

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_PLAIN = {"classmethod", "staticmethod", "property"}  # another decorator may read the docstring
_NO_FIELDS = (*_FUNCTIONS, ast.Pass)
_NAME_AS_TEXT = re.compile(r"(?:[\w.]+[.:])?(\w+)")  # for getattr, or mock.patch
_NEVER_ON_IMPORT = re.compile(r"(?:\w+\.)?TYPE_CHECKING|__name__ == '__main__'")


@dataclass(frozen=True)
class Part:
    """Two are equal if they mean the same, wherever they stand and however they are laid out."""

    code: str
    function: str = ""  # such as Cart.total; empty for a statement
    node: ast.stmt = field(default_factory=ast.Pass, compare=False)
    binds: frozenset[str] = frozenset()  # the module's names that it sets
    uses: frozenset[str] = frozenset()  # the module's names that it may read
    borrows: frozenset[str] = frozenset()  # names that it may read from the project's other modules
    attributes: frozenset[str] = frozenset()
    of_others: frozenset[str] = frozenset()  # attributes read of what may be any class
    fills: frozenset[str] = frozenset()  # the names that it puts something into
    reads_prose: bool = False  # other than to copy it, as a decorator does

    @cached_property
    def decorators(self) -> list[str]:
        return list(map(ast.unparse, getattr(self.node, "decorator_list", ())))

    @property
    def first_annotation(self) -> str:
        args = self.node.args.args if isinstance(self.node, _FUNCTIONS) else []
        return next((ast.unparse(each.annotation) for each in args if each.annotation), "")

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_alias(self) -> bool:
        return isinstance(self.node, ast.Assign) and isinstance(self.node.value, ast.Name)

    @cached_property
    def calls(self) -> bool:
        """Whether it may run other code as its module is imported."""
        heading = (getattr(self.node, name, ()) for name in ("decorator_list", "bases"))
        return any(heading) or any(isinstance(node, ast.Call) for node in ast.walk(self.node))

    @cached_property
    def fields(self) -> dict[str, str]:
        """What a class sets, each with the code that last does so."""
        body = self.node.body if isinstance(self.node, ast.ClassDef) else []
        return {name: ast.dump(each) for each in body for name in _bound_by(each)}

    def fields_unlike(self, other: "Part") -> set[str]:
        """Those that the two set differently, or that only one has."""
        if self == other:
            return set()
        return {name for name, _ in self.fields.items() ^ other.fields.items()}

    def fields_using(self, names: Collection[str]) -> set[str]:
        """Those that a class computes from these names, or from another such field."""
        found: set[str] = set()
        for name, code in self.fields.items():
            if any(f"'{each}'" in code for each in (*names, *found)):
                found.add(name)
        return found

    def source_in(self, path: str) -> re.Pattern[str]:
        """Matches the file that a `from` import in `path` names."""
        module = (getattr(self.node, "module", None) or "").replace(".", "/")
        if level := getattr(self.node, "level", 0):
            start, module = "^", normpath(join(path, *[".."] * level, module))
        else:
            start = "(?:^|/)"
        return re.compile(rf"{start}{re.escape(module)}(?:/__init__)?\.py$")

    def reads_from(self, names: Collection[str]) -> bool:
        """Whether it reads an attribute of one of these, other than a constant."""
        reads = (node for node in ast.walk(self.node) if isinstance(node, ast.Attribute))
        return any(node.attr.islower() and _root(node) in names for node in reads)

    def only_quotes(self, name: str) -> bool:
        """As a table does that says where to find a class."""
        return not (self.function or self.calls) and not any(
            name in (getattr(node, key, None) for key in ("id", "attr", "name"))
            for node in ast.walk(self.node)
        )

    @property
    def bases(self) -> list[str]:
        return list(map(ast.unparse, getattr(self.node, "bases", ())))

    @cached_property
    def acts(self) -> bool:
        """Whether it does more than set names, so that there is no telling who would notice."""
        return not (self.function or self.is_class) and any(
            isinstance(node, ast.Expr | ast.Raise | ast.Assert)
            or (isinstance(node, ast.Attribute | ast.Subscript) and not _is_read(node))
            for node in ast.walk(self.node)
        )


@dataclass(frozen=True)
class Module:
    parts: list[Part]
    imported: frozenset[str]  # the names that it imports from the project
    prose: dict[str, str | None]  # the docstring of each function and class, and under "" its own

    @cached_property
    def exported(self) -> set[str]:
        lists = (part.node for part in self.parts if "__all__" in part.binds)
        nodes = (node for each in lists for node in ast.walk(each))
        return {str(node.value) for node in nodes if isinstance(node, ast.Constant)}

    @cached_property
    def own_names(self) -> set[str]:
        """Those that it defines, or imports from the project."""
        defined = {name for part in self.parts if not part.is_import for name in part.binds}
        return defined | self.functions.keys() | self.imported

    @cached_property
    def classes(self) -> dict[str, Part]:
        return {name: part for part in self.parts if part.is_class for name in part.binds}

    @cached_property
    def functions(self) -> dict[str, Part]:
        return {part.function: part for part in self.parts if part.function}

    @cached_property
    def names(self) -> set[str]:
        return {name for part in self.parts for name in part.binds} | self.functions.keys()


@lru_cache(maxsize=128)  # a patch is selected for several times
def parse(source: bytes, packages: frozenset[str]) -> Module:
    """`packages` are what the project's own imports start with. Raises SyntaxError, ValueError."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    ours = [node for node in ast.walk(tree) if _is_own_import(node, packages)]
    imported = {name for node in ours for name in _bound_by(node)}
    classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
    functions = list(functions_in(tree))
    prose = {name: ast.get_docstring(node) for name, node in [*functions, *classes.items()]}
    prose[""] = ast.get_docstring(tree)

    def part(node: ast.stmt, function: str = "") -> Part:
        nodes = list(ast.walk(node))
        uses = {each.id for each in nodes if isinstance(each, ast.Name)}
        reads = [each for each in nodes if isinstance(each, ast.Attribute)]
        texts = (each.value for each in nodes if isinstance(each, ast.Constant))
        named = {m[1] for t in texts if isinstance(t, str) and (m := _NAME_AS_TEXT.fullmatch(t))}
        borrows = {each.attr for each in reads if _root(each) in imported or each.attr.isupper()}
        froms = (n for n in nodes if isinstance(n, ast.ImportFrom) and _is_own_import(n, packages))
        borrows.update(alias.name for each in froms for alias in each.names)
        binds = _bound_by(node)
        known = {"self", receiver(function, node)} if function else imported | classes.keys()
        of_others = {each.attr for each in reads if getattr(each.value, "id", None) not in known}
        attributes, stored = {each.attr for each in reads}, list(stored_by(node))
        copies_prose = any(getattr(each, "attr", "") == "__doc__" for each in stored)
        reads_prose = "__doc__" in attributes | named or not (uses | attributes).isdisjoint(
            READ_PROSE
        )
        if function:
            binds = {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        elif "__all__" in binds:  # it names them, and reads none
            named = set()
        return Part(
            ast.dump(node),
            function,
            node,
            frozenset(binds),
            frozenset(uses | named),
            frozenset(borrows | named | (uses if "*" in imported else set())),
            frozenset(attributes | named),
            frozenset(of_others | (named if uses & {"getattr", "hasattr"} else set())),
            frozenset(map(root_of, stored)),
            reads_prose and not copies_prose,
        )

    parts = []
    for name, function in reversed(functions):  # the innermost first
        if _PLAIN.issuperset(map(ast.unparse, function.decorator_list)):
            function.body = _without_prose(function.body)
        parts.append(part(function, name))
        function.body = []
    parts += map(part, _statements(tree.body))
    return Module(parts, frozenset(imported), prose)


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in _without_prose(body):
        if isinstance(node, ast.If) and _NEVER_ON_IMPORT.fullmatch(ast.unparse(node.test)):
            yield from _statements(node.orelse)
        elif isinstance(node, ast.Import):
            yield from (ast.Import([alias]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
        elif isinstance(node, ast.ClassDef):
            node.body = [n for n in _without_prose(node.body) if not isinstance(n, _NO_FIELDS)]
            yield node
        elif not isinstance(node, _FUNCTIONS):
            yield node


def _without_prose(body: list[ast.stmt]) -> list[ast.stmt]:
    return [n for n in body if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]


def _bound_by(node: ast.AST) -> set[str]:
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(node, ast.Name) and not _is_read(node):
        return {node.id}
    inner = () if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    return {name for child in inner for name in _bound_by(child)}


def _is_read(node: ast.Name | ast.Attribute | ast.Subscript) -> bool:
    return isinstance(node.ctx, ast.Load)


def _is_own_import(node: ast.AST, packages: Collection[str]) -> bool:
    if isinstance(node, ast.ImportFrom):
        return bool(node.level) or str(node.module).partition(".")[0] in packages
    return isinstance(node, ast.Import) and any(
        alias.name.partition(".")[0] in packages for alias in node.names
    )


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
