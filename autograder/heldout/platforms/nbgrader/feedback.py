"""`nbgrader generate_feedback`: the page that `heldout feedback` makes, with formgrader's marks.

It is made from the result, and not from the autograded notebook, which holds the rubrics.
"""

import secrets
from datetime import datetime, timezone
from pathlib import Path

from nbgrader.api import Gradebook, MissingEntry, SubmittedAssignment, SubmittedNotebook
from nbgrader.converters import GenerateFeedback
from nbgrader.utils import as_timezone
from traitlets import Bool

from heldout.course.folder import Folder
from heldout.course.texts import Texts, Translation
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.gradebook.grade import Grade, Mark, TaskGrade, WrittenGrade
from heldout.gradebook.single import read_paths
from heldout.grading.assignment import FrozenAssignment, digest
from heldout.messages import say, sentences
from heldout.platforms.nbgrader.converters import (
    Adapter,
    chosen_students,
    student_folder,
    students_in,
)
from heldout.platforms.nbgrader.records import SECRET, TIMESTAMP, Autograded, copy_receipts
from heldout.platforms.nbgrader.standing import LatePenalties, is_late, standing
from heldout.text import listed, shown
from heldout.views.student import Audience, student_page

GRADE_DIGEST = "grade.digest"  # of what the page beside it says


class StudentFeedback(Adapter, GenerateFeedback):  # type: ignore[misc]
    show_hidden = Bool(False, help="Show the hidden cases that failed, with their values.").tag(
        config=True
    )

    def convert(self, folder: Folder) -> None:
        course = self.coursedir
        students = chosen_students(course, course.autograded_directory)
        if withheld := self._make_pages(folder, students, only_stale=False):
            raise UserError(withheld)

    def renew_stale_pages(self) -> str:
        """Make again each page that is no longer true. Says whose had to be withdrawn, if any."""
        course = self.coursedir
        folder = self._folder()
        if not folder or not students_in(course, course.feedback_directory, folder.name):
            return ""
        students = chosen_students(course, course.feedback_directory)
        return self._make_pages(folder, students, only_stale=True)

    def _make_pages(self, folder: Folder, students: list[str], only_stale: bool) -> str:
        course, withheld = self.coursedir, []
        self._records = Autograded(course, FrozenAssignment(folder))
        penalties = LatePenalties(self)
        with Gradebook(course.db_url, course.course_id) as gradebook:
            for student in students:
                target = student_folder(course, course.feedback_directory, student, folder.name)
                try:
                    result = self._records.current_result(student)
                    work = _submission(gradebook, folder.name, student)
                    penalties.renew(gradebook, [work])
                    grade = with_marks(result, work, self._timezone())
                except UserError as error:
                    _withdraw(target)
                    self.log.error("%s: %s", shown(student), error)
                    withheld.append(shown(student))
                    continue
                if not (only_stale and _says(target, grade)):
                    self._write(grade, target)
        return f"there is no feedback for {listed(withheld)}: see above" if withheld else ""

    def _timezone(self) -> str:
        return str(self.config.NbGraderAPI.get("timezone", "UTC"))

    def _write(self, grade: Grade, target: Path) -> None:
        records, student = self._records, grade.student
        self.notebooks = [str(records.autograded(student) / f"{records.name}.ipynb")]
        self.run_pre_convert_hook()
        texts = records.frozen.texts
        if records.held:  # the prompts are no longer those that were answered
            bare = {
                code: Translation({}, {}, t.catalogue) for code, t in texts.translations.items()
            }
            texts, work = Texts(translations=bare), None
        else:
            _, work = read_paths(records.frozen, [records.submitted(student)])
        page = student_page(grade, Audience(hidden=self.show_hidden), texts, work)
        _withdraw(target)
        # A student fetches feedback under the name of a notebook that they submitted.
        names = sorted(path.stem for path in records.submitted(student).glob("[!.]*.ipynb"))
        for name in {records.name, *([] if records.name in names else names[:1])}:
            write_atomically(target / f"{name}.html", page)
        copy_receipts(records.autograded(student), target)
        # Work that did not come through the exchange lacks these, which would stop the release.
        (target / TIMESTAMP).touch()
        if not (target / SECRET).exists():
            (target / SECRET).write_text(secrets.token_hex(64))
        write_atomically(target / GRADE_DIGEST, digest(grade).encode())
        self.set_permissions(records.name, student)
        self.run_post_convert_hook()
        self.log.info("%s: wrote feedback in %s", shown(student), shown(str(target), 500))


def _submission(gradebook: Gradebook, assignment: str, student: str) -> SubmittedAssignment:
    try:
        return gradebook.find_submission(assignment, student)
    except MissingEntry:
        raise UserError(
            f"it is not in the gradebook; run: nbgrader autograde {assignment}"
        ) from None


def _withdraw(target: Path) -> None:
    for path in (target / GRADE_DIGEST, *target.glob("*.html")):
        path.unlink(missing_ok=True)


def _says(target: Path, grade: Grade) -> bool:
    path = target / GRADE_DIGEST
    return path.exists() and path.read_bytes() == digest(grade).encode()


def with_marks(grade: Grade, work: SubmittedAssignment, zone: str) -> Grade:
    """Add to `grade` what is in nbgrader's gradebook. It has a total only if that is final."""
    now = standing(work, grade)
    if now.status == "not graded" and grade.status == "error":
        raise UserError(now.reason)
    _add_marks(grade, work.notebooks[0])
    grade.name = " ".join(filter(None, [work.student.first_name, work.student.last_name]))
    grade.max_total, grade.late = work.max_score, is_late(work)
    grade.total = now.score if now.status == "graded" else None
    grade.submitted_at = _local(work.timestamp, zone) if work.timestamp else None
    if grade.late:
        late = say("Handed in late: it was due at {time}.", time=_local(work.duedate, zone))
        cost = say("The total is {points:g} points lower for that.", points=now.penalty)
        grade.notes.insert(0, sentences([late, cost]) if now.penalty else late)
    if now.status == "awaiting marks":
        values = {"points": now.score, "reason": now.reason}
        grade.notes.insert(0, say("Not final, with {points:g} points so far: {reason}.", **values))
    if grade.status != "graded" and grade.total is not None:
        grade.mark = Mark(grade.total, "", "", "")
    return grade


def _add_marks(grade: Grade, notebook: SubmittedNotebook) -> None:
    comments = {c.name.removesuffix("-answer"): c.comment for c in notebook.comments if c.comment}
    items: dict[str, TaskGrade | WrittenGrade] = {task.name: task for task in grade.tasks}
    items |= {item.name: item for item in grade.written}
    for given in sorted(notebook.grades, key=lambda given: given.name):
        item, comment = items.get(given.name), comments.get(given.name, "")
        by_hand = given.manual_score is not None
        scored = by_hand or given.auto_score is not None
        if item and scored and (by_hand or given.extra_credit or comment):
            item.mark = Mark(given.score, comment, "", "")
        elif by_hand or comment:  # the page has no place for it
            points = say("{score:g} of {most:g} points.", score=given.score, most=given.max_score)
            words = sentences([points if by_hand else "", comment.strip()])
            grade.notes.append(say("{a}: {b}", a=given.name, b=words))
    for item in grade.written:
        item.status = "marked" if item.mark else "awaiting marks"


def _local(time: datetime, zone: str) -> str:
    # nbgrader finds the zone, but its own sum is an hour out around a change of the clocks.
    local = as_timezone(time, zone).tzinfo or timezone.utc
    return time.replace(tzinfo=timezone.utc).astimezone(local).isoformat(" ", "seconds")
