"""Writing an assignment's cells and a submission's scores into nbgrader's gradebook."""

import json
from collections.abc import Collection

from nbgrader.api import (
    Comment,
    Grade,
    Gradebook,
    GradeCell,
    MissingEntry,
    SolutionCell,
    SubmittedNotebook,
)

from heldout.authoring.notebook import Notebook
from heldout.errors import UserError
from heldout.gradebook.grade import Grade as Result

# nbgrader carries on when its config fails to load, and would then run students' code itself,
# with the kernel that the gradebook names. There is no such kernel.
NO_KERNEL = {
    "name": "needs-heldout-in-nbgrader_config.py",
    "display_name": "None: this is a student's code",
    "language": "python",
}


def declare_cells(gradebook: Gradebook, assignment: str, notebook: Notebook) -> None:
    """Bring cells and points up to date. Unlike nbgrader, also once there are submissions."""
    refuse_to_lose_marks(gradebook, assignment, notebook)
    gradebook.update_or_create_assignment(assignment)
    stored = gradebook.update_or_create_notebook(
        assignment, assignment, kernelspec=json.dumps(NO_KERNEL)
    )
    submissions = list(stored.submissions)
    unused = {(type(cell), cell.name): cell for cell in stored.grade_cells + stored.solution_cells}
    for cell in notebook["cells"]:
        declared = cell["metadata"].get("nbgrader", {})
        name = declared.get("grade_id")
        if declared.get("solution") and not unused.pop((SolutionCell, name), None):
            added = SolutionCell(name=name, notebook=stored)
            gradebook.db.add_all([added, *(Comment(cell=added, notebook=s) for s in submissions)])
        if declared.get("grade"):
            if known := unused.pop((GradeCell, name), None):
                _set_points(known, declared["points"])
                continue
            added = GradeCell(name=name, max_score=declared["points"], cell_type=cell["cell_type"])
            added.notebook = stored
            gradebook.db.add_all([added, *(Grade(cell=added, notebook=s) for s in submissions)])
    for cell in unused.values():
        for row in (*(cell.grades or []), *(cell.comments or []), cell):
            gradebook.db.delete(row)
    gradebook.db.commit()


def _set_points(cell: GradeCell, points: float) -> None:
    if cell.max_score != points:
        cell.max_score = points
        for grade in cell.grades:
            grade.needs_manual_grade |= grade.manual_score is not None


def refuse_to_lose_marks(gradebook: Gradebook, assignment: str, notebook: Notebook) -> None:
    """Raises UserError if a person has marked something that `notebook` no longer has."""
    try:
        stored = gradebook.find_notebook(assignment, assignment)
    except MissingEntry:
        return
    kept = [cell["metadata"].get("nbgrader", {}) for cell in notebook["cells"]]
    graded, solved = ({m["grade_id"] for m in kept if m.get(k)} for k in ("grade", "solution"))
    gone = [cell for cell in stored.grade_cells if cell.name not in graded]
    for cell in gone + [cell for cell in stored.solution_cells if cell.name not in solved]:
        marked = [g for g in cell.grades or [] if g.manual_score is not None or g.extra_credit]
        marked += [comment for comment in cell.comments or [] if comment.manual_comment]
        if marked:
            raise UserError(
                f"{cell.name.removesuffix('-answer')} is no longer in the assignment, but "
                f"{marked[0].student.id} has a manual mark or comment on it; put it back (it may "
                "be voided, or worth 0), or clear those in formgrader"
            )


def record_scores(work: SubmittedNotebook, result: Result, changed: Collection[str]) -> None:
    """Manual marks stay. One on an item that has `changed` is raised for a second look."""
    scores = {task.name: task.score for task in result.tasks}
    for grade in work.grades:
        grade.auto_score = scores.get(grade.name)
        if grade.manual_score is None:
            grade.needs_manual_grade = grade.auto_score is None
        elif grade.name in changed:
            grade.needs_manual_grade = True
