"""An author's function as text that runs by itself, the way a student would hand it in."""

import ast
import functools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from heldout.course.folder import Course, place, read_source
from heldout.course.names import IMPORTS, compile_statement, names_bound, names_used
from heldout.errors import UserError
from heldout.messages import say

# The notebook's first cell imports these, and so does the grader.
PRELUDE = ("import math", "import numpy as np")

_EMPTY_BODY = f"raise NotImplementedError  # {say('replace this line')}"


@dataclass(frozen=True)
class _TopLevel:
    """A top-level statement, with its text and the names that it binds and uses."""

    node: ast.stmt
    text: str
    binds: frozenset[str]
    uses: frozenset[str]


@functools.lru_cache(maxsize=64)
def _pieces(text: str) -> list[_TopLevel]:
    """Split a file into top-level statements, with one for each imported name.

    The decorators `mistake` and `alternative` are removed.
    """
    pieces, lines = [], text.split("\n")
    for node in ast.parse(text).body:
        if isinstance(node, IMPORTS):
            pieces += [_import_piece(node, alias) for alias in node.names]
            continue
        decorators = getattr(node, "decorator_list", [])
        if decorators and re.match(r"(mistake|alternative)\(", ast.unparse(decorators[0])):
            del decorators[0]
        start = min([node.lineno, *(decorator.lineno for decorator in decorators)])
        source = "\n".join(lines[start - 1 : node.end_lineno])
        pieces.append(
            _TopLevel(
                node, source, names_bound(node), names_used(node, compile_statement(node, ""))
            )
        )
    return pieces


def _import_piece(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> _TopLevel:
    """Return an import statement of its own for one of the names that `node` imports."""
    single = (
        ast.Import([alias])
        if isinstance(node, ast.Import)
        else ast.ImportFrom(node.module, [alias], 0)
    )
    return _TopLevel(single, ast.unparse(single), names_bound(single), frozenset())


def _gather(
    course: Course, path: Path, names: Iterable[str], given: Collection[str]
) -> list[_TopLevel]:
    """Return the statements that `names` need, following imports of the course's own modules."""
    pieces, wanted = _pieces(read_source(path)), set(names)
    while more := {n for p in pieces if p.binds & wanted for n in p.uses} - wanted - set(given):
        wanted |= more
    gathered = []
    for piece in (piece for piece in pieces if piece.binds & wanted):
        module = getattr(piece.node, "module", None) or ""
        if module.partition(".")[0] in ("solutions", "assignments"):
            gathered += _gather(course, course.module_path(module), piece.binds, given)
        else:
            gathered.append(piece)
    return gathered


def standalone_source(
    course: Course, path: Path, names: Iterable[str], given: Collection[str] = ()
) -> str:
    """Return the definitions of `names` in `path`, with all they need but the names `given`."""
    pieces = _gather(course, path, names, given)
    imports = dict.fromkeys(p.text for p in pieces if isinstance(p.node, IMPORTS))
    bodies = dict.fromkeys(p.text for p in pieces if not isinstance(p.node, IMPORTS))
    head = "\n".join(line for line in imports if line not in PRELUDE)
    return "\n\n\n".join(filter(None, [head, *bodies]))


def stub(course: Course, path: Path, name: str) -> str:
    """Return the signature and docstring of a reference function, with an empty body.

    A class keeps its docstring, and gets such a stub for each public or special method.
    """
    for piece in _gather(course, path, [name], ()):
        node = piece.node
        if isinstance(node, ast.ClassDef) and node.name == name and ast.get_docstring(node):
            return _class_stub(node, piece.text)
        if isinstance(node, ast.FunctionDef) and node.name == name and ast.get_docstring(node):
            length = (node.body[0].end_lineno or 0) - node.lineno + 1
            head = piece.text[piece.text.index(f"def {name}(") :].split("\n")[:length]
            return "\n".join([*head, f"    {_EMPTY_BODY}"])
    raise UserError(f"{place(path)} needs a function or class {name} with a docstring")


def _class_stub(node: ast.ClassDef, text: str) -> str:
    """Return a class's source with only its docstring and its public or special methods' stubs."""
    lines = text.split("\n")
    first = (node.end_lineno or 0) - len(lines) + 1

    def head(of: ast.ClassDef | ast.FunctionDef) -> str:
        start = min(part.lineno for part in [of, *of.decorator_list])
        end = of.body[0].end_lineno if ast.get_docstring(of) else of.body[0].lineno - 1
        if not ast.get_docstring(of):  # a comment above the first statement is the solution's
            while end and end > start and lines[end - first].strip()[:1] in ("", "#"):
                end -= 1
        if of.body[0].lineno == of.lineno:
            raise UserError(f"{node.name}: put the body of {of.name} on a line of its own")
        return "\n".join(lines[start - first : (end or 0) - first + 1])

    parts = [head(node)]
    for method in node.body:
        if isinstance(method, ast.FunctionDef) and not re.match(r"_(?!_\w+__$)", method.name):
            indent = " " * method.body[0].col_offset
            parts.append(f"{head(method)}\n{indent}{_EMPTY_BODY}")
    return "\n\n".join(parts)
