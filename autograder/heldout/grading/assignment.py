"""Loading an assignment once, in the form that is used to grade every submission."""

import hashlib
from functools import cache, cached_property
from types import CodeType

import msgspec

from heldout import __version__
from heldout.course.answers import read_keys
from heldout.course.cell_tests import points_of_test, without_void_flags
from heldout.course.current import read_suite
from heldout.course.folder import PACKAGE, AssignmentFolder, read_source
from heldout.course.imported import read_imported, working_files
from heldout.course.needs import data_digest, data_files
from heldout.course.points import GroupPoints, Points, TaskPoints
from heldout.course.source import standalone_source
from heldout.course.suite import FIRST_RULES, Suite, function_names
from heldout.course.texts import Texts, read_texts
from heldout.course.wordless import wordless_case
from heldout.environment.statement import read_statement, runtime_of
from heldout.errors import UserError
from heldout.grading.batches import Batch, batches
from heldout.grading.cell_tests.running import CellTests
from heldout.runner import limits
from heldout.uploads.wanted import WantedWork

# The code that can change a Reading or a Run: this package, and all that lie below it.
_ENGINE = (
    *("*.py", "course/**/*.py", "grading/**/*.py", "kit/*.py", "locales/*.py", "notebook/*.py"),
    *("environment/*.py", "runner/**/*.py", "supported/*.py", "uploads/*.py", "values/*.py"),
)


def digest(*parts: object, length: int = 12) -> str:
    """Return the first `length` hex digits of the SHA-256 of the parts' `repr`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]


@cache
def engine_version() -> str:
    """Return heldout's version, with a digest of the code that can change a score."""
    paths = [path for pattern in _ENGINE for path in sorted(PACKAGE.glob(pattern))]
    sources = [path.read_bytes().replace(b"\r\n", b"\n") for path in paths]
    return f"{__version__}+{hashlib.sha256(b''.join(sources)).hexdigest()[:12]}"


def tests_version(folder: AssignmentFolder, suite: Suite, keys: dict[str, str]) -> str:
    """Return the digest that users see as the version of the cases, points and answer keys."""
    return suite.versions.get(digest(keys)) or digest(folder.tables.read_bytes(), keys)


class FrozenAssignment:
    """An assignment's frozen cases, keys and data files, checked and ready for grading."""

    def __init__(self, folder: AssignmentFolder) -> None:
        # A submission that has lost its set-up cell is taken to be in the released language.
        self.language = folder.language
        self.folder = folder = folder.english
        self.suite = read_suite(folder)
        self.needs = self.suite.needs
        self.statement = read_statement(folder.course)
        if not self.statement.agrees_with(self.needs):
            raise UserError(
                f"the tables of {folder.name} were frozen with other versions than the course "
                f"states; run: heldout tables {folder.name}"
            )
        self.data = data_files(folder, self.needs)
        if folder.is_imported:
            self.data, _ = working_files(folder, read_imported(folder))
        files = self.data
        if self.suite.notebooks and not folder.is_imported:
            files = files | {"lab.py": read_source(folder.path / "lab.py").encode()}
        self.cell_tests = CellTests(
            self.suite.notebooks, files, self.needs.limits, folder.is_imported
        )
        self.wanted = WantedWork(folder.name, function_names(folder.course))
        self.tasks = [task.name for task in self.suite.tasks]
        self.examples = {task.name: task.sample_arguments for task in self.suite.tasks}
        self.keys = read_keys(folder, self.suite.questions)
        for question in self.suite.questions:
            if self.keys[question.name] not in list(question.choices):
                raise UserError(
                    f"{folder.answers}: {question.name} must open with '**Answer: x.**'"
                )
        self.version = tests_version(folder, self.suite, self.keys)

    @cached_property
    def points(self) -> Points:
        """Return what each item is worth, with the answer keys and the digest of the cases."""
        suite = self.suite
        tasks = [
            TaskPoints(
                task.name,
                task.points,
                task.void,
                [GroupPoints(g.behaviour, g.weight, bool(g.corner)) for g in task.groups],
                {mistake.name: mistake.hint for mistake in task.mistakes},
            )
            for task in suite.tasks
        ]
        tasks += map(points_of_test, suite.cell_tests)
        name, cases = self.folder.name, self._cases_digest()
        return Points(
            name,
            self.version,
            cases,
            tasks,
            suite.questions,
            self.keys,
            suite.written,
            self.needs.limits,
        )

    @cached_property
    def mismatch(self) -> str:
        """Return how this interpreter differs from the students' environment, or ""."""
        return runtime_of(self.folder).mismatch()

    @property
    def task_seconds(self) -> float:
        """Return the time limit of one task: the assignment's own, or else the default."""
        return self.needs.limits.task_seconds or limits.TASK_SECONDS

    @cached_property
    def texts(self) -> Texts:
        return read_texts(self.folder, self.suite)

    def _cases_digest(self) -> str:
        """Return a digest of everything in the assignment that can change a Run.

        Points, weights, answer keys, voiding and wording can't, so they are left out.
        """
        suite, name = self.suite, self.folder.name
        tasks = [
            (t.name, t.examples, [(g.cases, g.uses) for g in t.groups])
            + tuple((mistake.name, mistake.marks) for mistake in t.mistakes)
            for t in suite.tasks
        ]
        questions = [(question.name, question.choices) for question in suite.questions]
        digests = suite.code or self.folder.code_digests()
        code = [digests.get(f"solutions/{name}.py"), digests.get(f"assignments/{name}/lab.py")]
        if suite.notebooks:
            files = {name: data_digest(data) for name, data in self.data.items()}
            code += [digest(without_void_flags(suite.notebooks), files)]
        parts = [tasks, questions, code, self.needs, *self.statement.identity]
        if suite.rules > FIRST_RULES:  # runs that were stored under the first keep their digest
            parts.append(suite.rules)
        return digest(msgspec.json.encode(parts, enc_hook=wordless_case))

    @cached_property
    def batches(self) -> dict[str, list[Batch]]:
        """Return each task's batches of cases, by the task's name."""
        _ = self.cell_tests.prepared  # prepare these now too, or every worker would
        return {task.name: batches(task) for task in self.suite.tasks}

    @cached_property
    def lab(self) -> CodeType:
        """Return the assignment's lab.py, compiled."""
        return compile(
            read_source(self.folder.path / "lab.py"), "lab.py", "exec", dont_inherit=True
        )

    @cached_property
    def reference(self) -> CodeType:
        """Return the reference solutions of all the tasks, compiled to run by themselves."""
        source = standalone_source(self.folder.course, self.folder.reference, self.tasks)
        return compile(source, "reference", "exec", dont_inherit=True)
