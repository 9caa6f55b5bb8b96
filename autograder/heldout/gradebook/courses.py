"""Which course grades a gradebook: the one that graded it before, unless --course names another."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from heldout.course.folder import Course, find_course, is_course
from heldout.gradebook.database import Gradebook, to_json


@dataclass(frozen=True)
class ChosenCourse:
    course: Course
    is_copy: bool = False  # the gradebook's own copy, since the course is not on this machine
    notice: str = ""


@contextmanager
def choose_course(
    book: Gradebook | None, given: Path | None, usual: Path | None
) -> Iterator[ChosenCourse]:
    """`given` is --course. `usual` is the course that other commands would use from here."""
    rows = book.rows("SELECT places, files FROM courses ORDER BY id DESC LIMIT 1") if book else []
    if given or not book or not rows:
        yield ChosenCourse(find_course(given or usual))
        return
    places = msgspec.json.decode(rows[0][0], type=list[str])
    root = next((book.folder / p for p in places if is_course(book.folder / p)), None)
    if root or not places:
        course = find_course(root)
        differs = usual and usual.resolve() != course.root
        notice = f"This gradebook keeps to its course. To switch, pass --course {usual}"
        yield ChosenCourse(course, notice=notice if differs else "")
        return
    with tempfile.TemporaryDirectory(prefix="heldout-course-") as copy:
        for name, sha256 in msgspec.json.decode(rows[0][1], type=dict[str, str]).items():
            Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
            Path(copy, name).write_bytes(book.file(sha256))
        notice = f"{places[-1]} is not on this machine. If it has moved, pass --course once."
        yield ChosenCourse(Course(Path(copy)), True, notice)


def remember_course(book: Gradebook, course: Course) -> None:
    places, files = [], {}
    if course != find_course():
        # The relative path comes first, for a term that is copied together with its course.
        with suppress(ValueError):  # on Windows, another drive has none
            places.append(Path(os.path.relpath(course.root, book.folder.resolve())).as_posix())
        places.append(str(course.root))
        files = {
            path.relative_to(course.root).as_posix(): book.add_file(path.read_bytes())
            for path in course.files()
        }
    row = (to_json(places), to_json(files))
    if book.rows("SELECT places, files FROM courses ORDER BY id DESC LIMIT 1") != [row]:
        book.add("courses", places=row[0], files=row[1])
