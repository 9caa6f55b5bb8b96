"""Synchronising one assignment with nbgrader: dates, marks, late penalties and collected files."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import msgspec
from nbgrader.api import Assignment, Gradebook, Notebook

from heldout.encoding import from_json
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.gradebook import decisions as kinds
from heldout.gradebook.decisions import Action
from heldout.gradebook.grade import Grade
from heldout.gradebook.importing import store_files
from heldout.gradebook.stored_decisions import deadline_in, decisions_of_kinds, latest
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.times import Time, zone_of
from heldout.gradebook.totals import contenders, points_earned
from heldout.importers.model import AttemptInfo, FoundSubmission
from heldout.platforms.nbgrader import marks
from heldout.platforms.nbgrader.collected import copy_receipts
from heldout.platforms.nbgrader.database import AssignmentRows, StudentRows, declare_cells
from heldout.platforms.nbgrader.link import LinkedCourse
from heldout.platforms.nbgrader.marking import placeholder
from heldout.views.nbgrader_link import load_sync_state, path_digest, save_sync_state


class _SyncedAssignment(msgspec.Struct):
    """What heldout and nbgrader had for one assignment at the last synchronisation."""

    row: str = ""  # the id of nbgrader's assignment, which differs if that has been made anew
    edition: int = 0
    due: str = ""
    students: dict[str, marks.SyncedStudent] = {}


class AssignmentSync:
    """One assignment's part of a synchronisation. Call `declare`, and then `run`."""

    def __init__(self, link: LinkedCourse, database: Gradebook, name: str) -> None:
        self.name, self._link, self._database = name, link, database
        self._term, self._book = link.term, link.term.book

    def declare(self) -> None:
        """Load the last synchronised state, and update nbgrader's cells to the edition in use."""
        self._synced = (
            load_sync_state(self._book, self.name, _SyncedAssignment) or _SyncedAssignment()
        )
        if self.name in self._term.assignments():
            edition, row = self._term.records(self.name).edition, self._assignment_row()
            is_known = row and row.id == self._synced.row and edition.number == self._synced.edition
            # An edition that was made from old results may lack some items.
            if not is_known and (edition.points.cases or not self._has_notebook()):
                declare_cells(self._database, edition.points)
            self._synced.edition = edition.number

    def run(self, flag_new_files: bool) -> None:
        """Read nbgrader's changes, and then write heldout's. Both databases must be locked.

        With `flag_new_files`, also record whose collected files have yet to be graded.
        """
        link, row = self._link, self._assignment_row()
        if not row:
            return
        if row.id != self._synced.row:
            self._synced = _SyncedAssignment(row.id, self._synced.edition)
        is_graded = self.name in self._term.assignments() and self._has_notebook()
        # These share a change, since a new due date moves the extensions given in nbgrader.
        with link.change(self.name) as change:
            for action in self._read_due_date(row):
                change.decide(action)
            if is_graded:
                self._rows = AssignmentRows(self._database, self.name)
                found = [self._read_extension(*each, row) for each in self._students_with_rows()]
                change.decide_all([action for each in found for action in each])
        if is_graded:
            with link.change(self.name) as change:
                change.decide_all(
                    [a for s, r in self._students_with_rows() for a in self._read_marks(s, r)]
                )
            with link.change(self.name, "follow") as change:
                for student, record in link.records(self.name).items():
                    new_files = self._new_files_updates(student, record) if flag_new_files else ()
                    for action in [*self._penalty_updates(student, record), *new_files]:
                        change.decide(action, [record.id])
            self._write_to_nbgrader(row)
        self._synced.due = str(row.duedate or "")
        save_sync_state(self._book, self.name, self._synced)

    def _students_with_rows(self) -> list[tuple[str, StudentRecord]]:
        """Return the id and the record of each student who has a submission in nbgrader."""
        return [
            each
            for each in self._link.records(self.name).items()
            if each[0] in self._rows.by_student
        ]

    def _assignment_row(self) -> Assignment | None:
        """Return nbgrader's row for the assignment, or None."""
        return self._database.db.query(Assignment).filter_by(name=self.name).first()

    def _has_notebook(self) -> bool:
        """Return whether nbgrader's database has a notebook named after the assignment."""
        query = self._database.db.query(Notebook).join(Assignment)
        return bool(query.filter(Assignment.name == self.name, Notebook.name == self.name).count())

    def _synced_student(self, student: str) -> marks.SyncedStudent:
        """Return a student's state at the last synchronisation, for the caller to update.

        The state starts empty if there is none, or if nbgrader has recreated the student's rows.
        """
        rows, agreed = self._rows.by_student.get(student), self._synced.students
        notebook = rows.notebook["id"] if rows else ""
        if student not in agreed or agreed[student].notebook not in ("", notebook):
            agreed[student] = marks.SyncedStudent()
        agreed[student].notebook = notebook
        return agreed[student]

    def _display_time(self, moment: datetime) -> Time:
        """Return one of nbgrader's times, which are in UTC, in the zone that formgrader shows."""
        moment = moment.replace(tzinfo=timezone.utc)
        zone = str(self._link.config.NbGraderAPI.get("timezone", "UTC"))
        with suppress(UserError):
            return Time(moment.astimezone(zone_of(zone)).isoformat(), zone)
        return Time(moment.isoformat(), "UTC")

    def _read_due_date(self, row: Assignment) -> Iterator[Action]:
        """Yield a decision if the due date was changed in nbgrader and differs from heldout's."""
        if str(row.duedate or "") != self._synced.due:
            rules = decisions_of_kinds(self._book, kinds.Deadline, kinds.NoDeadline)
            old = deadline_in([each for each in rules if each.assignment == self.name])
            if row.duedate != _nbgrader_time(old.due if old else None):
                rule = (old.grace, old.percent) if old else (0, 0.0)
                yield (
                    kinds.Deadline(self._display_time(row.duedate), *rule)
                    if row.duedate
                    else kinds.NoDeadline()
                )

    def _read_extension(
        self, student: str, record: StudentRecord, row: Assignment
    ) -> Iterator[Action]:
        """Yield a decision if a student's extension has changed in nbgrader.

        An extension given there is a length of time, and moves with the due date. One
        given in heldout is a date, and stays.
        """
        rows, agreed = self._rows.by_student[student], self._synced_student(student)
        ours = _heldout_due_date(record)
        due, has_moved = _nbgrader_due_date(row, rows), str(row.duedate or "") != self._synced.due
        if _extension_seconds(rows) != agreed.extension or (
            has_moved and ours and ours == agreed.their_due
        ):
            agreed.their_due = due
            if due != ours:
                yield kinds.Extend(record.key, self._display_time(due) if due else None)

    def _read_marks(self, student: str, record: StudentRecord) -> Iterator[Action]:
        """Yield decisions for a student's marks and comments that changed in formgrader."""
        rows, agreed = self._rows.by_student[student], self._synced_student(student)
        if (theirs := self._their_boxes(student, record)) != agreed.theirs:
            boxes, seen = (*rows.grades.items(), *rows.comments.items()), self._link.loaded_at
            loaded = {item: seen[row["id"]] for item, row in boxes if row["id"] in seen}
            yield from marks.read_marks(
                self._term.records(self.name), record, theirs, agreed, loaded
            )

    def _their_boxes(self, student: str, record: StudentRecord) -> dict[str, marks.Box]:
        """Return a student's marks in formgrader, with a total if none of their work can count."""
        rows = self._rows.by_student[student]
        if not record.attempts or contenders(record):
            return marks.formgrader_boxes(rows)
        handed_in = record.attempts[-1].handin
        return marks.boxes_with_total(
            rows, lambda sum_: sum_ - self._plugin_penalty(student, record, handed_in, sum_)
        )

    def _plugin_penalty(
        self, student: str, record: StudentRecord, handin: AttemptInfo, earned: float
    ) -> float:
        """Return the points that the course's late plugin deducts from `earned`.

        That is 0 if the work was on time, or if heldout's deadline has a penalty of its own.
        """
        if not handin.submitted_at or not record.allowances or record.allowances[0].percent:
            return 0
        own, handed_in = record.allowances[0], datetime.fromisoformat(handin.submitted_at)
        late = handed_in.replace(tzinfo=handed_in.tzinfo or timezone.utc) - own.due.moment
        if (seconds := (late - timedelta(minutes=own.grace)).total_seconds()) <= 0:
            return 0
        try:
            cost = self._link.late_plugin.late_submission_penalty(student, earned, seconds)
            return round(float(max(0, min(cost or 0, earned))), 2)
        except Exception as error:
            raise UserError(f"the course's late plugin failed for {record.id}: {error!r}") from None

    def _penalty_updates(self, student: str, record: StudentRecord) -> Iterator[Action]:
        """Yield a decision for each attempt whose penalty from the late plugin is out of date."""
        known = {each.attempt: each for _, each in record.actions(kinds.Penalty)}
        due = record.allowances[0].due if record.allowances else None
        for attempt in (each for each in record.attempts if each.status == "graded"):
            old = known.get(attempt.number)
            if old or (due and attempt.handin.submitted_at and attempt.moment > due.moment):
                earned = points_earned(self._book, record, attempt)
                cost = self._plugin_penalty(student, record, attempt.handin, earned) or None
                new = kinds.Penalty(record.key, attempt.number, cost, earned, due)
                if new != old and (cost or (old and old.points)):
                    yield new

    def _new_files_updates(self, student: str, record: StudentRecord) -> Iterator[Action]:
        """Yield a decision that sets or clears the flag for collected files not yet graded."""
        folder = self._link.folder("submitted", student, self.name)
        agreed = self._synced_student(student)
        if (now := path_digest(folder)) != agreed.signature:
            stored = store_files(
                self._book, [FoundSubmission(AttemptInfo(()), (folder,))] if now else []
            )
            agreed.signature, agreed.submission = now, "".join(s.submission or "" for s in stored)
            agreed.fingerprint = ""
        is_new = agreed.submission and not was_autograded(
            self._link, self.name, student, agreed.submission
        )
        advice = f"the submitted files have changed; run: nbgrader autograde {self.name}"
        old = latest(record.decisions, kinds.Collected)
        if bool(is_new) != bool(old and old.advice):
            yield kinds.Collected(record.key, advice if is_new else "")

    def _write_to_nbgrader(self, row: Assignment) -> None:
        """Write heldout's due date, extensions and changed grades into nbgrader's database."""
        link, records = self._link, self._term.records(self.name)
        row.duedate = _nbgrader_time(records.deadline.due if records.deadline else None)
        for student, record in link.records(self.name).items():
            summary, rows = records.summaries.get(record.id), self._rows.by_student.get(student)
            if not summary or link.students[student].removed_by or not (rows or summary.attempt):
                continue
            rows, agreed = rows or self._rows.add(student), self._synced_student(student)
            due = _heldout_due_date(record)
            rows.entry["extension"] = due - row.duedate if due and row.duedate else None
            agreed.extension = _extension_seconds(rows)
            theirs = self._their_boxes(student, record)
            if (summary.fingerprint, theirs) != (agreed.fingerprint, agreed.theirs):
                self._write_grade(student, record, records.grade(record))
                agreed.fingerprint = summary.fingerprint
        self._rows.save()

    def _write_grade(self, student: str, record: StudentRecord, grade: Grade) -> None:
        """Write one student's grade into nbgrader's rows, and fill their autograded folder."""
        rows, agreed = self._rows.by_student[student], self._synced_student(student)
        was_scored = any(row["auto_score"] is not None for row in rows.grades.values())
        if was_scored != bool(grade.tasks) or not agreed.grading:
            rows.notebook["flagged"] = not grade.tasks or (
                was_scored and bool(rows.notebook["flagged"])
            )
        marks.write_marks(record, grade, rows, agreed)
        if grade.status in ("graded", "unreadable"):  # otherwise its marks are read later
            agreed.theirs = self._their_boxes(student, record)
        # nbgrader has no other place for the difference between its sum and heldout's total.
        lost = None if grade.total is None else round(rows.score() - grade.total, 2)
        rows.notebook["late_submission_penalty"] = lost or None
        attempt = record.attempt(grade.attempt)
        is_timed = attempt and attempt.handin.submitted_at
        rows.entry["timestamp"] = _naive_utc(attempt.moment) if attempt and is_timed else None
        source, target = (
            self._link.folder(s, student, self.name) for s in ("submitted", "autograded")
        )
        if not (path := target / f"{self.name}.ipynb").exists():
            write_atomically(path, placeholder())
        if source.exists() and grade.holding_flag != "waiting":
            copy_receipts(source, target)


def was_autograded(link: LinkedCourse, name: str, student: str, submission: str) -> bool:
    """Return whether `autograde` has ever imported that submission as the student's."""
    query = "SELECT handin FROM attempts WHERE assignment = ? AND submission = ?"
    found = link.term.book.rows(query, name, submission)
    return any(student in from_json(handin, AttemptInfo).names for (handin,) in found)


def _naive_utc(moment: datetime) -> datetime:
    """Return a moment in UTC with no time zone attached."""
    return moment.astimezone(timezone.utc).replace(tzinfo=None)


def _nbgrader_time(time: Time | None) -> datetime | None:
    """Return a time as nbgrader stores it, which is in UTC with no time zone attached."""
    return _naive_utc(time.moment) if time else None


def _heldout_due_date(record: StudentRecord) -> datetime | None:
    """Return the due date of a student's extension in heldout, as naive UTC, or None."""
    extension = latest(record.decisions, kinds.Extend)
    return _nbgrader_time(extension.due) if extension else None


def _extension_seconds(rows: StudentRows) -> float:
    """Return the seconds of a student's extension in nbgrader."""
    return rows.entry["extension"].total_seconds() if rows.entry["extension"] else 0


def _nbgrader_due_date(row: Assignment, rows: StudentRows) -> datetime | None:
    """Return the due date of a student's extension in nbgrader, or None if they have none."""
    return (
        row.duedate + rows.entry["extension"] if row.duedate and rows.entry["extension"] else None
    )
