"""The `grade` command."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.options import AssignmentName, CourseRoot, Trust

if TYPE_CHECKING:
    from heldout.grading.classroom import Graded


def grade(
    name: AssignmentName,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="A submission, a class folder, or a download."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For results.", show_default="heldout-results/ASSIGNMENT"),
    ] = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Who should have handed in.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each submission.")
    ] = False,
    trust: Trust = False,
    course: CourseRoot = None,
) -> None:
    """Grade a submission or a class, and write results, grades.csv and a report."""
    from heldout.course.folder import find_course
    from heldout.sandbox.client import Sandbox

    folder = find_course(course).assignment(name)
    # The sandbox warms up while the rest is imported.
    with Sandbox(trust) as sandbox:
        from heldout.files import write_atomically
        from heldout.grading.classroom import grade_class
        from heldout.grading.exam import Exam
        from heldout.grading.store import Store
        from heldout.intake.classes import find_entries
        from heldout.report.grades import grades_csv

        exam = Exam(folder)
        store = Store(out or Path("heldout-results", folder.name))
        unpacked = Path(sandbox.private, "class")
        unpacked.mkdir()
        entries = find_entries(paths, exam.wanted, unpacked, roster, [store.folder])
        with store.writing(folder.name), closing(grade_class(exam, sandbox, entries, store)) as run:
            failed = _follow(run, len(entries), as_json)
            table = grades_csv(store.results(), [*exam.tasks, *exam.keys])
            write_atomically(store.folder / "grades.csv", table)
    raise typer.Exit(int(failed))


def _follow(run: Iterator["Graded"], count: int, as_json: bool) -> bool:
    """Show results in the order of the students. Returns whether the grader failed on any."""
    from heldout.report.grades import json_line

    lines: dict[int, str] = {}
    printed, failed = 0, False
    for graded in run:
        failed |= graded.result.status == "error"
        lines[graded.position] = json_line(graded.result)
        while printed in lines:
            print(lines.pop(printed), file=sys.stdout, flush=True)
            printed += 1
    return failed
