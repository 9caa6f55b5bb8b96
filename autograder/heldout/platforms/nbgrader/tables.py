"""Formgrader's tables, in which work that is not graded shows no score and joins no average.

nbgrader knows no such state: it counts a missing score as 0.
"""

from pathlib import Path
from statistics import fmean
from typing import Any

from nbgrader.api import Grade, Gradebook, GradeCell, Notebook
from nbgrader.apps.api import NbGraderAPI

from heldout.errors import UserError
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.nbgrader.records import Autograded
from heldout.platforms.nbgrader.settings import managed_folder, read_settings
from heldout.platforms.nbgrader.standing import present_standing

Row = dict[str, Any]

_SCORES = ("score", "code_score", "written_score", "task_score")


class TrueTables(NbGraderAPI):  # type: ignore[misc]
    def get_submissions(self, assignment_id: str) -> list[Row]:
        return self._blanked(assignment_id, super().get_submissions(assignment_id))

    def get_submission(
        self, assignment_id: str, student_id: str, ungraded: Any = None, students: Any = None
    ) -> Row | None:
        row = super().get_submission(assignment_id, student_id, ungraded, students)
        return self._blanked(assignment_id, [row])[0] if row else None

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return self._blanked(assignment_id, rows)

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        rows = super().get_student_notebook_submissions(student_id, assignment_id)
        return self._blanked(assignment_id, rows)

    def get_assignment(self, assignment_id: str, released: Any = None) -> Row | None:
        row = super().get_assignment(assignment_id, released)
        return row | self._averages(assignment_id) if row else None

    def get_notebooks(self, assignment_id: str) -> list[Row]:
        return [row | self._averages(assignment_id) for row in super().get_notebooks(assignment_id)]

    def _blanked(self, assignment: str, rows: list[Row]) -> list[Row]:
        stored = [row for row in rows if row["id"]]
        try:
            folder = managed_folder(self.coursedir.root, assignment) if stored else None
            records = Autograded(self.coursedir, FrozenAssignment(folder)) if folder else None
        except UserError as error:  # the tables still open while an author edits the course
            self.log.warning("%s", error)
            return rows
        if records:
            with self.gradebook as gradebook:
                for row in stored:
                    work = gradebook.find_submission(assignment, row["student"])
                    if (now := present_standing(work, records)).status == "not graded":
                        _blank(row, now.reason)
        return rows

    def _averages(self, assignment: str) -> Row:
        """From the gradebook alone, since the list of assignments asks for all of them."""
        if assignment not in read_settings(Path(self.coursedir.root)).assignments:
            return {}
        with self.gradebook as gradebook:
            unscored = _unscored(gradebook, assignment)
            rows = gradebook.notebook_submission_dicts(assignment, assignment) if unscored else []
        graded = [row for row in rows if row["id"] not in unscored]
        averages = {f"average_{key}": fmean([row[key] for row in graded] or [0]) for key in _SCORES}
        return averages if unscored else {}


def _blank(row: Row, reason: str) -> None:
    row.update({prefix + key: 0 for key in _SCORES for prefix in ("", "max_")})
    if "autograded" not in row:  # a table for marking, which can show only numbers and a flag
        row["flagged"] = True
        return
    # The time is the one column that takes any text.
    time = f"{row['display_timestamp']}. " if row["timestamp"] else ""
    row["display_timestamp"] = f"{time}NOT GRADED: {reason}"
    row["timestamp"], row["autograded"] = row["timestamp"] or "", False


def _unscored(gradebook: Gradebook, assignment: str) -> set[str]:
    """The ids of submitted notebooks in which a task has no score of any kind."""
    query = (
        gradebook.db.query(Grade.notebook_id)
        .join(GradeCell, Grade.cell_id == GradeCell.id)
        .join(Notebook, GradeCell.notebook_id == Notebook.id)
        .filter(Notebook.name == assignment, GradeCell.cell_type == "code")
        .filter(Grade.auto_score.is_(None), Grade.manual_score.is_(None))
    )
    return {found for (found,) in query}
