"""Commands that turn an author's sources into tables, starters and solutions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heldout.cli.options import AssignmentName, AssignmentNames, CourseRoot
from heldout.errors import UserError
from heldout.files import write_atomically

if TYPE_CHECKING:
    from heldout.course.folder import Course, Folder

Check = Annotated[bool, typer.Option("--check", help="Write nothing; fail if out of date.")]


def writable_course(root: Path | None) -> "Course":
    """Changes inside an installed package would vanish with the next upgrade."""
    from heldout.course.folder import BUNDLED, find_course

    course = find_course(root)
    if course.root == BUNDLED:
        raise UserError("make your own copy with 'heldout init DIR', then pass --course DIR")
    return course


def course_to_add_to(root: Path | None) -> "Course":
    """A folder that is empty or not there yet becomes a course with its first assignment."""
    from heldout.course.folder import Course

    if root and not (root.exists() and any(root.iterdir())):
        return Course(root.resolve())
    return writable_course(root)


def next_steps(name: str, root: Path | None) -> str:
    steps = ", ".join(f"heldout {command} {name}" for command in ("tables", "build", "audit"))
    return f"Edit, then run{' with the same --course' if root else ''}: {steps}"


def runnable(course: "Course", names: list[str] | None) -> list["Folder"]:
    """Those named. If none is, all but those whose packages are missing, each with a line."""
    from heldout.course.suite import missing_packages

    folders = []
    for folder in course.assignments(names):
        if not names and (missing := missing_packages(folder)):
            print(f"{folder.name}: left out, until you run: pip install {' '.join(missing)}")
        else:
            folders.append(folder)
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
    from heldout.authoring.tables import tables_bytes
    from heldout.course.drift import drift
    from heldout.course.folder import find_course
    from heldout.course.freeze import course_seed, freeze
    from heldout.course.modules import Modules
    from heldout.course.suite import read_suite

    problems: list[str] = []
    for folder in runnable((find_course if check else writable_course)(course), names):
        suite = freeze(Modules(folder), seed or course_seed(folder))
        if check:
            problems += drift(read_suite(folder), suite)
        else:
            write_atomically(folder.tables, tables_bytes(folder, suite))
            count = sum(len(task.hidden) for task in suite.tasks)
            print(f"{folder.name}: froze {count} hidden cases with seed {suite.seed}")
    _finish(check, problems, "heldout tables")


def build(names: AssignmentNames = None, check: Check = False, course: CourseRoot = None) -> None:
    """Make each assignment's folder in student_starter/."""
    from heldout.authoring.starter import stale_files, starter_files
    from heldout.authoring.undeclared import refuse_undeclared
    from heldout.course.folder import find_course
    from heldout.course.suite import read_suite
    from heldout.course.written import remember_paragraphs

    problems: list[str] = []
    for folder in (find_course if check else writable_course)(course).assignments(names):
        suite = read_suite(folder)
        refuse_undeclared(folder, suite)
        files = starter_files(folder, suite)
        stale = stale_files(folder, files)
        if check:
            problems += [f"{path} is stale" for path in stale]
            continue
        remember_paragraphs(folder, files[f"{folder.name}.ipynb"])
        for path in stale:
            write_atomically(path, files[path.name])
        print(f"{folder.starter}: {len(stale)} of {len(files)} files changed")
    _finish(check, problems, "heldout build")


def _finish(check: bool, problems: list[str], remedy: str) -> None:
    if problems:
        print(*problems, f"To bring them up to date, run: {remedy}", sep="\n")
        raise typer.Exit(1)
    if check:
        print("Up to date.")


def solutions(
    name: AssignmentName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    course: CourseRoot = None,
) -> None:
    """Write the solved, executed notebook as .ipynb and HTML, to publish after the deadline."""
    from heldout.authoring.publish import publish
    from heldout.course.folder import find_course
    from heldout.course.suite import read_suite

    folder = find_course(course).assignment(name)
    print(*publish(folder, read_suite(folder), out), sep="\n")
