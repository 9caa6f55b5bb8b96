"""The replacement for `nbgrader generate_feedback`, which writes heldout's feedback pages.

A page is made from the grade, and not from the autograded notebook, which holds the rubrics.
"""

import secrets
from pathlib import Path

from nbgrader.converters import GenerateFeedback
from traitlets import Bool

from heldout.course.folder import AssignmentFolder
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.gradebook.stored_gradings import stored_work
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.summaries import fingerprint
from heldout.gradebook.times import zone_of
from heldout.platforms.nbgrader.collected import SECRET, TIMESTAMP, copy_receipts
from heldout.platforms.nbgrader.converters import Adapter, chosen_students, students_with_folder
from heldout.platforms.nbgrader.link import LinkedCourse
from heldout.platforms.nbgrader.sync import open_link, sync
from heldout.text import join_first_few, printable_line
from heldout.views.student import Audience, student_page

GRADE_DIGEST = "grade.digest"  # holds the fingerprint of the record that a page was made from


class StudentFeedback(Adapter, GenerateFeedback):  # type: ignore[misc]
    """The replacement for nbgrader's GenerateFeedback, which writes heldout's feedback pages."""

    show_hidden = Bool(False, help="Show the hidden cases that failed, with their values.").tag(
        config=True
    )

    def convert(self, folder: AssignmentFolder) -> None:
        """Write the chosen students' feedback pages, and raise UserError if any was withheld."""
        course = self.coursedir
        students = chosen_students(course, course.autograded_directory)
        if withheld := self._make_pages(folder, students, only_stale=False):
            raise UserError(withheld)

    def renew_stale_pages(self) -> str:
        """Remake the pages that are out of date. Return a message if any were withheld, or ""."""
        course = self.coursedir
        folder = self._heldout_folder()
        if not folder or not students_with_folder(course, course.feedback_directory, folder.name):
            return ""
        students = chosen_students(course, course.feedback_directory)
        return self._make_pages(folder, students, only_stale=True)

    def _make_pages(self, folder: AssignmentFolder, students: list[str], only_stale: bool) -> str:
        """Write or withdraw each student's page. Return a message if any were withheld, or ""."""
        name, withheld = folder.name, []
        with open_link(self.coursedir.root) as link:
            self.report(sync(link))
            totals = link.totals(name)
            for student in students:
                target, total = link.folder("feedback", student, name), totals.get(student)
                if total and not total.summary.withheld:
                    if not (only_stale and _is_page_current(target, total.record)):
                        self._write_page(link, name, student, total.record)
                    continue
                _delete_pages(target)
                if totals and not total and student in link.students:  # they have been dropped
                    continue
                why = total.waiting if total else f"it has no grade; run: nbgrader autograde {name}"
                if why:  # it is empty for an excused student
                    self.log.error("%s: %s", printable_line(student), why)
                    withheld.append(printable_line(student))
        return f"there is no feedback for {join_first_few(withheld)}: see above" if withheld else ""

    def _write_page(
        self, link: LinkedCourse, name: str, student: str, record: StudentRecord
    ) -> None:
        """Write a student's page, with the receipts that nbgrader needs to release it."""
        steps = ("submitted", "autograded", "feedback")
        submitted, autograded, target = (link.folder(step, student, name) for step in steps)
        self.notebooks = [str(autograded / f"{name}.ipynb")]
        self.run_pre_convert_hook()
        records = link.term.records(name)
        grade, texts = records.grade(record), records.edition.texts
        attempt = record.attempt(grade.attempt)
        if attempt and grade.submitted_at and record.allowances:
            zone = zone_of(record.allowances[0].due.zone)
            grade.submitted_at = attempt.moment.astimezone(zone).isoformat(" ")
        # Without the starter, an answer can't be told from the rest of its notebook.
        work = stored_work(records.book, attempt) if attempt and texts.prompts else None
        page = student_page(grade, Audience(hidden=self.show_hidden), texts, work)
        _delete_pages(target)
        # A student fetches feedback under the name of a notebook that they submitted.
        names = sorted(path.stem for path in submitted.glob("[!.]*.ipynb"))
        for stem in {name, *([] if name in names else names[:1])}:
            write_atomically(target / f"{stem}.html", page)
        copy_receipts(autograded, target)
        # Work that did not come through the exchange lacks these, which would stop the release.
        (target / TIMESTAMP).touch()
        if not (target / SECRET).exists():
            (target / SECRET).write_text(secrets.token_hex(64))
        write_atomically(target / GRADE_DIGEST, fingerprint(record).encode())
        self.set_permissions(name, student)
        self.run_post_convert_hook()
        self.log.info(
            "%s: wrote feedback in %s", printable_line(student), printable_line(str(target), 500)
        )


def _delete_pages(target: Path) -> None:
    """Delete the feedback pages in a folder."""
    for path in (target / GRADE_DIGEST, *target.glob("*.html")):
        path.unlink(missing_ok=True)


def _is_page_current(target: Path, record: StudentRecord) -> bool:
    """Return whether the page in `target` was made from the student's record as it is now."""
    path = target / GRADE_DIGEST
    return path.exists() and path.read_text() == fingerprint(record)
