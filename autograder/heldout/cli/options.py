"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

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
        envvar="HELDOUT_COURSE",
        help="Your own copy of the course, instead of the bundled one.",
    ),
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Run code uncontained. Only for code you would run anyway.")
]
