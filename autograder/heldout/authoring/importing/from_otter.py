"""Reading an Otter Assign notebook. Otter's own code makes the release and the tests."""

import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from nbformat import v4
from otter.assign.assignment import Assignment
from otter.assign.blocks import (
    BlockType,
    extract_all_fenced_otter_cells,
    get_cell_config,
    is_block_boundary_cell,
)
from otter.assign.notebook_transformer import NotebookTransformer
from otter.assign.output import write_output_dir
from otter.assign.solutions import ANSWER_CELL_TAG
from otter.assign.tests_manager import AssignmentTestsManager
from otter.test_files.abstract_test import TestFile

from heldout.authoring.importing.source import SourceAssignment, fenced, read_notebook, working_in
from heldout.authoring.notebook import notebook_bytes
from heldout.course.cell_tests import CellCase, CellTest, GivenCell, TestedNotebook
from heldout.course.imported import ManualItem, files_in
from heldout.errors import UserError

_TAG = "heldout"  # in a cell's metadata while Otter works on it
_OLD_BLOCK = re.compile(r"(?ms)^```\s*\nBEGIN (ASSIGNMENT|QUESTION)\s*?\n(.*?)(?:^```[^\n]*|\Z)")
_OLD_TEST = re.compile(r"""(?i)\s*(#+\s*(hidden\s*)?test\b|["']+\s*#\s*BEGIN TEST CONFIG)""")
_OLD_SOLUTION = re.compile(r"(?i)\s*(<strong>|\*\*)\s*solution\s*:?\s*(</strong>|\*\*)")
_IGNORED = re.compile(r"(?i)\s*#+\s*ignore\b")
_OLD_DEFAULTS = {
    "tests": {"files": True},
    "check_all_cell": True,
    "strip_solutions_from_all_cells": True,
}


def read_otter(path: Path) -> SourceAssignment:
    """Read an Otter Assign notebook, which may be in the format before Otter 4."""
    notebook, source = read_notebook(path), SourceAssignment()
    try:
        if any(
            _OLD_BLOCK.search(cell.source)
            for cell in notebook.cells
            if cell.cell_type == "markdown"
        ):
            notebook.cells = list(_modernised(notebook.cells, source.notes))
        with working_in(path.parent), tempfile.TemporaryDirectory() as temporary:
            _fill_source(source, notebook, path, Path(temporary))
    except Exception as error:
        raise UserError(f"Otter can't release {path}: {error}") from None
    return source


def _fill_source(source: SourceAssignment, notebook: Any, path: Path, output: Path) -> None:
    """Have Otter release the notebook into `output`, and fill `source` with its files and tests."""
    assignment = Assignment()
    assignment.master, assignment.result, assignment.lang = path, output, "python"
    manager = AssignmentTestsManager(assignment)
    notebook.cells = list(_tagged_with_questions(notebook.cells))
    made = NotebookTransformer(assignment, manager).transform_notebook(notebook)
    solved = made.transformed_nb.cells
    questions = [*(cell.metadata.get(_TAG, "") for cell in solved), ""]  # none follows the last
    for index, cell in enumerate(solved):
        cell.metadata[_TAG] = index
    for name in [*assignment.files, *assignment.autograder_files]:
        source.notes += [] if Path(name).exists() else [f"{name} is listed, and is not there"]
    assignment.files = [name for name in assignment.files if Path(name).exists()]
    assignment.tests.files |= bool(assignment.tests.url_prefix)
    write_output_dir(made, output, assignment, sanitize=True)
    released = read_notebook(output / path.name)
    by_index = {cell.metadata.pop(_TAG): cell for cell in released.cells}
    source.release = files_in(output) | {path.name: notebook_bytes(released)}
    for file in filter(Path.exists, map(Path, assignment.autograder_files)):
        inner = files_in(file) if file.is_dir() else {"": file.read_bytes()}
        name = file.name if ".." in file.parts or file.is_absolute() else file.as_posix()
        source.private |= {f"{name}/{part}".rstrip("/"): data for part, data in inner.items()}
    source.packages = _requirements(assignment.requirements)
    cells = list(_Reader(source, manager).cells(solved, by_index, questions))
    seed, variable = (assignment.generate or None) and assignment.generate.seed, ""
    if assignment.seed and assignment.seed.variable:
        seed, variable = assignment.seed.autograder_value, assignment.seed.variable
    source.notebooks = [TestedNotebook(path.name, cells, seed, variable)]
    source.notes += ["Otter's plugins are not run"] if assignment.plugins else []


def _requirements(given: str | list[str] | None) -> list[str]:
    """Return the package names in Otter's `requirements`, which is a list or a file's path."""
    if isinstance(given, str):
        given = (
            Path(given).read_text(encoding="utf-8-sig").splitlines()
            if Path(given).is_file()
            else []
        )
    return [name[0] for line in given or [] if (name := re.match(r"\w[\w.-]*(?![\w.+:-])", line))]


def _tagged_with_questions(cells: list[Any]) -> Iterator[Any]:
    """Yield the cells, each with the name of the question that it is in added to its metadata."""
    name = ""
    for cell in extract_all_fenced_otter_cells(cells):
        if is_block_boundary_cell(cell, BlockType.QUESTION):
            name = str(get_cell_config(cell).get("name"))
        elif is_block_boundary_cell(cell, BlockType.QUESTION, end=True):
            name = ""
        cell.metadata[_TAG] = name
        yield cell


class _Reader:
    """A converter of Otter's questions into tests and written items, which it adds to `source`."""

    def __init__(self, source: SourceAssignment, manager: Any) -> None:
        self.source, self.manager = source, manager
        self.questions = {str(name): config for name, config in manager._questions.items()}
        self.tests = {n: self._test(q) for n, q in self.questions.items() if manager.has_tests(q)}
        self.items: dict[str, ManualItem] = {}
        for name, question in self.questions.items():
            if question.manual:
                # As in Otter's results, a question that has tests gives them all of its points.
                points = (
                    0 if name in self.tests else 1 if question.points is None else question.points
                )
                self.items[name] = ManualItem(source.new_name(name), float(points), "")
            elif name not in self.tests:
                source.notes.append(f"{name} has no tests and is not manual, so it has no points")
        source.written += self.items.values()

    def _test(self, question: Any) -> CellTest:
        """Return a question's tests as one CellTest, with the points that Otter gives each case."""
        found = self.manager._create_test_file_info(question.name)
        cases = [
            CellCase(
                case.body,
                float(case.points),
                [*range(1, case.body.count("\n") + 2)] if case.hidden else [],
                case.failure_message or "",
            )
            for case in TestFile.resolve_test_file_points(found["points"], found["test_cases"])
        ]
        is_doctest, name = (
            self.manager.assignment.tests.ok_format,
            self.source.new_name(str(question.name)),
        )
        return CellTest(
            name, "doctest" if is_doctest else "function", cases, question.all_or_nothing
        )

    def cells(
        self, solved: list[Any], released: dict[int, Any], questions: list[str]
    ) -> Iterator[GivenCell]:
        """Yield the starter's cells with their tests, and add written items' prompts and answers.

        A test that has no `grader.check` cell comes right after its question.
        """
        checks = {f'grader.check("{name}")': name for name in self.tests}
        for index, own in enumerate(solved):
            given, is_code = released.get(index), own.cell_type == "code"
            is_answer = given is None or ANSWER_CELL_TAG in given.metadata.get("tags", [])
            # Otter adds the cell for a written answer, just above the solution.
            item = self.items.get(questions[index] or (questions[index + 1] if is_answer else ""))
            if item and is_answer and (given is None or is_code):
                item.answer += f"{fenced(own.source) if is_code else own.source}\n\n"
            elif item and not is_answer and not is_code:
                item.prompt += f"{own.source}\n\n"
            if given is not None:
                cell = GivenCell(own.cell_type, given.source, items=[item.name] if item else [])
                if is_answer or given.source != own.source:
                    cell.role, cell.solved = "answer", own.source if is_code else None
                if test := self.tests.pop(checks.get(given.source, ""), None):
                    cell.role, cell.test = "test", test
                yield cell
            for name in own.metadata.get("otter", {}).get("tests", []):
                yield from (
                    [GivenCell("", "", "test", test=self.tests.pop(name))]
                    if name in self.tests
                    else []
                )
        yield from (GivenCell("", "", "test", test=test) for test in self.tests.values())


def _new_cell(kind: str, source: str) -> Any:
    return getattr(v4, f"new_{kind}_cell")(source)


def _modernised(cells: list[Any], notes: list[str]) -> Iterator[Any]:
    """Yield the cells of a notebook from before Otter 4, in today's format.

    There a question is a Markdown cell with a block of settings. Any further Markdown is its
    prompt, the next cell is its solution, and the test cells after that are its tests.
    """
    raw, settings = partial(_new_cell, "raw"), dict(_OLD_DEFAULTS)
    blocks = (_OLD_BLOCK.search(cell.source) for cell in cells if cell.cell_type == "markdown")
    for text in (each[2] for each in blocks if each and each[1] == "ASSIGNMENT"):
        settings |= yaml.safe_load(text) or {}
    yield raw(f"# ASSIGNMENT CONFIG\n{yaml.safe_dump(settings)}")
    stage = ""  # the part of a question that was read last
    for number, cell in enumerate([*cells, _new_cell("markdown", "")], 1):
        is_text, is_last = cell.cell_type == "markdown", number > len(cells)
        block = _OLD_BLOCK.search(cell.source) if is_text else None
        is_test = cell.cell_type == "code" and bool(_OLD_TEST.match(cell.source))
        is_solution = not is_text or bool(_OLD_SOLUTION.match(cell.source))
        if _IGNORED.match(cell.source) or (block and block[1] == "ASSIGNMENT"):
            continue
        if stage and is_test:
            yield from [raw("# BEGIN TESTS")] * (stage != "tests") + [cell]
            stage = "tests"
        elif stage == "prompt" and not block and not is_last:
            yield from (
                [raw("# BEGIN SOLUTION"), cell, raw("# END SOLUTION")] if is_solution else [cell]
            )
            stage = "solution" if is_solution else stage
        else:
            yield from [raw("# END TESTS")] * (stage == "tests") + [raw("# END QUESTION")] * bool(
                stage
            )
            stage = "prompt" if block else ""
            if block:
                yield raw(f"# BEGIN QUESTION\n{block[2]}")
                cell.source = _OLD_BLOCK.sub("", cell.source).strip()
            if is_test:
                notes.append(f"cell {number} is a test that follows no question, so it is left out")
            elif not is_last and not (is_text and is_solution):
                yield cell
