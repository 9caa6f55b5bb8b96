"""Arguments and options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer


def usual_course(given: Path | None = None) -> Path | None:
    """--course, or else HELDOUT_COURSE, or else the course that we are standing in."""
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
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept with the decision.")]
