"""From a test's assertions to the arguments of the calls that they make. Nothing is run."""

import ast
import builtins
import copy
from collections.abc import Iterator
from dataclasses import dataclass, field

from heldout.course.names import names_bound

# Functions that say whether two values agree.
_COMPARISONS = {
    *("allclose", "isclose", "array_equal", "assert_allclose", "assert_array_equal", "equals"),
    *("assert_equal", "assert_almost_equal", "assert_array_almost_equal", "assertEqual", "eq_"),
    *("assert_frame_equal", "assert_series_equal"),
}


@dataclass
class Cases:
    """One test, rewritten for one function: each assertion becomes a `yield` of its arguments."""

    function: ast.FunctionDef
    others: set[str]  # the other solved functions, whose assertions are rewritten in their turn
    raises: set[str] = field(default_factory=set)
    lost: list[str] = field(default_factory=list)
    stricter: list[str] = field(default_factory=list)  # these asked for less than equality
    results: set[str] = field(default_factory=set)  # the variables that hold its results

    def rewrite(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """Empty if it makes no case."""
        made = [new for statement in body for new in self._statement(statement)]
        while made and not has_case(made[-1]):
            made.pop()
        return made

    def _statement(self, node: ast.stmt) -> Iterator[ast.stmt]:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            yield from self.rewrite(node.body)
        elif expected := _expected_error(node):
            self.raises.add(expected[0])
            yield from self.rewrite(expected[1])
        elif isinstance(node, ast.For) and not node.orelse:
            if body := self.rewrite(node.body):
                loop = copy.copy(node)
                loop.body = body
                yield loop
        elif isinstance(node, ast.Assign):
            cases = self._cases(node.value)
            self.results |= names_bound(node) if cases else set()
            yield from (*cases, node)
        elif isinstance(node, ast.Assert | ast.Expr):
            yield from self._assertion(
                node, node.test if isinstance(node, ast.Assert) else node.value
            )
        elif isinstance(node, ast.Import | ast.ImportFrom):
            if not any(word in ast.unparse(node) for word in ("nose", "pytest", "otter")):
                yield node
        elif isinstance(node, ast.FunctionDef | ast.AugAssign):
            yield node
        else:
            self.lost.append(_first_line(node))

    def _assertion(self, node: ast.stmt, test: ast.expr) -> Iterator[ast.stmt]:
        names = {name.id for name in ast.walk(test) if isinstance(name, ast.Name)}
        cases = self._cases(test)
        yield from cases
        if cases or names & self.results:
            if not _asks_equality(test, {self.function.name, *self.results}):
                self.stricter.append(_first_line(node))
        elif self.function.name in names or isinstance(node, ast.Assert):
            if not names & self.others:
                self.lost.append(_first_line(node))
        elif isinstance(test, ast.Call) and not names & {"print", *self.others}:
            yield node  # it may prepare an argument, as `items.append(3)` does

    def _cases(self, node: ast.AST) -> list[ast.stmt]:
        if isinstance(node, ast.Call) and ast.unparse(node.func) == self.function.name:
            arguments = self._arguments(node)
            return [ast.Expr(ast.Yield(ast.Tuple(arguments)))] if arguments else []
        if isinstance(node, ast.Lambda) or hasattr(node, "generators"):
            return []  # its variables don't exist outside it
        return [case for child in ast.iter_child_nodes(node) for case in self._cases(child)]

    def _arguments(self, call: ast.Call) -> list[ast.expr]:
        """All of them by position, as a case needs; none if that can't be done."""
        spec = self.function.args
        names = [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]
        if spec.vararg or spec.kwarg or spec.kwonlyargs or len(call.args) > len(names):
            return []
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return [] if call.keywords or spec.defaults else call.args
        values = dict(zip(reversed(names), reversed(spec.defaults))) | dict(zip(names, call.args))
        values |= {keyword.arg or "**": keyword.value for keyword in call.keywords}
        return [values[name] for name in names] if values.keys() == set(names) else []


def has_case(statement: ast.stmt) -> bool:
    is_helper = isinstance(statement, ast.FunctionDef)
    return not is_helper and any(isinstance(node, ast.Yield) for node in ast.walk(statement))


def _first_line(node: ast.stmt) -> str:
    return ast.unparse(node).partition("\n")[0][:70]


def _called(node: ast.expr) -> str:
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def _expected_error(node: ast.stmt) -> tuple[str, list[ast.stmt]] | None:
    """The built-in exception that a statement expects, and the code that should raise it."""
    body: list[ast.stmt]
    match node:
        case ast.Try(handlers=[ast.ExceptHandler(type=ast.expr() as error)], finalbody=[]):
            body = [line for line in node.body if not isinstance(line, ast.Assert | ast.Raise)]
        case ast.With(items=[ast.withitem(context_expr=ast.Call(args=[error, *_]) as call)]) if (
            "raises" in _called(call).lower()
        ):
            body = node.body
        case ast.Expr(value=ast.Call(args=[error, function, *arguments]) as call) if (
            "raises" in _called(call).lower()
        ):
            body = [ast.Expr(ast.Call(function, arguments, call.keywords))]
        case _:
            return None
    return (ast.unparse(error), body) if hasattr(builtins, ast.unparse(error)) else None


def _asks_equality(test: ast.expr, results: set[str]) -> bool:
    def is_result(node: ast.expr) -> bool:
        return ast.unparse(node.func if isinstance(node, ast.Call) else node) in results

    match test:
        case ast.Compare(ops=[ast.Eq() | ast.Is()]):
            return any(map(is_result, [test.left, *test.comparators]))
        case ast.Call(args=[inner]) if _called(test) in ("bool", "all"):
            return _asks_equality(inner, results)
        case ast.UnaryOp(op=ast.Not()):
            return is_result(test.operand)
        case ast.Call() if _called(test) in _COMPARISONS:
            return any(map(is_result, test.args))
    return is_result(test)
