"""Spotting, while there is still time, a function that needs what the grader does not have."""

import dis
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

GRADER_PACKAGES = ("numpy", "matplotlib")


def foreign_modules(function: object, namespace: Mapping[str, Any]) -> set[str]:
    """Packages beyond the standard library and the grader's that `function` or its helpers use."""
    found: set[str] = set()
    seen: set[object] = set()
    pending = [function]
    while pending:
        value = pending.pop()
        value = getattr(value, "__wrapped__", value)
        kind = value if isinstance(value, type) else type(value)
        if kind.__module__ == namespace.get("__name__") and kind not in seen:
            seen.add(kind)
            pending += vars(kind).values()  # the methods of a student's own class
        if not isinstance(value, FunctionType) or value.__globals__ is not namespace:
            found.add(_package_of(value))
            continue
        for operation, name in _lookups(value.__code__):
            if operation == "IMPORT_NAME":
                found.add(name.partition(".")[0])
            elif name in namespace and name not in seen:
                seen.add(name)
                pending.append(namespace[name])
    return found - {*sys.stdlib_module_names, *GRADER_PACKAGES, namespace.get("__name__"), ""}


def _lookups(code: CodeType) -> Iterator[tuple[str, str]]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("IMPORT_NAME", "LOAD_GLOBAL"):
            yield instruction.opname, instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _lookups(instruction.argval)


def _package_of(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0]
    module = getattr(value, "__module__", None)
    if module is None and type(value).__name__ == "ufunc":
        # SciPy's special functions are numpy ufuncs that name no module.
        name = getattr(value, "__name__", "")
        module = "scipy" if getattr(sys.modules.get("scipy.special"), name, None) is value else ""
    return str(module or "").partition(".")[0]
