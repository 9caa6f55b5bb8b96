"""Opening a class for `explain`. This imports little, so a change of Python comes early."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from heldout.cli.options import usual_course
from heldout.environment import enter
from heldout.gradebook.courses import ChosenCourse, current_course, pinned_course
from heldout.views.location import Results, locate, open_results


@contextmanager
def open_searchable(
    folder: Path, course: Path | None
) -> Iterator[tuple[Results, ChosenCourse, bool]]:
    """Open a class's results and course for `explain`, and enter the course's environment.

    Yields the results, the course, and whether the gradebook's own copy stands in for a course that
    is not on this machine.
    """
    location = locate(folder)
    with (
        open_results(location) as results,
        current_course(results.term.book, course, usual_course()) as current,
        nullcontext(current)
        if course
        else pinned_course(results.term.book, location.assignment, current) as chosen,
    ):
        enter(chosen.course.assignment(location.assignment))
        yield results, chosen, current.is_copy
