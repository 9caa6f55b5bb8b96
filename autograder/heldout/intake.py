"""Taking submissions into a term, running what is new, and writing the views.

`heldout grade`, `heldout demo` and `nbgrader autograde` all do this. Start reading at `grade_into`.
This module is also the program that `grade_in_environment` runs in a subprocess.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from heldout.environment import enter, other_python, subprocess_variables
from heldout.errors import UserError
from heldout.grade_request import GradeOptions, choose_course
from heldout.gradebook import courses
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.changes import NewChange
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.courses import ChosenCourse
from heldout.gradebook.database import this_user
from heldout.gradebook.deadlines import times_from_worksheet
from heldout.gradebook.deciding import student_key
from heldout.gradebook.decisions import Collected, Regrade, UseEdition
from heldout.gradebook.editions import add_edition
from heldout.gradebook.enrolment import Enrolment
from heldout.gradebook.importing import (
    StoredSubmission,
    add_attempts,
    reassign_placeholder_files,
    record_import,
    store_files,
)
from heldout.gradebook.rosters import add_roster
from heldout.gradebook.running import Backlog
from heldout.gradebook.stored_decisions import latest
from heldout.gradebook.summaries import GradeMove, read_summaries
from heldout.grading.assignment import FrozenAssignment
from heldout.importers.finding import find_submissions
from heldout.importers.model import Claim
from heldout.lms import read_roster
from heldout.runner.client import Sandbox
from heldout.students.matching import StudentIndex
from heldout.students.person import Person
from heldout.text import join_first_few, printable_line
from heldout.views.changes import DRY_RUN, change_line, move_blocks, score_lines
from heldout.views.location import (
    Location,
    Results,
    open_results,
    open_term,
)
from heldout.views.overview import Overview
from heldout.views.settings import GRADES, REPORT
from heldout.views.terminal import (
    Block,
    class_blocks,
    earlier_results_block,
    join_blocks,
    result_blocks,
    table_block,
)


class ProgressWatcher:
    """An observer of grading's progress. This base class shows nothing."""

    def follow(
        self, runs: Iterator[None], backlog: Backlog, results: Results, given: list[int]
    ) -> None:
        """Run the backlog by exhausting `runs`, which yields after each run.

        A subclass shows progress meanwhile. `given` has the numbers of this command's attempts.
        """
        for _ in runs:
            pass

    def finish(self, records: ClassRecords, students: list[str]) -> None:
        """React once the command's students are all graded. This base class does nothing."""


@dataclass
class GradingOutcome:
    """What one grading command did, ready to print."""

    course: ChosenCourse
    folder: Path
    students: list[str]  # of this command; the overview has the whole class
    overview: Overview
    alone: list[Block]  # the detailed result, if the command graded only one student
    changes: list[Block]
    notices: list[str]
    is_kept: bool  # False if nothing was saved, as in a dry run

    @property
    def exit_status(self) -> int:
        """Return 1 if the grader itself failed on any of this command's students, or else 0."""
        return int(any(row.failed for row in self.overview.rows if row.student in self.students))


def grade_into(request: GradeOptions, watcher: ProgressWatcher | None = None) -> GradingOutcome:
    """Take in the request's roster and files as one change, grade them, and write the views."""
    watcher = watcher or ProgressWatcher()
    with ExitStack() as stack:
        # Started only if there is code to run, so that everything else works on any system.
        sandbox = cache(lambda: stack.enter_context(Sandbox(request.trust)))
        location, course, pinned_version = choose_course(stack, request)
        name = location.assignment
        enter(course.course.assignment(name))
        frozen = FrozenAssignment(course.course.assignment(name))
        if pinned_version and pinned_version != frozen.version:
            raise UserError(
                f"this term has no copy of the {name} that it was graded with; to finish on that, "
                "pass --course with a folder that the older heldout's 'init' made; to "
                f"regrade everyone with today's, first grade {name} with no path"
            )
        roster = read_roster(request.roster) if request.roster else {}
        results, stored = _find_and_store_files(stack, request, location, frozen, roster, sandbox)
        term, book = results.term, results.term.book
        with book.transaction():
            change = NewChange(term, name, request.by or this_user())
            before = read_summaries(book, name)
            edition = _use_edition(change, frozen, course, is_pinned=bool(pinned_version))
            if request.roster:
                add_roster(change, request.roster, roster)
            given = _record_attempts(change, request, stored)
            change.decide_all(times_from_worksheet(change, request.roster, given))
        try:
            backlog = Backlog(
                book, frozen, edition, request.trust, cache(lambda: _record_regrade(change))
            )
            attempts = results.records().attempts.values()
            rerun = {
                a.number for a in attempts if request.rerun and (a.number in given or not given)
            }
            to_grade = [
                a
                for a in attempts
                if not pinned_version or a.number in rerun or _needs_grading(a, edition)
            ]
            backlog.add(to_grade, rerun)
            if request.trust and request.paths:  # trust in these files is not trust in the rest
                backlog.keep_only(given)
            if backlog:
                with closing(backlog.run(sandbox())) as runs:
                    watcher.follow(runs, backlog, results, given)
        except (KeyboardInterrupt, UserError):
            with book.transaction():
                change.finish(before)
            results.refresh(change.redrawn)  # to show what is graded, and what is not
            raise
        with book.transaction():
            change.decide_all(reassign_placeholder_files(results.records()))
            moves = change.finish(before)
        notices, records = results.refresh(change.redrawn), results.records()
        students = students_concerned(records, request, given)
        watcher.finish(records, students)
        diffs = result_blocks(records.grade(records[students[0]])) if len(students) == 1 else []
        overview = Overview(records.edition.points, list(records.summaries.values()))
        changes = _change_blocks(change, moves, records, given, is_first=not before)
    return GradingOutcome(
        course, location.folder, students, overview, diffs, changes, notices, book.is_kept
    )


def grade_in_environment(request: GradeOptions) -> str:
    """Grade with the students' Python, in a subprocess if need be, and return the summary."""
    with ExitStack() as stack:
        location, chosen, _ = choose_course(stack, request)
        python = other_python(chosen.course.assignment(location.assignment))
    if not python:
        return summary_text(grade_into(request))
    done = subprocess.run(
        [python, "-I", "-X", "utf8", "-m", __name__],
        input=msgspec.json.encode(request, enc_hook=str),
        capture_output=True,
        env=subprocess_variables(),
    )
    if done.returncode:
        raise UserError(done.stderr.decode(errors="replace").strip() or "grading was stopped")
    return done.stdout.decode(errors="replace")


def _find_and_store_files(
    stack: ExitStack,
    request: GradeOptions,
    location: Location,
    frozen: FrozenAssignment,
    roster: dict[str, Person],
    sandbox: Callable[[], Sandbox],
) -> tuple[Results, list[StoredSubmission]]:
    """Find the request's submissions, open the results folder, and store their files in it.

    Bad input is refused before anything is created.
    """
    with tempfile.TemporaryDirectory(prefix="heldout-class-") as unpacked:
        found = find_submissions(
            request.paths,
            frozen.wanted,
            Path(unpacked),
            platform=request.platform,
            one_student=request.student is not None,
            roster=_preview_roster(request, location, roster),
            ignore=[location.folder, *filter(None, [request.roster])],
        )
        found += [each for _, each in request.collected]
        if request.paths and not found and not roster:
            raise UserError(f"no submissions in {join_first_few(map(str, request.paths))}")
        if found and not location.has_gradebook:
            _ = sandbox().layers  # fail before making a gradebook, if code can't be confined
        results = stack.enter_context(open_results(location, dry_run=request.dry_run))
        return results, store_files(results.term.book, found)


def _preview_roster(
    request: GradeOptions, location: Location, roster: dict[str, Person]
) -> StudentIndex:
    """Return the class as it will be once `roster` is added, without changing the gradebook.

    The importers need it to tell a class's folder from one student's.
    """
    if not location.has_gradebook:
        return StudentIndex(dict(enumerate(roster.values())), location.assignment)
    with open_term(location.term, request.dry_run) as term, term.book.rehearsal():
        if request.roster:
            add_roster(NewChange(term, location.assignment, this_user()), request.roster, roster)
        return Enrolment(term.book, location.assignment).roster


def _use_edition(
    change: NewChange, frozen: FrozenAssignment, course: ChosenCourse, is_pinned: bool
) -> int:
    """Return the number of the edition to grade with, recording it and its course if they are new.

    With `is_pinned`, the term keeps the edition that it already uses.
    """
    book, used = change.book, courses.edition_in_use(change.book, change.assignment)
    if used and is_pinned and courses.has_copy(book, used):
        return used.edition
    edition = (
        used.edition
        if used and is_pinned
        else add_edition(book, frozen.points, frozen.texts, frozen.wanted)
    )
    copy = (
        courses.last_copy(book)
        if course.is_copy
        else courses.store_course(book, course.course, change.assignment)
    )
    if not used or (used.edition, used.course) != (edition, copy):
        change.decide(UseEdition(edition, copy, is_first=is_pinned or not used))
    return edition


def _record_attempts(
    change: NewChange, request: GradeOptions, stored: list[StoredSubmission]
) -> list[int]:
    """Record the attempts and whose they are, and return their numbers."""
    keys = [key for key, _ in request.collected]
    if request.student is not None:
        if change.assignment not in change.term.assignments():
            record_import(change, {}, "")
        records = change.term.records(change.assignment)
        student = student_key(records, request.student, may_be_new=True)
        keys = [student] * len(stored)
        claims = (Claim("roster", records.students.people[student].label),)
        stored = [
            StoredSubmission(replace(each.handin, claims=claims), each.submission)
            for each in stored
        ]
    attempts = add_attempts(change.book, change.assignment, stored, change.who)
    source = join_first_few(
        (printable_line(path.name or str(path)) for path in request.paths), most=3
    )
    known = {each.handin: key for each, key in zip(stored, keys)}
    record_import(change, attempts, str(source), known)
    everyone = list(change.term.records(change.assignment)) if request.collected else []
    for record in (each for each in everyone if each.key in keys):
        if (waiting := latest(record.decisions, Collected)) and waiting.advice:
            change.decide(Collected(record.key, ""), [record.id])
    return list(attempts)


def _record_regrade(change: NewChange) -> int:
    """Record that this change grades work again, and return the change's number."""
    change.decide(Regrade())
    return change.number


def _needs_grading(attempt: Attempt, edition: int) -> bool:
    """Return whether an attempt has no grading with `edition`, or its latest grading failed."""
    grading = attempt.grading
    return not grading or grading.edition != edition or attempt.gradings[-1].status == "error"


def students_concerned(records: ClassRecords, request: GradeOptions, given: list[int]) -> list[str]:
    """Return the ids of the students that a command reports on: those whose work was given.

    Several attempts also bring in students with no work, a roster brings in every listed student,
    and a command with no files covers everyone.
    """
    owners = {record.id for number in given for record in records.owners(number)}
    return [
        record.id
        for record in records
        if record.id in owners
        or not (request.paths or request.collected)
        or (request.roster and record.listing == "student")
        or (len(given) > 1 and not record.attempts)
    ]


def _change_blocks(
    change: NewChange,
    moves: list[GradeMove],
    records: ClassRecords,
    given: list[int],
    is_first: bool,
) -> list[Block]:
    """Return terminal output on what the command changed, and on given work that does not count."""
    numbers, others = set(given), []
    for record in {r.id: r for number in given for r in records.owners(number)}.values():
        summary = records.summaries.get(record.id)
        counted = record.attempt(summary.attempt) if summary else None
        if summary and counted and numbers.isdisjoint(counted.numbers):
            what = f"attempt {counted.number}, {summary.file}, from change {counted.changes[0]}"
            others.append([record.id, what])
    scores = score_lines([move for move in moves if move.assignment == change.assignment])
    return [
        [change_line(change)],
        scores or ["No score has changed since the last run."] * (not is_first),
        *move_blocks(moves, change.assignment, totals_only=True),
        table_block(
            "Other work counts, and not what you gave; see 'heldout undo' and 'choose':", others
        ),
    ]


def summary_text(
    graded: GradingOutcome, before: Sequence[Block] = (), after: Sequence[Block] = ()
) -> str:
    """Return a grading's summary, with blocks `before` and `after` the class's figures.

    The report's path comes last.
    """
    overview, course, students = graded.overview, graded.course, set(graded.students)
    notices = [
        *earlier_results_block(overview, students),
        *graded.notices,
        *filter(None, [course.notice]),
    ]
    places = [
        "Course: " + ("the gradebook's own copy" if course.is_copy else str(course.course.root)),
        f"Grades: {graded.folder / GRADES}",
        f"Report: {graded.folder / REPORT}",
    ]
    blocks = [*before, *class_blocks(overview, students), *after, *graded.changes, notices]
    return join_blocks([*blocks, places if graded.is_kept else [DRY_RUN]])


if __name__ == "__main__":
    asked = msgspec.json.decode(
        sys.stdin.read(), type=GradeOptions, dec_hook=lambda kind, text: kind(text)
    )
    try:
        print(summary_text(grade_into(asked)))
    except UserError as refusal:
        sys.exit(str(refusal))
