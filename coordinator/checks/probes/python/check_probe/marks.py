"""The names in a record of what tests touch. The probe and the selection both use them."""

from __future__ import annotations

from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Iterator

    Function = ast.FunctionDef | ast.AsyncFunctionDef

SLOTS = 1 << 19  # names that share a slot only make more tests run

EVERYONE = ""  # owns what happens before any test
ANYTHING = "*"  # touched by a child process that no probe can follow
ANY_DATA = "* but Python"  # touched by one that is no Python
MADE, USED = "made ", "used "  # before a class: an instance of it, or the class itself

SAVED_CODE = "cache/python"  # in the scratch folder: rewritten modules, by their content

_FILLERS = ("add", "append", "extend", "insert", "setdefault", "update")
_OWN_SLOTS = {ANYTHING: 0, ANY_DATA: 1}  # whoever shared one would run for every change


def slot(name: str) -> int:
    return _OWN_SLOTS.get(name, 2 + crc32(name.encode(errors="replace")) % (SLOTS - 2))


def receiver(name: str, function: ast.AST) -> str:
    """The argument by which a constructor or a class's method shows which class is in use."""
    arguments = getattr(getattr(function, "args", None), "args", None)
    first = str(arguments[0].arg) if arguments and "." in name else ""
    return first if first == "cls" or (first == "self" and name.endswith(".__init__")) else ""


def functions_in(parent: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Every function and method, with a name such as `Cart.total`."""
    import ast

    for node in ast.iter_child_nodes(parent):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield prefix + node.name, node
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from functions_in(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from functions_in(node, prefix)


def stored_by(parent: ast.AST) -> Iterator[ast.expr]:
    """Each attribute or item that its own scope sets, and each method by which it adds one."""
    import ast

    for node in ast.iter_child_nodes(parent):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            continue
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (t for t in targets if isinstance(t, (ast.Attribute, ast.Subscript)))
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _FILLERS:
            yield node.func
        yield from stored_by(node)


def root_of(node: ast.expr) -> str:
    """The name that holds it. For an instance's class that is `cls`."""
    import ast

    while isinstance(node, (ast.Attribute, ast.Subscript)):
        if getattr(node, "attr", "") == "__class__":
            return "cls"
        node = node.value
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "type":
        return "cls"
    return node.id if isinstance(node, ast.Name) else ""
