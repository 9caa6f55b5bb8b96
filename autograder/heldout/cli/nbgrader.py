"""The `nbgrader` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import usual_course
from heldout.errors import require


def nbgrader(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The nbgrader course.")],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="ASSIGNMENT", help="If none: those that DIR has, or at first all."),
    ] = None,
    course_id: Annotated[
        str, typer.Option(metavar="ID", help="Its name in the exchange.", show_default="DIR's name")
    ] = "",
    exchange: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Shared with students.", show_default="the site's, or DIR/exchange"
        ),
    ] = None,
    timezone: Annotated[
        str, typer.Option(metavar="ZONE", help="For formgrader's dates.", show_default="UTC")
    ] = "",
    language: Annotated[
        str, typer.Option(metavar="CODE", help="Of the notebooks, such as zh.", show_default="en")
    ] = "",
    course: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Your own course.", show_default="the one that DIR has"),
    ] = None,
) -> None:
    """Make or update an nbgrader course that grades through heldout. Options are remembered."""
    require("nbgrader", "nbgrader")
    from heldout.platforms.nbgrader.course import make_course
    from heldout.platforms.nbgrader.settings import SETTINGS_FILE, CourseSettings

    # The working directory chooses the course of a new DIR, and never changes an old DIR's.
    if not course and not (directory / SETTINGS_FILE).exists():
        course = usual_course()
    given = CourseSettings(
        course=os.path.abspath(course) if course else "",
        course_id=course_id,
        exchange=os.path.abspath(exchange) if exchange else "",
        timezone=timezone,
        language=language,
    )
    for line in make_course(directory, names or [], given):
        print(line)
