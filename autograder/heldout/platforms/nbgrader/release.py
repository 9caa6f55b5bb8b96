"""`nbgrader generate_assignment` and `generate_solution`."""

import json
import logging
from pathlib import Path
from typing import Any

from nbgrader import preprocessors
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment, GenerateSolution
from nbgrader.coursedir import CourseDirectory

from heldout.authoring.notebook import Notebook
from heldout.authoring.translation import require_usable
from heldout.course.folder import Folder
from heldout.course.suite import Suite, read_suite
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.nbgrader.converters import Adapter, student_folder, students_in
from heldout.platforms.nbgrader.gradebook import declare_cells
from heldout.platforms.nbgrader.settings import held_advice, read_settings
from heldout.platforms.nbgrader.source import role_of, source_files


class StarterRelease(Adapter, GenerateAssignment):  # type: ignore[misc]
    """The replacement for nbgrader's GenerateAssignment, which releases heldout's starter."""

    def convert(self, folder: Folder) -> None:
        course, suite = self.coursedir, read_suite(folder)
        frozen = None if self.no_database else FrozenAssignment(folder)
        if frozen and read_settings(Path(course.root)).holds(folder.name, frozen.version):
            raise UserError(held_advice(folder.name, Path(course.root)))
        require_usable(folder, suite)
        _check_source(
            student_folder(course, course.source_directory, ".", folder.name), folder, suite
        )
        self.preprocessors = [
            _without_notice,
            preprocessors.IncludeHeaderFooter,
            preprocessors.LockCells,
            preprocessors.ClearOutput,
            preprocessors.ComputeChecksums,
            preprocessors.CheckCellMetadata,
        ]
        # Once work is graded, the cells follow what it is graded with.
        if frozen and not students_in(course, course.autograded_directory, folder.name):
            with Gradebook(course.db_url, course.course_id) as gradebook:
                declare_cells(gradebook, frozen.points)
        self.start_stock()


class RefusedSolution(Adapter, GenerateSolution):  # type: ignore[misc]
    """The replacement for GenerateSolution, which refuses, since source/ has no solutions."""

    def convert(self, folder: Folder) -> None:
        raise UserError(
            f"source/ holds no solutions; run: heldout solutions {folder.name} --out DIR, "
            "with --course if you have your own"
        )


def _without_notice(notebook: Notebook, resources: Any) -> tuple[Notebook, Any]:
    notebook["cells"] = [cell for cell in notebook["cells"] if role_of(cell)[0] != "notice"]
    return notebook, resources


def _check_source(source: Path, folder: Folder, suite: Suite) -> None:
    """Raise UserError if the assignment's folder in source/ is not as heldout would write it.

    Nothing here strips answers, so one typed into source/ would reach the students.
    """
    files = source_files(folder, suite)
    for path in source.glob("*.ipynb"):
        if path.name not in files:
            raise UserError(f"{path} is not part of {folder.name}; move it out of source/")
    for path, data in ((source / name, data) for name, data in files.items()):
        if not path.is_file() or _text(path, path.read_bytes()) != _text(path, data):
            raise UserError(
                f"{path} was edited, or the course has changed; run 'heldout nbgrader . "
                f"{folder.name}' in the course's folder, which keeps a copy of any edits"
            )


def _text(path: Path, data: bytes) -> object:
    """Return a file's contents for comparing, without what Jupyter changes when it saves."""
    if path.suffix != ".ipynb":
        return data
    try:
        cells = json.loads(data)["cells"]
        return [("".join(cell["source"]), cell["metadata"].get("nbgrader")) for cell in cells]
    except (ValueError, LookupError, TypeError):
        return None


def trial_release(folder: Folder, scratch: Path) -> Path:
    """Generate in `scratch` the folder that students would fetch, and return its path."""
    course = CourseDirectory(root=str(scratch), assignment_id=folder.name, student_id=".")
    for name, data in source_files(folder, read_suite(folder)).items():
        write_atomically(scratch / course.source_directory / folder.name / name, data)
    release = StarterRelease(coursedir=course, no_database=True, log=logging.getLogger(__name__))
    release.convert(folder)
    return student_folder(course, course.release_directory, ".", folder.name)
