"""What is kept beside each autograded notebook, and whether it still holds."""

from pathlib import Path

import msgspec
from nbgrader.coursedir import CourseDirectory

from heldout.errors import Unreadable, UserError
from heldout.files import write_atomically
from heldout.gradebook.grade import Grade
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.nbgrader.converters import student_folder
from heldout.uploads.submission import read_file

RESULT_FILE = "result.json"
# `nbgrader submit` adds these, and releasing feedback needs them.
TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"
_RECEIPT_BYTES = 1000


def copy_receipts(source: Path, target: Path) -> None:
    """Nothing else is copied: formgrader would serve a student's HTML as its own."""
    for name in (TIMESTAMP, SECRET):
        if text := receipt(source / name):
            write_atomically(target / name, text)
        else:
            (target / name).unlink(missing_ok=True)


def receipt(path: Path) -> bytes:
    try:
        data = b"" if path.is_symlink() else read_file(path, path.name, _RECEIPT_BYTES)
    except Unreadable:
        return b""
    return data if data.isascii() else b""


def stored_result(course: CourseDirectory, student: str, assignment: str) -> Grade | None:
    path = student_folder(course, course.autograded_directory, student, assignment) / RESULT_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Grade) if path.exists() else None
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is not a result ({error}); move it away and grade again") from None


def current_result(course: CourseDirectory, student: str, frozen: FrozenAssignment) -> Grade:
    """Raises UserError unless the gradebook's scores are those that autograde would give now."""
    name = frozen.folder.name
    submitted = student_folder(course, course.submitted_directory, student, name)
    graded = student_folder(course, course.autograded_directory, student, name)
    result = stored_result(course, student, name)
    if result is None:
        why = "it has not been autograded"
    elif result.tests_version != frozen.version:
        why = "the tests or points have changed since it was autograded"
    elif submitted.exists() and receipt(submitted / TIMESTAMP) != receipt(graded / TIMESTAMP):
        why = "another submission has been collected since it was autograded"
    else:
        return result
    raise UserError(f"{why}; run: nbgrader autograde {name}")
