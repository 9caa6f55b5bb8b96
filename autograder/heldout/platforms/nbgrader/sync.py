"""Bringing heldout's gradebook and nbgrader's database into step. Only heldout works out totals."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from nbgrader.api import Gradebook
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from heldout.errors import UserError
from heldout.gradebook.decisions import Drop, Enrol
from heldout.gradebook.enrolment import Enrolment
from heldout.gradebook.rosters import join_unlisted_rows
from heldout.gradebook.stored_decisions import undone_changes
from heldout.gradebook.term import Term
from heldout.platforms.nbgrader.assignment import AssignmentSync
from heldout.platforms.nbgrader.link import STUDENTS, LinkedCourse, LinkedStudent
from heldout.platforms.nbgrader.upgrade import import_autograded_results
from heldout.students.person import Person
from heldout.text import printable_line
from heldout.views import nbgrader_link
from heldout.views.location import DEFAULT_TERM, open_term, refresh_views


@contextmanager
def open_link(root: str | Path) -> Iterator[LinkedCourse]:
    """Open an nbgrader course's term, without synchronising it until `sync` is called."""
    with nbgrader_link.paused(), open_term(Path(root) / DEFAULT_TERM) as term:
        yield LinkedCourse(term)


def sync_and_report(term: Term) -> None:
    """Synchronise a term for one of heldout's own commands, and print any report to stderr."""
    if report := sync(LinkedCourse(term)):
        print(report, file=sys.stderr)


def sync(link: LinkedCourse, about_to_grade: str = "") -> str:
    """Take nbgrader's changes into heldout, write the outcome back, and return a report.

    Newly collected files raise no flag in the assignment that the caller is `about_to_grade`.
    """
    book, course = link.term.book, link.course
    if not book.is_kept:
        return ""
    try:
        with Gradebook(course.db_url, course.course_id) as database:
            parts = [AssignmentSync(link, database, name) for name in link.names]
            with book.transaction():
                stamp = _take_stamp(link)
                _read_students(link, database)
                for part in parts:
                    import_autograded_results(link, part.name)
                    part.declare()
                # This keeps others from writing to nbgrader's database until the commit.
                database.db.execute(text("UPDATE course SET id = id WHERE 0 = 1"))
                for part in parts:
                    part.run(flag_new_files=part.name != about_to_grade)
                database.db.commit()
                stamp.books = "" if about_to_grade else stamp.databases_now(link.root, book)
                nbgrader_link.save_sync_state(book, nbgrader_link.STAMP, stamp)
    except BaseException as error:
        link.term.forget()
        if isinstance(error, OperationalError):
            raise UserError(f"nbgrader's database can't be written: {error.orig}") from None
        raise
    stale_views, link.stale_views = link.stale_views, set()
    report, link.report = [*link.report, *refresh_views(link.term, stale_views)], []
    return "\n".join(report)


def _take_stamp(link: LinkedCourse) -> nbgrader_link.Stamp:
    """Return a stamp of the course's files, taken before any of them is read."""
    course = link.course
    file = course.db_url.removeprefix("sqlite:///")
    folders = (course.format_path(course.submitted_directory, "\0", name) for name in link.names)
    patterns = [escape(os.path.relpath(each, link.root)).replace("\0", "*") for each in folders]
    database = os.path.relpath(file, link.root) if file != course.db_url else ""
    stamp = nbgrader_link.Stamp(database, ["*.py", *patterns])
    stamp.files = stamp.files_now(link.root)
    return stamp


def _read_students(link: LinkedCourse, database: Gradebook) -> None:
    """Enrol the students who are new or changed in nbgrader, and drop those whom it has removed."""
    known, people = link.students, {}
    for row in database.students:
        name = printable_line(" ".join(filter(None, [row.first_name, row.last_name])))
        ids = [("login", row.id), ("email", row.email), ("id", row.lms_user_id)]
        identifiers = tuple((kind, printable_line(value)) for kind, value in ids if value)
        people[row.id] = Person(printable_line(row.id), name, identifiers, is_listed=True)
    first = next(iter(link.names), "")  # the assignment that these changes are recorded under
    if updated := {
        i: each for i, each in people.items() if i not in known or known[i].person != each
    }:
        with link.change(first) as change:
            students = Enrolment(change.book, first)
            # Two of nbgrader's ids are two students, however alike they look.
            taken = set(students.resolve(each.key for each in known.values()))
            for (id_, person), match in zip(
                updated.items(), students.roster.match_all([*updated.values()])
            ):
                if id_ not in known:
                    free = [key for key in match.students if key not in taken]
                    known[id_] = LinkedStudent(free[0] if free else students.add(person), person)
                    taken.add(known[id_].key)
                known[id_].person = person
            change.decide(
                Enrol(first, {known[i].key: p for i, p in updated.items()}, roster="of nbgrader")
            )
            join_unlisted_rows(change)
    for id_, listed in known.items():
        if (id_ in people) == bool(listed.removed_by):
            with link.change(first) as change:
                if not listed.removed_by:
                    change.decide(Drop(listed.key), [listed.person.id])
                elif listed.removed_by not in undone_changes(change.book):
                    change.undo(listed.removed_by)
                listed.removed_by = 0 if listed.removed_by else change.number
    nbgrader_link.save_sync_state(link.term.book, STUDENTS, known)
