"""The autograded notebook, which formgrader shows: our own cells, around a student's work.

It is drawn whenever formgrader opens it, so it has the latest repair and costs grading no time.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from heldout.authoring.notebook import NotebookCell, make_cell, notebook_bytes
from heldout.files import write_atomically
from heldout.gradebook.editions import Edition
from heldout.gradebook.grade import Grade, TaskGrade
from heldout.gradebook.records import Records
from heldout.gradebook.stored import stored_work
from heldout.gradebook.student_record import Record
from heldout.grading.answers import SplitNotebook
from heldout.grading.code import StudentCode
from heldout.notebook.model import Work
from heldout.platforms.nbgrader.gradebook import NO_KERNEL
from heldout.platforms.nbgrader.source import declare_cell
from heldout.text import storable
from heldout.views.fragments import task_html
from heldout.views.handed_in import files_html
from heldout.views.page import macros
from heldout.views.render import cells_html, markdown_html
from heldout.views.repairs import repair_html
from heldout.views.student import notebook_html

_TEMPLATE = "platforms/nbgrader/templates/marking.html"
# nbgrader's filters take these for Markdown, for formulas or for links to files.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "\n\r$\\["}


def draw_marking_copy(records: Records, record: Record, folder: Path) -> None:
    """Write a student's notebook. One that an older heldout drew stays while its result does."""
    grade = records.grade(record)
    attempt = record.attempt(grade.attempt)
    if not (attempt and attempt.grading and attempt.grading.old_result):
        work = stored_work(records.book, attempt) if attempt else None
        cells = MarkingCopy(records.edition, grade, work).cells()
        write_atomically(folder / f"{records.assignment}.ipynb", _notebook(cells))


def placeholder() -> bytes:
    """Return the notebook that stands in until then, since formgrader lists only those it finds."""
    return _notebook([make_cell("markdown", "Open this submission in formgrader.", "text")])


def _notebook(cells: list[NotebookCell]) -> bytes:
    cells = [*cells, _stock_feedback_stopper()]
    numbered = [{**cell, "id": f"cell-{number}"} for number, cell in enumerate(cells)]
    metadata = {"kernelspec": NO_KERNEL, "language_info": {"name": "python"}}
    return notebook_bytes(
        {"cells": numbered, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    )


class MarkingCopy:
    """One student's cells. They hold rubrics and hidden cases, so they are for staff."""

    def __init__(self, edition: Edition, result: Grade, work: Work | None) -> None:
        self.points, self.texts = edition.points, edition.texts
        self.result, self.draw = result, macros(_TEMPLATE)
        cells, modules = (work.cells, work.modules) if work else ((), ())
        choices = {question.name: question.choices for question in self.points.questions}
        self.code = StudentCode(cells, list(self.points.automatic), modules, choices)
        self.split = SplitNotebook(cells, self.texts.starter, work.other_files if work else ())

    def cells(self) -> list[NotebookCell]:
        summary = f"{html_block(self.draw.summary(self.result))}\n\n{self.draw.style()}"
        cells = [make_cell("markdown", summary, "summary")]
        for name, most in self.points.items.items():
            cells += self._item(name, most)
        if files := files_html(self.split):
            cells.append(_html_cell(files))
        if self.split.cells:
            answers = [item.name for item in self.result.written]
            cells.append(_html_cell(self.draw.whole(notebook_html(self.split, answers))))
        return cells

    def _item(self, name: str, most: float) -> Iterator[NotebookCell]:
        if name in self.texts.prompts:
            yield _html_cell(self.draw.prompt(name, self.texts.prompts[name], markdown_html))
        if name in self.points.automatic:
            code, check = (
                make_cell("code", t, "task") for t in (self._definition(name), f"# {name}")
            )
            declare_cell(code, f"{name}-answer", solution=True)
            declare_cell(check, name, solution=False, points=most)
            check["outputs"] = [
                self._verdict(task) for task in self.result.tasks if task.name == name
            ]
            yield from (code, check)
        else:
            answer = cells_html(self.split.answer(name), notebook=self.split.all_cells)
            cell = _html_cell(self.draw.answer(answer, self.split.cells))
            declare_cell(cell, name, solution=True, points=most)
            yield from (cell, _html_cell(self.draw.rubric(self.texts.answers[name], markdown_html)))

    def _definition(self, name: str) -> str:
        """With the helpers and imports that it reaches."""
        if self.code.definition(name):
            return storable(self.code.shown(name))
        if code := next((task.code for task in self.result.tasks if task.name == name), ""):
            return storable(code)  # that of the cells which a test cell is about
        problem = self.code.problem_for([name])
        return storable(problem.source[:10_000]) if problem else f"# {name}: see the notebook below"

    def _verdict(self, task: TaskGrade) -> NotebookCell:
        # The code is in the cell above already.
        outcome = str(repair_html(task, staff=True)) + task_html(replace(task, code=""), staff=True)
        markup = self.draw.verdict(task, outcome, self.texts.answers.get(task.name))
        return {"output_type": "display_data", "metadata": {}, "data": {"text/html": str(markup)}}


def html_block(markup: str) -> str:
    """One line of HTML, which nbgrader's own Markdown filter passes through unread."""
    return f"<div>{str(markup).strip().translate(_ENTITIES)}</div>"


def _html_cell(markup: str) -> NotebookCell:
    return make_cell("markdown", html_block(markup), "text")


def _stock_feedback_stopper() -> NotebookCell:
    """Without our config, nbgrader would send this notebook to the student, rubrics and all.

    It stops at a cell that is not in the gradebook. A raw cell is never shown.
    """
    cell = make_cell("raw", "", "staff")
    declare_cell(cell, "feedback-needs-heldout-in-nbgrader_config.py", solution=True)
    return cell
