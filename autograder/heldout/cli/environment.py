"""The `environment` command."""

from typing import Annotated

import typer

from heldout.cli.author import writable_course
from heldout.cli.options import CourseRoot
from heldout.course.folder import find_course
from heldout.environment import other_python
from heldout.environment.restating import restate
from heldout.environment.statement import read_statement, write_statement


def environment(
    packages: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PACKAGE==VERSION]...", help="State these, such as pandas==2.2.3."),
    ] = None,
    python: Annotated[
        str,
        typer.Option("--from", metavar="PYTHON", help="State the versions that this Python has."),
    ] = "",
    course: CourseRoot = None,
) -> None:
    """Show or change the Python and the packages that students have, and build them for grading."""
    changing = bool(packages or python)
    chosen = (writable_course if changing else find_course)(course)
    statement = restate(chosen, packages or [], python) if changing else read_statement(chosen)
    if changing:
        write_statement(chosen, statement)
    print(f"Python {' or '.join(statement.pythons)}")
    print(*map(" ".join, statement.packages.items()), sep="\n", flush=True)
    if changing:
        print("Now run: heldout tables, and then heldout build")
        return
    for folder in chosen.assignments():
        print(f"{folder.name}: {other_python(folder) or 'this installation fits'}", flush=True)
