"""A whole class, on all cores, into a store."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import msgspec

from heldout.grading.exam import Exam
from heldout.grading.pool import Pool
from heldout.grading.result import Result
from heldout.grading.store import Store
from heldout.grading.submission import grade_entry, ungraded
from heldout.intake.model import Entry
from heldout.sandbox.client import Sandbox
from heldout.sandbox.session import open_keeper


@dataclass(frozen=True)
class Graded:
    position: int  # among the entries
    result: Result
    earlier: Result | None  # the stored result that this one replaced or repeats


def grade_class(
    exam: Exam, sandbox: Sandbox, entries: Sequence[Entry], store: Store
) -> Generator[Graded, None, None]:
    """Results as they come. Each is stored at once, so an interrupted run loses nothing."""
    _ = sandbox.layers, exam.batches  # done once here, not in every worker

    @contextmanager
    def setup() -> Iterator[Callable[[int], bytes]]:
        with open_keeper(sandbox) as keeper:

            def grade(position: int) -> bytes:
                entry = entries[position]
                result = grade_entry(exam, keeper, entry, store.latest(entry.student))
                return _encoded(exam, entry, result)

            yield grade

    with closing(Pool(setup).run(len(entries))) as answers:
        for position, answer in answers:
            entry = entries[position]
            if answer is None:
                result = ungraded(exam, entry, "error", "the grading process died; grade again")
            else:
                result = msgspec.json.decode(answer, type=Result)
            earlier = store.latest(entry.student)
            # Grading a few late files against the full roster must not undo everyone else.
            if result.status == "missing" and earlier and earlier.status != "missing":
                result = earlier
            store.save(result)
            yield Graded(position, result, earlier)


def _encoded(exam: Exam, entry: Entry, result: Result) -> bytes:
    try:
        return msgspec.json.encode(result)
    except (UnicodeEncodeError, OverflowError) as error:
        reason = f"the grader could not store the result: {error!r}"[:200]
        return msgspec.json.encode(ungraded(exam, entry, "error", reason))
