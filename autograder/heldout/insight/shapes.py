"""The shape of a function: what is left of it without its names, its order and its dead lines.

A shape is a set of features, each a hash of one expression or statement. A variable is known by
what it holds and not by its name. Hashes differ between processes, so never store them.
"""

import ast
import builtins
import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# An expression: a variable's name, or an operation followed by its operands.
_Term = str | tuple[Any, ...]

_BUILTINS = frozenset(dir(builtins))
_LIBRARY = _BUILTINS | {*dir(math), *dir(np), *dir(np.linalg)}
_MODULES = frozenset(("np", "numpy", "bisect", "heapq", "random"))
_UNORDERED = frozenset(("Add", "Mult", "BitAnd", "BitOr", "Eq", "NotEq", "And", "Or"))
_MIRRORED = {"Gt": "Lt", "GtE": "LtE"}
_ALWAYS_KEPT = frozenset(("Return", "Raise", "Yield"))
_LOOPS = ("For", "While")
_MAX_PASSES = 10  # passes of the search for live lines. Real code needs three or four.


@dataclass
class Shape:
    """The features of one definition, with the names that it binds and uses."""

    features: set[int] = field(default_factory=set)
    statements: list[tuple[int, int]] = field(default_factory=list)  # line number and feature
    variables: set[str] = field(default_factory=set)  # the names that the author chose
    needs: set[str] = field(default_factory=set)  # the names that it takes from outside


def shape_of(definition: ast.stmt, tasks: Collection[str]) -> Shape:
    """Return the shape of a top-level definition. Raises RecursionError if it is too deep."""
    match definition:
        case ast.FunctionDef(args=arguments, body=body):
            parameters = _parameters(arguments)
        case ast.Assign(value=ast.Lambda(arguments, value)):
            parameters, body = _parameters(arguments), [_returning(value)]
        case ast.Assign(value=value):
            parameters, body = [], [_returning(value)]
        case _:
            parameters, body = [], getattr(definition, "body", [])
    lines = list(_lines(body))
    # The caller sees what is done to an argument, and may call any method of a class.
    methods = [name for line in lines for name in line.sets if isinstance(definition, ast.ClassDef)]
    live, sets = {*parameters, *methods}, Counter(parameters)
    for _ in range(_MAX_PASSES):
        before = len(live), sets.total()
        _keep_live(lines, live, sets, False)
        if before == (len(live), sets.total()):
            break
    hasher = _Hasher(tasks, sets)
    hasher.bind_parameters(parameters, "argument")
    hasher.block(lines, 0, "")
    return hasher.shape


def _parameters(arguments: ast.arguments) -> list[str]:
    return [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def _returning(value: ast.expr) -> ast.stmt:
    """Return the statement `return value`, at the value's own line."""
    return ast.copy_location(ast.Return(value), value)


@dataclass(slots=True)
class _Line:
    """A simplified statement. The statements nested in it are in its `blocks`."""

    kind: str
    number: int
    terms: list[_Term]
    uses: list[str]
    sets: Sequence[str] = ()  # the variables that it binds or may change
    blocks: Sequence[list["_Line"]] = ()
    parameters: Sequence[str] = ()
    kept: bool = False


def _lines(body: Sequence[ast.stmt]) -> Iterator[_Line]:
    """Yield a block's statements, without those that plainly do nothing or can't be reached."""
    for node in body:
        if isinstance(node, (ast.If, ast.While)) and _is_constant(node.test):
            is_true = isinstance(node.test, ast.Constant) and node.test.value
            if isinstance(node, ast.If) or not is_true:
                yield from _lines(node.body if is_true else node.orelse)
                continue
        if line := _line(node):
            yield line
        if isinstance(node, (ast.Return, ast.Raise, ast.Break, ast.Continue)):
            return


def _is_constant(test: ast.expr) -> bool:
    """Return whether a condition is plainly fixed, as `True`, `1 == 2` and `False and x` are."""
    match test:
        case ast.Constant() | ast.Compare(ast.Constant(), _, [ast.Constant()]):
            return True
        case ast.BoolOp(ast.And(), [ast.Constant(value), *_]):
            return not value
    return False


def _line(node: ast.stmt) -> _Line | None:
    """Return a statement in simplified form, or None for `x = x` and the starter's stub."""
    line = _Line(type(node).__name__, node.lineno, [], [])
    uses = line.uses
    match node:
        case ast.Assign([ast.Name(name)], ast.Name(same)) if name == same:
            return None
        case ast.Assign([*_, target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            line.kind, line.sets = "Assign", _roots(target)
            line.terms = [("bind", _term(target, uses), _term(value, uses))]
        case ast.AugAssign(target, operator, value):
            line.kind, line.sets, place = "Assign", _roots(target), _term(target, uses)
            line.terms = [("bind", place, (type(operator).__name__, place, _term(value, uses)))]
        case ast.Expr(ast.Call(function, arguments) as call):
            line.terms, line.sets = [_term(call, uses)], _changed_by(function, arguments)
        case ast.Expr(ast.Yield() | ast.YieldFrom() as value):
            line.kind, line.terms = "Yield", [_term(value, uses)]
        case ast.Return(value):
            line.terms = [_term(value, uses)]
        case ast.Raise(ast.Name(error) | ast.Call(ast.Name(error))):
            if error == "NotImplementedError":  # the starter's
                return None
        case ast.Delete(targets):
            line.terms = [_term(target, uses) for target in targets]
            line.sets = [n for t in targets if not isinstance(t, ast.Name) for n in _roots(t)]
        case ast.If(test, body, orelse):
            while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
                test, body, orelse = test.operand, orelse, body
            line.terms, line.blocks = [_term(test, uses)], _blocks(body, orelse)
        case ast.While(test, body, orelse):
            line.terms, line.blocks = [_term(test, uses)], _blocks(body, orelse)
        case ast.For(target, values, body, orelse):
            line.terms = [("each", _term(target, []), _term(values, uses))]
            line.blocks = _blocks(body, orelse)
        case ast.FunctionDef(name, arguments, body):
            line.sets, line.blocks, line.parameters = [name], _blocks(body), _parameters(arguments)
        case ast.With() | ast.Try() | ast.Match():
            parts = [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]
            names = ("body", "orelse", "finalbody")
            line.blocks = _blocks(*(getattr(part, name, []) for part in parts for name in names))
    return line


def _changed_by(function: ast.expr, arguments: list[ast.expr]) -> list[str]:
    """Return the variables that a call may change.

    A method changes its object, a builtin such as `print` nothing, and others their arguments.
    """
    owners = _roots(function)
    if isinstance(function, ast.Attribute) and _MODULES.isdisjoint(owners):
        return owners
    if not _BUILTINS.isdisjoint(owners):
        return []
    return [name for argument in arguments for name in _roots(argument)]


def _blocks(*bodies: Sequence[ast.stmt]) -> list[list[_Line]]:
    """Return each body as a list of simplified statements."""
    return [list(_lines(body)) for body in bodies]


def _roots(target: ast.expr) -> list[str]:
    """Return the variables at the base of a target: `a` and `b` for `a[i].x, b`."""
    while isinstance(target, (ast.Attribute, ast.Subscript, ast.Starred)):
        target = target.value
    if isinstance(target, (ast.Tuple, ast.List)):
        return [name for each in target.elts for name in _roots(each)]
    return [target.id] if isinstance(target, ast.Name) else []


def _term(node: Any, uses: list[str]) -> _Term:
    """Return an expression as a term, and add its variables to `uses`.

    This function takes most of the time, so it tests for the common kinds first.
    """
    kind = type(node)
    if kind is ast.Name:
        uses.append(node.id)
        return str(node.id)
    if kind is ast.Constant or node is None:
        return (f"constant {hash(node and node.value)}",)
    if kind is ast.BinOp:
        return type(node.op).__name__, _term(node.left, uses), _term(node.right, uses)
    if kind is ast.Attribute:
        return f".{node.attr}", _term(node.value, uses)
    if kind is ast.Subscript:
        return "Subscript", _term(node.value, uses), _term(node.slice, uses)
    if kind is ast.Call:
        keywords = sorted(node.keywords, key=lambda keyword: keyword.arg or "")
        operands = [node.func, *node.args, *(keyword.value for keyword in keywords)]
        return "Call", *[_term(operand, uses) for operand in operands]
    if kind is ast.Compare and len(node.ops) == 1:
        name = type(node.ops[0]).__name__
        left, right = _term(node.left, uses), _term(node.comparators[0], uses)
        return (_MIRRORED[name], right, left) if name in _MIRRORED else (name, left, right)
    if kind is ast.Slice:
        return "Slice", *[_term(part, uses) for part in (node.lower, node.upper, node.step)]
    if kind is ast.BoolOp:
        return type(node.op).__name__, *[_term(value, uses) for value in node.values]
    if kind is ast.Lambda:
        bound = [("each", name, (f"lambda {n}",)) for n, name in enumerate(_parameters(node.args))]
        return "scope", *bound, _term(node.body, uses)
    if kind is ast.comprehension:
        each = "each", _term(node.target, []), _term(node.iter, uses)
        return "filter", each, *[_term(test, uses) for test in node.ifs]
    inner = [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.expr_context)]
    if hasattr(node, "generators"):  # they come last, and bind what the rest uses
        inner.sort(key=lambda child: not isinstance(child, ast.comprehension))
        return "scope", *[_term(child, uses) for child in inner]
    return kind.__name__, *[_term(child, uses) for child in inner]


def _keep_live(lines: list[_Line], live: set[str], sets: Counter[str], in_loop: bool) -> bool:
    """Mark as kept the lines that the result depends on, and return whether there are any.

    The variables that those lines use are added to `live`, and their assignments counted in `sets`.
    """
    found = False
    for line in reversed(lines):
        matters = line.kind in _ALWAYS_KEPT or not live.isdisjoint(line.sets)
        if line.kind in ("Break", "Continue"):
            matters = in_loop
        elif matters or line.kind != "FunctionDef":
            for block in line.blocks:
                matters |= _keep_live(
                    block, live, sets, line.kept if line.kind in _LOOPS else in_loop
                )
        if matters and not line.kept:
            line.kept = True
            live.update(line.uses)
            for name in line.sets:
                sets[name] += 1
        found |= line.kept
    return found


class _Hasher:
    """A builder of a Shape, which hashes the statements that are kept.

    Each term gets two hashes. One is of all that it is computed from, and is exact. The other is of
    its last operation, and survives a change in earlier code.
    """

    def __init__(self, tasks: Collection[str], sets: Counter[str]) -> None:
        self.shape, self._tasks, self._sets = Shape(), tasks, sets
        self._values: dict[str, tuple[int, str]] = {}

    def bind_parameters(self, names: Sequence[str], kind: str) -> None:
        """Identify parameters by their position, so that their names don't matter."""
        for position, name in enumerate(names):
            self._values[name] = hash((kind, position)), f"{kind} {position}"

    def block(self, lines: list[_Line], parent: int, parent_kind: str) -> None:
        """Add the features of a block's kept statements to the shape."""
        for line in (line for line in lines if line.kept):
            if line.kind == "FunctionDef":
                self._values[line.sets[0]] = hash("helper"), "outer"
                self.bind_parameters(line.parameters, "inner argument")
            values = [self._value(term) for term in line.terms]
            if self._only_names_a_value(line):
                self.shape.features.add(exact := self._values[line.sets[0]][0])
                self.shape.statements.append((line.number, exact))
                continue
            exact = hash((line.kind, *[whole for whole, _ in values]))
            rough = hash((line.kind, parent_kind, *[last for _, last in values]))
            self.shape.features.update((exact, rough, hash((parent, exact))))
            self.shape.statements.append((line.number, exact))
            for branch, block in enumerate(line.blocks):
                self.block(block, hash((exact, branch)), line.kind)

    def _only_names_a_value(self, line: _Line) -> bool:
        """Return whether a line is its variable's only assignment, which is hashed as inlined."""
        target = line.terms[0][1] if line.kind == "Assign" else None
        return isinstance(target, str) and self._sets[target] == 1

    def _value(self, term: _Term) -> tuple[int, str]:
        """Return a term's exact hash and its last operation, and add its features to the shape."""
        if isinstance(term, str):
            return self._values.get(term) or self._outer(term)
        operation = term[0]
        if len(term) == 1:
            return hash(operation), operation
        if operation in ("bind", "each"):
            value = self._value(term[2])
            if operation == "each":
                value = hash((operation, value[0])), operation
            return hash((self._bind(term[1], value, operation == "each"), value[0])), value[1]
        if operation[0] == "." and isinstance(term[1], str) and term[1] not in self._values:
            self.shape.needs.add(term[1])
            return self._outer(operation[1:])  # np.exp is exp, however it was imported
        outside = self._values
        if operation == "scope":
            self._values = dict(outside)
        operands = [self._value(operand) for operand in term[1:]]
        self._values = outside
        wholes, lasts = zip(*operands)
        if operation in _UNORDERED:
            wholes, lasts = tuple(sorted(wholes)), tuple(sorted(lasts))
        whole = hash((operation, wholes))
        self.shape.features.update((whole, hash((operation, lasts))))
        return whole, lasts[0] if operation == "Call" else operation

    def _outer(self, name: str) -> tuple[int, str]:
        """Return the hashes of a name from outside. Only libraries and tasks keep their names."""
        self.shape.needs.add(name)
        if name in _LIBRARY or name in self._tasks:
            return hash(name), name
        return hash("helper"), "outer"

    def _bind(self, target: _Term, value: tuple[int, str], afresh: bool) -> int:
        """Bind a target, and return its hash.

        A variable that is set once stands for its value, and any other for its first value.
        """
        if isinstance(target, str):
            self.shape.variables.add(target)
            if afresh or self._sets[target] == 1:
                self._values[target] = value
            elif target not in self._values:
                self._values[target] = hash(("variable", value[0])), "variable"
            return self._values[target][0]
        if target[0] in ("Tuple", "List"):
            parts = [(hash((value[0], n)), f"part {n}") for n in range(len(target) - 1)]
            return hash(tuple(self._bind(t, part, afresh) for t, part in zip(target[1:], parts)))
        return self._value(target)[0]
