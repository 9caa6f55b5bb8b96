"""Bringing a class's repairs up to date, searching only for what has not been searched for.

What is found depends on the work that counts and on nothing else: not on the order in which it
came, on the number of workers, or on what was found before.
"""

import difflib
import textwrap
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from heldout.course.folder import read_source
from heldout.errors import Unreadable, UserError
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.grade import TaskRepair
from heldout.gradebook.repairs import add_search, find_search, link_search
from heldout.gradebook.stored_gradings import stored_run, stored_work
from heldout.grading.assignment import FrozenAssignment, digest, engine_version
from heldout.grading.pool import Pool
from heldout.insight.repair.extraction import TaskExtractor
from heldout.insight.repair.model import Problem, Repair
from heldout.insight.repair.repairer import SEARCH_VERSION, Redraw, Repairer
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner

_DIED = "the searching process died"


@dataclass
class _Failing:
    """One distinct failing function."""

    problem: Problem
    runs: list[int] = field(default_factory=list)  # the runs in which it failed


class Searches:
    """The searches for one class's repairs.

    Call `read`, then `reuse`, and then `run` if any search is `waiting`.
    """

    def __init__(
        self, records: ClassRecords, frozen: FrozenAssignment, tasks: list[str], trust: bool
    ) -> None:
        self._records, self._book, self._frozen, self._trust = records, records.book, frozen, trust
        self._failing: dict[str, _Failing] = {}
        self._right_code: dict[str, set[str]] = {task: set() for task in tasks}
        self.waiting: list[_Failing] = []
        self.without_file: list[str] = []  # students with a failed function that can't be read
        self.errors: dict[tuple[int, str], str] = {}  # why a search failed, by run and task

    @property
    def distinct(self) -> int:
        """Return how many distinct failing functions there are."""
        return len(self._failing)

    def read(self) -> Iterator[None]:
        """Collect the functions in each student's work, yielding once a student. No code is run."""
        is_read: dict[int, bool] = {0: False}  # by run; an old result has none
        for record in self._records:
            yield
            grade = self._records.grade(record)
            attempt = record.attempt(grade.attempt)
            if not grade.tasks or attempt is None or attempt.grading is None:
                continue
            number = attempt.grading.run or 0
            failed = [task.name for task in grade.failed_functions]
            if number not in is_read:
                is_read[number] = self._read_work(attempt, number, failed)
            if failed and not is_read[number]:
                self.without_file.append(record.id)

    def _read_work(self, attempt: Attempt, number: int, failed: list[str]) -> bool:
        """Collect one attempt's failing and right functions. Return whether it could be read."""
        work, run = stored_work(self._book, attempt), stored_run(self._book, number)
        if work is None or run is None:
            return False
        try:
            excerpts = TaskExtractor(self._frozen, work, run)
            right = {task: excerpts.right_code(task) for task in self._right_code}
            problems = [excerpts.problem(task) for task in right if task in failed]
        except (Unreadable, RecursionError):  # one student's code must not stop the class
            return False
        for task, code in right.items():
            self._right_code[task] |= {code} if code else set()
        for problem in filter(None, problems):
            self._failing.setdefault(problem.key, _Failing(problem)).runs.append(number)
        return True

    def reuse(self) -> None:
        """Use the stored search for each function that has one, and put the rest in `waiting`."""
        with self._book.transaction(durable=False):
            # They are sorted by task, since a worker takes a while to prepare each task.
            for failing in sorted(self._failing.values(), key=_by_task):
                if search := find_search(
                    self._book, self._inputs_digest(failing.problem), self._trust
                ):
                    self._link_search(failing, search)
                else:
                    self.waiting.append(failing)

    @cached_property
    def _classmates(self) -> dict[str, list[str]]:
        """Return the class's right solutions to each task, in sorted order."""
        return {task: sorted(codes) for task, codes in self._right_code.items()}

    @cached_property
    def _shared_inputs(self) -> dict[str, str]:
        """Return, for each task, a digest of all that a search depends on besides the function."""
        authors = read_source(self._frozen.folder.path / "alternatives.py")
        versions = self._frozen.points.cases, authors, engine_version(), SEARCH_VERSION
        return {task: digest(codes, *versions) for task, codes in self._classmates.items()}

    def _inputs_digest(self, problem: Problem) -> str:
        """Return a digest of all that a problem's search depends on, under which it is stored."""
        return digest(problem.key, self._shared_inputs[problem.task], length=32)

    def _link_search(self, failing: _Failing, search: int) -> None:
        """Link a stored search to every run in which this function failed."""
        records, task = self._records, failing.problem.task
        for run in failing.runs:
            if records.explanations.get(run, {}).get(task) != search:
                link_search(self._book, records.assignment, run, task, search)

    def run(self, sandbox: Sandbox, redraw: Redraw) -> Generator[None, None, None]:
        """Run the waiting searches on all cores, and yield as each one ends.

        Each is stored at once, so an interruption loses no finished search.
        """
        frozen = self._frozen
        _ = sandbox.layers, frozen.batches  # done once here, not in every worker

        @contextmanager
        def setup() -> Iterator[Callable[[Problem], Repair | str]]:
            with open_runner(sandbox) as runner:
                repairer = Repairer(frozen, runner, self._classmates, redraw)
                yield lambda problem: _search(repairer, problem)

        problems = [failing.problem for failing in self.waiting]
        with closing(Pool(setup).run(len(problems), problems.__getitem__)) as answers:
            for position, answer in answers:
                self._store(self.waiting[position], answer or _DIED)
                yield

    def _store(self, failing: _Failing, found: Repair | str) -> None:
        """Store what a search found. A failure is not kept, so the next command retries it."""
        task = failing.problem.task
        if isinstance(found, str):
            self.errors |= {(run, task): found for run in failing.runs}
            return
        inputs = self._inputs_digest(failing.problem)
        with self._book.transaction(durable=False):
            search = add_search(self._book, inputs, self._trust, explanation_of(found))
            self._link_search(failing, search)


def _by_task(failing: _Failing) -> tuple[str, str]:
    return failing.problem.task, failing.problem.key


def _search(repairer: Repairer, problem: Problem) -> Repair | str:
    """Return what the search found, or a message that says why the search itself failed."""
    try:
        return repairer.repair(problem)
    except Exception as error:
        return (str(error) if isinstance(error, UserError) else repr(error))[:500]


def explanation_of(found: Repair) -> TaskRepair | None:
    """Return a repair as the gradebook keeps it, or None if there is nothing to show.

    That form stays the same when the search's own types change.
    """
    before = found.before.split("\n")
    if found.after is None:
        lines = [("!", before[found.astray - 1].strip())] if found.astray else []
        return TaskRepair(lines, found.before) if lines else None
    return TaskRepair(
        _dedented(list(_diff(before, found.after.split("\n")))),
        found.before,
        found.after,
        "reference" if found.origin == "alternative" else found.origin,
        f"repair-{digest(found.key, length=8)}",
        textwrap.shorten(f"repaired by {found.label}", 100, placeholder=" …"),
        edits=len(found.changes),
    )


def _diff(before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each changed line with its sign. An insertion or deletion comes with its neighbours."""
    shown = 0  # how far `before` has been dealt with
    changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    changes = [change for change in changes if change[0] != "equal"]
    limits = [start for _, start, *_ in changes[1:]] + [len(before)]
    for number, ((kind, start, stop, new_start, new_stop), limit) in enumerate(
        zip(changes, limits)
    ):
        margin = kind != "replace"
        first = max(shown, start - margin)
        if number and first > shown:
            yield "…", ""
        shown = min(stop + margin, limit)
        yield from ((" ", line) for line in before[first:start] if line.strip())
        yield from (("-", line) for line in before[start:stop])
        yield from (("+", line) for line in after[new_start:new_stop])
        yield from ((" ", line) for line in before[stop:shown] if line.strip())


def _dedented(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the lines of a diff without the indentation that they all share."""
    texts = textwrap.dedent("\n".join(text for _, text in lines)).split("\n")
    return [(sign, text) for (sign, _), text in zip(lines, texts)]
