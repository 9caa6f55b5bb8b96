"""The two steps that every adapter takes: read a submission, then run the work in it."""

from heldout.errors import Unreadable
from heldout.grading.answers import find_written
from heldout.grading.assignment import FrozenAssignment, digest, engine_version
from heldout.grading.reading import Reading
from heldout.grading.run import Run
from heldout.grading.tasks import grade_tasks
from heldout.notebook.model import Work
from heldout.notebook.work import read_work
from heldout.runner.session import Runner
from heldout.uploads.submission import Submission


def read(frozen: FrozenAssignment, submission: Submission) -> tuple[Reading, Work | None]:
    """Never raises. There is no work if the submission can't be graded."""
    try:
        work = read_work(submission, frozen.wanted)
        written = find_written(work.cells, frozen.texts.starter)
    except Unreadable as error:
        return Reading("unreadable", str(error)), None
    except Exception as error:
        return Reading("error", _failure(error)), None
    notes = list(work.notes)
    return Reading("graded", None, work.file, work.sha256, _code_digest(work), notes, written), work


def _code_digest(work: Work) -> str:
    """Prose is left out, but each cell keeps its place, since messages count cells."""
    return digest([cell.source if cell.kind == "code" else "" for cell in work.cells], length=32)


def run_work(frozen: FrozenAssignment, runner: Runner, work: Work) -> Run:
    """Never raises."""
    try:
        run = grade_tasks(frozen, runner, work)
    except Unreadable as error:
        run = Run("unreadable", str(error))
    except Exception as error:
        run = Run("error", _failure(error))
    run.engine = engine_version()
    return run


def _failure(error: Exception) -> str:
    return f"the grader failed: {error!r}"[:500]
