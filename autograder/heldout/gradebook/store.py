"""The folder that a class is graded into."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from heldout.errors import UserError, unknown
from heldout.files import file_stem, write_atomically
from heldout.gradebook.grade import RESULT_FORMAT, Grade


class _Versioned(msgspec.Struct):
    format: int


def read_result(path: Path) -> Grade:
    data = path.read_bytes()
    try:
        if msgspec.json.decode(data, type=_Versioned).format > RESULT_FORMAT:
            raise UserError(f"{path} was written by a newer heldout; upgrade to read it")
        return msgspec.json.decode(data, type=Grade)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is not a result ({error}); move it away and grade again") from None


class Store:
    """`results/` holds each student's latest result, and `history/` those that it replaced."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, student: str) -> Path:
        return self.folder / "results" / f"{file_stem(student)}.json"

    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("results/*.json"))

    def results(self) -> Iterator[Grade]:
        """One at a time, so that a large class need not fit in memory."""
        return map(read_result, self.paths())

    def latest(self, student: str) -> Grade | None:
        path = self.path(student)
        return read_result(path) if path.exists() else None

    def find(self, student: str) -> Grade:
        """By id, or by name if only one student has it."""
        if result := self.latest(student):
            return result
        if not self.paths():
            raise UserError(f"{self.folder} holds no results; it is the --out of 'heldout grade'")
        names = {result.student: result.name for result in self.results()}
        matches = [key for key, name in names.items() if name.casefold() == student.casefold()]
        if len(matches) != 1:
            raise unknown("student", student, matches or names)
        return read_result(self.path(matches[0]))

    def history(self, student: str) -> list[Path]:
        """Oldest first."""
        return sorted((self.folder / "history" / file_stem(student)).glob("*.json"))

    def save(self, result: Grade) -> None:
        path, data = self.path(result.student), msgspec.json.encode(result)
        if path.exists():
            earlier = path.read_bytes()
            if earlier == data:
                return
            name = f"{len(self.history(result.student)) + 1:04}.json"
            write_atomically(self.folder / "history" / path.stem / name, earlier)
        write_atomically(path, data)

    @contextmanager
    def writing(self, assignment: str) -> Iterator[None]:
        """Hold the folder for one run, and for one assignment."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.folder / ".lock", "w") as lock:
            try:
                # Unlike flock, this lock is not inherited by workers that outlive a kill.
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise UserError(f"another run is grading into {self.folder}") from None
            other = next(self.results(), None)
            if other and other.assignment != assignment:
                raise UserError(f"{self.folder} holds {other.assignment}; choose another --out")
            for partial in self.folder.glob("results/.*.partial"):
                partial.unlink()
            yield
