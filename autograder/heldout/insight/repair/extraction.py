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


class TaskExtractor:
    """One student's graded work, from which the code of each task can be extracted."""

    def __init__(self, frozen: FrozenAssignment, work: Work, run: Run) -> None:
        self._tasks = frozen.tasks
        self._passed = {task.name for task in run.tasks if task.passed}
        self._code = StudentCode(work.cells, frozen.tasks, work.modules, None, frozen.needs)

    def problem(self, task: str) -> Problem | None:
        """Return the code that a failed task needs, as a Problem to search.

        Return None if the task passed, was not attempted, or is too long to search.
        """
        if task in self._passed:
            return None
        # The reference will stand in for the earlier tasks that failed, as it does in grading.
        broken = set(self._tasks[: self._tasks.index(task)]) - self._passed
        unparsed = self._unparsable_definitions(task, broken)
        names = {task, *(word for text in unparsed for word in re.findall(r"\w+", text))}
        own = self._statements_needed(names, broken | self._passed)
        editable = [step for step in own if _is_editable(step.node)]
        if unparsed:
            editable = [step for step in editable if not step.is_blank]
        elif self._code.is_stub(task) or not any(task in step.binds for step in editable):
            return None
        # A repair must not break a task that passed, and that shares a helper with this one.
        helpers = {name for s in editable if not isinstance(s.node, IMPORTS) for name in s.binds}
        helpers.discard(task)
        names |= {other for other in self._passed if helpers and helpers & self._own_names(other)}
        rest = [step for step in self._statements_needed(names, broken) if step not in editable]
        source = _joined([*map(self._source_of, editable), *unparsed])
        setup = _joined([ast.unparse(_without_docstring(step.node)) for step in rest])
        return Problem(task, source, setup) if len(source) <= MAX_SOURCE_LENGTH else None

    def right_code(self, task: str) -> str | None:
        """Return a passed task's function and helpers, for other repairs to borrow from.

        Return None if the task failed or its code is too long.
        """
        if task not in self._passed:
            return None
        steps = self._statements_needed({task}, set(self._tasks) - {task})
        source = _joined([self._source_of(step) for step in steps if _is_editable(step.node)])
        return source if len(source) <= MAX_SOURCE_LENGTH else None

    def _statements_needed(self, names: set[str], without: set[str]) -> list[Step]:
        """Return the statements that `names` depend on, not following the names in `without`."""
        every = [step for step in self._code.steps_for(names) if not self._imports_own_module(step)]
        found: set[Step] = set()
        while more := {s for s in every if (s.binds | s.fills) & (names - without)} - found:
            found |= (more := {step for step in more if self._is_needed(step)})
            if not more:
                break
            names = names.union(*(step.uses for step in more))
        return [step for step in every if step in found]

    def _own_names(self, task: str) -> set[str]:
        """Return the names that a task and its helpers define, leaving out other tasks."""
        steps = self._statements_needed({task}, set(self._tasks) - {task})
        return {name for step in steps for name in step.binds}

    def _imports_own_module(self, step: Step) -> bool:
        """Return whether a statement imports from one of the student's own modules.

        Such a module's code is included beside the notebook's, so the import is not needed.
        """
        return isinstance(step.node, ast.ImportFrom) and step.node.module in self._code.modules

    def _is_needed(self, step: Step) -> bool:
        """Return False for an import that everybody has, or a statement that is overruled.

        A statement is overruled if it binds a name whose last definition is another `def` or class.
        """
        if isinstance(step.node, IMPORTS):
            return ast.unparse(step.node) not in PRELUDE
        last = [self._code.definition(name) for name in step.binds]
        return all(s is step or not (s and isinstance(s.node, DEFINITIONS)) for s in last)

    def _unparsable_definitions(self, task: str, broken: set[str]) -> list[str]:
        """Return the text of the definitions that the task needs and that have syntax errors."""
        missing = [
            name
            for name in sorted(self._code.reach([task]) - broken)
            if self._code.definition(name) is None or self._code.is_stub(name)
        ]
        problems = filter(None, (self._code.problem_for([name]) for name in missing))
        return list(dict.fromkeys(problem.source.rstrip() for problem in problems))

    def _source_of(self, step: Step) -> str:
        """Return a statement as the student typed it, or unparsed if it can't be cut out."""
        node = step.node
        first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
        text = "\n".join(self._code.lines(step.cell)[first - 1 : node.end_lineno])
        # It may share its line with another statement, or hold one of IPython's magics.
        with contextlib.suppress(SyntaxError, ValueError):
            if ast.dump(ast.parse(text)) == ast.dump(ast.Module([node], [])):
                return text
        return ast.unparse(node)


def _is_editable(node: ast.stmt) -> bool:
    """Return whether a statement is a definition, an import or a constant.

    Only those are quick enough to run again for each candidate.
    """
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        calls = any(isinstance(part, ast.Call) for part in ast.walk(node))
        return isinstance(node.value, ast.Lambda) or not calls
    return isinstance(node, DEFINITIONS + IMPORTS)


def _without_docstring(node: ast.stmt) -> ast.stmt:
    """Return a function without its docstring, and any other statement as it is."""
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) and node.body[1:]:
        node = copy.copy(node)
        node.body = node.body[1:]
    return node


def _joined(texts: list[str]) -> str:
    """Join the distinct texts into one source, with two blank lines between them."""
    return "\n\n\n".join(dict.fromkeys(texts)) + "\n" * bool(texts)
