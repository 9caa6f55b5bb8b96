"""One submission to one grade, for the platforms that keep their own records."""

from collections.abc import Sequence
from pathlib import Path

from heldout.errors import Unreadable
from heldout.gradebook.grade import Grade
from heldout.gradebook.scoring import score
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.reading import Reading
from heldout.grading.submission import read, run_work
from heldout.notebook.model import Work
from heldout.runner.session import Runner
from heldout.uploads.submission import read_submission


def grade_paths(frozen: FrozenAssignment, runner: Runner, paths: Sequence[Path]) -> Grade:
    """`paths` together are one submission. Never raises."""
    reading, work = read_paths(frozen, paths)
    return score(frozen.points, reading, run_work(frozen, runner, work) if work else None)


def read_paths(frozen: FrozenAssignment, paths: Sequence[Path]) -> tuple[Reading, Work | None]:
    """Never raises. There is no work if the submission can't be graded."""
    try:
        submission = read_submission(paths)
    except Unreadable as error:
        return Reading("unreadable", error.reason), None
    return read(frozen, submission)
