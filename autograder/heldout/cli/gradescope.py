"""The commands for Gradescope: its autograder, the upload, and the marks given there."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from heldout.authoring.translation import require_usable
from heldout.cli.decide import decide
from heldout.cli.options import AssignmentName, By, CourseRoot, DryRun, ResultsFolder, interruptible
from heldout.course.folder import find_course
from heldout.errors import UserError, require
from heldout.files import write_atomically
from heldout.gradebook.gradescope_uploads import last_assignment_sent
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.gradescope.scores import ScoreSheet
from heldout.progress import progress
from heldout.views.location import locate, open_results
from heldout.views.terminal import join_blocks

_PASSWORD = "HELDOUT_GRADESCOPE_PASSWORD"


def gradescope(
    name: AssignmentName,
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="The zip to write.")],
    language: Annotated[
        str, typer.Option(metavar="CODE", help="Of the notebook that you give out, such as zh.")
    ] = "en",
    course: CourseRoot = None,
) -> None:
    """Build an assignment's autograder, for Gradescope and for `otter run`."""
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise UserError(f"--out must name a .zip file, not {out}")
    require("otter", "otter")
    # Stale tables or a missing key are refused here, not in Gradescope's build log.
    folder = find_course(course).assignment(name).in_language(language)
    frozen = FrozenAssignment(folder)
    require_usable(folder, frozen.suite)

    from heldout.platforms.gradescope.bundle import autograder_zip

    write_atomically(out, autograder_zip(folder), private=True)
    print(f"Wrote {out}. It holds the answers: give it to no student.")
    languages = ", ".join(each.language for each in folder.languages)
    print(f"Give students {folder.starter}. It grades notebooks in: {languages}")
    print(f"Autograder points to type into Gradescope: {frozen.suite.max_score:g}")
    if frozen.suite.written:
        print("Enable manual grading, and add these questions under Edit Outline:")
        print(
            *(f"  {item.title}: {item.points:g} points" for item in frozen.suite.written), sep="\n"
        )
        print("Staff see each answer beside its rubric at the end of the autograder's results.")


def upload(
    folder: ResultsFolder,
    course_id: Annotated[
        int, typer.Option(metavar="N", min=1, help="The number after /courses/ in its address.")
    ],
    assignment_id: Annotated[
        int, typer.Option(metavar="N", min=1, help="The number after /assignments/.")
    ],
    email: Annotated[str, typer.Option(metavar="ADDRESS", help="Of your Gradescope account.")] = "",
    url: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Of a regional Gradescope site.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Also send what is there.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Send each student's counted attempt to a Gradescope assignment, through an unofficial API.

    It asks for your password, unless HELDOUT_GRADESCOPE_PASSWORD is set, and never stores it.
    """
    require("otter", "otter")
    from heldout.platforms.gradescope.client import Client
    from heldout.platforms.gradescope.upload import Uploader

    client = Client(url)
    with interruptible(), open_results(locate(folder), dry_run=dry_run) as results:
        records = results.records()
        uploader = Uploader(records, course_id, assignment_id, again)
        other = last_assignment_sent(records.book, uploader.destination)
        if other not in (None, records.assignment) and not again:
            raise UserError(
                f"{other} was sent to {uploader.destination}; check the numbers, or give --again "
                f"to send {records.assignment} there in its place"
            )
        count = 0 if dry_run else len(uploader.waiting)
        if count:
            client.sign_in(*_credentials(email))
        try:
            with progress(count, count > 1 and sys.stderr.isatty(), "Sending", "Tried") as show:
                for number, _ in enumerate(uploader.send(client) if count else (), 1):
                    show(number)
        finally:  # after an interruption too, to list those refused so far
            print(join_blocks(uploader.report(dry_run)))
    raise typer.Exit(int(uploader.has_problems))


def _credentials(email: str) -> tuple[str, str]:
    """Return the account's address and password, asking for whichever was not given."""
    password = os.environ.get(_PASSWORD, "")
    if not (email and password) and not sys.stdin.isatty():
        raise UserError(f"there is no terminal to ask at; give --email, and set {_PASSWORD}")
    email = email or typer.prompt("Email address of your Gradescope account", err=True)
    return email, password or typer.prompt("Gradescope password", hide_input=True, err=True)


def import_marks(
    folder: ResultsFolder,
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="From 'Download Grades'.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Also where a mark given in heldout differs.")
    ] = False,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Students read it beside each mark.")
    ] = "Marked in Gradescope.",
    by: By = "",
    dry_run: DryRun = False,
) -> None:
    """Take in the marks for written answers from Gradescope's sheet of scores, as one change."""
    scores = ScoreSheet(sheet, replace)
    decide(folder, by, reason, dry_run, scores.decisions)
    if report := join_blocks(scores.report()):
        print(f"\n{report}")
    raise typer.Exit(int(scores.has_problems))
