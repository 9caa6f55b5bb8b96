"""`nbgrader validate`, as staff run it. Students' own copies of nbgrader never load this."""

from pathlib import Path

from nbgrader.validator import Validator


class CarefulValidator(Validator):  # type: ignore[misc]
    def validate_and_print(self, filename: str) -> None:
        course = self.parent.coursedir
        submitted = Path(course.root, course.submitted_directory).resolve()
        if Path(filename).resolve().is_relative_to(submitted):
            self.parent.fail("validate would run a student's code uncontained; use autograde")
        super().validate_and_print(filename)
