"""Making the autograded notebook that formgrader shows: heldout's cells around a student's work.

It is drawn whenever formgrader opens it, so it has the latest repair and costs grading no time.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from heldout.authoring.notebook import NotebookCell, make_cell, notebook_bytes
from heldout.files import write_atomically
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.editions import Edition
from heldout.gradebook.grade import Grade, TaskGrade
from heldout.gradebook.stored_gradings import stored_work
from heldout.gradebook.student_record import StudentRecord
from heldout.grading.answers import SplitNotebook
from heldout.grading.code import StudentCode
from heldout.notebook.model import Work
from heldout.platforms.nbgrader.database import NO_KERNEL
from heldout.platforms.nbgrader.source import declare_cell
from heldout.text import storable_text
from heldout.views.fragments import task_html
from heldout.views.handed_in import files_html
from heldout.views.page import macros
from heldout.views.render import cells_html, markdown_html
from heldout.views.repairs import repair_html
from heldout.views.student import notebook_html

_TEMPLATE = "platforms/nbgrader/templates/marking.html"
# nbgrader's filters take these for Markdown, for formulas or for links to files.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "\n\r$\\["}


def draw_marking_copy(records: ClassRecords, record: StudentRecord, folder: Path) -> None:
    """Write the notebook that formgrader shows for a student into `folder`.

    One that an older heldout wrote is left alone for as long as its result counts.
    """
    grade = records.grade(record)
    attempt = record.attempt(grade.attempt)
    if not (attempt and attempt.grading and attempt.grading.old_result):
        work = stored_work(records.book, attempt) if attempt else None
        cells = MarkingCopy(records.edition, grade, work).cells()
        write_atomically(folder / f"{records.assignment}.ipynb", _notebook_file(cells))


def placeholder() -> bytes:
    """Return a stub notebook to store until formgrader first opens the submission.

    Formgrader lists only the submissions whose notebooks exist.
    """
    return _notebook_file([make_cell("markdown", "Open this submission in formgrader.", "text")])


def _notebook_file(cells: list[NotebookCell]) -> bytes:
    """Return the bytes of a notebook with these cells, which nbgrader can't run or release."""
    cells = [*cells, _stock_feedback_stopper()]
    numbered = [{**cell, "id": f"cell-{number}"} for number, cell in enumerate(cells)]
    metadata = {"kernelspec": NO_KERNEL, "language_info": {"name": "python"}}
    return notebook_bytes(
        {"cells": numbered, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    )


class MarkingCopy:
    """A builder of the cells that formgrader shows for one student.

    They hold rubrics and hidden cases, so they are for staff only.
    """

    def __init__(self, edition: Edition, grade: Grade, work: Work | None) -> None:
        self.points, self.texts = edition.points, edition.texts
        self.grade, self.macros = grade, macros(_TEMPLATE)
        cells, modules = (work.cells, work.modules) if work else ((), ())
        choices = {question.name: question.choices for question in self.points.questions}
        self.code = StudentCode(cells, list(self.points.automatic), modules, choices)
        self.split = SplitNotebook(cells, self.texts.starter, work.other_files if work else ())

    def cells(self) -> list[NotebookCell]:
        """Return the cells: a summary, each item, any other files, and the whole notebook."""
        summary = f"{html_block(self.macros.summary(self.grade))}\n\n{self.macros.style()}"
        cells = [make_cell("markdown", summary, "summary")]
        for name, most in self.points.items.items():
            cells += self._item_cells(name, most)
        if files := files_html(self.split):
            cells.append(_html_cell(files))
        if self.split.cells:
            answers = [item.name for item in self.grade.written]
            cells.append(_html_cell(self.macros.whole(notebook_html(self.split, answers))))
        return cells

    def _item_cells(self, name: str, most: float) -> Iterator[NotebookCell]:
        """Yield an item's prompt, then its code and verdict, or its written answer and rubric."""
        if name in self.texts.prompts:
            yield _html_cell(self.macros.prompt(name, self.texts.prompts[name], markdown_html))
        if name in self.points.automatic:
            code, check = (
                make_cell("code", t, "task") for t in (self._task_source(name), f"# {name}")
            )
            declare_cell(code, f"{name}-answer", solution=True)
            declare_cell(check, name, solution=False, points=most)
            check["outputs"] = [
                self._verdict_output(task) for task in self.grade.tasks if task.name == name
            ]
            yield from (code, check)
        else:
            answer = cells_html(self.split.answer(name), notebook=self.split.all_cells)
            cell = _html_cell(self.macros.answer(answer, self.split.cells))
            declare_cell(cell, name, solution=True, points=most)
            yield from (
                cell,
                _html_cell(self.macros.rubric(self.texts.answers[name], markdown_html)),
            )

    def _task_source(self, name: str) -> str:
        """Return the student's code for a task, with the helpers and imports that it uses.

        If the task is not defined, return the code with the syntax error, or else a placeholder.
        """
        if self.code.definition(name):
            return storable_text(self.code.shown(name))
        if code := next((task.code for task in self.grade.tasks if task.name == name), ""):
            return storable_text(code)  # the code of the cells that an imported test checks
        problem = self.code.problem_for([name])
        return (
            storable_text(problem.source[:10_000])
            if problem
            else f"# {name}: see the notebook below"
        )

    def _verdict_output(self, task: TaskGrade) -> NotebookCell:
        """Return a cell output that shows a task's score, failures and repair to staff."""
        # The code is in the cell above already.
        outcome = str(repair_html(task, staff=True)) + task_html(replace(task, code=""), staff=True)
        markup = self.macros.verdict(task, outcome, self.texts.answers.get(task.name))
        return {"output_type": "display_data", "metadata": {}, "data": {"text/html": str(markup)}}


def html_block(markup: str) -> str:
    """Wrap markup as one line of HTML, which nbgrader's Markdown filter passes through as it is."""
    return f"<div>{str(markup).strip().translate(_ENTITIES)}</div>"


def _html_cell(markup: str) -> NotebookCell:
    """Return a Markdown cell that shows `markup` as it is."""
    return make_cell("markdown", html_block(markup), "text")


def _stock_feedback_stopper() -> NotebookCell:
    """Return an invisible cell that makes stock `nbgrader generate_feedback` fail.

    Without heldout's configuration, nbgrader would send this notebook to the student, rubrics and
    all. It stops at a cell that is not in its database. A raw cell is never shown.
    """
    cell = make_cell("raw", "", "staff")
    declare_cell(cell, "feedback-needs-heldout-in-nbgrader_config.py", solution=True)
    return cell
