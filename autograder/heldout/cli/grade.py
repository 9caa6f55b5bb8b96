"""The `grade` command."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import AssignmentName, By, DryRun, Trust, interruptible, usual_course
from heldout.environment import enter, is_likely_to_restart
from heldout.errors import UserError
from heldout.grade_request import GradeOptions, choose_course


def grade(
    name: AssignmentName,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...",
            help="A submission, a class or a download. With none, regrade with the newest tests.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For results.", show_default="heldout-results/ASSIGNMENT"),
    ] = None,
    term: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For all assignments.", show_default="heldout-results"),
    ] = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Who should hand in. It is remembered.")
    ] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Whose submission this is.")
    ] = None,
    platform: Annotated[
        str | None,
        typer.Option("--from", metavar="PLATFORM", help="What the download is, such as canvas."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each student.")
    ] = False,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Run the code again, as after a time-out.")
    ] = False,
    trust: Trust = False,
    course: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your own course. It is remembered.")
    ] = None,
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Keep and grade a submission or a class, and write results, grades.csv and a report."""
    if out and term:
        raise UserError("give --out or --term, not both")
    if (student is not None or platform) and not paths:
        raise UserError("--student and --from need a PATH to grade")
    request = GradeOptions(
        name,
        paths or [],
        out,
        term,
        roster=roster,
        student=student,
        platform=platform,
        course=course,
        usual_course=usual_course(),
        trust=trust,
        by=by,
        rerun=rerun,
        dry_run=dry_run,
    )
    with interruptible():
        if is_likely_to_restart():
            with ExitStack() as stack:
                location, chosen, _ = choose_course(stack, request)
                enter(chosen.course.assignment(location.assignment))
        from heldout.cli.grade_progress import Terminal
        from heldout.intake import grade_into, summary_text

        graded = grade_into(request, Terminal(request, as_json))
    alone = graded.alone if not as_json else []
    print(summary_text(graded, before=alone), file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(graded.exit_status)
