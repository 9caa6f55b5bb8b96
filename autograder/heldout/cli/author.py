"""Commands that turn an author's sources into tables, starters and solutions."""

from collections.abc import Sequence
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
    course.close_answers()
    return course


def course_to_add_to(root: Path | None) -> "Course":
    """A folder that is empty or not there yet becomes a course with its first assignment."""
    from heldout.course.folder import Course, find_course
    from heldout.environment import enter

    if root and not (root.exists() and any(root.iterdir())):
        enter(find_course())  # whose statement the new course will get
        return Course(root.resolve())
    course = writable_course(root)
    enter(course)
    return course


def next_steps(name: str, root: Path | None) -> str:
    steps = ", ".join(f"heldout {command} {name}" for command in ("tables", "build", "audit"))
    return f"Edit, then run{' with the same --course' if root else ''}: {steps}"


def entered(
    root: Path | None, names: list[str] | None, writing: bool = False, extras: Sequence[str] = ()
) -> list["Folder"]:
    """Return the assignments, once in their environment. Slow imports should come after this."""
    from heldout.course.folder import find_course
    from heldout.environment import enter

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
    folders = entered(course, names, writing=not check)
    from heldout.authoring.cell_checks import add_cell_checks
    from heldout.authoring.tables import tables_bytes
    from heldout.course.drift import drift
    from heldout.course.freeze import course_seed, freeze
    from heldout.course.modules import Modules
    from heldout.course.suite import read_suite

    problems: list[str] = []
    for folder in folders:
        if folder.is_imported:
            read_suite(folder) if check else write_imported_tables(folder)
            continue
        suite = freeze(Modules(folder), seed or course_seed(folder))
        if check:
            problems += drift(read_suite(folder), suite)
        else:
            warnings = add_cell_checks(folder, suite)
            write_atomically(folder.tables, tables_bytes(folder, suite))
            count = sum(len(task.hidden) for task in suite.tasks)
            print(
                f"{folder.name}: froze {count} hidden cases with seed {suite.seed}",
                *warnings,
                sep="\n  ",
            )
    _finish(check, problems, "heldout tables")


def write_imported_tables(folder: "Folder") -> None:
    """Try an imported assignment's tests, store the result, and print what was found."""
    from heldout.authoring.importing.proving import freeze_imported
    from heldout.course.suite import encode_suite
    from heldout.values.text import printable

    suite, lines = freeze_imported(folder)
    write_atomically(folder.tables, encode_suite(suite))
    print(*map(printable, lines), sep="\n", flush=True)


def build(names: AssignmentNames = None, check: Check = False, course: CourseRoot = None) -> None:
    """Make each assignment's folder in student_starter/, and in student_starter/LANGUAGE/."""
    folders = entered(course, names, writing=not check)
    from heldout.authoring.starter import build_starters, remove_starter, stale_files, starter_files
    from heldout.authoring.translation import mending_advice, translation_faults
    from heldout.authoring.undeclared import refuse_undeclared
    from heldout.course.suite import read_suite

    problems: list[str] = []
    for english in folders:
        suite = read_suite(english)
        refuse_undeclared(english, suite)
        usable, notices = [english], []
        for folder in english.translations:
            faults = translation_faults(folder, suite)
            blocking = [fault for fault in faults if fault.blocks]
            usable += [] if blocking else [folder]
            if check and faults:
                problems += [*map(str, faults), f"{mending_advice(folder)}."]
            elif blocking:
                remove_starter(folder)
                notices.append(
                    f"{folder.starter}: NOT BUILT. {blocking[0]}. {mending_advice(folder)}."
                )
            elif faults:
                notices.append(
                    f"{folder.starter}: not up to date with English. {mending_advice(folder)}."
                )
        if check:
            stale = (stale_files(folder, starter_files(folder, suite)) for folder in usable)
            problems += [f"{path} is stale" for paths in stale for path in paths]
        else:
            print(*build_starters(usable, suite), *notices, sep="\n")
    _finish(check, problems, "heldout build")


def translate(
    name: AssignmentName,
    language: Annotated[str, typer.Argument(metavar="LANGUAGE", help="A code, such as zh or fr.")],
    done: Annotated[
        bool, typer.Option("--done", help="Record that it says what the English says now.")
    ] = False,
    course: CourseRoot = None,
) -> None:
    """Start or update an assignment's translation, and list what is left to do."""
    (english,) = entered(course, [name], writing=True)
    english.refuse_if_imported("translated")
    from heldout.authoring.translation import (
        engine_gaps,
        record_as_current,
        translation_faults,
        translation_of,
        update_translation,
    )
    from heldout.course.suite import read_suite
    from heldout.values.text import printable

    folder = translation_of(english, language)
    suite = read_suite(folder)
    for path in update_translation(folder, suite):
        print(f"Wrote {path}")
    faults = translation_faults(folder, suite)
    if done and not any(fault.blocks for fault in faults):
        record_as_current(folder)
        faults = [fault for fault in faults if not fault.needs_reading]
    for line in [*map(str, faults), *engine_gaps(folder)]:
        print(printable(line))
    if not faults:
        print(f"{folder.prose} is whole and current. Now run: heldout build {folder.name}")
        return
    print(f"{len(faults)} to do. When you have been through them, run this again with --done.")
    raise typer.Exit(int(done))


def _finish(check: bool, problems: list[str], remedy: str) -> None:
    if problems:
        print(*problems, f"To bring them up to date, run: {remedy}", sep="\n")
        raise typer.Exit(1)
    if check:
        print("Up to date.")


def solutions(
    name: AssignmentName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    language: Annotated[
        str, typer.Option(metavar="CODE", help="Only this one, such as zh.", show_default="all")
    ] = "",
    course: CourseRoot = None,
) -> None:
    """Write the solved, executed notebook as .ipynb and HTML, to publish after the deadline."""
    (english,) = entered(course, [name], extras=["publish"])
    english.refuse_if_imported("published; its solutions are in your source notebook")
    from heldout.authoring.publish import publish
    from heldout.authoring.translation import require_usable
    from heldout.course.suite import read_suite

    suite = read_suite(english)
    for folder in [english.in_language(language)] if language else english.languages:
        try:
            require_usable(folder, suite)
        except UserError as error:
            if language:
                raise
            print(f"{folder.within(out)}: NOT WRITTEN. {error}.")
        else:
            print(*publish(folder, suite, out), sep="\n")
