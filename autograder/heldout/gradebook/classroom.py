"""A whole class, on all cores, into a store."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import msgspec

from heldout.errors import Unreadable
from heldout.gradebook import scoring
from heldout.gradebook.grade import Grade, Status
from heldout.gradebook.store import Store
from heldout.grading.assignment import FrozenAssignment, digest, engine_version
from heldout.grading.pool import Pool
from heldout.grading.submission import read, run_work
from heldout.importers.model import Entry
from heldout.runner.client import Sandbox
from heldout.runner.session import Runner, open_runner
from heldout.uploads.submission import read_submission


@dataclass(frozen=True)
class Graded:
    position: int  # among the entries
    result: Grade
    earlier: Grade | None  # the stored result that this one replaced or repeats


def grade_class(
    frozen: FrozenAssignment, sandbox: Sandbox, entries: Sequence[Entry], store: Store
) -> Generator[Graded, None, None]:
    """Results as they come. Each is stored at once, so an interrupted run loses nothing."""
    _ = sandbox.layers, frozen.batches  # done once here, not in every worker

    @contextmanager
    def setup() -> Iterator[Callable[[int], bytes]]:
        with open_runner(sandbox) as runner:

            def grade(position: int) -> bytes:
                entry = entries[position]
                result = grade_entry(frozen, runner, entry, store.latest(entry.student))
                return _encoded(frozen, entry, result)

            yield grade

    with closing(Pool(setup).run(len(entries))) as answers:
        for position, answer in answers:
            entry = entries[position]
            if answer is None:
                result = ungraded(frozen, entry, "error", "the grading process died; grade again")
            else:
                result = msgspec.json.decode(answer, type=Grade)
            earlier = store.latest(entry.student)
            # Grading a few late files against the full roster must not undo everyone else.
            if result.status == "missing" and earlier and earlier.status != "missing":
                result = earlier
            store.save(result)
            yield Graded(position, result, earlier)


def grade_entry(
    frozen: FrozenAssignment, runner: Runner, entry: Entry, earlier: Grade | None = None
) -> Grade:
    """Never raises. Returns `earlier` itself if nothing that it depends on has changed."""
    if entry.status != "found":
        return ungraded(frozen, entry, entry.status, entry.reason or entry.status)
    try:
        reading, work = read(frozen, read_submission(entry.paths))
    except Unreadable as error:
        return ungraded(frozen, entry, "unreadable", str(error))
    blank = ungraded(frozen, entry, "graded", "")
    inputs = digest(blank, reading, engine_version(), runner.trust)
    if earlier and earlier.inputs == inputs:
        return earlier
    grade = scoring.score(frozen.points, reading, run_work(frozen, runner, work) if work else None)
    grade.inputs = inputs if grade.status == "graded" else ""
    return _owned(grade, entry)


def ungraded(frozen: FrozenAssignment, entry: Entry, status: Status, reason: str) -> Grade:
    return _owned(scoring.ungraded(frozen.points, status, reason), entry)


def _owned(grade: Grade, entry: Entry) -> Grade:
    grade.student, grade.name, grade.late = entry.student, entry.name, entry.late
    grade.submitted_at, grade.notes = entry.submitted_at, [*entry.notes, *grade.notes]
    return grade


def _encoded(frozen: FrozenAssignment, entry: Entry, result: Grade) -> bytes:
    try:
        return msgspec.json.encode(result)
    except (UnicodeEncodeError, OverflowError) as error:
        reason = f"the grader could not store the result: {error!r}"[:200]
        return msgspec.json.encode(ungraded(frozen, entry, "error", reason))
