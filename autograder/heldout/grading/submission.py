"""The two steps that every adapter takes: read a submission, then run the work in it."""

import math
import re
from itertools import chain

from heldout.errors import Unreadable, UserError
from heldout.grading.answers import find_written
from heldout.grading.assignment import FrozenAssignment, digest, engine_version
from heldout.grading.code import defined_outside_code_cells
from heldout.grading.reading import Reading
from heldout.grading.run import Run
from heldout.grading.tasks import grade_tasks
from heldout.locales import ENGLISH
from heldout.messages import say
from heldout.notebook.model import Work
from heldout.notebook.work import read_work
from heldout.runner.session import DeadlinePassed, Runner
from heldout.uploads.submission import Submission

# kit.start("hw3_learning_theory", language="zh"), however a formatter has laid it out.
_START = re.compile(
    r"""(?m)^[ \t]*kit\.start\([^(),]{0,200}(?:,\s*(?:language\s*=\s*)?["'](\w+))?"""
)


def read(frozen: FrozenAssignment, submission: Submission) -> tuple[Reading, Work | None]:
    """Find the file to grade and the written answers in a submission, without running it.

    This never raises. If the submission can't be graded, the Reading says why and the Work is None.
    """
    try:
        work = read_work(submission, frozen.wanted)
        written = find_written(work.cells, frozen.texts.starter, work.other_files)
    except Unreadable as error:
        return Reading("unreadable", error.reason), None
    except Exception as error:
        return Reading("error", _failure(error)), None
    code, notes = _code_digest(frozen, work), list(work.notes)
    language = _language(frozen, work)
    return Reading("graded", None, work.file, work.sha256, code, notes, written, language), work


def _language(frozen: FrozenAssignment, work: Work) -> str:
    """Return the language that the notebook's `kit.start` call names, or else English.

    It is read from the code, since code survives every export and metadata does not. With no such
    call at all, it is the language that the assignment was released in.
    """
    cells = chain(work.cells, *(file.cells for file in work.other_files))
    code = (cell.source for cell in cells if cell.kind == "code")
    start = next(filter(None, map(_START.search, code)), None)
    if not start:
        return frozen.language
    return start[1] if start[1] in frozen.texts.translations else ENGLISH


def _code_digest(frozen: FrozenAssignment, work: Work) -> str:
    """Return a digest of all that a Run depends on in a student's work.

    Prose is left out, but each cell keeps its place, since messages count cells.
    """
    cells = [cell.source if cell.kind == "code" else cell.kind for cell in work.cells]
    misplaced = defined_outside_code_cells(work.cells, [*frozen.tasks, *frozen.keys])
    modules = [(module.name, module.file, module.source) for module in work.modules]
    if frozen.suite.notebooks:  # every cell affects where the test cells are placed
        cells = [f"{cell.label}:{cell.kind}:{cell.source}" for cell in work.cells]
        return digest(cells, modules, frozen.cell_tests.own_files(work), length=32)
    return digest(cells, misplaced, modules, length=32)


def run_work(
    frozen: FrozenAssignment, runner: Runner, work: Work, deadline: float | None = None
) -> Run:
    """Run a student's work on the assignment's cases and tests, and return the Run.

    This never raises. Tasks that are unfinished at `deadline`, a value of `time.monotonic()`, are
    "not reached".
    """
    try:
        if frozen.mismatch:  # it could earn another score here
            raise UserError(f"grading {frozen.mismatch}")
        runner = runner.suited_to(frozen.needs)
        end = math.inf if deadline is None else deadline
        run = Run("graded") if frozen.folder.is_imported else grade_tasks(frozen, runner, work, end)
        if frozen.suite.notebooks:
            tasks, notes = frozen.cell_tests.grade(runner, work, end)
            run.tasks, run.notes = run.tasks + tasks, run.notes or list(notes)
    except Unreadable as error:
        run = Run("unreadable", error.reason)
    except DeadlinePassed:
        run = Run("error", say("the time for grading ran out while the code was being loaded"))
    except Exception as error:
        run = Run("error", _failure(error))
    run.engine, run.environment = engine_version(), runner.environment
    return run


def _failure(error: Exception) -> str:
    """Return the message for an error that is the grader's own failure."""
    why = str(error) if isinstance(error, UserError) else repr(error)
    return say("the grader failed: {why}", why=why[:480])
