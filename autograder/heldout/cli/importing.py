"""The `import` command."""

import re
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from heldout.authoring.importing.storing import (
    check_imported_name,
    find_sources,
    read_source_at,
    store_imported,
)
from heldout.cli.author import writable_course
from heldout.cli.author_steps import write_imported_tables
from heldout.cli.options import CourseRoot
from heldout.course.folder import AssignmentFolder, Course
from heldout.environment import other_python, subprocess_variables
from heldout.environment.cache import register_python
from heldout.environment.statement import environment_of
from heldout.errors import UserError
from heldout.uploads.submission import must_exist
from heldout.values.text import printable


def import_notebook(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="A source notebook, an assignment's folder, or a whole nbgrader course.",
        ),
    ],
    name: Annotated[
        str, typer.Argument(help="The assignment's name.", show_default="that of SOURCE")
    ] = "",
    package: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A package that import can't work out, as pip names it."),
    ] = None,
    course: CourseRoot = None,
) -> None:
    """Add an nbgrader or Otter Assign assignment with its own tests, and try them."""
    must_exist("source", source)
    for each in package or ():
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", each):
            raise UserError(f"{each!r} is no package's name; give it as pip does, with no version")
    is_new = course and not (course.exists() and any(course.iterdir()))
    chosen = Course(course.resolve()) if course and is_new else writable_course(course)
    paths = find_sources(source.resolve())
    if name and len(paths) > 1:
        raise UserError("a whole course keeps its assignments' names; leave out NAME")
    folders = []
    for path in paths:
        folder = AssignmentFolder(
            chosen, name or re.sub(r"[^\w-]+", "_", path.name.removesuffix(".ipynb"))
        )
        try:
            if folder in folders:
                raise UserError(
                    f"two assignments would be named {folder.name}; import {path} alone"
                )
            check_imported_name(folder)
            found = read_source_at(path)
            store_imported(
                found, folder, (re.sub(r"[-_.]+", "-", each).lower() for each in package or ())
            )
        except UserError as error:
            if len(paths) == 1:
                raise
            print(printable(f"{folder.name}: NOT IMPORTED: {error}"))
            continue
        folders.append(folder)
        print(
            printable(f"{folder.name}: give students {folder.starter}: {', '.join(found.release)}")
        )
        print("".join(f"  {printable(note)}\n" for note in found.notes), end="", flush=True)
    if not _freeze_tables(folders) or len(folders) < len(paths):
        raise typer.Exit(1)


def _freeze_tables(folders: list[AssignmentFolder]) -> bool:
    """Freeze the tables in one environment for them all, and return whether that worked."""
    python, failed = other_python(*folders) if folders else None, 0
    for folder in folders:
        if not python:
            write_imported_tables(folder)
            continue
        launcher = python.with_name("heldout-launcher.py")
        command = [python, launcher, "tables", folder.name, "--course", folder.course.root]
        if subprocess.run(
            list(map(str, command)), env=subprocess_variables(), check=False
        ).returncode:
            failed += 1
        else:
            register_python(environment_of(folder), python)
    return not failed
