"""The `grade` command."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.options import AssignmentName, CourseRoot, Trust

if TYPE_CHECKING:
    from heldout.course.folder import Folder
    from heldout.gradebook.classroom import Graded
    from heldout.gradebook.store import Store
    from heldout.runner.client import Sandbox
    from heldout.views.changes import Changes
    from heldout.views.overview import Overview

INTERRUPTED = 130


@dataclass(frozen=True)
class Run:
    course: Path
    store: "Store"
    students: set[str]  # of this run; the overview has everyone in the store
    overview: "Overview"
    changes: "Changes"


def grade(
    name: AssignmentName,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="A submission, a class folder, or a download."),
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
    from heldout.runner.client import Sandbox

    folder = find_course(course).assignment(name)
    out = out or Path("heldout-results", folder.name)
    with interruptible(), Sandbox(trust) as sandbox:
        run = grade_into(out, folder, sandbox, paths, roster, as_json)
    from heldout.views.terminal import result_blocks

    alone = len(run.students) == 1 and not as_json
    details = result_blocks(run.store.find(*run.students)) if alone else []
    print(summary(run, before=details), file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(exit_status(run))


@contextmanager
def interruptible() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("heldout: interrupted; the same command carries on from here", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


def grade_into(
    out: Path,
    folder: "Folder",
    sandbox: "Sandbox",
    paths: Sequence[Path],
    roster: Path | None = None,
    as_json: bool = False,
) -> Run:
    # The sandbox warms up while the rest is imported.
    from heldout.files import write_atomically
    from heldout.gradebook.classroom import grade_class
    from heldout.gradebook.store import Store
    from heldout.grading.assignment import FrozenAssignment
    from heldout.importers.classes import find_entries
    from heldout.views.grades import grades_csv
    from heldout.views.site import write_report

    frozen, store = FrozenAssignment(folder), Store(out)
    unpacked = Path(sandbox.private, "class")
    unpacked.mkdir()
    entries = find_entries(paths, frozen.wanted, unpacked, roster, [store.folder])
    with (
        store.writing(folder.name),
        closing(grade_class(frozen, sandbox, entries, store)) as results,
    ):
        changes = _follow(results, len(entries), as_json)
        table = grades_csv(store.results(), [*frozen.tasks, *frozen.keys])
        write_atomically(store.folder / "grades.csv", table)
        overview = write_report(store, frozen)
    return Run(folder.course.root, store, {entry.student for entry in entries}, overview, changes)


def _follow(results: Iterator["Graded"], count: int, as_json: bool) -> "Changes":
    """Show progress and, if asked, lines of JSON in the order of the students."""
    from heldout.views.changes import Changes
    from heldout.views.grades import json_line
    from heldout.views.progress import progress

    changes, printed = Changes(), 0
    lines: dict[int, str] = {}
    # A bar would be torn by lines of JSON on the same screen.
    bar = count > 1 and sys.stderr.isatty() and not (as_json and sys.stdout.isatty())
    with progress(count, bar) as show:
        for done, graded in enumerate(results, 1):
            changes.add(graded.earlier, graded.result)
            show(done)
            if as_json:
                lines[graded.position] = json_line(graded.result)
            while printed in lines:
                print(lines.pop(printed), flush=True)
                printed += 1
    return changes


def summary(run: Run, before: Sequence[list[str]] = (), after: Sequence[list[str]] = ()) -> str:
    """With blocks of lines `before` and `after` the class's figures. The report's path is last."""
    from heldout.views.site import feedback_folder, report_path
    from heldout.views.terminal import class_blocks, leftovers, text

    notices = leftovers(run.overview, run.students)
    if run.changes and feedback_folder(run.store).is_dir():
        notices.append("The feedback pages are now out of date: run 'heldout feedback' again.")
    places = [
        f"Course: {run.course}",
        f"Grades: {run.store.folder / 'grades.csv'}",
        f"Report: {report_path(run.store)}",
    ]
    figures = class_blocks(run.overview, run.students)
    return text([*before, *figures, *after, run.changes.lines(), notices, places])


def exit_status(run: Run) -> int:
    """1 if the grader itself failed on anyone."""
    return int(any(r.status == "error" and r.student in run.students for r in run.overview.rows))
