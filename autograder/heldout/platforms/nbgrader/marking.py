"""The autograded notebook, which formgrader shows: our own cells, around a student's work."""

import copy
from collections.abc import Iterator

from msgspec.structs import replace

from heldout.authoring.notebook import Notebook, NotebookCell, make_cell
from heldout.gradebook.grade import Grade, TaskGrade
from heldout.grading.answers import SplitNotebook
from heldout.grading.assignment import FrozenAssignment, digest
from heldout.grading.code import StudentCode
from heldout.grading.reading import Reading
from heldout.notebook.model import Work
from heldout.platforms.nbgrader.gradebook import NO_KERNEL
from heldout.platforms.nbgrader.source import declare_cell, role_of
from heldout.text import storable
from heldout.views.fragments import task_html
from heldout.views.handed_in import files_html
from heldout.views.page import macros
from heldout.views.render import cells_html, markdown_html
from heldout.views.student import notebook_html

_TEMPLATE = "platforms/nbgrader/templates/marking.html"
# nbgrader's filters take these for Markdown, for formulas or for links to files.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "\n\r$\\["}


class MarkingCopy:
    """One student's autograded notebook. It holds rubrics and hidden cases, so it is for staff."""

    def __init__(self, frozen: FrozenAssignment, result: Grade, work: Work | None) -> None:
        self.texts, self.result, self.draw = frozen.texts, result, macros(_TEMPLATE)
        cells, modules = (work.cells, work.modules) if work else ((), ())
        choices = {question.name: question.choices for question in frozen.suite.questions}
        self.code = StudentCode(cells, [*frozen.tasks, *frozen.keys], modules, choices)
        self.split = SplitNotebook(cells, self.texts.starter, work.other_files if work else ())

    def notebook(self, starter: Notebook) -> Notebook:
        """`starter` has nbgrader's metadata on its cells, and gives their order."""
        summary = f"{html_block(self.draw.summary(self.result))}\n\n{self.draw.style()}"
        cells = [make_cell("markdown", summary, "summary")]
        for cell in copy.deepcopy(starter["cells"]):
            cells += self._in_place_of(cell)
        if files := files_html(self.split):
            cells.append(_html_cell(files))
        if self.split.cells:
            answers = [item.name for item in self.result.written]
            cells.append(_html_cell(self.draw.whole(notebook_html(self.split, answers))))
        cells.append(_stock_feedback_stopper())
        for number, cell in enumerate(cells):
            cell["id"] = f"cell-{number}"
        metadata = {**starter["metadata"], "kernelspec": NO_KERNEL}
        return {**starter, "cells": cells, "metadata": metadata}

    def seen(self, reading: Reading) -> dict[str, str]:
        """For each item, a digest of what a person who marks it is looking at."""
        if self.result.status != "graded":
            return {}
        seen = {t.name: digest(t.score, self._definition(t.name)) for t in self.result.tasks}
        return seen | {answer.name: answer.digest for answer in reading.written}

    def _in_place_of(self, cell: NotebookCell) -> Iterator[NotebookCell]:
        role, name = role_of(cell)
        if role in ("question", "written") and name in self.texts.prompts:
            yield _html_cell(self.draw.prompt(name, self.texts.prompts[name], markdown_html))
        if role in ("task", "question"):
            yield {**cell, "source": self._definition(name)}
        elif role == "check":
            tasks = [task for task in self.result.tasks if task.name == name]
            yield {**cell, "source": f"# {name}", "outputs": [*map(self._verdict, tasks)]}
        elif role == "written":
            answer = cells_html(self.split.answer(name), notebook=self.split.all_cells)
            yield {**cell, "source": html_block(self.draw.answer(answer, self.split.cells))}
            yield _html_cell(self.draw.rubric(self.texts.answers[name], markdown_html))

    def _definition(self, name: str) -> str:
        """With the helpers and imports that it reaches."""
        if self.code.definition(name):
            return storable(self.code.shown(name))
        problem = self.code.problem_for([name])
        return storable(problem.source[:10_000]) if problem else f"# {name} was not found"

    def _verdict(self, task: TaskGrade) -> NotebookCell:
        # The code is in the cell above already.
        outcome = task_html(replace(task, code=""), staff=True)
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
