"""Changed classes, which are followed by who makes their instances and who reads their fields.

That finds the users of one that is looked up in a table of names.
"""

import re
from collections.abc import Callable, Collection

from coordinator.checks.probes.python.check_probe.marks import MADE, USED
from coordinator.checks.selection.python_parts import Module, Part

_NOTHING = Part("")


class Classes:
    def __init__(self, made: Collection[str]) -> None:
        """`made` has the marks of the classes whose instances were seen."""
        self._made = set(made)
        self.traced: set[str] = set()  # changed, and their makers are known
        self.fields: set[str] = set()  # changed, and yet to be followed

    def compare(self, path: str, old: Module, new: Module) -> None:
        for name, was in old.classes.items():
            if (now := new.classes.get(name, was)) == was:
                continue
            fields = now.fields_unlike(was)
            self.fields |= fields | now.fields_using(fields)
            if (was.bases, was.decorators) != (now.bases, now.decorators):  # any field may differ
                self._made.discard(f"{MADE}{path}::{name}")

    def trace(self, path: str, name: str) -> set[str]:
        """The marks of whoever uses it. None, unless it is a class whose instances were seen."""
        if f"{MADE}{path}::{name}" not in self._made:
            return set()
        self.traced.add(name)
        return {f"{how}{path}::{name}" for how in (MADE, USED)}


def new_registration(
    path: str, old: Module, new: Module, is_new: bool, sees_subclasses: Callable[[], bool]
) -> str | None:
    """A decorator or a base class of the project's may put things where anyone finds them."""
    own = new.imported if is_new else old.own_names | new.own_names
    before, after = old.functions | old.classes, new.functions | new.classes
    owners = {"", *(old.classes.keys() & new.classes.keys())}
    for name in before.keys() | after.keys():
        was, now = before.get(name, _NOTHING), after.get(name, _NOTHING)
        if name.rpartition(".")[0] not in owners:
            continue  # it comes and goes with what holds it
        if _roots(set(was.decorators) ^ set(now.decorators)) & own:
            return f"{path} registers {name} in another way"
        if _roots(set(was.bases) ^ set(now.bases)) & own and sees_subclasses():
            return f"the base of {name} in {path} may keep a list of its subclasses"
    if not is_new and _overloads(old) != _overloads(new):
        return f"{path} dispatches to its functions in another way"
    return None


def _overloads(module: Module) -> set[str]:
    """Those of `singledispatch` often share one name, and are chosen by their first annotation."""
    return {
        f"{decorator} {part.first_annotation}"
        for part in module.parts
        for decorator in part.decorators
        if part.function and re.match(r"[\w.]+\.register\b", decorator)
    }


def _roots(expressions: Collection[str]) -> set[str]:
    return {re.split(r"\W", text)[0] for text in expressions}
