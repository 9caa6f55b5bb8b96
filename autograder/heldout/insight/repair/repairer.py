"""The search's interface: a problem goes in, and a repair comes out."""

import ast
import contextlib
import warnings
from collections.abc import Mapping, Sequence

from heldout.course.names import names_bound
from heldout.errors import Unreadable
from heldout.grading.assignment import FrozenAssignment, digest
from heldout.grading.batches import Batch, all_passed, run_batches
from heldout.insight.repair.bench import Bench, open_process, tasks_called
from heldout.insight.repair.changes import changes_of, label_of
from heldout.insight.repair.donors import MAX_LINES
from heldout.insight.repair.layout import write_into_source
from heldout.insight.repair.lines import lines_of, parse, source_lines
from heldout.insight.repair.material import Redraw, TaskMaterial
from heldout.insight.repair.model import Change, Problem, Repair
from heldout.insight.repair.search import FoundRepair, Search
from heldout.insight.repair.syntax import parsable_versions
from heldout.notebook.program import compile_cell_statement
from heldout.runner.process import Process, Source
from heldout.runner.session import Runner
from heldout.values.case import Case

# Raise this when the search changes, so that stored repairs are searched for again.
SEARCH_VERSION = 4

__all__ = ["SEARCH_VERSION", "Redraw", "Repairer"]

_MAX_CHECKED = 3  # the most repairs of one function that get the final check


class Repairer:
    """A finder of repairs for one assignment, which takes one problem after another.

    `classmates` holds right code for each task. A problem's repair does not depend on their order,
    nor on which problems came before it.
    """

    def __init__(
        self,
        frozen: FrozenAssignment,
        runner: Runner,
        classmates: Mapping[str, Sequence[str]],
        redraw: Redraw,
    ) -> None:
        self._frozen, self._runner = frozen, runner.suited_to(frozen.needs)
        self._classmates, self._redraw = classmates, redraw
        self._materials: dict[str, TaskMaterial] = {}

    def repair(self, problem: Problem) -> Repair:
        """Search for a repair. If there is none, the result may still name a faulty line."""
        try:
            return self._repair(problem)
        except (Unreadable, RecursionError):  # it breaks every process, or is nested very deeply
            return Repair(problem.source)

    def passes(self, problem: Problem, source: str, cases: Sequence[Case]) -> bool:
        """Return whether `source` passes the task's frozen cases and `cases`, in a fresh process.

        They run as the grader runs them. Passed tasks that may share a helper must still pass too.
        """
        batches = [*self._frozen.batches[problem.task], Batch(list(cases))]
        seconds = self._frozen.task_seconds
        for other in self._tasks_sharing_helpers(problem):
            groups = self._frozen.suite.tasks[self._frozen.tasks.index(other)].groups
            batches += [Batch(group.cases) for group in groups if not group.uses]
        with self._open_process(problem, source, _compiled_statements(source)) as process:
            return all(all_passed(run_batches(process, [batch], seconds)[0]) for batch in batches)

    def _tasks_sharing_helpers(self, problem: Problem) -> list[str]:
        """Return the student's passed tasks that a change to a helper might break."""
        has_helpers = len(_parsed_statements(problem.source)) > 1
        given = {name for node in _parsed_statements(problem.setup) for name in names_bound(node)}
        return [task for task in self._frozen.tasks if task in given and has_helpers]

    def _material(self, name: str) -> TaskMaterial:
        """Return a task's cases and right solutions, which are prepared on first use."""
        if name not in self._materials:
            task = self._frozen.suite.tasks[self._frozen.tasks.index(name)]
            classmates = self._classmates.get(name, [])
            material = TaskMaterial(self._frozen, self._runner, task, classmates, self._redraw)
            self._materials[name] = material
        return self._materials[name]

    def _open_process(self, problem: Problem, source: str, statements: list[Source]) -> Process:
        """Return a confined process that loads the problem's setup and then `statements`.

        The reference stands in for the other tasks, unless the student's own are given.
        """
        code = f"{problem.setup}\n{source}"
        wanted = self._material(problem.task).stood_in
        wanted = wanted + tasks_called(self._frozen, problem.task, [code])
        own = {name for node in _parsed_statements(code) for name in names_bound(node)}
        stood_in = [name for name in dict.fromkeys(wanted) if name not in own]
        # Either may need the other to have run first, so the source comes before and after.
        first = _compiled_statements(source) if problem.setup else []
        statements = [*first, *_compiled_statements(problem.setup), *statements]
        return open_process(self._frozen, self._runner, statements, stood_in)

    def _repair(self, problem: Problem) -> Repair:
        """Fix any syntax errors, search, and return the best repair that passes unseen cases."""
        material, versions = self._material(problem.task), parsable_versions(problem.source)
        if not versions or not material.cases:
            return Repair(problem.source)
        for source, syntax_fixes in versions:
            if syntax_fixes and self.passes(problem, source, material.unseen):
                return _build_repair(
                    problem, source, syntax_fixes, FoundRepair(lines_of(source), 0, "none")
                )
        source, syntax_fixes = versions[0]
        lines = lines_of(source)
        if not 0 < len(lines) <= MAX_LINES:
            return Repair(problem.source)
        with self._open_process(problem, source, [material.probe]) as process:
            search = Search(material, Bench(process, material.cases, material.effort), lines)
            for found in search.run()[:_MAX_CHECKED]:
                if self.passes(problem, write_into_source(source, found.lines), material.unseen):
                    return _build_repair(problem, source, syntax_fixes, found)
            faulty = search.faulty_line()
        return Repair(
            problem.source, astray=None if faulty is None else _line_numbers(source)[faulty]
        )


def _parsed_statements(source: str) -> list[ast.stmt]:
    """Return the top-level statements of `source`, or none if it does not parse."""
    tree = parse(source)
    return tree.body if tree else []


def _compiled_statements(source: str) -> list[Source]:
    """Compile each top-level statement of `source`, and leave out those that don't compile."""
    statements: list[Source] = []
    for node in _parsed_statements(source):
        with contextlib.suppress(SyntaxError), warnings.catch_warnings():  # a stray `break`, say
            warnings.simplefilter("ignore")
            statements.append(compile_cell_statement(node, 1))
    return statements


def _line_numbers(source: str) -> list[int]:
    """Return the line number in `source` at which each of the search's lines begins."""
    return [source.count("\n", 0, line.start) + 1 for line in source_lines(source)]


def _build_repair(
    problem: Problem, source: str, syntax_fixes: list[Change], found: FoundRepair
) -> Repair:
    """Return `found` as a Repair, with its new source, changes, grouping key and label.

    `source` is the problem's source after the `syntax_fixes`.
    """
    lines = lines_of(source)
    changes = syntax_fixes + changes_of(lines, found.lines, _line_numbers(source))
    key = digest(sorted({(change.kind, change.old, change.new) for change in changes}))
    after = write_into_source(source, found.lines)
    return Repair(problem.source, after, changes, key, label_of(changes), found.origin)
