"""The command that starts or updates a translation of the engine's messages."""

from typing import Annotated

import typer

from heldout.cli.options import CourseRoot
from heldout.course.folder import BUNDLED
from heldout.errors import UserError
from heldout.locales import engine_po_files, read_catalogue
from heldout.locales.updating import engine_messages, po_faults, require_language, update_po


def messages(
    language: Annotated[str, typer.Argument(metavar="LANGUAGE", help="A code, such as fr.")],
    engine: Annotated[
        bool, typer.Option("--engine", help="Update heldout's own file, as its developers do.")
    ] = False,
    course: CourseRoot = None,
) -> None:
    """Make or update locales/LANGUAGE.po in your course: what checks and feedback say."""
    require_language(language)
    if course is None and not engine:
        raise UserError("stand in your own course, or pass --course; 'heldout init DIR' makes one")
    if engine and BUNDLED.is_dir():
        raise UserError("--engine is for a clone of heldout; an upgrade would undo it here")
    path = engine_po_files(language, None if engine else course)[-1]
    wanted, known = engine_messages(), read_catalogue(language, *engine_po_files(language))
    # The engine's own history is in git.
    update_po(path, language, wanted, known, keep_unused=not engine)
    faults = po_faults(path, wanted)
    print(f"Wrote {path}: {len(wanted) - len(faults)} of {len(wanted)} messages are translated.")
    for fault in faults[:10]:
        print(f"  {fault}")
