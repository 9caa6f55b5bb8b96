"""What the replacements for nbgrader's converters share."""

import glob
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.coursedir import CourseDirectory

from heldout.course.folder import AssignmentFolder
from heldout.errors import UserError
from heldout.platforms.nbgrader.access import make_course_private
from heldout.platforms.nbgrader.settings import managed_folder, read_nbgrader_settings
from heldout.values.text import printable


class Adapter(BaseConverter):  # type: ignore[misc]
    """A converter that handles heldout's assignments, and leaves others to stock nbgrader."""

    def convert(self, folder: AssignmentFolder) -> None:
        """Do the command's work for one of heldout's assignments."""
        raise NotImplementedError

    def start(self) -> None:
        """Run `convert` or nbgrader's own converter, and turn a UserError into nbgrader's error."""
        try:
            make_course_private(self.coursedir)
            folder = self._heldout_folder()
            if folder:
                self.convert(folder)
            else:
                self.start_stock()
        except UserError as error:
            self.log.error(printable(str(error)))
            raise NbGraderException(str(error)) from None

    def start_stock(self) -> None:
        """Run nbgrader's own converter."""
        super().start()

    def report(self, text: str) -> None:
        """Log `text`, unless it is empty."""
        if text:
            self.log.info("%s", text)

    def _heldout_folder(self) -> AssignmentFolder | None:
        """Return the folder of the assignment that was named, or None if it is not heldout's."""
        root, given = self.coursedir.root, self.coursedir.assignment_id
        for name in read_nbgrader_settings(Path(root)).assignments:
            # Stock nbgrader accepts a pattern, and must not run heldout's assignments through one.
            if given != name and fnmatchcase(name, os.path.normpath(given)):
                raise UserError(f"name one assignment exactly, such as {name}")
        return managed_folder(root, given)


def student_folder(course: CourseDirectory, step: str, student: str, assignment: str) -> Path:
    """Return a student's folder for an assignment under `step`, such as "submitted"."""
    return Path(course.format_path(step, student, assignment))


def students_with_folder(course: CourseDirectory, step: str, assignment: str) -> list[str]:
    """Return everyone who has a folder for the assignment under `step`, whatever is in it."""
    before, _, after = course.format_path(step, "\0", assignment).partition("\0")
    found = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")
    pattern = re.compile(f"{re.escape(before)}(.*){re.escape(after)}", re.DOTALL)
    return sorted(match[1] for path in found if (match := pattern.fullmatch(path)))


def chosen_students(course: CourseDirectory, step: str) -> list[str]:
    """Return the students under `step` who match `--student` and are not excluded."""
    students = students_with_folder(course, step, course.assignment_id)
    wanted, excluded = course.student_id, course.student_id_exclude.split(",")
    chosen = [wanted] if wanted in students else [s for s in students if fnmatchcase(s, wanted)]
    if not chosen:
        raise UserError(f"nothing is in {course.format_path(step, wanted, course.assignment_id)}")
    return [student for student in chosen if student not in excluded]
