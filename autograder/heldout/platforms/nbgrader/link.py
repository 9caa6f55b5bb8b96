"""An nbgrader course together with its term in heldout."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from heldout.errors import UserError
from heldout.exports.readiness import ExportTotal, export_totals
from heldout.gradebook.changes import NewChange
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.term import Term
from heldout.platforms.nbgrader.converters import student_folder
from heldout.platforms.nbgrader.settings import read_nbgrader_settings
from heldout.students.person import Person
from heldout.views.changes import change_line, move_blocks
from heldout.views.nbgrader_link import load_sync_state
from heldout.views.terminal import join_blocks

STUDENTS = "/students"  # the name under which the gradebook remembers nbgrader's students


class LinkedStudent(msgspec.Struct, array_like=True):
    """One of nbgrader's students, and who they are in heldout's gradebook."""

    key: int  # in heldout
    person: Person  # as nbgrader last described them
    removed_by: int = 0  # the change that dropped them, while nbgrader lacks them


class LinkedCourse:
    """An open term and its nbgrader course, with what a synchronisation has still to report."""

    def __init__(self, term: Term) -> None:
        self.term, self.root = term, term.book.folder.resolve().parent
        self.names = sorted(read_nbgrader_settings(self.root).assignments)
        self.who = "nbgrader"
        self.loaded_at: dict[str, float] = {}  # when a marker loaded each row that they just saved
        self.report: list[str] = []
        self.stale_views: set[str] = set()  # the assignments whose views are out of date

    @cached_property
    def config(self) -> Config:
        """Return nbgrader's settings for the course's folder, whatever the current folder is."""
        config = Config()
        for folder in [*reversed(jupyter_config_path()), str(self.root)]:
            if (path := Path(folder, "nbgrader_config.py")).exists():
                try:
                    config.merge(PyFileConfigLoader(str(path)).load_config())
                except Exception as error:
                    raise UserError(f"{path} fails to load: {error!r}") from None
        return config

    @cached_property
    def course(self) -> CourseDirectory:
        return CourseDirectory(config=self.config, root=str(self.root))

    @cached_property
    def late_plugin(self) -> Any:
        """Return the course's nbgrader plugin for late penalties."""
        if str(self.root) not in sys.path:  # where nbgrader's own commands find a course's plugin
            sys.path.append(str(self.root))
        return AssignLatePenalties(config=self.config).plugin_class(config=self.config)

    @cached_property
    def students(self) -> dict[str, LinkedStudent]:
        """Return nbgrader's students as last synchronised, by their nbgrader ids."""
        return load_sync_state(self.term.book, STUDENTS, dict[str, LinkedStudent]) or {}

    def folder(self, step: str, student: str, name: str) -> Path:
        """Return a student's folder for an assignment in a step, such as "submitted"."""
        return student_folder(self.course, getattr(self.course, f"{step}_directory"), student, name)

    def records(self, name: str) -> dict[str, StudentRecord]:
        """Return each student's record for the assignment `name`, by their nbgrader id."""
        if name not in self.term.assignments():
            return {}
        records = self.term.records(name)
        keys = {id_: records.students.resolve([each.key])[0] for id_, each in self.students.items()}
        return {id_: records.by_key[key] for id_, key in keys.items() if key in records.by_key}

    def totals(self, name: str) -> dict[str, ExportTotal]:
        """Return what heldout would export for each student, by their nbgrader id."""
        own = self.records(name)
        found = (
            {t.record.key: t for t in export_totals(self.term.records(name), True)} if own else {}
        )
        return {id_: found[record.key] for id_, record in own.items() if record.key in found}

    @contextmanager
    def change(self, name: str, kind: str = "edit") -> Iterator[NewChange]:
        """Yield a new change, and afterwards add its effects to `report`. Use in a transaction."""
        change = NewChange(self.term, name, self.who, kind=kind)
        yield change
        if change.number:
            moves = change.finish()
            self.stale_views.update(change.redrawn)
            blocks = move_blocks(moves, name, totals_only=True)
            self.report.append(join_blocks([[f"From nbgrader: {change_line(change)}"], *blocks]))
