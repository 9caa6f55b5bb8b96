"""Commands for setting up a machine and a course."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from heldout.cli.options import CourseRoot, Trust
from heldout.course.folder import PARTS, Course, find_course
from heldout.environment import enter
from heldout.errors import UserError
from heldout.runner.client import Sandbox


def doctor(trust: Trust = False, course: CourseRoot = None) -> None:
    """Try each protection against student code, and report which hold on this machine."""
    enter(find_course(course))
    from heldout.runner.doctor import check_protections

    folders = find_course(course).assignments()
    answers = [path for f in folders for path in (f.notebook, f.reference, f.answers, f.tables)]
    failures = 0
    with Sandbox(trust) as sandbox:
        print(f"Protections: {', '.join(sandbox.layers) or 'none'}. Student code")
        for claim, holds in check_protections(sandbox, answers):
            print(f"  {'ok    ' if holds else 'FAILED'}  {claim}")
            failures += not holds
    print(f"{failures} failed: do not grade here." if failures else "All hold.")
    raise typer.Exit(int(failures > 0))


def init(directory: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Copy the bundled course into DIR, to reseed or edit as your own."""
    for part in PARTS:
        if (directory / part).exists():
            raise UserError(f"{directory / part} exists already; choose another folder")
    for part in PARTS:
        ignored = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(find_course().root / part, directory / part, ignore=ignored)
    Course(directory).close_answers()
    print(f"Copied the course, answers included, to {directory}. Work there, or pass --course.")
