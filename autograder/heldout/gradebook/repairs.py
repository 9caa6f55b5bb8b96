"""Storing and reading the repairs that `heldout explain` found. No score depends on them."""

from collections import defaultdict

import msgspec

from heldout.gradebook.database import Gradebook, to_json
from heldout.gradebook.decisions import ReleaseRepairs
from heldout.gradebook.grade import Grade, TaskRepair

_DECODER: msgspec.json.Decoder[TaskRepair | None] = msgspec.json.Decoder(TaskRepair | None)


def read_repair_searches(book: Gradebook, assignment: str) -> dict[int, dict[str, int]]:
    """Return the number of the latest repair search for each task, by run and then by task."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for run, task, search in book.rows(
        "SELECT runs.id, task, search FROM explanations JOIN runs USING (code, cases) "
        "WHERE assignment = ? ORDER BY explanations.id",
        assignment,
    ):
        found[run][task] = search
    return dict(found)


def link_search(book: Gradebook, assignment: str, run: int, task: str, search: int) -> None:
    """Record which search explains a task of a run.

    It holds for every run of the same code and cases, so it outlasts a new release of heldout.
    """
    ((code, cases),) = book.rows("SELECT code, cases FROM runs WHERE id = ?", run)
    book.add(
        "explanations", assignment=assignment, code=code, cases=cases, task=task, search=search
    )


def find_search(book: Gradebook, inputs: str, trust: bool) -> int | None:
    """Return the number of a reusable search with these inputs, or None.

    A search that ran outside the sandbox is reused only with `trust`.
    """
    number: int | None = book.value(
        "SELECT max(id) FROM searches WHERE inputs = ? AND trusted <= ?", inputs, trust
    )
    return number


def add_search(book: Gradebook, inputs: str, trust: bool, repair: TaskRepair | None) -> int:
    """Store a search's result under the digest of its `inputs`, and return its number."""
    return book.add("searches", inputs=inputs, trusted=trust, body=to_json(repair))


def attach_repairs(
    book: Gradebook, searches: dict[str, int], release: ReleaseRepairs | None, grade: Grade
) -> None:
    """Attach to each failed task of `grade` its stored repair, and how much the student sees.

    `searches` has the number of each task's repair search.
    """
    for task in grade.failed_functions:
        if task.name in searches:
            body = book.value("SELECT body FROM searches WHERE id = ?", searches[task.name])
            task.repair = _DECODER.decode(body)
            if task.repair and release and release.shown:
                task.repair.released = "all" if _may_show(task.repair, release) else "place"


def _may_show(repair: TaskRepair, release: ReleaseRepairs) -> bool:
    """Return whether the student may read a repair's new lines. A classmate's are never shown."""
    return repair.origin == "none" or (repair.origin == "reference" and release.solutions)
