"""The `pytest` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.author import enter_assignments
from heldout.cli.options import AssignmentName, CourseRoot, Trust
from heldout.errors import UserError, require


def pytest(
    name: AssignmentName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A notebook, zip or folder.")],
    options: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PYTEST'S OPTIONS]", help="Such as -k NAME, -x, --junitxml=FILE."),
    ] = None,
    course: CourseRoot = None,
    trust: Trust = False,
) -> None:
    """Grade one submission, and report each group of hidden cases as a pytest item."""
    require("pytest", "pytest")
    (folder,) = enter_assignments(course, [name], extras=["pytest"])
    if not file.exists():
        raise UserError(f"no file or folder {file}")
    _refuse_more_files(options or [])
    from heldout.platforms.pytest_plugin import graded_plugin

    raise typer.Exit(graded_plugin(folder, file, trust).run(options or []))


def _refuse_more_files(options: list[str]) -> None:
    """Raise UserError if pytest's options seem to hold more submissions.

    A shell's `*` passes every file, and a student may have named one like an option.
    """
    for position, word in enumerate(options):
        is_option = word.startswith(("-", "@"))
        if os.path.lexists(word) if is_option else position == 0:
            raise UserError(f"name one submission, then pytest's options; {word} is not an option")
