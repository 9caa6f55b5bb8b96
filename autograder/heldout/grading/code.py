"""A student's program, compiled statement by statement, and what depends on what in it."""

import __future__

import ast
import marshal
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from heldout.course.names import DEFINITIONS, IMPORTS, compile_statement, names_bound, names_used
from heldout.intake.model import Cell, Statement, SyntaxProblem
from heldout.intake.program import parse_program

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
    def is_stub(self) -> bool:
        """A function that is still as the starter had it."""
        if not isinstance(self.node, ast.FunctionDef) or "NotImplementedError" not in self.uses:
            return False
        *before, last = self.node.body
        strings = (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant) for n in before)
        return isinstance(last, ast.Raise) and all(strings)

    @property
    def is_blank(self) -> bool:
        """A stub, or a question that is still set to None."""
        value = self.node.value if isinstance(self.node, ast.Assign) else None
        return self.is_stub or (isinstance(value, ast.Constant) and value.value is None)


class StudentCode:
    def __init__(self, cells: Sequence[Cell], graded: Collection[str]) -> None:
        # Most code cells are one call to the kit, and not worth parsing.
        program = parse_program([_EMPTY if _KIT_CALL.fullmatch(c.source) else c for c in cells])
        self.cells = cells
        self.graded = set(graded)
        self._flags = 0
        self.problems = list(program.problems)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            steps = [step for s in program.statements if (step := self._compile(s))]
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
            code = compile_statement(node, f"<cell {cell}>", self._flags)
            self._flags |= code.co_flags & __future__.annotations.compiler_flag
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
        reached = self.reach(names)
        steps = {step for step in self.steps if step.binds & reached}
        # A variable can be changed without being bound, also through a function that uses it.
        state = {name for step in self.steps for name in _changeable(step)} & reached
        touching = state | {n for s in self.steps if s.uses & state for n in s.binds} - self.graded
        return steps | {step for step in self.steps if step.uses & touching}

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


def _changeable(step: Step) -> Iterable[str]:
    """The variables of a statement that another could change. Not those set to a plain number."""
    if isinstance(step.node, DEFINITIONS):
        return [n for node in step.node.body if isinstance(node, ast.Global) for n in node.names]
    constant = isinstance(step.node, ast.Assign) and isinstance(step.node.value, ast.Constant)
    return () if constant or isinstance(step.node, IMPORTS) else step.binds
