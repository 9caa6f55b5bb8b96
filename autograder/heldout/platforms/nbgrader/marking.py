"""The autograded notebook: our own cells, with a student's code and answers in them as text."""

import copy
from collections.abc import Iterator, Sequence

from heldout.authoring.notebook import Notebook, NotebookCell, make_cell
from heldout.course.answers import read_answer
from heldout.gradebook.grade import Grade, TaskGrade
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.code import StudentCode
from heldout.notebook.model import Cell
from heldout.platforms.nbgrader.gradebook import NO_KERNEL
from heldout.platforms.nbgrader.markdown import html_block, inert
from heldout.platforms.nbgrader.source import mark_cell, role_of
from heldout.text import storable
from heldout.views.fragments import task_html
from heldout.views.markup import paragraph, tag

MAX_REST_LENGTH = 100_000  # characters of a student's other cells that are shown

_STYLE = """<style>
div.prompt, .code_cell:has(.heldout) .panel-body { display: none; }
.code_cell:has(.heldout) .nbgrader_cell { margin-bottom: 0; }
.heldout { margin-bottom: 2em; padding: 0.4em 0.8em; border-left: 4px solid #009E73; }
.heldout.failed { border-color: #D55E00; }
.heldout.staff { border-color: #0072B2; background: #F2F7FB; }
.rendered_html .heldout table { margin: 0.5em 0; table-layout: auto; }
.rendered_html .heldout td, .rendered_html .heldout th { text-align: left; padding: 0.2em 0.6em; }
.rendered_html .heldout p { margin: 0.4em 0; text-align: left; }
.rendered_html .heldout pre { margin: 0.5em 0; padding: 0.4em; background: #F7F7F7; }
.heldout code { color: inherit; white-space: pre-wrap; }
.heldout .wrong { background: #FBE9DF; }
.heldout .beside { display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start; }
</style>"""


class MarkingCopy:
    """Cells whose role is "staff" are for markers alone, and so are the outputs of checks."""

    def __init__(self, frozen: FrozenAssignment, notebook: Notebook) -> None:
        self.frozen, self.notebook = frozen, notebook
        self._starter = {cell["source"].strip() for cell in notebook["cells"]}
        self._rubrics = {item.name: self._rubric(item.name) for item in frozen.suite.written}

    def of(self, result: Grade, handed_in: Sequence[Cell]) -> Notebook:
        code = StudentCode(handed_in, [*self.frozen.tasks, *self.frozen.keys])
        cells = [
            _summary(result),
            *self._answers(result, code),
            *self._rest(result, code),
            _stock_feedback_stopper(),
        ]
        for number, cell in enumerate(cells):
            cell["id"] = f"cell-{number}"
        metadata = {**self.notebook["metadata"], "kernelspec": NO_KERNEL}
        return {**self.notebook, "cells": cells, "metadata": metadata}

    def _answers(self, result: Grade, code: StudentCode) -> Iterator[NotebookCell]:
        tasks = {task.name: task for task in result.tasks}
        written = {item.name: item.answer for item in result.written}
        cells = copy.deepcopy(self.notebook["cells"])
        for before, cell in zip(cells, cells[1:]):
            role, name = role_of(cell)
            if role in ("question", "written") and role_of(before)[0] == "text":
                yield before
            if role in ("task", "question"):
                yield {**cell, "source": _definition(code, name)}
            elif role == "check":
                yield _verdict(cell, tasks[name]) if name in tasks else cell
            elif role == "written":
                yield {**cell, "source": inert(written.get(name) or "*No answer was found.*")}
                yield make_cell("markdown", self._rubrics[name], "staff")

    def _rubric(self, name: str) -> str:
        answer = read_answer(self.frozen.folder, name)
        return (
            f'<div class="heldout staff">\n\n**Rubric** (staff only)\n\n{answer.rubric}\n\n'
            f"**Model answer**\n\n{answer.text}\n\n</div>"
        )

    def _rest(self, result: Grade, code: StudentCode) -> Iterator[NotebookCell]:
        """Helpers, and any answer that was typed somewhere unexpected."""
        shown = {code.definition(task.name) for task in result.tasks}
        unshown = {step.cell for step in code.steps if step not in shown}
        unshown |= {problem.cell for problem in code.problems}
        answers = "\n".join(item.answer for item in result.written)
        room, heading = MAX_REST_LENGTH, [make_cell("markdown", "## Other cells", "text")]
        for number, cell in enumerate(code.cells, 1):
            text = storable(cell.source).strip()
            own = text.rpartition("):**")[2].strip()  # what follows an answer's label
            is_new = number in unshown if cell.kind == "code" else own not in answers
            if text in self._starter or not is_new:
                continue
            yield from heading
            heading = []
            yield make_cell(
                cell.kind, text[:room] if cell.kind == "code" else inert(text[:room]), ""
            )
            room -= len(text) + 100
            if room <= 0:
                yield make_cell("markdown", "*The rest is in the submitted file only.*", "text")
                return


def _summary(result: Grade) -> NotebookCell:
    if result.status == "graded":
        lines = [paragraph("Graded:", result.file), *(paragraph("Note:", n) for n in result.notes)]
        links = [tag("li", tag("a", w.title, href=f"#{w.name}")) for w in result.written]
        lines += [tag("p", tag("b", "Written answers:")), tag("ul", *links)] if links else []
    else:
        lines = [
            paragraph("NOT GRADED:", result.reason or result.status),
            paragraph("", "Scores here count only if course staff have entered them by hand."),
        ]
    box = tag("div", *lines, class_="heldout" if result.status == "graded" else "heldout failed")
    return make_cell("markdown", f"{html_block(box)}\n\n{_STYLE}", "summary")


def _definition(code: StudentCode, name: str) -> str:
    if step := code.definition(name):
        return storable(code.excerpt(step)[0])
    problem = code.problem_for([name])
    return storable(problem.source[:10_000]) if problem else f"# {name} was not found"


def _verdict(cell: NotebookCell, task: TaskGrade) -> NotebookCell:
    def output(staff: bool) -> NotebookCell:
        style = "heldout" if task.passed else "heldout failed"
        markup = f'<div class="{style}">{task_html(task, staff)}</div>'
        return {"output_type": "display_data", "metadata": {}, "data": {"text/html": markup}}

    cell["metadata"]["heldout"]["student_outputs"] = [output(staff=False)]
    return {**cell, "source": f"# {task.name}", "outputs": [output(staff=True)]}


def _stock_feedback_stopper() -> NotebookCell:
    """Without our config, nbgrader would send this notebook to the student, rubrics and all.

    It stops at a cell that is not in the gradebook. A raw cell is never shown.
    """
    cell = make_cell("raw", "", "staff")
    mark_cell(cell, "feedback-needs-heldout-in-nbgrader_config.py", solution=True)
    return cell
