"""Choosing the course that grades an assignment: the term's copy, until a newer is asked for."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from heldout.course.folder import Course, find_course, is_course
from heldout.gradebook.database import Gradebook, to_json
from heldout.gradebook.decisions import UseEdition
from heldout.gradebook.stored_decisions import actions, decisions_of_kinds
from heldout.gradebook.term import Term


@dataclass(frozen=True)
class ChosenCourse:
    """A course to grade with, and any notice for the user about that choice."""

    course: Course
    is_copy: bool = False  # it is the gradebook's own copy, in a temporary folder
    notice: str = ""


@contextmanager
def current_course(
    book: Gradebook | None, given: Path | None, usual: Path | None
) -> Iterator[ChosenCourse]:
    """Yield the term's course as it is now: `given`, or else the one that was last graded with.

    If that one's folder is gone, the gradebook's copy is used. A new term takes `usual`, which is
    the course that other commands would use from this folder.
    """
    used = last_copy(book) if book else None
    if given or not book or not used:
        yield ChosenCourse(find_course(given or usual))
        return
    places, files = _stored_course(book, used)
    root = next((book.folder / p for p in places if is_course(book.folder / p)), None)
    if root or not places:
        course = find_course(root)
        differs = usual and usual.resolve() != course.root
        notice = f"This gradebook keeps to its course. To switch, pass --course {usual}"
        yield ChosenCourse(course, notice=notice if differs else "")
        return
    with _written_out(book, files) as copy:
        notice = f"{places[-1]} is not on this machine. If it has moved, pass --course once."
        yield ChosenCourse(copy, True, notice)


def edition_in_use(book: Gradebook, assignment: str) -> UseEdition | None:
    """Return the action that chose the assignment's current edition, or None if not started."""
    own = [used for name, used in _edition_choices(book) if name == assignment]
    return own[-1] if own else None


@contextmanager
def pinned_course(
    book: Gradebook, assignment: str, current: ChosenCourse
) -> Iterator[ChosenCourse]:
    """Yield the course as it was when the assignment was graded, or `current` if it is the same."""
    used = edition_in_use(book, assignment)
    kept = _stored_course(book, used.course)[1] if used and used.course else {}
    now = _file_digests(current.course, assignment)
    if not kept or kept == now:
        yield current
        return
    own = (n for n in kept | now if assignment in n and not n.startswith("student_starter/"))
    notice = (
        f"The course has another version of {assignment}, and this term keeps the one that it was "
        f"graded with. To regrade everyone with the new one, grade {assignment} with no path."
    )
    has_changed = any(kept.get(name) != now.get(name) for name in own)
    with _written_out(book, kept) as copy:
        yield ChosenCourse(copy, True, notice if has_changed else current.notice)


def store_course(book: Gradebook, course: Course, assignment: str, is_bundled: bool = False) -> int:
    """Store a course's location and the files that grading needs, and return the copy's number.

    The bundled course has no location. `is_bundled` says that `course` is an earlier release's.
    """
    places = []
    if not is_bundled and course != find_course():
        # The relative path comes first, for a term that is copied together with its course.
        with suppress(ValueError):  # on Windows, another drive has none
            places.append(Path(os.path.relpath(course.root, book.folder.resolve())).as_posix())
        places.append(str(course.root))
    files = {name: book.add_file(data) for name, data in _course_files(course, assignment)}
    columns = {"places": to_json(places), "files": to_json(files)}
    query = "SELECT max(id) FROM courses WHERE places = ? AND files = ?"
    number: int | None = book.value(query, *columns.values())
    return number or book.add("courses", **columns)


def has_copy(book: Gradebook, used: UseEdition) -> bool:
    """Return whether the term has the course's files, which older gradebooks may lack."""
    return bool(used.course and _stored_course(book, used.course)[1])


def last_copy(book: Gradebook) -> int | None:
    """Return the number of the stored course that was most recently chosen, or None."""
    return next((each.course for _, each in reversed(_edition_choices(book)) if each.course), None)


def _edition_choices(book: Gradebook) -> list[tuple[str | None, UseEdition]]:
    """Return each choice of edition in force, with its assignment, for the started assignments."""
    started = Term(book).assignments()
    found = actions(decisions_of_kinds(book, UseEdition), UseEdition)
    return [(each.assignment, used) for each, used in found if each.assignment in started]


def _stored_course(book: Gradebook, number: int) -> tuple[list[str], dict[str, str]]:
    """Return a stored course's paths on disk, and its files' digests. A bundled one has no path."""
    ((places, files),) = book.rows("SELECT places, files FROM courses WHERE id = ?", number)
    return msgspec.json.decode(places), msgspec.json.decode(files)


def _course_files(course: Course, assignment: str) -> Iterator[tuple[str, bytes]]:
    """Yield each course file's name and bytes. Of the starters, grading needs just the notebook."""
    for path in course.files():
        name = path.relative_to(course.root).as_posix()
        if not name.startswith("student_starter/") or path.name == f"{assignment}.ipynb":
            yield name, path.read_bytes()


def _file_digests(course: Course, assignment: str) -> dict[str, str]:
    """Return the SHA-256 of each course file that grading needs, by its relative path."""
    return {
        name: hashlib.sha256(data).hexdigest() for name, data in _course_files(course, assignment)
    }


@contextmanager
def _written_out(book: Gradebook, files: dict[str, str]) -> Iterator[Course]:
    """Write a stored course's files to a temporary folder, and yield it as a Course."""
    with tempfile.TemporaryDirectory(prefix="heldout-course-") as copy:
        for name, sha256 in files.items():
            Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
            Path(copy, name).write_bytes(book.file(sha256))
        yield Course(Path(copy))
