"""The `handout` command."""

from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.author import enter_assignments
from heldout.cli.options import AssignmentName, CourseRoot
from heldout.course.folder import PARTS
from heldout.errors import UserError
from heldout.files import write_atomically


def handout(
    name: AssignmentName,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="A .zip of the starter, or an .ipynb that holds it all."),
    ],
    language: Annotated[
        str, typer.Option(metavar="CODE", help="Of the notebook, such as zh.")
    ] = "en",
    course: CourseRoot = None,
) -> None:
    """Write the file to give to students: a zip, or one notebook that needs no other file."""
    (english,) = enter_assignments(course, [name])
    from heldout.authoring.handout import require_built, single_notebook, starter_zip
    from heldout.authoring.translation import require_usable
    from heldout.course.current import read_suite

    make = {".zip": starter_zip, ".ipynb": single_notebook}.get(out.suffix.lower())
    if not make or out.is_dir():
        raise UserError(f"--out must name a .zip or an .ipynb file, not {out}")
    if any(out.resolve().is_relative_to((english.course.root / part).resolve()) for part in PARTS):
        raise UserError(f"{out} is among the course's own files; choose another folder")
    folder, suite = english.in_language(language), read_suite(english)
    require_usable(folder, suite)
    if make is single_notebook:
        folder.refuse_if_imported("packed into one notebook; ask for a .zip")
    if not folder.is_imported:
        require_built(folder, suite)
    write_atomically(out, make(folder, suite))
    print(f"Wrote {out}. It holds no answer, and is all that students need for {folder.name}.")
