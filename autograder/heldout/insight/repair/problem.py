"""Cutting the code of one task out of a student's work."""

import ast
import contextlib
import copy
import re

from heldout.course.names import DEFINITIONS, IMPORTS
from heldout.course.source import PRELUDE
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.code import Step, StudentCode
from heldout.grading.run import Run
from heldout.insight.repair.model import Problem
from heldout.notebook.model import Work

MAX_SOURCE_LENGTH = 30_000


class Excerpts:
    """One student's graded work, task by task."""

    def __init__(self, frozen: FrozenAssignment, work: Work, run: Run) -> None:
        self._tasks = frozen.tasks
        self._passed = {task.name for task in run.tasks if task.passed}
        self._code = StudentCode(work.cells, frozen.tasks, work.modules, None, frozen.needs)

    def problem(self, task: str) -> Problem | None:
        """None if the task passed, was not attempted, or is too long to search."""
        if task in self._passed:
            return None
        # The reference will stand in for the earlier tasks that failed, as it does in grading.
        broken = set(self._tasks[: self._tasks.index(task)]) - self._passed
        unparsed = self._unparsed(task, broken)
        names = {task, *(word for text in unparsed for word in re.findall(r"\w+", text))}
        own = self._steps(names, broken | self._passed)
        editable = [step for step in own if _is_editable(step.node)]
        if unparsed:
            editable = [step for step in editable if not step.is_blank]
        elif self._code.is_stub(task) or not any(task in step.binds for step in editable):
            return None
        # A repair must not break a task that passed, and that shares a helper with this one.
        helpers = {name for s in editable if not isinstance(s.node, IMPORTS) for name in s.binds}
        helpers.discard(task)
        names |= {other for other in self._passed if helpers and helpers & self._own_names(other)}
        rest = [step for step in self._steps(names, broken) if step not in editable]
        source = _joined([*map(self._text, editable), *unparsed])
        setup = _joined([ast.unparse(_undocumented(step.node)) for step in rest])
        return Problem(task, source, setup) if len(source) <= MAX_SOURCE_LENGTH else None

    def right_code(self, task: str) -> str | None:
        """The function and its helpers, for others to borrow from. None unless the task passed."""
        if task not in self._passed:
            return None
        steps = self._steps({task}, set(self._tasks) - {task})
        source = _joined([self._text(step) for step in steps if _is_editable(step.node)])
        return source if len(source) <= MAX_SOURCE_LENGTH else None

    def _steps(self, names: set[str], without: set[str]) -> list[Step]:
        """The statements that `names` lead to, not going through the functions `without`."""
        every = [step for step in self._code.steps_for(names) if not self._imports_own(step)]
        found: set[Step] = set()
        while more := {s for s in every if (s.binds | s.fills) & (names - without)} - found:
            found |= (more := {step for step in more if self._counts(step)})
            if not more:
                break
            names = names.union(*(step.uses for step in more))
        return [step for step in every if step in found]

    def _own_names(self, task: str) -> set[str]:
        steps = self._steps({task}, set(self._tasks) - {task})
        return {name for step in steps for name in step.binds}

    def _imports_own(self, step: Step) -> bool:
        """A student's module is laid out beside the notebook's code, so it needs no import."""
        return isinstance(step.node, ast.ImportFrom) and step.node.module in self._code.modules

    def _counts(self, step: Step) -> bool:
        """Not an import that everybody has, nor what a function's last definition overrules."""
        if isinstance(step.node, IMPORTS):
            return ast.unparse(step.node) not in PRELUDE
        last = [self._code.definition(name) for name in step.binds]
        return all(s is step or not (s and isinstance(s.node, DEFINITIONS)) for s in last)

    def _unparsed(self, task: str, broken: set[str]) -> list[str]:
        """The definitions that the task needs and that a syntax error kept from being made."""
        missing = [
            name
            for name in sorted(self._code.reach([task]) - broken)
            if self._code.definition(name) is None or self._code.is_stub(name)
        ]
        problems = filter(None, (self._code.problem_for([name]) for name in missing))
        return list(dict.fromkeys(problem.source.rstrip() for problem in problems))

    def _text(self, step: Step) -> str:
        node = step.node
        first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
        text = "\n".join(self._code.lines(step.cell)[first - 1 : node.end_lineno])
        # It may share its line with another statement, or hold one of IPython's magics.
        with contextlib.suppress(SyntaxError, ValueError):
            if ast.dump(ast.parse(text)) == ast.dump(ast.Module([node], [])):
                return text
        return ast.unparse(node)


def _is_editable(node: ast.stmt) -> bool:
    """A definition, an import or a constant: quick to run again for each candidate."""
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        calls = any(isinstance(part, ast.Call) for part in ast.walk(node))
        return isinstance(node.value, ast.Lambda) or not calls
    return isinstance(node, DEFINITIONS + IMPORTS)


def _undocumented(node: ast.stmt) -> ast.stmt:
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) and node.body[1:]:
        node = copy.copy(node)
        node.body = node.body[1:]
    return node


def _joined(texts: list[str]) -> str:
    return "\n\n\n".join(dict.fromkeys(texts)) + "\n" * bool(texts)
