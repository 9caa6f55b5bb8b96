"""Taking one student's notebooks through the instructor's tests.

Where there are hidden tests, each notebook runs twice. The first run has only the public tests, and
gives all the text that the student sees at once. The second has them all, and gives the score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from types import CodeType

import msgspec

from heldout.course.cell_tests import CellCase, CellTest, TestedNotebook
from heldout.course.imported import RELEASE
from heldout.grading.cell_tests.failures import CaseReport, describe_failure
from heldout.grading.cell_tests.scripts import PreparedCase, prepare_tests
from heldout.grading.code import MAX_SHOWN_LENGTH
from heldout.grading.reasons import MAX_NOTES
from heldout.grading.run import NOT_REACHED, Check, GroupRun, TaskRun
from heldout.kit.answers import paragraph_digest
from heldout.kit.layout import line_up, notebook_label, split_notebooks
from heldout.messages import say
from heldout.notebook.magics import python_of_cell
from heldout.notebook.model import Cell, Work, place_of
from heldout.notebook.program import parse_program
from heldout.runner import limits
from heldout.runner.paired.pair import PairSettings, Turn, run_turns
from heldout.runner.session import Runner
from heldout.supported.needs import Limits
from heldout.values.call import Outcome, message_without_stop
from heldout.values.diff import Diff
from heldout.values.signatures import Signature, signatures_digest

MAX_OWN_BYTES, MAX_OWN_FILES = 8 * 2**20, 100  # of the student's files beside the notebook

_NOT_ATTEMPTED = "not attempted"
_CUT_OFF = Outcome(NOT_REACHED, message=say("was not run, because the time for grading ran out"))


@dataclass
class CaseResult:
    """How one case of a test went: the share of its points earned, and why it failed, if it did."""

    report: CaseReport
    share: float = 1.0  # of the case's points
    cause: str = ""  # as for a TaskRun
    diff: Diff | None = None
    signature: Signature = ("", 0.0)


@dataclass
class NotebookRun:
    """One run of one notebook."""

    results: dict[int, CaseResult] = field(default_factory=dict)  # by the id of the case
    failures: dict[int, str] = field(default_factory=dict)  # a sentence by the cell's number


@dataclass
class _Plan:
    """A student's notebook, ready to run."""

    cells: list[Cell]  # with the locked ones that were put back at the end
    order: list[int | CellTest]  # the number of a cell, or a test
    code: dict[int, list[CodeType]]
    problems: dict[int, str]  # a syntax error by the cell's number
    answers: dict[str, list[int]]  # the student's own code cells that lead up to each test


class CellTests:
    """An assignment's test cells, prepared once for a class.

    If the assignment `is_imported`, `files` are keyed by their paths in its folder, and students
    get only the released ones. Otherwise students and tests both get all of them.
    """

    def __init__(
        self,
        notebooks: Sequence[TestedNotebook],
        files: Mapping[str, bytes],
        allowed: Limits,
        is_imported: bool,
    ) -> None:
        self.notebooks, self._limits, self._is_imported = notebooks, allowed, is_imported
        self._given = self._test_files = dict(files)
        if is_imported:
            named = [(path.partition("/"), data) for path, data in sorted(files.items())[::-1]]
            self._given = {name: data for (part, _, name), data in named if part == RELEASE}
            self._test_files = {name: data for (_, _, name), data in named}

    @cached_property
    def prepared(self) -> dict[tuple[str, bool], dict[str, list[PreparedCase]]]:
        """Return each test's compiled cases, by notebook file and whether hidden lines are in."""
        return {
            (notebook.file, hidden): prepare_tests(notebook, hidden)
            for notebook in self.notebooks
            for hidden in (False, True)
        }

    def own_files(self, work: Work) -> dict[str, bytes]:
        """Return the files beside the student's notebook that any code or test names."""
        cases = (case for notebook in self.notebooks for t in notebook.tests for case in t.cases)
        code = "\n".join(
            [*(c.source for c in work.cells if c.kind == "code"), *(c.source for c in cases)]
        )
        code += "".join(
            c.source for f in work.other_files if f.name.endswith(".py") for c in f.cells
        )
        first = work.file.partition(".ipynb, ")[0]
        folder, files, room = first[: first.rfind("/") + 1], dict[str, bytes](), MAX_OWN_BYTES
        for file in sorted(work.other_files, key=lambda file: (len(file.data or b""), file.name)):
            path = PurePosixPath(file.name.removeprefix(folder))
            is_safe = not path.is_absolute() and ".." not in path.parts and len(str(path)) < 200
            taken = [*map(PurePosixPath, [*self._given, *files])]
            is_free = not any(path.is_relative_to(p) or p.is_relative_to(path) for p in taken)
            is_named = PurePosixPath(path.parts[0]).stem in code if path.parts else False
            fits = file.data is not None and len(file.data) <= room and len(files) < MAX_OWN_FILES
            if is_safe and is_free and is_named and fits and path.suffix != ".ipynb":
                files[str(path)] = file.data or b""
                room -= len(files[str(path)])
        return files

    def grade(self, runner: Runner, work: Work, deadline: float) -> tuple[list[TaskRun], list[str]]:
        """Return a run of each test that is a task, and the notes for the student."""
        spans = split_notebooks(work.cells, notebook_label(self.notebooks[0].file))
        tasks, notes, files, is_blank = list[TaskRun](), list[str](), self.own_files(work), True
        for notebook in self.notebooks:
            tests = [test for test in notebook.tests if not test.is_manual]
            span = spans.get(notebook_label(notebook.file))
            if span is None:
                reason = say("{name} was not handed in.", name=notebook.file)
                tasks += [
                    TaskRun(t.name, Check(False, reason), detail=reason, group=_NOT_ATTEMPTED)
                    for t in tests
                ]
                continue
            plan = _plan(notebook, [work.cells[n] for n in span])
            is_blank = is_blank and not any(plan.answers.values())
            public = whole = self._run(runner, notebook, plan, files, False, deadline)
            if any(case.hidden_lines for test in notebook.tests for case in test.cases):
                whole = self._run(runner, notebook, plan, files, True, deadline)
            cell_errors = public.failures | plan.problems
            tasks += [_task_run(test, plan, public, whole, cell_errors) for test in tests]
            own = {number for numbers in plan.answers.values() for number in numbers}
            said = [text for number, text in sorted(cell_errors.items()) if number in own]
            is_one = len(self.notebooks) == 1
            notes += said if is_one else [say("{a}: {b}", a=notebook.file, b=text) for text in said]
        for task in tasks if is_blank else ():  # even one that passes with no work
            task.group = _NOT_ATTEMPTED
        return tasks, notes[:MAX_NOTES]

    def try_cells(
        self, runner: Runner, notebook: TestedNotebook, solved: bool, hidden: bool = True
    ) -> NotebookRun:
        """Run the instructor's own notebook, solved or as it is released."""
        cells = [
            Cell(cell.kind, cell.solved_source if solved else cell.source, label=cell.label)
            for cell in notebook.cells
            if cell.kind
        ]
        return self._run(runner, notebook, _plan(notebook, cells), {}, hidden, float("inf"))

    def _run(
        self,
        runner: Runner,
        notebook: TestedNotebook,
        plan: _Plan,
        files: dict[str, bytes],
        hidden: bool,
        deadline: float,
    ) -> NotebookRun:
        """Run a notebook's cells and tests in order, with or without the tests' hidden lines."""
        seeding, steps = _seeding_code(notebook), list[tuple[int | PreparedCase | None, Turn]]()
        for entry in plan.order:
            if isinstance(entry, int):
                steps += [(entry, [*seeding, *plan.code[entry]])] if entry in plan.code else []
                continue
            for case in self.prepared[notebook.file, hidden][entry.name]:
                steps += [(None, seeding)] if notebook.seed_variable else []
                steps += [(case, case.script), *((None, [code]) for code in case.afterwards)]
        numbered = [(n, cell) for n, cell in enumerate(plan.cells, 1) if cell.kind == "code"]
        setting = PairSettings(
            student_files=files | self._given,
            test_files=self._test_files,
            given_files=list(self._given),
            sources={f"<cell {n}>": python_of_cell(cell.source) for n, cell in numbered},
            cell_seconds=self._limits.statement_seconds or limits.STATEMENT_SECONDS,
            test_seconds=self._limits.task_seconds or limits.TASK_SECONDS,
            is_jupyter=self._is_imported,
        )
        outcomes = run_turns(runner, setting, [turn for _, turn in steps], deadline)
        run = NotebookRun()
        for index, (what, _) in enumerate(steps):
            outcome = outcomes.get(index, _CUT_OFF)
            if isinstance(what, PreparedCase):
                run.results[id(what.case)] = _case_result(what, outcome, plan)
            elif what and outcome.kind not in ("returned", NOT_REACHED):
                run.failures[what] = _cell_failure(what, outcome)
        return run


def _plan(notebook: TestedNotebook, cells: list[Cell]) -> _Plan:
    """Return the order in which to run a student's cells and the instructor's tests.

    A student's copy of a test, or changed copy of a locked cell, gives way to the instructor's.
    """
    plan = _Plan(list(cells), [], {}, {}, {})
    tests = {paragraph_digest(cell.source) for cell in notebook.cells if cell.test}
    own, is_tested = list[int](), False
    for slot in line_up(cells, notebook.landmarks):
        given = None if slot.given is None else notebook.cells[slot.given]
        is_replaced = given and given.kind == "code" and given.role in ("test", "locked")
        if slot.cell is not None and cells[slot.cell].kind == "code":
            is_copy = paragraph_digest(cells[slot.cell].source) in tests
            if not is_copy and not (is_replaced and (slot.is_certain or not slot.is_own)):
                if is_tested and (slot.is_own or (given and given.role == "answer")):
                    own, is_tested = [], False
                own = own + [slot.cell + 1] * slot.is_own
                plan.order.append(slot.cell + 1)
        if given and given.test:
            plan.order.append(given.test)
            plan.answers[given.test.name], is_tested = own, True
        elif given and given.role == "locked" and given.kind == "code":
            if slot.cell is not None and cells[slot.cell].source == given.source:
                plan.order.append(slot.cell + 1)
            else:
                plan.cells.append(Cell("code", given.source))
                plan.order.append(len(plan.cells))
    running = {entry for entry in plan.order if isinstance(entry, int)}
    program = parse_program(
        [c if n in running else Cell("raw", "") for n, c in enumerate(plan.cells, 1)]
    )
    for statement in program.statements:
        plan.code.setdefault(statement.cell, []).append(statement.code)
    plan.problems = {problem.cell: problem.message for problem in program.problems[::-1]}
    return plan


def _seeding_code(notebook: TestedNotebook) -> list[CodeType]:
    """Return the code that sets the notebook's seed variable or seeds the generators, if any."""
    if notebook.seed is None:
        return []
    both = "; ".join(
        f"__import__({m!r}, fromlist=['_']).seed({notebook.seed})"
        for m in ("random", "numpy.random")
    )
    source = f"{notebook.seed_variable} = {notebook.seed}" if notebook.seed_variable else both
    return [compile(source, "<seed>", "exec")]


def _cell_failure(number: int, outcome: Outcome) -> str:
    """Return a sentence for the student that says how a cell failed."""
    what = message_without_stop(outcome)
    if outcome.kind != "raised":
        return say("Cell {number} {what}, and was left out.", number=number, what=what)
    if outcome.file != f"<cell {number}>":
        return say("Cell {number} {what}.", number=number, what=what)
    place = place_of("", number, outcome.line)
    return say("The statement at {place} {what}.", place=place, what=what)


def _case_result(prepared: PreparedCase, outcome: Outcome, plan: _Plan) -> CaseResult:
    """Turn the outcome of one case into its share of the points, with a diff if it failed."""
    name, points = prepared.test.name, prepared.case.points
    if outcome.kind != "returned":
        diff = Diff(name, [], outcome.kind, outcome.message, "")
        return CaseResult(CaseReport(), 0.0, outcome.kind, diff, (outcome.kind, 0.0))
    report = msgspec.convert(outcome.value, CaseReport)
    if not report.error:
        if report.score is None or not 0 <= report.score < points:
            return CaseResult(report)
        message = say("it earns {score:g} of {points:g} points", score=report.score, points=points)
        diff = Diff(name, [], "value", message, "")
        return CaseResult(report, report.score / points, "", diff, ("score", report.score))
    first, last = next((s for s in prepared.spans if s[0] <= report.line <= s[1]), (1, 0))
    around = prepared.source.split("\n")[
        max(first, report.line - 10) - 1 : min(last, report.line + 10)
    ]
    statement = "\n".join(line[:300] for line in around)
    diff, (label, number) = describe_failure(name, report, statement, prepared.comparisons)
    sources = {f"<cell {n}>": cell.source for n, cell in enumerate(plan.cells, 1)}
    file, line = report.place
    if 0 < line <= len(lines := sources.get(file, "").split("\n")) and file in sources:
        start = max(0, line - 10)
        code = "\n".join(text[:200] for text in lines[start : line + 3])
        diff = replace(diff, code=code, line=line - start)
    cause = {"AssertionError": "", "MemoryError": "out of memory"}.get(report.error[0], "raised")
    return CaseResult(report, 0.0, cause, diff, (f"{report.line} {label}", number))


def _task_run(
    test: CellTest,
    plan: _Plan,
    public: NotebookRun,
    whole: NotebookRun,
    cell_errors: dict[int, str],
) -> TaskRun:
    """Combine a test's results into a TaskRun: its check from `public`, its points from `whole`.

    `cell_errors` says what went wrong in each of the student's cells, by the cell's number.
    """

    def failed(run: NotebookRun, cases: list[CellCase]) -> list[tuple[CellCase, CaseResult]]:
        ran = ((case, run.results[id(case)]) for case in cases if id(case) in run.results)
        return [(case, result) for case, result in ran if result.share < 1]

    check, groups = Check(True), []
    for case, result in failed(public, test.cases)[:1]:
        check = Check(False, "", result.diff, case.hint)
    for cases in test.groups:
        worst = min((r for _, r in failed(whole, cases)), key=lambda r: r.share, default=None)
        groups.append(GroupRun("failed", worst.diff, worst.share) if worst else GroupRun("passed"))
    run = TaskRun(test.name, check, groups)
    if run.passed:
        return run
    results, own = [result for _, result in failed(whole, test.cases)], plan.answers[test.name]
    signatures = [whole.results[id(c)].signature for c in test.cases if id(c) in whole.results]
    run.cause = next(filter(None, (result.cause for result in results)), "")
    run.group = f"unknown-{signatures_digest(signatures)}"
    run.code = "\n\n\n".join(plan.cells[number - 1].source for number in own)[:MAX_SHOWN_LENGTH]
    run.detail = next((cell_errors[number] for number in own if number in cell_errors), "")
    check.message = "" if check.passed else run.detail
    if any(result.cause == NOT_REACHED for result in results):
        run.cause = run.group = NOT_REACHED
    elif not own:
        run.cause, run.group, run.detail = (
            "",
            _NOT_ATTEMPTED,
            say("Not attempted: the stub is unchanged."),
        )
    return run
