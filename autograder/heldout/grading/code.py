"""A student's program, compiled statement by statement, and what depends on what in it."""

import __future__

import ast
import builtins
import marshal
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from heldout.course.names import DEFINITIONS, IMPORTS, compile_statement, names_bound, names_used
from heldout.notebook.model import Cell, Statement, SyntaxProblem
from heldout.notebook.program import is_stub, parse_program

MAX_SHOWN_LINES = 80

_KIT_CALL = re.compile(r"kit\.\w+\([^()\n\r#]*\)")
_EMPTY = Cell("markdown", "")


@dataclass(frozen=True, eq=False)
class Step:
    """One top-level statement."""

    cell: int
    node: ast.stmt
    code: bytes
    binds: frozenset[str]
    uses: frozenset[str]

    @property
    def place(self) -> str:
        return f"cell {self.cell}, line {self.node.lineno}"

    @property
    def is_blank(self) -> bool:
        """A stub, or a question that is still set to None."""
        value = self.node.value if isinstance(self.node, ast.Assign) else None
        return is_stub(self.node) or (isinstance(value, ast.Constant) and value.value is None)


class StudentCode:
    def __init__(self, cells: Sequence[Cell], graded: Collection[str]) -> None:
        # Most code cells are one call to the kit, and not worth parsing.
        program = parse_program([_EMPTY if _KIT_CALL.fullmatch(c.source) else c for c in cells])
        self.cells = cells
        self.graded = set(graded)
        self.problems = list(program.problems)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            steps = [step for s in _split(program.statements) if (step := self._compile(s))]
        steps = [step for step in steps if not _is_kit(step)]
        # An empty answer cell left below the real answer does not undo it.
        answered = {name for step in steps if not step.is_blank for name in step.binds}
        overridden = answered & self.graded
        self.steps = [step for step in steps if not (step.is_blank and step.binds & overridden)]
        self._binders: dict[str, list[Step]] = {}
        for step in self.steps:
            for name in step.binds:
                self._binders.setdefault(name, []).append(step)

    def _compile(self, statement: Statement) -> Step | None:
        cell, node = statement.cell, statement.node
        try:
            # Annotations are never evaluated, so they may name packages that the grader lacks.
            code = compile_statement(node, f"<cell {cell}>", __future__.annotations.compiler_flag)
            return Step(cell, node, marshal.dumps(code), names_bound(node), names_used(node, code))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line = getattr(error, "lineno", None) or node.lineno
            cause = getattr(error, "msg", "it is nested too deeply")
            message = f"Syntax error in cell {cell}, line {line}: {cause}."
            self.problems.append(SyntaxProblem(cell, line, message, names_bound(node), ""))
            return None

    def reach(self, names: Iterable[str]) -> set[str]:
        """`names`, and every name that their definitions may lead to."""
        found, seen = set(names), set[Step]()
        pending = list(found)
        while pending:
            for step in self._binders.get(pending.pop(), ()):
                if step not in seen:
                    seen.add(step)
                    pending += step.uses - found
                    found |= step.uses
        return found

    def needed(self, names: Iterable[str]) -> set[Step]:
        """The statements that define something `names` lead to, or that may change it."""
        reached = self.reach(names) | {"*"}
        steps = {step for step in self.steps if step.binds & reached}
        # A variable can be changed without being bound, also through whatever uses it.
        touching = {name for step in self.steps for name in _changeable(step)} & reached
        while True:
            users = {step for step in self.steps if step.uses & touching}
            more = {name for step in users for name in step.binds} - touching - self.graded
            if not more:
                return steps | users
            touching |= more

    def hidden_builtin(self, names: Iterable[str]) -> str:
        """A sentence about a variable, such as `sum`, that hides a built-in from `names`."""
        for name in sorted(self.reach(names) & vars(builtins).keys()):
            step = self.definition(name)
            if step and not isinstance(step.node, DEFINITIONS + IMPORTS):
                return f"The variable {name}, set at {step.place}, hides Python's own {name}."
        return ""

    def definition(self, name: str) -> Step | None:
        """The last `def` of `name`, or failing that the last statement to bind it."""
        binders = self._binders.get(name, [])
        functions = [step for step in binders if isinstance(step.node, ast.FunctionDef)]
        return (functions or binders)[-1] if binders else None

    def functions(self) -> list[str]:
        return [step.node.name for step in self.steps if isinstance(step.node, ast.FunctionDef)]

    def problem_for(self, names: Collection[str]) -> SyntaxProblem | None:
        """The last syntax error that kept one of `names` from being defined."""
        return next((p for p in self.problems[::-1] if not p.defines.isdisjoint(names)), None)

    def excerpt(self, step: Step, line: int = 0) -> tuple[str, int]:
        """A statement's text without its docstring, and where the cell's `line` is in that."""
        numbers = list(range(step.node.lineno, (step.node.end_lineno or 0) + 1))
        if isinstance(step.node, ast.FunctionDef) and ast.get_docstring(step.node, False):
            first, *rest = step.node.body
            if rest and step.node.lineno < first.lineno and first.end_lineno != rest[0].lineno:
                numbers = [n for n in numbers if not first.lineno <= n <= (first.end_lineno or 0)]
        at = numbers.index(line) if line in numbers else 0
        numbers = numbers[max(0, at - MAX_SHOWN_LINES + 10) :][:MAX_SHOWN_LINES]
        lines = self.cells[step.cell - 1].source.split("\n")
        text = "\n".join(lines[n - 1][:200] for n in numbers if 0 < n <= len(lines))
        return text, numbers.index(line) + 1 if line in numbers else 0

    def excerpt_at(self, file: str, line: int) -> tuple[str, int]:
        """The statement in which an error was raised, by the place that the child reported."""
        for step in self.steps:
            inside = step.node.lineno <= line <= (step.node.end_lineno or 0)
            if inside and file == f"<cell {step.cell}>":
                return self.excerpt(step, line)
        return "", 0


def _is_kit(step: Step) -> bool:
    """The starter's own checks, experiments and set-up, wherever they were moved to."""
    return "kit" in step.uses | step.binds and step.binds <= {"kit"}


def _split(statements: Iterable[Statement]) -> Iterator[Statement]:
    """`import a, b` as two statements, so that a package that is missing takes no other along."""
    for statement in statements:
        node = statement.node
        if isinstance(node, ast.Import):
            singles = (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
            yield from (Statement(statement.cell, single) for single in singles)
        else:
            yield statement


def _changeable(step: Step) -> Iterable[str]:
    """What a statement makes or assigns into that another could change. Not a plain number."""
    node = step.node
    if isinstance(node, ast.FunctionDef):
        return [
            name for inner in _nested(node) if isinstance(inner, ast.Global) for name in inner.names
        ]
    if isinstance(node, ast.Assign):
        owners = [t.value for t in node.targets if isinstance(t, (ast.Attribute, ast.Subscript))]
        if owners or isinstance(node.value, ast.Constant):
            return [owner.id for owner in owners if isinstance(owner, ast.Name)]
    return () if isinstance(node, IMPORTS) else step.binds


def _nested(node: ast.AST) -> Iterator[ast.AST]:
    """Statements only, which is much quicker than a walk through every expression."""
    for field in ("body", "orelse", "handlers", "finalbody"):
        for inner in getattr(node, field, ()):
            yield inner
            yield from _nested(inner)
