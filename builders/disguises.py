"""What a student might do to hide a copy. None of it changes what the code returns."""

import ast
import copy
import random
from collections.abc import Callable, Collection, Iterator

_WORDS = ["val", "item", "cur", "res", "acc", "pos", "data", "tmp", "out", "idx", "node", "box"]
_COMMENTS = ["check each one", "keep track of it", "handle this case", "now update", "main step"]
_DEAD = [
    "{new} = {number}",
    "{new} = []",
    "{new} = str({old})",
    "{new} = 0\n{new} += {number}",
    "if False:\n    print({old})",
    "for {new} in range(0):\n    pass",
    "assert True",
    "pass",
]
_MIRROR = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq}


def disguise(source: str, tasks: Collection[str], rng: random.Random, rewrite: bool = False) -> str:
    """Renames, reorders, adds dead lines, lays it out afresh and replaces the comments."""
    tree = ast.parse(source)
    _reorder(tree, rng)
    if rewrite:
        _rewrite(tree, rng)
    _add_dead_lines(tree, rng)
    _rename(tree, tasks, rng)
    lines = ast.unparse(ast.fix_missing_locations(tree)).split("\n")
    commented = (
        f"{line}  # {rng.choice(_COMMENTS)}" if rng.random() < 0.2 else line for line in lines
    )
    return "\n".join(commented) + "\n"


def renamed(source: str, tasks: Collection[str], rng: random.Random) -> str:
    tree = ast.parse(source)
    _rename(tree, tasks, rng)
    return ast.unparse(tree) + "\n"


def _functions(tree: ast.Module) -> list[ast.FunctionDef]:
    return [node for node in tree.body if isinstance(node, ast.FunctionDef)]


def _blocks(function: ast.FunctionDef) -> Iterator[list[ast.stmt]]:
    for node in list(ast.walk(function)):
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if block and isinstance(block, list):
                yield block


def _names(node: ast.AST, context: type = ast.expr_context) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _rename(tree: ast.Module, tasks: Collection[str], rng: random.Random) -> None:
    numbers = iter(rng.sample(range(10_000), 10_000))

    def new(names: set[str]) -> dict[str, str]:
        return {name: f"{rng.choice(_WORDS)}{next(numbers)}" for name in sorted(names)}

    helpers = new({n.name for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)} - set(tasks))
    for top in tree.body:
        parameters = {node.arg for node in ast.walk(top) if isinstance(node, ast.arg)}
        own = _names(top, ast.Store) | parameters if isinstance(top, ast.FunctionDef) else set()
        names = new(own) | helpers
        for node in ast.walk(top):
            for kind, field in ((ast.Name, "id"), (ast.arg, "arg"), (ast.FunctionDef, "name")):
                if isinstance(node, kind):
                    setattr(node, field, names.get(getattr(node, field), getattr(node, field)))


def _reorder(tree: ast.Module, rng: random.Random) -> None:
    """Functions, neighbouring assignments that are independent, and the sides of comparisons."""
    functions = _functions(tree)
    if len({function.name for function in functions}) == len(functions):
        shuffled = iter(rng.sample(functions, len(functions)))
        tree.body = [next(shuffled) if node in functions else node for node in tree.body]
    for block in (block for function in functions for block in _blocks(function)):
        for n in range(len(block) - 1):
            if _can_swap(block[n], block[n + 1]) and _can_swap(block[n + 1], block[n]):
                block[n], block[n + 1] = block[n + 1], block[n]
    for node in ast.walk(tree):
        is_plain = isinstance(node, ast.Compare) and len(node.ops) == 1
        if is_plain and type(node.ops[0]) in _MIRROR and rng.random() < 0.5:
            node.left, node.comparators = node.comparators[0], [node.left]
            node.ops = [_MIRROR[type(node.ops[0])]()]


def _can_swap(one: ast.stmt, other: ast.stmt) -> bool:
    if not isinstance(one, ast.Assign) or not all(isinstance(t, ast.Name) for t in one.targets):
        return False
    has_method = any(isinstance(node, ast.Attribute) for node in ast.walk(one))
    return not has_method and _names(one, ast.Store).isdisjoint(_names(other))


def _add_dead_lines(tree: ast.Module, rng: random.Random) -> None:
    for function in _functions(tree):
        if ast.get_docstring(function) is not None:
            function.body = function.body[1:] or [ast.Pass()]
        blocks, old = list(_blocks(function)), [a.arg for a in function.args.args] or ["0"]
        for n in range(rng.randint(1, 3)):
            text = rng.choice(_DEAD).format(new=f"dead{n}", old=old[0], number=rng.randint(1, 99))
            block = rng.choice(blocks)
            at = rng.randint(0, len(block))
            block[at:at] = ast.parse(text).body


def _rewrite(tree: ast.Module, rng: random.Random) -> None:
    """Half of the statements that can be put another way are."""
    for block in (block for function in _functions(tree) for block in _blocks(function)):
        block[:] = [
            new
            for node in block
            for new in (_put_another_way(node, rng.random) if rng.random() < 0.5 else [node])
        ]


def _put_another_way(node: ast.stmt, draw: Callable[[], float]) -> list[ast.stmt]:
    name = f"step{int(draw() * 1e9)}"
    load, store = ast.Name(name, ast.Load()), ast.Name(name, ast.Store())
    match node:
        case ast.Return(ast.expr() as value):
            return [ast.Assign([store], value), ast.Return(load)]
        case ast.If(test, body, []):
            node.test = load
            return [ast.Assign([store], test), node]
        case ast.If(test, body, orelse):
            node.test, node.body, node.orelse = ast.UnaryOp(ast.Not(), test), orelse, body
        case ast.AugAssign(ast.Name(variable) as target, operator, value):
            old = ast.Name(variable, ast.Load())
            return [ast.Assign([target], ast.BinOp(old, operator, value))]
        case ast.Expr(ast.Call(ast.Attribute(ast.Name() as target, "append"), [value])):
            return [ast.AugAssign(copy.copy(target), ast.Add(), ast.List([value], ast.Load()))]
    return [node]
