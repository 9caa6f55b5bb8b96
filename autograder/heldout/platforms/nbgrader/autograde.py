"""`nbgrader autograde`: the engine grades whatever is in a student's submitted folder."""

import os
from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook, SubmittedAssignment
from nbgrader.converters import Autograde
from nbgrader.utils import parse_utc

from heldout.authoring.notebook import notebook_bytes
from heldout.course.folder import Folder
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.gradebook.grade import Grade
from heldout.gradebook.scoring import score
from heldout.grading.assignment import FrozenAssignment, digest, engine_version
from heldout.grading.reading import Reading
from heldout.locales import ENGLISH
from heldout.notebook.model import Work
from heldout.platforms.nbgrader.converters import Adapter, chosen_students
from heldout.platforms.nbgrader.engine import open_engine
from heldout.platforms.nbgrader.gradebook import declare_cells, record_scores
from heldout.platforms.nbgrader.marking import MarkingCopy
from heldout.platforms.nbgrader.records import (
    TIMESTAMP,
    Autograded,
    Provenance,
    Submitted,
    copy_receipts,
    receipt,
)
from heldout.platforms.nbgrader.settings import held_advice
from heldout.platforms.nbgrader.source import graded_notebook
from heldout.platforms.nbgrader.standing import LatePenalties, is_late
from heldout.text import listed, shown


class EngineAutograde(Adapter, Autograde):  # type: ignore[misc]
    def start_stock(self) -> None:
        self.log.warning("This is not one of heldout's assignments: its code runs uncontained")
        super().start_stock()

    def convert(self, folder: Folder) -> None:
        course = self.coursedir
        students = chosen_students(course, course.submitted_directory)
        self._frozen = FrozenAssignment(folder)
        with (
            open_engine(self._frozen) as self._engine,
            Gradebook(course.db_url, course.course_id) as self._gradebook,
        ):
            self._records, self._penalties = Autograded(course, self._frozen), LatePenalties(self)
            if self._records.held:
                self.log.warning(held_advice(folder.name, Path(course.root)))
            else:
                self._prepare(folder)
            statuses = {student: self._attempt(student) for student in students}
        if failed := [shown(student) for student in students if statuses[student] == "error"]:
            raise UserError(f"grading failed for {listed(failed)}: see above, and run it again")
        # Formgrader's button names one student, and would otherwise say "Success".
        if statuses.get(course.student_id, "graded") != "graded":
            raise UserError(f"{shown(course.student_id)} is NOT GRADED: see above")

    def _prepare(self, folder: Folder) -> None:
        self._starter = graded_notebook(folder.english, self._frozen.suite)
        self.log.info("Protections: %s", ", ".join(self._engine("layers")))
        declare_cells(self._gradebook, folder.name, self._starter)

    def _attempt(self, student: str) -> str:
        """The status of the student's result. A failure stops nobody else."""
        try:
            result = self._keep(student) if self._records.held else self._grade(student)
            entry = self._gradebook.find_submission(self._records.name, student)
            self._penalties.renew(self._gradebook, [entry])
        except Exception as error:
            self._gradebook.db.rollback()
            unforeseen = not isinstance(error, UserError)
            self.log.error("%s: NOT GRADED: %s", shown(student), error, exc_info=unforeseen)
            return "error"
        if result.status != "graded":
            self.log.warning("%s: NOT GRADED, and flagged: %s", shown(student), result.reason)
        return result.status

    def _keep(self, student: str) -> Grade:
        """The result that the tests of an older heldout gave."""
        try:
            result = self._records.current_result(student)
        except UserError:
            raise UserError("the tests that were handed out are gone: see the warning") from None
        self.log.info("%s: unchanged", shown(student))
        return result

    def _grade(self, student: str) -> Grade:
        source, earlier = self._records.submitted(student), self._records.record(student)
        time = _submitted_at(source)
        self._admit(student)
        submitted = Submitted.at(source)
        reading, work = self._engine("read", submitted.submission)
        record = self._run(reading, work, None if self.force else earlier)
        record.files = submitted.digest()
        entry = self._entry(student, time)
        result = score(self._frozen.points, reading, record.run)
        result.student, result.late = student, is_late(entry)
        result.submitted_at = f"{time.isoformat()}+00:00" if time else None
        record.result = None if result.language == ENGLISH else result
        copy = MarkingCopy(self._frozen, result, work)
        # Marks on work that can't be read were given for the files as a whole.
        record.seen = copy.seen(reading) or dict.fromkeys(self._frozen.points.items, record.files)
        self._store(entry, result, record, notebook_bytes(copy.notebook(self._starter)))
        return result

    def _admit(self, student: str) -> None:
        gradebook = self._gradebook
        if not self.create_student and all(known.id != student for known in gradebook.students):
            raise UserError("there is no such student in the gradebook")
        gradebook.update_or_create_student(student)

    def _entry(self, student: str, time: datetime | None) -> SubmittedAssignment:
        gradebook, name = self._gradebook, self._records.name
        with gradebook.db.no_autoflush:  # or SQLAlchemy warns about nbgrader's code, at length
            return gradebook.update_or_create_submission(name, student, timestamp=time)

    def _run(self, reading: Reading, work: Work | None, earlier: Provenance | None) -> Provenance:
        """Code is run again only if it, the cases or the engine changed."""
        if work is None:
            return Provenance()
        key = digest(reading.code, self._frozen.points.cases, engine_version())
        if earlier and earlier.run and earlier.run_key == key and earlier.run.status == "graded":
            return Provenance(run=earlier.run, run_key=key)
        return Provenance(run=self._engine("run", work), run_key=key)

    def _store(
        self, entry: SubmittedAssignment, result: Grade, record: Provenance, notebook: bytes
    ) -> None:
        records, student = self._records, result.student
        earlier, before = records.result(student), records.record(student)
        seen = before.seen if before else _seen_without_record(earlier, result, record.seen)
        changed = {name for name, now in record.seen.items() if seen.get(name) != now}
        path = records.autograded(student) / f"{records.name}.ipynb"
        same = (result, record) == (earlier, before) and path.exists()
        self.notebooks = [str(path)]
        if same and not self.force and path.read_bytes() == notebook:
            record_scores(entry.notebooks[0], result, changed)  # in case the gradebook is new
            self.log.info("%s: unchanged", shown(student))
            return
        self.run_pre_convert_hook()
        # Emptied first and written last, so that an interrupted run counts as no run.
        records.save(student, Provenance(seen=seen))
        record_scores(entry.notebooks[0], result, changed)
        if result.status != "graded" or (earlier and earlier.status != "graded"):
            entry.notebooks[0].flagged = result.status != "graded"
        self._penalties.renew(self._gradebook, [entry])
        write_atomically(path, notebook)
        copy_receipts(records.submitted(student), path.parent)
        records.save(student, result)
        records.save(student, record)
        self.set_permissions(records.name, student)
        self.run_post_convert_hook()
        if result.status == "graded":
            who = shown(student)
            self.log.info("%s: %g / %g for %s", who, result.score, result.max_score, result.file)


def _seen_without_record(
    earlier: Grade | None, result: Grade, seen: dict[str, str]
) -> dict[str, str]:
    """The part of `seen` that an earlier result alone shows a marker to have seen already."""
    if earlier is None or earlier.sha256 != result.sha256:
        return {}
    before, now = (
        {task.name: task.score for task in grade.tasks} | {w.name: w.answer for w in grade.written}
        for grade in (earlier, result)
    )
    return {name: seen[name] for name in seen if before.get(name) == now.get(name)}


def _submitted_at(source: Path) -> datetime | None:
    """A stamp that can't be read is refused, or late work would pass as on time."""
    path = source / TIMESTAMP
    if not os.path.lexists(path):
        return None
    try:
        time: datetime = parse_utc(receipt(path).decode().strip())
    except (ValueError, OverflowError):
        raise UserError(
            f"{path} holds no time; write one in plain ASCII, such as 2027-03-01 12:00:00 UTC"
        ) from None
    return time
