"""`nbgrader export`: the stock columns, safely quoted, and why a score is absent or not final."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from nbgrader.api import Assignment, Gradebook
from nbgrader.plugins import ExportPlugin

from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.nbgrader.access import close
from heldout.platforms.nbgrader.converters import students_in
from heldout.platforms.nbgrader.records import Autograded
from heldout.platforms.nbgrader.settings import managed_folder
from heldout.platforms.nbgrader.standing import LatePenalties, Standing, present_standing
from heldout.text import shown
from heldout.views.grades import csv_row

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status", "reason"),
)

Row = dict[str, object]


class GradesExport(ExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Gradebook) -> None:
        lines, path = [csv_row(_COLUMNS)], Path(self.to or "grades.csv")
        try:
            for row in self._rows(gradebook):
                lines.append(csv_row(map(row.get, _COLUMNS)))
                if row["status"] not in ("graded", "missing"):
                    who = f"{row['assignment']}, {shown(str(row['student_id']))}"
                    self.log.warning("%s: %s: %s", who, row["status"], row["reason"])
            # The byte-order mark makes Excel read it as UTF-8.
            write_atomically(
                path, "".join(lines).encode("utf-8-sig", errors="replace"), private=True
            )
            close(path, self.parent.coursedir)
        except (UserError, OSError) as error:
            self.parent.fail("%s", error)
        self.log.info("Exported grades to %s", path)

    def _rows(self, gradebook: Gradebook) -> Iterator[Row]:
        for assignment in gradebook.assignments:
            if not self.assignment or assignment.name in map(str, self.assignment):
                yield from self._assignment_rows(assignment, gradebook)

    def _assignment_rows(self, assignment: Assignment, gradebook: Gradebook) -> Iterator[Row]:
        course, name = self.parent.coursedir, assignment.name
        collected = students_in(course, course.submitted_directory, name)
        submissions = {work.student_id: work for work in assignment.submissions}
        folder = managed_folder(course.root, name) if submissions else None
        records = Autograded(course, FrozenAssignment(folder)) if folder else None
        if records:
            LatePenalties(self.parent).renew(gradebook, submissions.values())
        students = {student.id: student for student in gradebook.students}
        for student in dict.fromkeys([*students, *collected]):
            if self.student and student not in map(str, self.student):
                continue
            row = {"assignment": name, "student_id": student, "max_score": assignment.max_score}
            row["duedate"] = _with_zone(assignment.duedate)
            for field in ("last_name", "first_name", "email"):
                row[field] = getattr(students.get(student), field, None)
            if work := submissions.get(student):
                row["timestamp"] = _with_zone(work.timestamp)
                yield row | _columns(present_standing(work, records))
            elif student in collected:
                yield row | _columns(Standing("not graded", f"run: nbgrader autograde {name}"))
            else:
                yield row | _columns(Standing("missing"))


def _columns(now: Standing) -> Row:
    row: Row = {"status": now.status, "reason": now.reason}
    if now.status == "not graded":
        return row
    scores = {"raw_score": now.raw_score, "late_submission_penalty": now.penalty}
    return row | scores | {"score": now.score}


def _with_zone(time: datetime | None) -> str:
    """nbgrader keeps UTC, and its own export does not say so."""
    return f"{time}+00:00" if time else ""
