"""Making mutants: small changes to numerical code, each with a name that survives reformatting."""

import ast
import copy
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from heldout.course.names import names_bound

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.BitXor: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
_PAIRS = [
    *(("min", "max"), ("argmin", "argmax"), ("minimum", "maximum"), ("any", "all")),
    *(("sum", "mean"), ("var", "std"), ("ceil", "floor"), ("zeros", "ones")),
]
_OPPOSITES = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_DROPPED_KEYWORDS = ("axis", "ddof", "keepdims")

# A name quotes enough of the code around the change to find it by.
_CONTEXT_LENGTH = 12


@dataclass(frozen=True)
class Mutant:
    """A version of some code with one small change, and a name that describes the change."""

    name: str  # "function: before -> after"
    code: str


def mutant_key(name: str) -> str:
    """Return a mutant's name without spaces and parentheses, which vary by author and Python."""
    return re.sub(r"[\s()]", "", name)


def mutants(code: str) -> Iterator[Mutant]:
    """Yield every version of `code` with one operator, constant, comparison or axis changed."""
    tree = ast.parse(code)
    seen: Counter[str] = Counter()
    for statement in tree.body:
        owner = ", ".join(sorted(names_bound(statement)))
        for path in list(_paths([tree, statement])):
            parent, node = path[-2:]
            context = _context(path)
            before = _first_line(context)
            for changed in _changes(node):
                _replace_child(parent, node, changed)
                name = (
                    f"{owner}: {before} -> {_first_line(changed if context is node else context)}"
                )
                text = ast.unparse(tree)
                _replace_child(parent, changed, node)
                seen[mutant_key(name)] += 1
                count = seen[mutant_key(name)]
                yield Mutant(name if count == 1 else f"{name} #{count}", text)


def _paths(path: list[ast.AST]) -> Iterator[list[ast.AST]]:
    """Yield the chain of ancestors down to each node that takes part in computing a result."""
    node = path[-1]
    if isinstance(node, (ast.Raise, ast.Assert, ast.JoinedStr)):
        return
    yield path
    annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from _paths([*path, child])


def _context(path: list[ast.AST]) -> ast.AST:
    """Return the smallest node around a change that is long enough to quote in a name."""
    return next(
        node
        for node in reversed(path)
        if isinstance(node, ast.stmt)
        or (isinstance(node, ast.expr) and len(mutant_key(_first_line(node))) >= _CONTEXT_LENGTH)
    )


def _first_line(node: ast.AST) -> str:
    """Return the first line of a node's source."""
    return ast.unparse(node).partition("\n")[0]


def _replace_child(parent: ast.AST, old: ast.AST, new: ast.AST) -> None:
    """Replace the child `old` of `parent` with `new`, in place."""
    for field, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, field, new)
        elif isinstance(value, list) and old in value:
            value[value.index(old)] = new


def _copy_with(node: ast.AST, **fields: object) -> ast.AST:
    """Return a shallow copy of a node, with these fields changed."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield each node that a mutant may have in place of `node`."""
    if isinstance(node, (ast.BinOp, ast.AugAssign, ast.BoolOp)):
        yield from (_copy_with(node, op=other()) for other in _OPERATORS[type(node.op)])
    elif isinstance(node, ast.Compare):
        for i, operator in enumerate(node.ops):
            for other in _OPERATORS[type(operator)]:
                yield _copy_with(node, ops=[*node.ops[:i], other(), *node.ops[i + 1 :]])
    elif isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
        yield node.operand
    elif isinstance(node, ast.Constant):
        yield from (ast.parse(repr(n), mode="eval").body for n in _other_constants(node.value))
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield node.value
    elif isinstance(node, ast.Call):
        yield from _other_calls(node)
    elif isinstance(node, (ast.Break, ast.Continue)):
        yield ast.Continue() if isinstance(node, ast.Break) else ast.Break()


def _other_constants(value: object) -> list[float]:
    """Return the values that a mutant may have in place of a number or boolean."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value - 1]
    if isinstance(value, float):
        return [value + 1, value / 2 if value else -1.0]
    return []


def _other_calls(call: ast.Call) -> Iterator[ast.AST]:
    """Yield a call's mutations: its opposite, no `abs` or `sqrt`, or no keyword such as `axis`."""
    function = call.func
    field = "attr" if isinstance(function, ast.Attribute) else "id"
    name = getattr(function, field, "")
    if name in _OPPOSITES:
        yield _copy_with(call, func=_copy_with(function, **{field: _OPPOSITES[name]}))
    if name in ("abs", "sqrt") and len(call.args) == 1:
        yield call.args[0]
    for keyword in call.keywords:
        if keyword.arg in _DROPPED_KEYWORDS:
            yield _copy_with(
                call, keywords=[other for other in call.keywords if other is not keyword]
            )
