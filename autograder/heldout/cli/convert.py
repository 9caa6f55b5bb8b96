"""The `import` command."""

from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.author import course_to_add_to, next_steps
from heldout.cli.options import CourseRoot


def import_notebook(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The instructor's source notebook.")],
    name: Annotated[str, typer.Argument(help="The new assignment's name, such as hw7_kernels.")],
    course: CourseRoot = None,
) -> None:
    """Convert an nbgrader or Otter Assign notebook, and list what could not be converted."""
    chosen = course_to_add_to(course)
    from heldout.authoring.convert import convert
    from heldout.course.folder import Folder
    from heldout.values.text import printable

    folder = Folder(chosen, name)
    notes = convert(file, folder)
    print(folder.notebook)
    if notes:
        print(f"Not carried over as it was, by the cells of {file.name}:")
        print(*(f"  {printable(note)}" for note in notes), sep="\n")
    print(next_steps(name, course))
