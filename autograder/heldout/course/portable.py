"""Turning an author's function, with all that it uses, into source that runs anywhere."""

import ast
import copy
import dis
import functools
import inspect
import linecache
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from heldout.course import modules
from heldout.course.names import compile_statement, names_used
from heldout.errors import UserError
from heldout.values.diff import as_code, code_in
from heldout.values.objects import Code
from heldout.values.table import say_in_lab
from heldout.values.wire import NotPlain, plain_arguments

_Definition = ast.FunctionDef | ast.Lambda | ast.ClassDef

_IMPORTS = {"np": "import numpy as np", "pd": "import pandas as pd"}
# The types that are stored as a call of their constructor, and the arguments for that call.
_CONSTRUCTOR_ARGUMENTS: dict[type, Callable[[Any], list[Any]]] = {
    complex: lambda number: [number.real, number.imag],
    Fraction: lambda number: [number.numerator, number.denominator],
    Decimal: lambda number: [str(number)],
    bytes: lambda data: [list(data)],
    range: lambda span: [span.start, span.stop, span.step],
    frozenset: lambda members: [set(members)],
    deque: lambda items: [list(items), items.maxlen],
    Counter: lambda counts: [dict(counts)],
    OrderedDict: lambda table: [dict(table)],
    defaultdict: lambda table: [table.default_factory, dict(table)],
    date: lambda day: list(day.timetuple()[:3]),
    datetime: lambda moment: [*moment.timetuple()[:6], moment.microsecond],
    timedelta: lambda span: [span.days, span.seconds, span.microseconds],
}


def portable_value(value: Any, name: str, secret_files: Collection[str] | None) -> Any:
    """Return an author's value as plain data that comes back with its own types.

    Raises NotPlain for a value that would not. Without `secret_files`, it refuses functions too.
    """

    def as_source(part: Any) -> Code:
        if callable(part) and secret_files is not None:
            return portable_source(part, name, secret_files)
        if isinstance(part, type) and part.__module__ == "builtins":  # as in defaultdict(list)
            return Code(part.__name__, "")
        kind = type(part)
        if isinstance(part, np.generic):
            return Code(f"{as_code(plain_arguments(np.array(part)))}[()]", _IMPORTS["np"])
        if kind not in _CONSTRUCTOR_ARGUMENTS or (kind is datetime and (part.tzinfo or part.fold)):
            raise NotPlain("object", kind.__name__)
        arguments = plain_arguments(_CONSTRUCTOR_ARGUMENTS[kind](part), as_source)
        expression = f"{kind.__name__}({', '.join(map(as_code, arguments))})"
        lines = [f"from {kind.__module__} import {kind.__name__}"] * (kind.__module__ != "builtins")
        return Code(expression, "\n".join(lines + _sources_for(arguments)))

    return plain_arguments(value, as_source)


def _sources_for(value: Any) -> list[str]:
    """Return the code that must run before the expression `as_code(value)`."""
    text = as_code(value)
    modules = [line for short, line in _IMPORTS.items() if re.search(rf"\b{short}\.\w", text)]
    return list(dict.fromkeys(modules + [code.source for code in code_in(value) if code.source]))


def portable_source(function: Any, name: str, secret_files: Collection[str]) -> Code:
    """Return source that defines `function` and all that it uses. A lambda is called `name`.

    Raises UserError if the function leads to code in one of `secret_files`.
    """
    own = getattr(function, "__name__", "")
    name = own if own.isidentifier() else name
    gatherer = _Gatherer(name, secret_files)
    gatherer.bind(name, function)
    return Code(name, "\n".join([*sorted(gatherer.imports), *gatherer.statements]))


class _Gatherer:
    """A collector of the imports and statements that recreate a function elsewhere."""

    def __init__(self, subject: str, secret_files: Collection[str]) -> None:
        self.imports: set[str] = set()
        self.statements: list[str] = []
        self._subject, self._secret_files = subject, secret_files
        self._bound: dict[str, object] = {}

    def bind(self, name: str, value: Any) -> None:
        """Add the source that gives `name` this value."""
        if name in self._bound:
            if self._bound[name] is not value:
                raise self._refusal(f"two different things named {name}; rename one")
            return
        self._bound[name] = value
        if name == "say" and value is say_in_lab:
            return  # Code.load gives it
        if isinstance(value, ModuleType):
            self._import(value.__name__, "", name)
        elif callable(value) and _is_authors(inspect.unwrap(value)):
            self._define(name, inspect.unwrap(value))
        elif callable(value) and (home := _library_of(value)):
            self._import(home, value.__name__, name)
        else:
            self._assign(name, value)

    def _import(self, module: str, member: str, name: str) -> None:
        """Add the import that binds `name` to a module, or to `member` of it."""
        if module.partition(".")[0] == "heldout":
            raise self._refusal(f"{name}, which students don't have; import functions by name")
        start = f"from {module} import {member}" if member else f"import {module}"
        self.imports.add(start if name == (member or module) else f"{start} as {name}")

    def _assign(self, name: str, value: object) -> None:
        """Add the statements that set `name` to a copy of a data value."""
        try:
            stored = portable_value(value, name, None)
        except NotPlain as error:
            raise self._refusal(
                f"{name}, which holds {error}; make it inside the function"
            ) from None
        text = as_code(stored)
        for short, module in (("np", "numpy"), ("pd", "pandas")):
            if f"{short}." in text and module in sys.modules:
                self.bind(short, sys.modules[module])
        self.statements += [*(part.source for part in code_in(stored)), f"{name} = {text}"]

    def _define(self, name: str, value: Any) -> None:
        """Add the definition of an author's function or class, after all that it uses."""
        functions = _functions_of(value)
        file = functions[0].__code__.co_filename if functions else ""
        if file in self._secret_files:
            raise self._refusal(f"the reference's {name}, which students' code must never be near")
        node = _find_definition(value, functions[0].__code__) if functions else None
        if node is None:
            raise self._refusal(f"{name}, whose source can't be found; write it with def")
        scope = _scope_of(functions)
        if not isinstance(node, ast.ClassDef):
            scope |= _name_defaults(node.args, value, name)
        text = ast.unparse(_WithoutTypes().visit(node))
        own = getattr(node, "name", name)
        (statement,) = ast.parse(f"{name} = {text}" if isinstance(node, ast.Lambda) else text).body
        try:
            used = names_used(statement, compile_statement(statement, file))
        except SyntaxError:
            raise self._refusal("a nonlocal variable; keep it in a list instead") from None
        for other in sorted(used & scope.keys() - {own}):
            self.bind(other, scope[other])
        self.statements += [ast.unparse(statement), *[f"{name} = {own}"] * (own != name)]

    def _refusal(self, what: str) -> UserError:
        """Return the error which says that the function can't be frozen, as it uses `what`."""
        return UserError(f"{self._subject} can't be frozen: it uses {what}")


def _is_authors(value: object) -> bool:
    """Return whether `value` is a function or class of the author's, and not of a library."""
    is_code = isinstance(value, (FunctionType, type))
    return is_code and (value.__module__ == modules.__name__ or not _library_of(value))


def _library_of(value: object) -> str:
    """Return the shortest module path that offers `value`, or "". Private paths may move."""
    parts = str(getattr(value, "__module__", "")).split(".")
    homes = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
    name = getattr(value, "__name__", "")
    homes += ["numpy", "scipy.special"]  # their ufuncs don't say where they are from
    return next((home for home in homes if getattr(sys.modules.get(home), name, 0) is value), "")


def _functions_of(value: Any) -> list[FunctionType]:
    """Return the function itself, or those methods of a class that have source."""
    members = vars(value).values() if isinstance(value, type) else [value]
    functions = (getattr(member, "__func__", member) for member in members)
    written = (
        f for f in functions if isinstance(f, FunctionType) and not hasattr(f, "__wrapped__")
    )
    return [function for function in written if linecache.getlines(function.__code__.co_filename)]


def _scope_of(functions: list[FunctionType]) -> dict[str, Any]:
    """Return the global and closure variables that the functions can see."""
    scope = dict(functions[0].__globals__)
    for function in functions:
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with suppress(ValueError):  # not set yet
                scope[name] = cell.cell_contents
    return {name: value for name, value in scope.items() if not name.startswith("__")}


@functools.lru_cache(maxsize=8)
def _definitions(text: str) -> list[_Definition]:
    """Return every function, lambda and class in the source, nested ones included."""
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, _Definition)]


def _find_definition(value: Any, code: CodeType) -> _Definition | None:
    """Return a copy of a function's or class's definition. `code` is its own, or a method's."""
    linecache.checkcache(code.co_filename)
    found: list[_Definition] = []
    for node in _definitions("".join(linecache.getlines(code.co_filename))):
        first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
        if getattr(node, "name", "<lambda>") != value.__name__:
            continue
        if isinstance(node, ast.ClassDef):
            found += [node] * (first <= code.co_firstlineno <= (node.end_lineno or 0))
        elif first == code.co_firstlineno:
            found.append(node)
    if len(found) > 1:  # several lambdas on one line
        found = [node for node in found if _compiles_to(node, code)]
    return copy.deepcopy(found[0]) if len(set(map(ast.dump, found))) == 1 else None


def _compiles_to(node: _Definition, code: CodeType) -> bool:
    """Return whether a lambda's syntax tree compiles to the same bytecode as `code`."""
    text = f"lambda {', '.join(code.co_freevars)}: ({ast.unparse(node)})"
    (outer,) = _inner_code(compile(text, "", "eval"))
    return _comparable_bytecode(_inner_code(outer)[-1]) == _comparable_bytecode(code)


def _inner_code(code: CodeType) -> list[CodeType]:
    """Return the code objects that are nested directly in `code`."""
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _comparable_bytecode(code: CodeType) -> object:
    """Return a lambda's bytecode in a form to compare.

    Calls on an imported module compile differently, so the instructions for them are left out.
    """
    calling = ("PUSH_NULL", "LOAD_ATTR", "LOAD_METHOD", "LOAD_GLOBAL")
    steps = [s for s in dis.get_instructions(code) if s.opname not in calling]
    moves = [(s.opname, None if "JUMP" in s.opname else s.arg) for s in steps]
    constants = [
        _comparable_bytecode(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts
    ]
    return moves, constants, code.co_names, code.co_varnames


def _name_defaults(arguments: ast.arguments, function: Any, name: str) -> Mapping[str, Any]:
    """Replace computed defaults in `arguments` with new names, and return those names' values.

    `lambda x, a=a: ...` keeps a value that `a` may no longer have, so the kept value is used.
    """
    kept: dict[str, Any] = {}

    def named(parameter: ast.arg, node: Any) -> Any:
        if node is None or isinstance(node, ast.Constant):
            return node
        kept[f"{name}_{parameter.arg}"] = parameters[parameter.arg].default
        return ast.Name(f"{name}_{parameter.arg}", ast.Load())

    parameters = inspect.signature(function).parameters
    positional = [*arguments.posonlyargs, *arguments.args]
    with_defaults = positional[len(positional) - len(arguments.defaults) :]
    arguments.defaults = list(map(named, with_defaults, arguments.defaults))
    arguments.kw_defaults = list(map(named, arguments.kwonlyargs, arguments.kw_defaults))
    return kept


class _WithoutTypes(ast.NodeTransformer):
    """A transformer that drops annotations, which may name types that students don't have."""

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)
