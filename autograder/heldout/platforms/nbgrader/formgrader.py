"""Keeping formgrader's pages in step with heldout, and showing heldout's totals in its tables.

nbgrader knows no such state as "not graded": it counts a missing score as 0.
"""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from nbgrader.api import Comment, Grade, MissingEntry
from nbgrader.apps.api import NbGraderAPI
from nbgrader.server_extensions.formgrader import apihandlers, base, handlers

from heldout.errors import UserError
from heldout.exports.readiness import ExportTotal
from heldout.platforms.nbgrader.database import Row
from heldout.platforms.nbgrader.export import status_of
from heldout.platforms.nbgrader.marking import draw_marking_copy
from heldout.platforms.nbgrader.settings import read_nbgrader_settings
from heldout.platforms.nbgrader.sync import open_link, sync
from heldout.views.nbgrader_link import is_in_step

_SCORES = ("score", "code_score", "written_score", "task_score")
# The key for the time at which a mark or comment was sent to the browser. The browser sends it back
# with any edit, which shows whether the marker could have seen what heldout has put there.
_LOADED = "heldout_loaded"


@cache
def attach_to_formgrader() -> None:
    """Patch formgrader, once, to synchronise before each request and after each saved mark."""
    base.NbGraderAPI = FormgraderAPI
    prepare = base.BaseHandler.prepare

    async def prepare_in_step(handler: Any, **options: Any) -> None:
        await prepare(handler, **options)
        if (
            handler.current_user
            and read_nbgrader_settings(Path(handler.coursedir.root)).assignments
        ):
            _sync_before_request(handler)

    base.BaseHandler.prepare = prepare_in_step
    for handler in (apihandlers.GradeHandler, apihandlers.CommentHandler):
        handler.put = _then_sync(handler.put)
    for kind in (Grade, Comment):
        kind.to_dict = lambda row, to_dict=kind.to_dict: to_dict(row) | {_LOADED: time.time()}


def _sync_before_request(handler: Any) -> None:
    """Synchronise if either side has changed, and redraw a submission that is being opened."""
    try:
        with open_link(handler.coursedir.root) as link:
            if not is_in_step(link.term.book):
                sync(link)
            handler.gradebook.db.expire_all()
            if isinstance(handler, handlers.SubmissionHandler):
                work = handler.gradebook.find_submission_notebook_by_id(handler.path_args[0])
                if record := link.records(work.name).get(work.student.id):
                    folder = link.folder("autograded", work.student.id, work.name)
                    draw_marking_copy(link.term.records(work.name), record, folder)
    except (UserError, MissingEntry) as error:  # the pages still open, so that it can be mended
        handler.log.warning("%s", error)


def _then_sync(put: Callable[..., None]) -> Callable[..., None]:
    """Wrap a handler's `put` so that the mark or comment that it saves reaches heldout at once."""

    def put_and_sync(handler: Any, row: str) -> None:
        put(handler, row)  # this refuses anyone who is not signed in
        if read_nbgrader_settings(Path(handler.coursedir.root)).assignments:
            with open_link(handler.coursedir.root) as link:
                link.who = f"{handler.current_user.username} in formgrader"
                if isinstance(loaded := handler.get_json_body().get(_LOADED), float):
                    link.loaded_at[row] = loaded
                sync(link)

    return put_and_sync


class FormgraderAPI(NbGraderAPI):  # type: ignore[misc]
    """A version of formgrader's API whose tables show heldout's totals and statuses."""

    def get_autograded_students(self, assignment_id: str) -> set[str]:
        """Return the students whose collected work has been graded, by heldout's gradebook.

        nbgrader would compare timestamps, which differ if an earlier attempt counts.
        """
        if not (totals := self._totals(assignment_id)):
            return set(super().get_autograded_students(assignment_id))
        rows = {student: total.summary for student, total in totals.items()}
        return {s for s, row in rows.items() if row.attempt and "waiting" not in row.flags}

    def get_submissions(self, assignment_id: str) -> list[Row]:
        return self._with_totals(assignment_id, super().get_submissions(assignment_id))

    def get_submission(
        self, assignment_id: str, student_id: str, ungraded: Any = None, students: Any = None
    ) -> Row | None:
        row = super().get_submission(assignment_id, student_id, ungraded, students)
        return self._with_totals(assignment_id, [row])[0] if row else None

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return self._with_totals(assignment_id, rows)

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        rows = super().get_student_notebook_submissions(student_id, assignment_id)
        return self._with_totals(assignment_id, rows)

    def get_students(self) -> list[Row]:
        """Return nbgrader's rows of students, less the penalties on heldout's assignments."""
        rows: list[Row] = super().get_students()
        with self.gradebook as gradebook:
            ours = read_nbgrader_settings(Path(self.coursedir.root)).assignments
            by_id = {row["id"]: row for row in rows}
            for assignment in (each for each in gradebook.assignments if each.name in ours):
                for work in (w for n in assignment.notebooks for w in n.submissions):
                    by_id[work.assignment.student_id]["score"] -= work.late_submission_penalty or 0
        return rows

    def get_assignment(self, assignment_id: str, released: Any = None) -> Row | None:
        """Return nbgrader's row for an assignment, with averages of the graded work only."""
        row = super().get_assignment(assignment_id, released)
        return row | self._averages(assignment_id) if row else None

    def get_notebooks(self, assignment_id: str) -> list[Row]:
        """Return nbgrader's rows for the notebooks, with averages of the graded work only."""
        return [row | self._averages(assignment_id) for row in super().get_notebooks(assignment_id)]

    def _totals(self, assignment: str) -> dict[str, ExportTotal]:
        """Return heldout's totals by nbgrader id, or {} if the assignment is not heldout's.

        They are read once for each request.
        """
        known: dict[str, dict[str, ExportTotal]] = self.__dict__.setdefault("_known_totals", {})
        if (
            assignment not in known
            and assignment in read_nbgrader_settings(Path(self.coursedir.root)).assignments
        ):
            with open_link(self.coursedir.root) as link:
                if not is_in_step(link.term.book):  # a script may call this API directly
                    sync(link)
                known[assignment] = link.totals(assignment)
        return known.get(assignment, {})

    def _with_totals(self, assignment: str, rows: list[Row]) -> list[Row]:
        """Put heldout's totals into nbgrader's rows, and blank the ungraded and the excused."""
        for row in rows:
            if total := row["id"] and self._totals(assignment).get(row["student"]):
                if status_of(total) in ("not graded", "excused"):
                    _show_not_graded(row, total.waiting or "excused")
                elif total.points is not None:
                    row["score"] = total.points
        return rows

    def _averages(self, assignment: str) -> Row:
        """Return the average scores of the graded work, or {} if heldout has no totals."""
        if not self._totals(assignment):
            return {}
        with self.gradebook as gradebook:
            rows = self._with_totals(
                assignment, gradebook.notebook_submission_dicts(assignment, assignment)
            )
        graded = [row for row in rows if row["max_score"]]
        return {f"average_{key}": fmean([row[key] for row in graded] or [0]) for key in _SCORES}


def _show_not_graded(row: Row, reason: str) -> None:
    """Clear a row's scores, and show that it is not graded, with the reason if there is room."""
    row.update({prefix + key: 0 for key in _SCORES for prefix in ("", "max_")})
    if "autograded" not in row:  # a table for marking, which can show only numbers and a flag
        row["flagged"] = True
        return
    # The time is the one column that takes any text.
    time = f"{row['display_timestamp']}. " if row["timestamp"] else ""
    row["display_timestamp"] = f"{time}NOT GRADED: {reason}"
    row["timestamp"], row["autograded"] = row["timestamp"] or "", False
