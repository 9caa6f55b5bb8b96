"""A request to grade, and the results folder and course that it means.

This imports little, so that a command which must move to the students' Python does so early.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from heldout.gradebook import courses
from heldout.gradebook.courses import ChosenCourse
from heldout.gradebook.database import FILE_NAME
from heldout.gradebook.editions import read_edition
from heldout.gradebook.term import Term
from heldout.importers.model import FoundSubmission
from heldout.views.location import (
    DEFAULT_TERM,
    Location,
    locate_for_grading,
    open_term,
    term_folder,
)


@dataclass(frozen=True)
class GradeOptions:
    """A request to grade, whose fields are mostly the options of `heldout grade`."""

    assignment: str
    paths: Sequence[Path]
    out: Path | None = None
    term: Path | None = None
    roster: Path | None = None
    student: str | None = None
    platform: str | None = None
    course: Path | None = None
    usual_course: Path | None = None
    trust: bool = False
    by: str = ""
    rerun: bool = False
    dry_run: bool = False
    # A platform that knows each owner gives (student's key, work) pairs here, in place of paths.
    collected: Sequence[tuple[int, FoundSubmission]] = ()
    newest: bool | None = None  # overrides `asks_for_newest`

    @property
    def asks_for_newest(self) -> bool:
        """Return whether to grade everyone with the assignment as the course has it now."""
        usually = bool(self.course) or not (self.paths or self.roster)
        return usually if self.newest is None else self.newest


def choose_course(stack: ExitStack, request: GradeOptions) -> tuple[Location, ChosenCourse, str]:
    """Return the results' location, the course to grade with, and the tests' pinned version.

    The version is the one that the term has graded with, or "" if the course's newest is to be
    used. Whatever is opened stays open until `stack` closes.
    """

    def open_course(folder: Path) -> tuple[Term | None, ChosenCourse]:
        """Open the term in `folder`, if it has a gradebook, and the course that it uses."""
        exists = (folder / FILE_NAME).exists()
        term = stack.enter_context(open_term(folder, request.dry_run)) if exists else None
        book = term.book if term else None
        chosen = courses.current_course(book, request.course, request.usual_course)
        return term, stack.enter_context(chosen)

    # The gradebook names the course, and the course knows the assignment's full name.
    folder = request.term or (term_folder(request.out) if request.out else DEFAULT_TERM)
    term, course = open_course(folder)
    name = course.course.assignment(request.assignment).name
    location = locate_for_grading(name, request.out, request.term)
    if location.term != folder:  # a folder inside a term may have a gradebook of its own
        term, course = open_course(location.term)
    used = term and not request.asks_for_newest and courses.edition_in_use(term.book, name)
    points = read_edition(term.book, used.edition).points if term and used else None
    if not (term and points and points.cases):  # results of format 1 came with no cases
        return location, course, ""
    return (
        location,
        stack.enter_context(courses.pinned_course(term.book, name, course)),
        points.version,
    )
