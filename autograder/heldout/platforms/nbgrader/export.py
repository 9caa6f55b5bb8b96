"""The replacement for `nbgrader export`.

It writes the stock columns, safely quoted, and says why a score is absent or not final.
"""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from nbgrader.plugins import ExportPlugin

from heldout.errors import UserError
from heldout.exports.readiness import ExportTotal, plain_number, record_export
from heldout.files import write_atomically
from heldout.gradebook.database import this_user
from heldout.gradebook.decisions import Export
from heldout.platforms.nbgrader.access import restrict_to_staff
from heldout.platforms.nbgrader.converters import students_with_folder
from heldout.platforms.nbgrader.database import Row
from heldout.platforms.nbgrader.link import LinkedCourse
from heldout.platforms.nbgrader.sync import open_link, sync
from heldout.text import printable_line
from heldout.views.grades import csv_row

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status", "reason"),
)


class GradesExport(ExportPlugin):  # type: ignore[misc]
    """nbgrader's export plugin for a heldout course, which writes heldout's totals as CSV."""

    def export(self, gradebook: Gradebook) -> None:
        """Synchronise, write the CSV file, and record in heldout which grades were exported."""
        lines, path = [csv_row(_COLUMNS)], Path(self.to or "grades.csv")
        try:
            with open_link(self.parent.coursedir.root) as link:
                if report := sync(link):
                    self.log.info("%s", report)
                gradebook.db.expire_all()
                names = set(map(str, self.assignment))
                chosen = [each for each in gradebook.assignments if not names or each.name in names]
                totals = {
                    each.name: link.totals(each.name) for each in chosen if each.name in link.names
                }
                for assignment in chosen:
                    rows = self._rows(assignment, gradebook, link, totals.get(assignment.name))
                    lines += [csv_row(map(row.get, _COLUMNS)) for row in rows]
                # The byte-order mark makes Excel read it as UTF-8.
                data = "".join(lines).encode("utf-8-sig", errors="replace")
                write_atomically(path, data, private=True)
                restrict_to_staff(path, self.parent.coursedir)
                for name, own in totals.items():
                    given = [
                        t.summary for s, t in own.items() if self._includes(s) and not t.waiting
                    ]
                    outcomes = {
                        s.key: s.outcome for s in given if s.outcome not in (None, s.exported)
                    }
                    record_export(
                        link.term, name, Export(outcomes, printable_line(path.name)), this_user()
                    )
        except (UserError, OSError) as error:
            self.parent.fail("%s", error)
        self.log.info("Exported grades to %s", path)

    def _includes(self, student: str) -> bool:
        """Return whether the export includes a student."""
        return not self.student or student in map(str, self.student)

    def _rows(
        self,
        assignment: Assignment,
        gradebook: Gradebook,
        link: LinkedCourse,
        totals: dict[str, ExportTotal] | None,
    ) -> Iterator[Row]:
        """Yield an assignment's CSV rows. `totals` is None if the assignment is not heldout's."""
        course, name = self.parent.coursedir, assignment.name
        collected = students_with_folder(course, course.submitted_directory, name)
        submissions = {work.student_id: work for work in assignment.submissions}
        students = {student.id: student for student in gradebook.students}
        for student in filter(self._includes, dict.fromkeys([*students, *collected])):
            row = {"assignment": name, "student_id": student, "max_score": assignment.max_score}
            row["duedate"] = _with_zone(assignment.duedate)
            for field in ("last_name", "first_name", "email"):
                row[field] = getattr(students.get(student), field, None)
            work, total = submissions.get(student), (totals or {}).get(student)
            row["timestamp"] = _with_zone(work.timestamp if work else None)
            if total and (student not in collected or total.summary.outcome != "missing"):
                row |= _heldout_columns(total, work)
            elif work and totals is None:
                row |= _stock_columns(work)
            elif totals and student in link.students and not total:
                row["status"] = "dropped"
            elif work or student in collected:
                row |= {"status": "not graded", "reason": f"run: nbgrader autograde {name}"}
            else:
                row |= {
                    "status": "missing",
                    "raw_score": 0,
                    "late_submission_penalty": 0,
                    "score": 0,
                }
            if row.get("reason"):
                self.log.warning(
                    "%s, %s: %s: %s", name, printable_line(student), row["status"], row["reason"]
                )
            yield row


def status_of(total: ExportTotal) -> str:
    """Return a student's word for the `status` column, such as "graded" or "awaiting marks"."""
    summary = total.summary
    if not total.waiting:
        return summary.status if summary.total is None else "graded"
    is_scored = summary.score is not None or "total" in summary.marks
    is_stale = summary.flags.keys() & {"waiting", "outdated", "error"}
    return "awaiting marks" if is_scored and not is_stale else "not graded"


def _heldout_columns(total: ExportTotal, work: SubmittedAssignment | None) -> Row:
    """Return the status and score columns for one of heldout's assignments."""
    row: Row = {"status": status_of(total), "reason": total.waiting}
    if work and row["status"] == "awaiting marks":
        row["reason"] = f"{total.waiting}; the sum so far is {plain_number(work.score)}"
    if total.points is not None:
        late, is_set = total.summary.lateness, "total" in total.summary.marks
        raw = work.score if work and late and late.penalty and not is_set else total.points
        penalty = plain_number(raw - total.points)
        row |= {
            "raw_score": round(raw, 2),
            "late_submission_penalty": penalty,
            "score": total.points,
        }
    return row


def _stock_columns(work: SubmittedAssignment) -> Row:
    """Return the status and score columns for an assignment that stock nbgrader graded."""
    penalty = work.late_submission_penalty
    row = {"raw_score": work.score, "late_submission_penalty": penalty}
    status = "awaiting marks" if work.needs_manual_grade else "graded"
    return row | {"score": max(0, work.score - penalty), "status": status}


def _with_zone(time: datetime | None) -> str:
    """Format one of nbgrader's times with its UTC offset, which the stock export leaves out."""
    return f"{time}+00:00" if time else ""
