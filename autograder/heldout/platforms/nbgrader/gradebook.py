"""Writing an assignment's cells and a submission's scores into nbgrader's gradebook."""

import json

from nbgrader.api import (
    BaseCell,
    Comment,
    Grade,
    Gradebook,
    GradeCell,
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
    gradebook.update_or_create_assignment(assignment)
    stored = gradebook.update_or_create_notebook(
        assignment, assignment, kernelspec=json.dumps(NO_KERNEL)
    )
    submissions = list(stored.submissions)
    unused = {(type(cell), cell.name): cell for cell in stored.grade_cells + stored.solution_cells}
    for cell in notebook["cells"]:
        marks = cell["metadata"].get("nbgrader", {})
        name = marks.get("grade_id")
        if marks.get("solution") and not unused.pop((SolutionCell, name), None):
            added = SolutionCell(name=name, notebook=stored)
            gradebook.db.add_all([added, *(Comment(cell=added, notebook=s) for s in submissions)])
        if marks.get("grade"):
            if known := unused.pop((GradeCell, name), None):
                _set_points(known, marks["points"])
                continue
            added = GradeCell(name=name, max_score=marks["points"], cell_type=cell["cell_type"])
            added.notebook = stored
            gradebook.db.add_all([added, *(Grade(cell=added, notebook=s) for s in submissions)])
    for cell in unused.values():
        _remove(gradebook, cell)
    gradebook.db.commit()


def _set_points(cell: GradeCell, points: float) -> None:
    if cell.max_score != points:
        cell.max_score = points
        for grade in cell.grades:
            grade.needs_manual_grade |= grade.manual_score is not None


def _remove(gradebook: Gradebook, cell: BaseCell) -> None:
    grades, comments = cell.grades or [], cell.comments or []
    marked = [grade for grade in grades if grade.manual_score is not None or grade.extra_credit]
    marked += [comment for comment in comments if comment.manual_comment]
    if marked:
        raise UserError(
            f"{cell.name.removesuffix('-answer')} is no longer in the assignment, but "
            f"{marked[0].student.id} has a manual mark or comment on it; put it back (it may be "
            "voided, or worth 0), or clear those in formgrader"
        )
    for row in (*grades, *comments, cell):
        gradebook.db.delete(row)


def record_scores(work: SubmittedNotebook, result: Result, earlier: Result | None) -> None:
    """Manual marks stay. One that was given for something else is raised for a second look."""
    scores = {task.name: task.score for task in result.tasks}
    now, before = _marked(result), _marked(earlier or result)
    for grade in work.grades:
        name = grade.name
        grade.auto_score = scores.get(name)
        if grade.manual_score is None:
            grade.needs_manual_grade = grade.auto_score is None
        elif now.get(name) != before.get(name):
            grade.needs_manual_grade = True
    if result.status != "graded":
        work.flagged = True
    elif earlier and earlier.status != "graded":
        work.flagged = False


def _marked(result: Result) -> dict[str, object]:
    """What a person who gave a mark was looking at."""
    tasks: dict[str, object] = {task.name: (task.score, task.code) for task in result.tasks}
    return tasks | {written.name: written.answer for written in result.written}


def unmarked(work: SubmittedNotebook) -> list[str]:
    """The cells that have no score of any kind, which nbgrader counts as 0."""
    return sorted(g.name for g in work.grades if g.auto_score is None and g.manual_score is None)
