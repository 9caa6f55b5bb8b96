"""The replacement for `nbgrader autograde`, which runs `heldout grade` on collected folders."""

from nbgrader.api import Gradebook, Student
from nbgrader.converters import Autograde

from heldout.course.folder import AssignmentFolder
from heldout.errors import UserError
from heldout.grade_request import GradeOptions
from heldout.gradebook.importing import store_files
from heldout.grading.assignment import FrozenAssignment
from heldout.importers.model import FoundSubmission
from heldout.intake import grade_in_environment
from heldout.platforms.nbgrader.collected import collected_attempt
from heldout.platforms.nbgrader.converters import Adapter, chosen_students
from heldout.platforms.nbgrader.database import refuse_to_lose_marks
from heldout.platforms.nbgrader.link import LinkedCourse
from heldout.platforms.nbgrader.settings import held_back_advice, read_nbgrader_settings
from heldout.platforms.nbgrader.source import graded_notebook
from heldout.platforms.nbgrader.sync import open_link, sync
from heldout.text import join_first_few, printable_line


class EngineAutograde(Adapter, Autograde):  # type: ignore[misc]
    """The replacement for nbgrader's Autograde, which grades with heldout's engine."""

    def start_stock(self) -> None:
        """Warn that the code will run outside the sandbox, and run nbgrader's own Autograde."""
        self.log.warning("This is not one of heldout's assignments: its code runs uncontained")
        super().start_stock()

    def convert(self, folder: AssignmentFolder) -> None:
        """Grade the chosen students, log each result, and raise UserError if any failed."""
        course, name = self.coursedir, folder.name
        students = chosen_students(course, course.submitted_directory)
        with open_link(course.root) as link:
            _ = link.config  # fail now if the configuration does not load
            found = self._find_work(link, name, students)
            self.report(sync(link, about_to_grade=name))
            try:
                graded = self._grade(link, FrozenAssignment(folder), found)
            finally:
                self.report(sync(link))
            for student in graded:
                self.notebooks = [str(link.folder("autograded", student, name) / f"{name}.ipynb")]
                self.set_permissions(name, student)
                self.run_post_convert_hook()
            totals = link.totals(name)
        rows = {student: totals[student].summary for student in found if student in totals}
        for student, row in rows.items():
            if row.status != "graded":
                self.log.warning("%s: NOT GRADED: %s", printable_line(student), row.reason)
            elif student not in graded:
                self.log.info("%s: unchanged", printable_line(student))
            else:
                self.log.info(
                    "%s: %g / %g for %s",
                    printable_line(student),
                    row.score,
                    row.max_score,
                    row.file,
                )
        if failed := [s for s in students if s not in found or (s in rows and rows[s].failed)]:
            raise UserError(
                f"grading failed for {join_first_few(map(printable_line, failed))}: see above"
            )
        # Formgrader's button names one student, and would otherwise say "Success".
        if course.student_id in rows and rows[course.student_id].status != "graded":
            raise UserError(f"{printable_line(course.student_id)} is NOT GRADED: see above")

    def _find_work(
        self, link: LinkedCourse, name: str, students: list[str]
    ) -> dict[str, FoundSubmission]:
        """Return each student's collected work, and add new students to nbgrader's database.

        A student whose work is refused is logged and left out, and the others go on.
        """
        found = {}
        with Gradebook(self.coursedir.db_url, self.coursedir.course_id) as database:
            known = {student.id for student in database.students}
            for student in students:
                try:
                    if student not in known and not self.create_student:
                        raise UserError("there is no such student in the gradebook")
                    database.db.add_all([] if student in known else [Student(id=student)])
                    found[student] = collected_attempt(
                        student, link.folder("submitted", student, name)
                    )
                except UserError as error:
                    self.log.error("%s: NOT GRADED: %s", printable_line(student), error)
            database.update_or_create_assignment(name)  # this also commits the new students
        return found

    def _grade(
        self, link: LinkedCourse, frozen: FrozenAssignment, found: dict[str, FoundSubmission]
    ) -> list[str]:
        """Grade the work that needs it, as one change, and return those students' ids."""
        name, term = frozen.folder.name, link.term
        used = term.records(name).edition.points if name in term.assignments() else None
        # Upgrading heldout changes no score until the instructor asks for the new assignment.
        is_held = read_nbgrader_settings(link.root).holds_back(name, frozen.version)
        can_grade = not is_held or bool(used and used.cases)
        is_newer = not is_held and (not used or used.version != frozen.version or not used.cases)
        regrades_all = is_newer or (self.force and can_grade)
        to_grade = list(found) if regrades_all else _students_to_grade(link, name, found)
        if is_held:
            self.log.warning(held_back_advice(name, link.root))
        if to_grade and not can_grade:
            raise UserError("the tests that were handed out are gone: see the warning")
        if is_newer:
            with Gradebook(self.coursedir.db_url, self.coursedir.course_id) as database:
                refuse_to_lose_marks(database, name, graded_notebook(frozen.folder, frozen.suite))
        for student in to_grade:
            self.notebooks = [str(link.folder("autograded", student, name) / f"{name}.ipynb")]
            self.run_pre_convert_hook()
        if to_grade:
            request = GradeOptions(
                name,
                [],
                term=term.book.folder,
                course=frozen.folder.course.root,
                rerun=self.force,
                collected=[(link.students[student].key, found[student]) for student in to_grade],
                newest=is_newer,
            )
            self.report(grade_in_environment(request))
        return to_grade


def _students_to_grade(
    link: LinkedCourse, name: str, found: dict[str, FoundSubmission]
) -> list[str]:
    """Return the students whose files are new, or on whom the grader has failed."""
    attempts = link.term.records(name).attempts if name in link.term.assignments() else {}
    graded = (a for a in attempts.values() if a.gradings and a.gradings[-1].status != "error")
    done = {(attempt.handin.names, attempt.submission) for attempt in graded}
    stored = zip(found, store_files(link.term.book, found.values()))
    return [student for student, each in stored if (each.handin.names, each.submission) not in done]
