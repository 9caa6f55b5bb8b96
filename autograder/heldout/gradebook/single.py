"""One submission to one grade, for the platforms that keep their own records."""

from collections.abc import Sequence
from pathlib import Path

from heldout.errors import Unreadable
from heldout.gradebook.grade import Grade
from heldout.gradebook.scoring import score, ungraded
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.submission import read, run_work
from heldout.runner.session import Runner
from heldout.uploads.submission import read_submission


def grade_paths(frozen: FrozenAssignment, runner: Runner, paths: Sequence[Path]) -> Grade:
    """`paths` together are one submission. Never raises."""
    try:
        submission = read_submission(paths)
    except Unreadable as error:
        return ungraded(frozen.points, "unreadable", str(error))
    reading, work = read(frozen, submission)
    return score(frozen.points, reading, run_work(frozen, runner, work) if work else None)
