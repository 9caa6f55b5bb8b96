"""What is kept beside each autograded notebook, and whether it still holds."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from nbgrader.coursedir import CourseDirectory

from heldout.encoding import english_json, from_json, packed_json
from heldout.errors import Unreadable, UserError, too_new
from heldout.files import write_atomically
from heldout.gradebook.grade import RESULT_FORMAT, Grade
from heldout.grading.assignment import FrozenAssignment, digest
from heldout.grading.reading import Reading
from heldout.grading.run import Run
from heldout.grading.submission import read
from heldout.notebook.model import Work
from heldout.platforms.nbgrader.converters import student_folder
from heldout.platforms.nbgrader.settings import read_settings
from heldout.uploads.submission import Submission, read_file, read_submission

RESULT_FILE = "result.json"  # the Grade whose scores are in nbgrader's gradebook
RECORD_FILE = "record.json"
RECORD_FORMAT = 1
# `nbgrader submit` adds these, and releasing feedback needs them.
TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"
_RECEIPT_BYTES = 1000

_Kept = TypeVar("_Kept", "Provenance", Grade)


class Provenance(msgspec.Struct, kw_only=True):
    """What a result was made from. Results of heldout 0.1 have none."""

    format: int = RECORD_FORMAT
    files: str = ""  # a digest of the submitted folder; empty while a result is being written
    run: Run | None = None  # kept so that points can change with no code run
    run_key: str = ""  # a digest of all that the run depends on
    seen: dict[str, str] = {}  # for each item, a digest of what a marker sees
    result: Grade | None = None  # with its messages, unless its notebook is in English


class _Versioned(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Submitted:
    """A student's submitted folder, as it is now."""

    submission: Submission | Unreadable

    @classmethod
    def at(cls, folder: Path) -> "Submitted":
        try:
            return cls(read_submission([folder]))
        except Unreadable as reason:
            return cls(reason)

    def digest(self) -> str:
        if isinstance(self.submission, Unreadable):
            return digest(str(self.submission))
        contents = [
            (name, hashlib.sha256(data).digest() if isinstance(data, bytes) else str(data))
            for name, data in self.submission.files
        ]
        return digest(contents, length=32)

    def read(self, frozen: FrozenAssignment) -> tuple[Reading, Work | None]:
        if isinstance(self.submission, Unreadable):
            return Reading("unreadable", self.submission.reason), None
        return read(frozen, self.submission)


class Autograded:
    """One assignment's results, for every student."""

    def __init__(self, course: CourseDirectory, frozen: FrozenAssignment) -> None:
        self.course, self.frozen, self.name = course, frozen, frozen.folder.name
        settings = read_settings(Path(course.root))
        self.held = settings.holds(self.name, frozen.version)
        # None for an assignment that heldout 0.1 set up: it did not note the version.
        self._version = settings.versions.get(self.name) if self.held else frozen.version

    def submitted(self, student: str) -> Path:
        return student_folder(self.course, self.course.submitted_directory, student, self.name)

    def autograded(self, student: str) -> Path:
        return student_folder(self.course, self.course.autograded_directory, student, self.name)

    def result(self, student: str) -> Grade | None:
        return _load(self.autograded(student) / RESULT_FILE, Grade)

    def record(self, student: str) -> Provenance | None:
        return _load(self.autograded(student) / RECORD_FILE, Provenance)

    def save(self, student: str, stored: Provenance | Grade) -> None:
        file = RECORD_FILE if isinstance(stored, Provenance) else RESULT_FILE
        encode = packed_json if isinstance(stored, Provenance) else english_json
        write_atomically(self.autograded(student) / file, encode(stored))

    def current_result(self, student: str) -> Grade:
        """Raises UserError unless the gradebook's scores are for today's files and tests."""
        result, record = self.result(student), self.record(student)
        if result is None or (record and not record.files):
            why = "it has not been autograded"
        elif self._version not in (None, result.tests_version):
            why = "the tests or points have changed since it was autograded"
        elif self._replaced(student, result, record):
            why = "the submitted files have changed since it was autograded"
        else:
            return (record and record.result) or result
        raise UserError(f"{why}; run: nbgrader autograde {self.name}")

    def _replaced(self, student: str, result: Grade, record: Provenance | None) -> bool:
        folder = self.submitted(student)
        if not folder.exists():  # archiving the files takes no grade away
            return False
        if record:
            return Submitted.at(folder).digest() != record.files
        if receipt(folder / TIMESTAMP) != receipt(self.autograded(student) / TIMESTAMP):
            return True
        return Submitted.at(folder).read(self.frozen)[0].sha256 != result.sha256


def _load(path: Path, kind: type[_Kept]) -> _Kept | None:
    """None if it is absent or damaged, since autograde makes it anew."""
    newest = RECORD_FORMAT if kind is Provenance else RESULT_FORMAT
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Versioned).format > newest:
            raise too_new(path)
        return from_json(data, kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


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
