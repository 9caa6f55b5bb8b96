"""Commands that turn an author's sources into tables, starters and solutions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import AssignmentName, AssignmentNames, CourseRoot
from heldout.course.folder import BUNDLED, AssignmentFolder, Course, find_course
from heldout.environment import enter
from heldout.errors import UserError

Check = Annotated[bool, typer.Option("--check", help="Write nothing; fail if out of date.")]


def writable_course(root: Path | None) -> Course:
    """Return the course to write into, with its answers closed to other users.

    The course inside an installed package is refused, since an upgrade would undo any change.
    """
    course = find_course(root)
    if course.root == BUNDLED:
        raise UserError("make your own copy with 'heldout init DIR', then pass --course DIR")
    course.close_answers()
    return course


def course_to_add_to(root: Path | None) -> Course:
    """Return the course for a new assignment, and enter its environment.

    A folder that is empty or not there yet becomes a new course.
    """
    if root and not (root.exists() and any(root.iterdir())):
        enter(find_course())  # the new course will state the same environment
        return Course(root.resolve())
    course = writable_course(root)
    enter(course)
    return course


def next_steps(name: str, root: Path | None) -> str:
    """Return the line that tells an author which commands to run on a new assignment."""
    steps = ", ".join(f"heldout {command} {name}" for command in ("tables", "build", "audit"))
    return f"Edit, then run{' with the same --course' if root else ''}: {steps}"


def enter_assignments(
    root: Path | None, names: list[str] | None, writing: bool = False, extras: Sequence[str] = ()
) -> list[AssignmentFolder]:
    """Enter the named assignments' environment, and return their folders.

    That may restart the command in another Python, so slow imports should come after this.
    """
    folders = (writable_course if writing else find_course)(root).assignments(names)
    enter(*folders, extras=extras)
    return folders


def tables(
    names: AssignmentNames = None,
    seed: Annotated[
        str | None, typer.Option(help="Any text: draws new hidden cases, and is remembered.")
    ] = None,
    check: Check = False,
    course: CourseRoot = None,
) -> None:
    """Draw the hidden cases and freeze the reference's answers."""
    folders = enter_assignments(course, names, writing=not check)
    from heldout.cli.author_steps import write_tables

    write_tables(folders, seed, check)


def build(names: AssignmentNames = None, check: Check = False, course: CourseRoot = None) -> None:
    """Make each assignment's folder in student_starter/, and in student_starter/LANGUAGE/."""
    folders = enter_assignments(course, names, writing=not check)
    from heldout.cli.author_steps import write_starters

    write_starters(folders, check)


def translate(
    name: AssignmentName,
    language: Annotated[str, typer.Argument(metavar="LANGUAGE", help="A code, such as zh or fr.")],
    done: Annotated[
        bool, typer.Option("--done", help="Record that it says what the English says now.")
    ] = False,
    course: CourseRoot = None,
) -> None:
    """Start or update an assignment's translation, and list what is left to do."""
    (english,) = enter_assignments(course, [name], writing=True)
    english.refuse_if_imported("translated")
    from heldout.cli.author_steps import review_translation

    review_translation(english, language, done)


def solutions(
    name: AssignmentName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    language: Annotated[
        str, typer.Option(metavar="CODE", help="Only this one, such as zh.", show_default="all")
    ] = "",
    course: CourseRoot = None,
) -> None:
    """Write the solved, executed notebook as .ipynb and HTML, to publish after the deadline."""
    (english,) = enter_assignments(course, [name], extras=["publish"])
    english.refuse_if_imported("published; its solutions are in your source notebook")
    from heldout.cli.author_steps import write_solutions

    write_solutions(english, language, out)
