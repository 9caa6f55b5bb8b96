"""What `grade` and `demo` do: take submissions in, run what is new, and write the views."""

import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from heldout.environment import enter
from heldout.errors import UserError
from heldout.gradebook.courses import ChosenCourse, choose_course, remember_course
from heldout.gradebook.database import FILE_NAME, open_gradebook, this_user
from heldout.gradebook.editions import add_edition
from heldout.gradebook.importing import import_attempts, store_files
from heldout.gradebook.records import Records
from heldout.gradebook.rosters import add_roster, class_list, join_rosters
from heldout.gradebook.running import Backlog
from heldout.gradebook.standing import grade_of
from heldout.grading.assignment import FrozenAssignment
from heldout.importers.classes import find_handins
from heldout.importers.roster import read_roster
from heldout.runner.client import Sandbox
from heldout.text import listed
from heldout.views.changes import change_lines
from heldout.views.folder import GRADES, REPORT, Refreshed
from heldout.views.grades import json_line
from heldout.views.location import (
    DEFAULT_TERM,
    Location,
    Results,
    locate_for_grading,
    open_results,
    term_folder,
)
from heldout.views.progress import progress
from heldout.views.terminal import Block, class_blocks, leftovers, result_blocks, text

# Reading the class again for --json may take one part in this many of the time.
_REREAD_SHARE = 30


@dataclass(frozen=True)
class GradeOptions:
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
    as_json: bool = False
    by: str = ""


@dataclass(frozen=True)
class Graded:
    course: ChosenCourse
    folder: Path
    students: list[str]  # of this command; the overview has the whole class
    views: Refreshed
    alone: list[Block]  # the diffs, if there was one student

    @property
    def exit_status(self) -> int:
        """1 if the grader itself failed on anyone."""
        return int(
            any(row.failed for row in self.views.overview.rows if row.student in self.students)
        )


@dataclass
class _Imported:
    edition: int
    attempts: list[int] = field(default_factory=list)
    roster_changed: bool = False


def grade_into(request: GradeOptions) -> Graded:
    with ExitStack() as stack:
        # Started only if there is code to run, so that everything else works on any system.
        sandbox = cache(lambda: stack.enter_context(Sandbox(request.trust)))
        course, location = _place(stack, request)
        enter(course.course.assignment(location.assignment))
        frozen = FrozenAssignment(course.course.assignment(location.assignment))
        results, imported = _import(stack, request, location, frozen, course, sandbox)
        lines = _JsonLines(results, request, imported)
        try:
            backlog = Backlog(results.book, frozen, imported.edition, request.trust)
            if request.trust and request.paths:  # trust in these files is not trust in the rest
                backlog.keep_only(imported.attempts)
            if backlog:
                _run(backlog, sandbox(), lines)
        except (KeyboardInterrupt, UserError):
            results.refresh(imported.roster_changed)  # to show what is graded, and what is not
            raise
        views = results.refresh(imported.roster_changed)
        lines.print_ready(views.records)
        records, students = views.records, _students(views.records, request, imported)
        alone = result_blocks(grade_of(records, records[students[0]])) if len(students) == 1 else []
    return Graded(course, location.folder, students, views, alone)


def _place(stack: ExitStack, request: GradeOptions) -> tuple[ChosenCourse, Location]:
    """The gradebook names the course, and the course knows the assignment's full name."""

    def course_of(term: Path) -> ChosenCourse:
        book = stack.enter_context(open_gradebook(term)) if (term / FILE_NAME).exists() else None
        return stack.enter_context(choose_course(book, request.course, request.usual_course))

    term = request.term or (term_folder(request.out) if request.out else DEFAULT_TERM)
    course = course_of(term)
    name = course.course.assignment(request.assignment).name
    location = locate_for_grading(name, request.out, request.term)
    # A folder inside a term may have a gradebook of its own.
    return course if location.term == term else course_of(location.term), location


def _import(
    stack: ExitStack,
    request: GradeOptions,
    location: Location,
    frozen: FrozenAssignment,
    course: ChosenCourse,
    sandbox: Callable[[], Sandbox],
) -> tuple[Results, _Imported]:
    """Everything that can be refused is checked before a first gradebook is made."""
    name = location.assignment
    roster = read_roster(request.roster) if request.roster else []
    known = roster
    if location.has_gradebook:
        with open_gradebook(location.term) as book:
            known = class_list(book, name, roster)
    with tempfile.TemporaryDirectory(prefix="heldout-class-") as unpacked:
        found = find_handins(
            request.paths,
            frozen.wanted,
            Path(unpacked),
            platform=request.platform,
            one_student=request.student is not None,
            roster=known,
            ignore=[location.folder, *filter(None, [request.roster])],
        )
        if request.paths and not found and not roster:
            raise UserError(f"no submissions in {listed(map(str, request.paths))}")
        if found and not location.has_gradebook:
            _ = sandbox().layers
        results = stack.enter_context(open_results(location))
        stored = store_files(results.book, found)
    book = results.book
    with book.transaction():
        imported = _Imported(add_edition(book, frozen.points, frozen.texts, frozen.wanted))
        if not course.is_copy:
            remember_course(book, course.course)
        if request.roster:
            imported.roster_changed = add_roster(book, name, request.roster, roster)
        join_rosters(book)
        who = request.by or this_user()
        imported.attempts = import_attempts(book, name, stored, who, request.student)
    return results, imported


def _students(records: Records, request: GradeOptions, imported: _Imported) -> list[str]:
    """Those whose work was given. A class also accounts for the missing, and a roster for all."""
    given = {record.id for number in imported.attempts for record in records.owners(number)}
    return [
        record.id
        for record in records
        if record.id in given
        or not request.paths
        or (request.roster and record.owner.standing == "student")
        or (len(imported.attempts) > 1 and not record.attempts)
    ]


class _JsonLines:
    """For --json: each student's line as soon as it and all before it are known."""

    def __init__(self, results: Results, request: GradeOptions, imported: _Imported) -> None:
        self._results, self._request, self._imported = results, request, imported
        self._printed: set[str] = set()
        self._not_before = 0.0
        self.wanted = request.as_json

    def follow(self, backlog: Backlog) -> None:
        if self.wanted and (start := time.monotonic()) >= self._not_before:
            records = self._results.records()
            self._not_before = start + _REREAD_SHARE * (time.monotonic() - start)
            self.print_ready(records, backlog.attempts)

    def print_ready(self, records: Records, waiting: frozenset[int] = frozenset()) -> None:
        for student in _students(records, self._request, self._imported) if self.wanted else ():
            record = records[student]
            if any(waiting.intersection(attempt.numbers) for attempt in record.attempts):
                return
            if student not in self._printed:
                print(json_line(grade_of(records, record)), flush=True)
                self._printed.add(student)


def _run(backlog: Backlog, sandbox: Sandbox, lines: _JsonLines) -> None:
    count = len(backlog)
    # A bar would be torn by lines of JSON on the same screen.
    bar = count > 1 and sys.stderr.isatty() and not (lines.wanted and sys.stdout.isatty())
    lines.follow(backlog)
    with progress(count, bar) as show, closing(backlog.run(sandbox)) as runs:
        for _ in runs:
            show(count - len(backlog))
            lines.follow(backlog)


def summary(graded: Graded, before: Sequence[Block] = (), after: Sequence[Block] = ()) -> str:
    """With blocks of lines `before` and `after` the class's figures. The report's path is last."""
    views, course = graded.views, graded.course
    students = set(graded.students)
    notices = [*leftovers(views.overview, students), *views.notices, *filter(None, [course.notice])]
    places = [
        "Course: " + ("the gradebook's own copy" if course.is_copy else str(course.course.root)),
        f"Grades: {graded.folder / GRADES}",
        f"Report: {graded.folder / REPORT}",
    ]
    changes = change_lines(views.before, views.overview.rows)
    return text(
        [*before, *class_blocks(views.overview, students), *after, changes, notices, places]
    )
