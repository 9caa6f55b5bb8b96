"""Loading the stored reading, run and files that a grading refers to."""

from heldout.encoding import from_json
from heldout.errors import Unreadable
from heldout.gradebook.attempts import Attempt, Grading
from heldout.gradebook.database import Gradebook
from heldout.gradebook.editions import read_edition
from heldout.gradebook.grade import Grade
from heldout.gradebook.scoring import score
from heldout.gradebook.submissions import stored_submission
from heldout.grading.reading import Reading
from heldout.grading.run import Run
from heldout.notebook.model import Work
from heldout.notebook.work import read_work
from heldout.uploads.submission import Submission
from heldout.uploads.wanted import WantedWork

# What was handed in, and what the grader looked for in it.
GradedFiles = tuple[Submission, WantedWork] | None


def stored_reading(book: Gradebook, number: int) -> Reading:
    body = book.value("SELECT body FROM readings WHERE id = ?", number)
    return from_json(body, Reading)


def stored_run(book: Gradebook, number: int | None) -> Run | None:
    body = book.value("SELECT body FROM runs WHERE id = ?", number)
    return from_json(body, Run) if body else None


def old_result(book: Gradebook, number: int) -> bytes:
    """Return the JSON of a result that predates the gradebook, byte for byte."""
    return bytes(book.value("SELECT body FROM old_results WHERE id = ?", number))


def automatic_grade(book: Gradebook, grading: Grading) -> Grade:
    """Return the grade that the grader gave, before any person's decision."""
    if grading.old_result:
        grade = from_json(old_result(book, grading.old_result), Grade)
        grade.max_total = grade.max_score + sum(item.max_score for item in grade.written)
        return grade
    assert grading.edition and grading.reading
    points = read_edition(book, grading.edition).points
    return score(points, stored_reading(book, grading.reading), stored_run(book, grading.run))


def stored_work(book: Gradebook, attempt: Attempt) -> Work | None:
    """Return the graded notebook, read again from its bytes. An old result gives None."""
    return work_in(graded_files(book, attempt))


def graded_files(book: Gradebook, attempt: Attempt) -> GradedFiles:
    """Return an attempt's files and what the grader looked for, or None if no file was graded."""
    grading = attempt.grading
    if not (attempt.submission and grading and grading.edition and grading.sha256):
        return None
    return stored_submission(book, attempt.submission), read_edition(book, grading.edition).wanted


def work_in(files: GradedFiles) -> Work | None:
    """Read the notebook in `files`: the slow half of `stored_work`, which needs no gradebook."""
    try:
        return read_work(*files) if files else None
    except Unreadable:  # by a later release's rules
        return None
