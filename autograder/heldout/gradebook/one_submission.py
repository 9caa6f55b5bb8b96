"""Grading one submission with no gradebook, for the platforms that keep their own records."""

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
    """Grade the one submission that `paths` make up. A failure is a status, never an exception."""
    reading, work = read_paths(frozen, paths)
    return score(frozen.points, reading, run_work(frozen, runner, work) if work else None)


def read_paths(frozen: FrozenAssignment, paths: Sequence[Path]) -> tuple[Reading, Work | None]:
    """Return a submission's reading, and its work or None if it can't be graded. Never raises."""
    try:
        submission = read_submission(paths)
    except Unreadable as error:
        return Reading("unreadable", error.reason), None
    return read(frozen, submission)
