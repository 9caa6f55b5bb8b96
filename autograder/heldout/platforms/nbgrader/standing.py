"""Where a submission stands now. The export and the feedback both say what this says."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from nbgrader.api import Gradebook, SubmittedAssignment, SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Configurable

from heldout.errors import UserError
from heldout.gradebook.grade import Grade
from heldout.messages import joined, say
from heldout.platforms.nbgrader.records import Autograded


@dataclass(frozen=True)
class Standing:
    status: Literal["graded", "awaiting marks", "not graded", "missing"]
    reason: str = ""
    raw_score: float = 0
    penalty: float = 0

    @property
    def score(self) -> float:
        return max(0, self.raw_score - self.penalty)


def present_standing(work: SubmittedAssignment, records: Autograded | None) -> Standing:
    """`records` is None for an assignment of the instructor's own."""
    try:
        return standing(work, records.current_result(work.student_id) if records else None)
    except UserError as error:
        return Standing("not graded", str(error))


def standing(work: SubmittedAssignment, result: Grade | None) -> Standing:
    """Where `work` stands, given that `result` is current."""
    grades = sorted((g for nb in work.notebooks for g in nb.grades), key=lambda g: g.name)
    unmarked = [g.name for g in grades if g.auto_score is None and g.manual_score is None]
    if result and result.status != "graded" and unmarked:
        return Standing("not graded", result.reason or result.status)
    doubted = [g.name for g in grades if g.needs_manual_grade and g.manual_score is not None]
    reasons = [say("{name} is not marked", name=name) for name in unmarked]
    reasons += [say("{name} changed after it was marked", name=name) for name in doubted]
    return Standing(
        "awaiting marks" if reasons else "graded",
        joined(reasons),
        work.score,
        work.late_submission_penalty,
    )


def is_late(work: SubmittedAssignment) -> bool:
    # nbgrader fails on an extension to a due date that has since been removed.
    return bool(work.assignment.duedate and work.total_seconds_late > 0)


class LatePenalties:
    """Asks the course's late plugin. nbgrader asks it only while autograding, before any mark."""

    def __init__(self, parent: Configurable) -> None:
        self._plugin = AssignLatePenalties(parent=parent).plugin_class(parent=parent)

    def renew(self, gradebook: Gradebook, submissions: Iterable[SubmittedAssignment]) -> None:
        """Store the penalties that follow from the present due date, extensions and marks."""
        gradebook.db.commit()  # so that each score is summed anew
        for work in submissions:
            for notebook in work.notebooks:
                notebook.late_submission_penalty = self._penalty(work, notebook)
        gradebook.db.commit()

    def _penalty(self, work: SubmittedAssignment, notebook: SubmittedNotebook) -> float | None:
        if not is_late(work):
            return None
        late = work.total_seconds_late
        penalty = self._plugin.late_submission_penalty(work.student_id, notebook.score, late)
        return None if penalty is None else float(max(0, min(penalty, notebook.score)))
