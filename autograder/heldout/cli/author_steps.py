"""The work of the commands in `author.py`, which import this once they have the right Python."""

from pathlib import Path

import typer

from heldout.authoring.cell_checks import add_cell_checks
from heldout.authoring.importing.proving import freeze_imported
from heldout.authoring.publish import publish
from heldout.authoring.starter import build_starters, remove_starter, stale_files, starter_files
from heldout.authoring.tables import tables_bytes
from heldout.authoring.translation import (
    engine_gaps,
    mending_advice,
    record_as_current,
    require_usable,
    translation_faults,
    translation_of,
    update_translation,
)
from heldout.authoring.undeclared import refuse_undeclared
from heldout.course.current import read_suite
from heldout.course.drift import drift
from heldout.course.folder import AssignmentFolder
from heldout.course.freeze import course_seed, freeze
from heldout.course.modules import AuthorModules
from heldout.course.suite import encode_suite
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.values.text import printable


def write_tables(folders: list[AssignmentFolder], seed: str | None, check: bool) -> None:
    """Freeze and store each assignment's tables, or with `check` report those that have drifted."""
    problems: list[str] = []
    for folder in folders:
        if folder.is_imported:
            read_suite(folder) if check else write_imported_tables(folder)
            continue
        suite = freeze(AuthorModules(folder), seed or course_seed(folder))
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


def write_imported_tables(folder: AssignmentFolder) -> None:
    """Try an imported assignment's tests, store the result, and print what was found."""
    suite, lines = freeze_imported(folder)
    write_atomically(folder.tables, encode_suite(suite))
    print(*map(printable, lines), sep="\n", flush=True)


def write_starters(folders: list[AssignmentFolder], check: bool) -> None:
    """Write each assignment's starters, or with `check` report those that are out of date."""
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


def review_translation(english: AssignmentFolder, language: str, done: bool) -> None:
    """Update a translation's files and list its faults. With `done`, record it as current."""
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


def write_solutions(english: AssignmentFolder, language: str, out: Path) -> None:
    """Write the solved notebook into `out`, in one language or else in all."""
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


def _finish(check: bool, problems: list[str], remedy: str) -> None:
    """Print the problems with their remedy and exit, or say that a check found none."""
    if problems:
        print(*problems, f"To bring them up to date, run: {remedy}", sep="\n")
        raise typer.Exit(1)
    if check:
        print("Up to date.")
