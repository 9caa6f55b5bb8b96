"""Reading and writing nbgrader's database."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from nbgrader.api import (
    Comment,
    Grade,
    Gradebook,
    GradeCell,
    MissingEntry,
    SolutionCell,
    SubmittedAssignment,
    SubmittedNotebook,
    new_uuid,
)
from sqlalchemy import insert, select, update

from heldout.authoring.notebook import Notebook
from heldout.course.points import Points
from heldout.errors import UserError

Row = dict[str, Any]

# nbgrader carries on when its config fails to load, and would then run students' code itself,
# with the kernel that the gradebook names. So the gradebook names a kernel that does not exist.
NO_KERNEL = {
    "name": "needs-heldout-in-nbgrader_config.py",
    "display_name": "None: this is a student's code",
    "language": "python",
}


def declare_cells(gradebook: Gradebook, points: Points) -> None:
    """Make nbgrader's cells and their points match `points`, deleting any other cells.

    Unlike nbgrader's own command, this works even when there are submissions.
    """
    name = points.assignment
    gradebook.update_or_create_assignment(name)
    stored = gradebook.update_or_create_notebook(name, name, kernelspec=json.dumps(NO_KERNEL))
    unused = {(type(cell), cell.name): cell for cell in stored.grade_cells + stored.solution_cells}
    works = list(stored.submissions)
    for item, most in points.items.items():
        box, kind = (f"{item}-answer", "code") if item in points.automatic else (item, "markdown")
        if not unused.pop((SolutionCell, box), None):
            cell = SolutionCell(name=box, notebook=stored)
            gradebook.db.add_all([cell, *(Comment(cell=cell, notebook=s) for s in works)])
        if known := unused.pop((GradeCell, item), None):
            known.max_score = most
        else:
            cell = GradeCell(name=item, max_score=most, cell_type=kind, notebook=stored)
            gradebook.db.add_all([cell, *(Grade(cell=cell, notebook=s) for s in works)])
    for cell in unused.values():
        for row in (*(cell.grades or []), *(cell.comments or []), cell):
            gradebook.db.delete(row)
    gradebook.db.commit()


def refuse_to_lose_marks(gradebook: Gradebook, assignment: str, notebook: Notebook) -> None:
    """Raise UserError if a person has marked something that `notebook` no longer has."""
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


@dataclass
class StudentRows:
    """One student's rows in nbgrader's database for one assignment."""

    entry: Row  # of SubmittedAssignment
    notebook: Row  # of SubmittedNotebook
    grades: dict[str, Row] = field(default_factory=dict)  # by item
    comments: dict[str, Row] = field(default_factory=dict)  # by item

    def store_row(self, kind: Any, item: str, row: Row) -> None:
        """Store an item's row among the grades or the comments, according to its `kind`."""
        (self.grades if kind is Grade else self.comments)[item] = row

    def score(self) -> float:
        """Return the sum of the scores, as nbgrader has it."""
        rows = [
            (r["auto_score"], r["manual_score"], r["extra_credit"]) for r in self.grades.values()
        ]
        scores = [(auto if manual is None else manual, extra) for auto, manual, extra in rows]
        return float(sum(score + (extra or 0) for score, extra in scores if score is not None))


class AssignmentRows:
    """One assignment's rows in nbgrader's database. `by_student` has them by nbgrader id.

    The rows are dictionaries, read in bulk, since nbgrader's own objects take a query each.
    """

    def __init__(self, gradebook: Gradebook, name: str) -> None:
        self._db, self._notebook = gradebook.db, gradebook.find_notebook(name, name)
        self._loaded: list[tuple[Any, Row, Row]] = []  # table, row as read, row as it is now
        self._new: dict[Any, list[Row]] = defaultdict(list)
        stored = self._notebook
        self._cells = {Grade: stored.grade_cells, Comment: stored.solution_cells}
        entries = self._load_rows(SubmittedAssignment, "assignment_id", [stored.assignment_id])
        notebooks = self._load_rows(SubmittedNotebook, "notebook_id", [stored.id])
        by_entry = {row["assignment_id"]: row for row in notebooks}
        self.by_student = {
            e["student_id"]: StudentRows(e, by_entry[e["id"]])
            for e in entries
            if e["id"] in by_entry
        }
        by_notebook = {each.notebook["id"]: each for each in self.by_student.values()}
        for kind, cells in self._cells.items():
            items = {cell.id: cell.name.removesuffix("-answer") for cell in cells}
            for row in self._load_rows(kind, "cell_id", list(items)):
                by_notebook[row["notebook_id"]].store_row(kind, items[row["cell_id"]], row)

    def add(self, student: str) -> StudentRows:
        """Give a student a submission with no scores, and return it."""
        stored = self._notebook
        entry = self._new_row(
            SubmittedAssignment, assignment_id=stored.assignment_id, student_id=student
        )
        notebook = self._new_row(
            SubmittedNotebook, assignment_id=entry["id"], notebook_id=stored.id
        )
        self.by_student[student] = added = StudentRows(entry, notebook)
        for kind, cells in self._cells.items():
            for cell in cells:
                row = self._new_row(kind, cell_id=cell.id, notebook_id=notebook["id"])
                added.store_row(kind, cell.name.removesuffix("-answer"), row)
        return added

    def save(self) -> None:
        """Write the rows that have been added or changed."""
        for table, rows in self._new.items():
            self._db.execute(insert(table), rows)
        for table, old, row in self._loaded:
            if row != old:
                self._db.execute(update(table).where(table.c.id == row["id"]), row)

    def _load_rows(self, kind: Any, column: str, values: list[str]) -> list[Row]:
        """Return the rows whose `column` is among `values`, and keep copies for `save`."""
        table = kind.__table__
        found = self._db.execute(select(table).where(table.c[column].in_(values)))
        names = list(found.keys())
        rows = [dict(zip(names, row)) for row in found.all()]
        self._loaded += [(table, row.copy(), row) for row in rows]
        return rows

    def _new_row(self, kind: Any, **values: str) -> Row:
        """Return a new row, which `save` will insert."""
        row = dict.fromkeys(kind.__table__.c.keys()) | {"id": new_uuid(), **values}
        self._new[kind.__table__].append(row)
        return row
