"""Arguments and options that several commands share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

INTERRUPTED = 130


@contextmanager
def interruptible() -> Iterator[None]:
    """Turn Ctrl-C into one line, for a command that can carry on later."""
    try:
        yield
    except KeyboardInterrupt:
        print("heldout: interrupted; the same command carries on from here", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


def usual_course(given: Path | None = None) -> Path | None:
    """Return --course, or else HELDOUT_COURSE, or else the course around the working directory."""
    if given or os.environ.get("HELDOUT_COURSE"):
        return given or Path(os.environ["HELDOUT_COURSE"])
    from heldout.course.folder import enclosing_course

    return enclosing_course()


AssignmentName = Annotated[
    str, typer.Argument(metavar="ASSIGNMENT", help="Its name, or the start of it, such as hw3.")
]
AssignmentNames = Annotated[
    list[str] | None, typer.Argument(metavar="ASSIGNMENT", help="All, if none is named.")
]
CourseRoot = Annotated[
    Path | None,
    typer.Option(
        "--course",
        metavar="DIR",
        callback=usual_course,
        help="Your own course. Otherwise HELDOUT_COURSE, the one you stand in, or the bundled one.",
    ),
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Run code uncontained. Only for code you would run anyway.")
]
ResultsFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out of 'heldout grade'.")]
Student = Annotated[str, typer.Argument(metavar="STUDENT", help="An id, or a full name.")]
By = Annotated[
    str,
    typer.Option(
        metavar="NAME", envvar="HELDOUT_BY", help="Who you are.", show_default="your login"
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would change, and keep nothing.")
]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the log.")]
