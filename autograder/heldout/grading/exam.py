"""An assignment made ready for grading: loaded once, used for every submission."""

import hashlib
import marshal
import sys
from functools import cache, cached_property

import numpy as np

from heldout import __version__
from heldout.course.answers import read_answer
from heldout.course.folder import PACKAGE, Folder, read_source
from heldout.course.source import standalone
from heldout.course.suite import function_names, read_suite
from heldout.errors import UserError
from heldout.grading.attempt import Batch, batches
from heldout.grading.written import headings
from heldout.intake.model import Wanted
from heldout.sandbox.session import request

# The layers whose code can change a grade.
_ENGINE = ("values", "sandbox", "intake", "course", "grading")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@cache
def engine_version() -> str:
    sources = [
        path.read_bytes() for name in _ENGINE for path in sorted(PACKAGE.glob(f"{name}/*.py"))
    ]
    return f"{__version__}+{digest(sources, sys.version_info[:2], np.__version__)}"


class Exam:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.suite = read_suite(folder)
        self.wanted = Wanted(folder.name, function_names(folder.course))
        self.tasks = [task.name for task in self.suite.tasks]
        self.arities = {t.name: len(t.examples[0].call.arguments) for t in self.suite.tasks}
        self.keys = {q.name: read_answer(folder, q.name).letter for q in self.suite.questions}
        for question in self.suite.questions:
            if self.keys[question.name] not in list(question.choices):
                raise UserError(
                    f"{folder.answers}: {question.name} must open with '**Answer: x.**'"
                )
        self.headings = headings(read_source(folder.path / "notebook.md"))
        self.version = digest(folder.tables.read_bytes(), self.keys)

    @cached_property
    def batches(self) -> dict[str, list[Batch]]:
        lab = request("load_lab", _compiled(read_source(self.folder.path / "lab.py"), "lab.py"))
        return {task.name: batches(task, lab) for task in self.suite.tasks}

    @cached_property
    def _reference(self) -> bytes:
        source = standalone(self.folder.course, self.folder.reference, self.tasks)
        return request("run", [_compiled(source, "reference")], [], {}, False)

    def lend(self, names: list[str]) -> bytes:
        """The requests that make a process of its own answer calls to these reference functions."""
        return self._reference + request("lend", names)


def _compiled(source: str, file: str) -> bytes:
    return marshal.dumps(compile(source, file, "exec", dont_inherit=True))
