"""`nbgrader generate_feedback`: the autograded notebook, less what is for staff alone."""

import secrets
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.converters import GenerateFeedback
from traitlets import Bool

from heldout.authoring.notebook import Notebook
from heldout.course.folder import Folder
from heldout.errors import UserError
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.nbgrader.converters import Adapter, student_folder
from heldout.platforms.nbgrader.gradebook import unmarked
from heldout.platforms.nbgrader.markdown import html_block
from heldout.platforms.nbgrader.records import (
    SECRET,
    TIMESTAMP,
    copy_receipts,
    current_result,
)
from heldout.platforms.nbgrader.source import role_of
from heldout.text import listed, shown
from heldout.views.markup import paragraph


class StudentFeedback(Adapter, GenerateFeedback):  # type: ignore[misc]
    show_hidden = Bool(False, help="Show the hidden cases that failed, with their values.").tag(
        config=True
    )
    _frozen: FrozenAssignment | None = None

    def convert(self, folder: Folder) -> None:
        self._frozen, self._withheld = FrozenAssignment(folder), list[str]()
        self.preprocessors: list[Any] = [self._for_student, *self.preprocessors]
        self.start_stock()
        if self._withheld:
            raise UserError(f"there is no feedback for {listed(self._withheld)}: see above")

    def init_destination(self, assignment_id: str, student_id: str) -> bool:
        if not self._frozen or student_id in self.coursedir.student_id_exclude.split(","):
            return bool(super().init_destination(assignment_id, student_id))
        # Even without --force: an earlier page would be released with earlier scores.
        for page in Path(self._format_dest(assignment_id, student_id)).glob("*.html"):
            page.unlink()
        try:
            result = current_result(self.coursedir, student_id, self._frozen)
            if result.status == "error":
                raise UserError(result.reason)
        except UserError as error:
            self.log.error("%s: %s", shown(student_id), error)
            self._withheld.append(shown(student_id))
            return False
        return True

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        if not self._frozen:
            super().init_assignment(assignment_id, student_id)
            return
        target = Path(self._format_dest(assignment_id, student_id))
        target.mkdir(parents=True, exist_ok=True)
        copy_receipts(Path(self._format_source(assignment_id, student_id)), target)
        # Work that did not come through the exchange lacks these, which would stop the release.
        (target / TIMESTAMP).touch()
        if not (target / SECRET).exists():
            (target / SECRET).write_text(secrets.token_hex(64))

    def write_single_notebook(self, output: str, resources: Any) -> None:
        super().write_single_notebook(output, resources)
        if not self._frozen:
            return
        # A student fetches feedback under the name of a notebook that they submitted.
        course, place = self.coursedir, resources["nbgrader"]
        submitted = student_folder(
            course, course.submitted_directory, place["student"], place["assignment"]
        )
        names = sorted(path.stem for path in submitted.glob("[!.]*.ipynb"))
        if names and place["notebook"] not in names:
            super().write_single_notebook(output, {**resources, "unique_key": names[0]})

    def _for_student(self, notebook: Notebook, resources: Any) -> tuple[Notebook, Any]:
        notebook["cells"] = [cell for cell in notebook["cells"] if role_of(cell)[0] != "staff"]
        for cell in notebook["cells"]:
            if cell.get("outputs") and not self.show_hidden:
                cell["outputs"] = cell["metadata"]["heldout"]["student_outputs"]
        place = resources["nbgrader"]
        with Gradebook(place["db_url"], self.coursedir.course_id) as gradebook:
            work = gradebook.find_submission_notebook(
                place["notebook"], place["assignment"], place["student"]
            )
            waiting = ", ".join(unmarked(work))
        note = paragraph("Not marked yet, and shown as 0:", waiting)
        notebook["cells"][0]["source"] += f"\n\n{html_block(note)}"
        return notebook, resources
