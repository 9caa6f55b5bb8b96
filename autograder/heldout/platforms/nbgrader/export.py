"""`nbgrader export`: the stock columns, safely quoted, and why a score is absent or not final."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, Student, SubmittedAssignment
from nbgrader.plugins import ExportPlugin

from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.nbgrader.converters import students_in
from heldout.platforms.nbgrader.gradebook import unmarked
from heldout.platforms.nbgrader.records import current_result
from heldout.platforms.nbgrader.settings import managed_folder
from heldout.text import shown
from heldout.views.grades import csv_cell

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status", "reason"),
)

Row = dict[str, object]


class GradesExport(ExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Gradebook) -> None:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(_COLUMNS)
        path = Path(self.to or "grades.csv")
        try:
            for row in self._rows(gradebook):
                writer.writerow(csv_cell(row.get(column)) for column in _COLUMNS)
                if row["status"] not in ("graded", "missing"):
                    who = f"{row['assignment']}, {shown(str(row['student_id']))}"
                    self.log.warning("%s: %s: %s", who, row["status"], row["reason"])
            # The byte-order mark makes Excel read it as UTF-8.
            write_atomically(path, text.getvalue().encode("utf-8-sig", errors="replace"))
        except (UserError, OSError) as error:
            self.parent.fail("%s", error)
        self.log.info("Exported grades to %s", path)

    def _rows(self, gradebook: Gradebook) -> Iterator[Row]:
        for assignment in gradebook.assignments:
            if not self.assignment or assignment.name in map(str, self.assignment):
                yield from self._assignment_rows(assignment, gradebook.students)

    def _assignment_rows(self, assignment: Assignment, roster: list[Student]) -> Iterator[Row]:
        course, name = self.parent.coursedir, assignment.name
        collected = students_in(course, course.submitted_directory, name)
        submissions = {work.student_id: work for work in assignment.submissions}
        folder = managed_folder(course.root, name) if submissions else None
        frozen = FrozenAssignment(folder) if folder else None
        students = {student.id: student for student in roster}
        for student in dict.fromkeys([*students, *collected]):
            if self.student and student not in map(str, self.student):
                continue
            row = {"assignment": name, "duedate": assignment.duedate, "student_id": student}
            row["max_score"] = assignment.max_score
            for field in ("last_name", "first_name", "email"):
                row[field] = getattr(students.get(student), field, None)
            if work := submissions.get(student):
                yield row | {"timestamp": work.timestamp} | self._outcome(work, frozen)
            elif student in collected:
                yield row | _not_graded(f"run: nbgrader autograde {name}")
            else:
                yield row | _scores(0, 0) | {"status": "missing"}

    def _outcome(self, work: SubmittedAssignment, frozen: FrozenAssignment | None) -> Row:
        waiting = [name for notebook in work.notebooks for name in unmarked(notebook)]
        if frozen:
            try:
                result = current_result(self.parent.coursedir, work.student_id, frozen)
            except UserError as error:
                return _not_graded(str(error))
            if result.status != "graded" and waiting:
                return _not_graded(result.reason or result.status)
        grades = [grade for notebook in work.notebooks for grade in notebook.grades]
        doubted = [g.name for g in grades if g.needs_manual_grade and g.manual_score is not None]
        reasons = [f"{name} is not marked" for name in waiting]
        reasons += [f"{name} changed after it was marked" for name in sorted(doubted)]
        status = {"status": "awaiting marks" if reasons else "graded", "reason": ", ".join(reasons)}
        return _scores(work.score, work.late_submission_penalty) | status


def _scores(raw: float, penalty: float) -> Row:
    return {"raw_score": raw, "late_submission_penalty": penalty, "score": max(0, raw - penalty)}


def _not_graded(reason: str) -> Row:
    return {"status": "not graded", "reason": reason}
