"""Recognising a solution's code in any text, however it is laid out and its variables named."""

import ast
import builtins
import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

# Parentheses, commas, quotes and comment signs are left out, since they vary with layout.
_TOKEN = re.compile(rf"({NUMBER})|(\.?[^\W\d]\w*)|[-+*/@%<>=!&|^~\[\]{{}}:]")
_FIXED_NAMES = {*keyword.kwlist, *dir(builtins), "np", "math"}
_VARIABLE = "_"

# Calls that convert, allocate or count, which any program may share with a solution.
_CONVERSIONS = {"float", "int", "bool", "list", "tuple", "set", "array", "asarray", "astype"}
_PLUMBING = _CONVERSIONS | {"len", "range", "zip", "enumerate", "append", "copy", "tolist"}

# What makes code distinctive: operations in one line or in several, or tokens in a whole body.
LINE_OPERATIONS = 4
RUN_OPERATIONS = 5
BODY_TOKENS = 6


class Tokens:
    """A text's tokens, with every variable made alike so that renaming hides nothing."""

    def __init__(self, text: str) -> None:
        self.shapes: list[str] = []
        self.variables: list[str] = []
        for match in _TOKEN.finditer(text):
            number, name = match.groups()
            variable = name and name not in _FIXED_NAMES and not name.startswith(".")
            self.shapes.append(
                _VARIABLE if variable else str(float(number)) if number else match[0]
            )
            self.variables.append(name if variable else "")
        self.shape = f" {' '.join(self.shapes)} "

    def contain(self, part: "Tokens") -> bool:
        """Return whether `part` occurs here under some one-to-one renaming of its variables."""
        at = self.shape.find(part.shape)
        while at >= 0:
            start = self.shape.count(" ", 0, at)
            pairs = set(zip(part.variables, self.variables[start : start + len(part.shapes)]))
            if len(pairs) == len(dict(pairs)) == len({ours for _, ours in pairs}):
                return True
            at = self.shape.find(part.shape, at + 1)
        return False


@dataclass(frozen=True)
class _Line:
    """A statement's first line, with the number of operations in it."""

    text: str
    core: str  # what it computes, wherever the result goes
    operations: int


def fingerprints(function: ast.FunctionDef, *, whole: bool) -> Iterator[str]:
    """Yield the distinctive spans of `function`. With `whole`, even a simple body is one."""
    lines = list(_lines(function))
    for start, line in enumerate(lines):
        if line.operations >= LINE_OPERATIONS:
            yield line.core
            continue
        for end in range(start + 2, len(lines) + 1):
            if sum(other.operations for other in lines[start:end]) >= RUN_OPERATIONS:
                yield "\n".join(other.text for other in lines[start:end])
                break
    body = lines[0].core if len(lines) == 1 else "\n".join(line.text for line in lines)
    if whole and any(line.operations for line in lines) and len(Tokens(body).shapes) >= BODY_TOKENS:
        yield body


def _lines(parent: ast.AST) -> Iterator[_Line]:
    """Yield a _Line for each statement under `parent`, at any depth, except docstrings."""
    for node in ast.iter_child_nodes(parent):
        docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.stmt) and not docstring:
            text = ast.unparse(node).partition("\n")[0]
            own = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
            operations = sum(_is_operation(part) for child in own for part in ast.walk(child))
            yield _Line(text, _core(node) or text, operations)
            yield from _lines(node)


def _core(statement: ast.stmt) -> str:
    """Return the expression that a statement computes, without conversions such as `float`.

    Bare arithmetic gives "", since a docstring may state it as a formula.
    """
    value = getattr(statement, "value", None)
    while (
        isinstance(value, ast.Call) and _called_name(value) in _CONVERSIONS and len(value.args) == 1
    ):
        if isinstance(value.func, ast.Attribute) and value.func.attr == "astype":
            value = value.func.value
        else:
            value = value.args[0]
    if value is None or not any(isinstance(node, ast.Attribute) for node in ast.walk(value)):
        return ""
    return ast.unparse(value)


def _called_name(call: ast.Call) -> str:
    """Return the last part of the name that is called, such as "sum" for `np.sum(x)`."""
    return ast.unparse(call.func).rpartition(".")[2]


def _is_operation(node: ast.AST) -> bool:
    """Return whether a node is real work: arithmetic, a comparison, a comprehension or a call.

    Calls that only convert, allocate or count are not.
    """
    if isinstance(node, ast.Call):
        return _called_name(node) not in _PLUMBING
    return isinstance(node, (ast.BinOp, ast.Compare, ast.comprehension))
