"""Finding uses of the names that a task forbids, for both the notebook's check and the grader.

This holds students to the rule of an exercise. It is no protection: `getattr` gets round it.
"""

import dis
import functools
import inspect
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any


def forbidden_use(name: str, namespace: Mapping[str, Any], forbidden: Collection[str]) -> str:
    """Return a forbidden name that the function `name` or its helpers use, or ""."""
    search = _NameSearch(namespace)
    search.follow(namespace.get(name))
    used = search.foreign | (search.attributes - search.own_attributes)
    return next((word for word in forbidden if word in used), "")


class _NameSearch:
    """A search through live objects for the built-in and library names that a function uses.

    What the student defined may have any name, and is searched in its turn.
    """

    def __init__(self, notebook: Mapping[str, Any]) -> None:
        self.foreign: set[str] = set()  # the names of built-ins, libraries and their members
        self.attributes: set[str] = set()
        self.own_attributes: set[str] = set()
        self._notebook = notebook
        self._seen: dict[int, object] = {}
        self._pending: list[object] = []
        self._own_modules: list[dict[str, Any]] = []

    def follow(self, start: object) -> None:
        """Visit all that `start` refers to, and fill in the three sets of names."""
        self._pending.append(start)
        while self._pending:
            value = self._pending.pop()
            if id(value) not in self._seen:
                self._seen[id(value)] = value
                self._visit(value)
            if not self._pending:  # of a student's own module, only what is used counts
                members = [m[a] for m in self._own_modules for a in self.attributes & m.keys()]
                self._pending = [member for member in members if id(member) not in self._seen]

    def _visit(self, value: Any) -> None:
        """Queue what an object refers to if it is the student's, or else note its library name."""
        if isinstance(value, (list, tuple, dict)):
            members = value.values() if isinstance(value, dict) else value
            self._pending += filter(callable, members)
        elif isinstance(value, functools.partial):
            self._pending += [value.func, value.args, value.keywords]
        elif isinstance(value, (staticmethod, classmethod, property)):
            self._pending.append(value.fget if isinstance(value, property) else value.__func__)
        elif isinstance(value, ModuleType) and self._is_own(vars(value)):
            self._own_modules.append(vars(value))
            self.own_attributes.update(vars(value))
        elif self._is_own_function(value):
            self._visit_function(value)
        elif self._is_own_class(kind := value if isinstance(value, type) else type(value)):
            self.own_attributes.update(vars(kind))
            self._pending += [*vars(kind).values(), *kind.__bases__]
        elif self._is_own_function(wrapped := inspect.getattr_static(value, "__wrapped__", None)):
            self._pending.append(wrapped)
        elif callable(value) or isinstance(value, ModuleType):
            self._add_foreign(value)

    def _is_own_function(self, value: object) -> bool:
        """Return whether a value is a function that the student wrote."""
        return isinstance(value, FunctionType) and self._is_own(value.__globals__)

    def _add_foreign(self, value: object) -> None:
        """Note an object's real name, so `from heapq import nlargest as top` hides nothing."""
        module = str(getattr(value, "__module__", ""))
        if not module.startswith("heldout."):  # the reference, standing in for a helper
            self.foreign.update(str(getattr(value, "__name__", "")).split("."))
            self.foreign.add(module.partition(".")[0].lstrip("_"))

    def _visit_function(self, function: FunctionType) -> None:
        """Note the names in a student's function, and queue the objects that it refers to."""
        self._pending += [function.__defaults__, function.__kwdefaults__]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not set yet
                self._pending.append(cell.cell_contents)
        for step, name in _instructions_of(function.__code__):
            if step in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
                self._pending.append(function.__globals__[name])
            elif step in ("LOAD_GLOBAL", "LOAD_NAME", "IMPORT_NAME", "IMPORT_FROM"):
                self.foreign.update(name.split("."))
            elif step in ("LOAD_ATTR", "LOAD_METHOD"):
                self.attributes.add(name)
            elif step == "STORE_ATTR":
                self.own_attributes.add(name)

    def _is_own_class(self, kind: type) -> bool:
        """Return whether the student defined this class, or any of its methods."""
        in_notebook = kind.__module__ == self._notebook.get("__name__")
        return in_notebook or any(map(self._is_own_function, vars(kind).values()))

    def _is_own(self, module: Mapping[str, Any]) -> bool:
        """Return whether these are the globals of the notebook or of a student's module."""
        if module is self._notebook:
            return True
        top, file = str(module.get("__name__")).partition(".")[0], module.get("__file__")
        if top in sys.stdlib_module_names or top in ("heldout", "kit", "lab") or not file:
            return False
        return not re.search("(site|dist)-packages", file)


def _instructions_of(code: CodeType) -> Iterator[tuple[str, Any]]:
    """Yield the name and argument of each bytecode instruction, including nested functions'."""
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            yield from _instructions_of(instruction.argval)
        else:
            yield instruction.opname, instruction.argval
