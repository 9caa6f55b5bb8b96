"""`nbgrader autograde`: the engine grades whatever is in a student's submitted folder."""

from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import msgspec
from nbgrader.api import Gradebook, SubmittedNotebook
from nbgrader.converters import Autograde
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc

from heldout.authoring.notebook import notebook_bytes
from heldout.course.folder import Folder
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.gradebook.grade import Grade
from heldout.gradebook.single import grade_paths
from heldout.grading.assignment import FrozenAssignment
from heldout.notebook.work import read_work
from heldout.platforms.nbgrader.converters import Adapter, chosen_students, student_folder
from heldout.platforms.nbgrader.gradebook import declare_cells, record_scores
from heldout.platforms.nbgrader.marking import MarkingCopy
from heldout.platforms.nbgrader.records import (
    RESULT_FILE,
    TIMESTAMP,
    copy_receipts,
    receipt,
    stored_result,
)
from heldout.platforms.nbgrader.source import graded_notebook
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner
from heldout.text import listed, shown
from heldout.uploads.submission import read_submission


class EngineAutograde(Adapter, Autograde):  # type: ignore[misc]
    def start_stock(self) -> None:
        self.log.warning("This is not one of heldout's assignments: its code runs uncontained")
        super().start_stock()

    def convert(self, folder: Folder) -> None:
        course = self.coursedir
        students = chosen_students(course, course.submitted_directory)
        with Sandbox() as sandbox, Gradebook(course.db_url, course.course_id) as gradebook:
            self._sandbox, self._gradebook, self._frozen = (
                sandbox,
                gradebook,
                FrozenAssignment(folder),
            )
            notebook = graded_notebook(folder, self._frozen.suite)
            self._copy = MarkingCopy(self._frozen, notebook)
            try:
                self.log.info("Protections: %s", ", ".join(sandbox.layers))
            except UserError as error:
                # This adapter has no such option.
                raise UserError(str(error).partition(", or pass --trust")[0]) from None
            declare_cells(gradebook, folder.name, notebook)
            failed = [student for student in students if not self._attempt(student)]
        if failed:
            raise UserError(f"grading failed for {listed(failed)}: see above, and run it again")

    def _attempt(self, student: str) -> bool:
        """Whether the grader did its part. A failure stops nobody else."""
        try:
            result = self._grade(student)
        except Exception as error:
            self._gradebook.db.rollback()
            unforeseen = not isinstance(error, UserError)
            self.log.error("%s: NOT GRADED: %s", shown(student), error, exc_info=unforeseen)
            return False
        if result.status != "graded":
            self.log.warning("%s: NOT GRADED, and flagged: %s", shown(student), result.reason)
        return result.status != "error"

    def _grade(self, student: str) -> Grade:
        course, gradebook, name = self.coursedir, self._gradebook, self._frozen.folder.name
        source = student_folder(course, course.submitted_directory, student, name)
        target = student_folder(course, course.autograded_directory, student, name)
        if not self.create_student and all(known.id != student for known in gradebook.students):
            raise UserError("there is no such student in the gradebook")
        time = _submitted_at(source)
        gradebook.update_or_create_student(student)
        with gradebook.db.no_autoflush:  # or SQLAlchemy warns about nbgrader's code, at length
            submission = gradebook.update_or_create_submission(name, student, timestamp=time)
        work = gradebook.find_submission_notebook(name, name, student)
        stamp = f"{time.isoformat()}+00:00" if time else None

        earlier = stored_result(course, student, name)
        recorded = any(grade.auto_score is not None for grade in work.grades)
        self.notebooks = [str(target / f"{name}.ipynb")]
        reusable = recorded and not self.force and Path(self.notebooks[0]).exists()
        with open_runner(self._sandbox) as runner:
            result = grade_paths(self._frozen, runner, [source])
        result.student, result.submitted_at = student, stamp
        result.late = submission.total_seconds_late > 0
        if reusable and result == earlier:
            self.log.info("%s: unchanged", shown(student))
        else:
            self.run_pre_convert_hook()
            self._record(work, result, earlier, source, target)
            self.run_post_convert_hook()
        return result

    def _record(
        self,
        work: SubmittedNotebook,
        result: Grade,
        earlier: Grade | None,
        source: Path,
        target: Path,
    ) -> None:
        graded = result.status == "graded"
        cells = read_work(read_submission([source]), self._frozen.wanted).cells if graded else ()
        notebook, stored = notebook_bytes(self._copy.of(result, cells)), msgspec.json.encode(result)
        record_scores(work, result, earlier)
        # Gone first and written last, so that an interrupted run counts as no run.
        (target / RESULT_FILE).unlink(missing_ok=True)
        work.late_submission_penalty = None
        self._gradebook.db.commit()
        if result.late:
            self._penalise(result)
        write_atomically(Path(self.notebooks[0]), notebook)
        copy_receipts(source, target)
        write_atomically(target / RESULT_FILE, stored)
        self.set_permissions(result.assignment, result.student)
        if graded:
            who, file = shown(result.student), result.file
            self.log.info("%s: %g / %g for %s", who, result.score, result.max_score, file)

    def _penalise(self, result: Grade) -> None:
        place = {
            "assignment": result.assignment,
            "notebook": result.assignment,
            "student": result.student,
            "db_url": self.coursedir.db_url,
        }
        AssignLatePenalties(parent=self)(SimpleNamespace(cells=[]), {"nbgrader": place})


def _submitted_at(source: Path) -> datetime | None:
    text = receipt(source / TIMESTAMP).decode().strip()
    try:
        time: datetime | None = parse_utc(text or None)
    except (ValueError, OverflowError):
        raise UserError(f"{source / TIMESTAMP} holds no time; correct it or delete it") from None
    return time
