"""What `explain` and `demo` do: search for the repairs that are missing, and write the views."""

import sys
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from heldout.cli.searchable import open_searchable
from heldout.course.freeze import redraw
from heldout.course.modules import AuthorModules
from heldout.errors import UserError, unknown_name_error
from heldout.gradebook.class_records import ClassRecords
from heldout.grading.assignment import FrozenAssignment
from heldout.insight.class_repairs import Searches
from heldout.progress import progress
from heldout.runner.client import Sandbox
from heldout.text import how_many, join_first_few
from heldout.views.explained import FailedTask, failed_tasks, summary_blocks
from heldout.views.overview import Overview
from heldout.views.settings import REPORT
from heldout.views.terminal import join_blocks

_USED_COPY = "The course is not on this machine, so the gradebook's own copy was used."


@dataclass(frozen=True)
class Explained:
    """What a search of a class found, ready to print."""

    lines: list[FailedTask]
    summary: str
    overview: Overview  # of the class, as it is now grouped

    @property
    def exit_status(self) -> int:
        """Return 1 if a search itself failed, or else 0."""
        return int(any(line.status == "error" for line in self.lines))


def explain_class(
    folder: Path, tasks: list[str], trust: bool, course: Path | None = None
) -> Explained:
    """Search for the missing repairs of `tasks`, or of every task if none, and write the views."""
    with open_searchable(folder, course) as (results, chosen, is_course_gone):
        location = results.location
        records = results.records()
        frozen = FrozenAssignment(chosen.course.assignment(location.assignment))
        for task in tasks:
            if task not in frozen.tasks:
                raise unknown_name_error("task", task, frozen.tasks)
        released = _released_repairs(records)
        searches = Searches(records, frozen, tasks or frozen.tasks, trust)
        _run_with_progress(searches.read(), len(list(records)), "Reading", "Read")
        try:
            searches.reuse()
            if searches.waiting:
                _run(searches, frozen, trust)
        except (KeyboardInterrupt, UserError):
            results.refresh()  # to show what has been found
            raise
        set_aside, now = results.refresh(), results.records()
        overview = Overview(now.edition.points, list(now.summaries.values()))
        failed = failed_tasks(now, searches.errors)
        lines = [each for each in failed if each.task.name in tasks or not tasks]
        shown = _released_repairs(now)
    changed = sorted({key[0] for key, diff in released.items() if shown.get(key) != diff})
    distinct = how_many(searches.distinct, "distinct function")
    work = f"{distinct}, {len(searches.waiting):,} of them new."
    notices = [*_notices(records, frozen, searches), _USED_COPY * is_course_gone, *set_aside]
    if changed:
        notices.append(
            f"A repair that was already released has changed for: {join_first_few(changed)}."
        )
    report = f"Report: {location.folder / REPORT}"
    blocks = [*summary_blocks(lines, work), list(filter(None, notices)), [report]]
    return Explained(lines, join_blocks(blocks), overview)


def _released_repairs(records: ClassRecords) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """Return the diff of each repair that its student may see, by student and task."""
    failed = failed_tasks(records, {}) if records.release and records.release.shown else ()
    return {(f.student, f.task.name): f.task.repair.lines for f in failed if f.task.repair}


def _run(searches: Searches, frozen: FrozenAssignment, trust: bool) -> None:
    """Run the waiting repair searches in a sandbox, showing their progress."""
    count = len(searches.waiting)
    # The sandbox starts only if there is code to run, so that the rest works on any system.
    # What the author's generators print must not come between the lines of JSON.
    with Sandbox(trust) as sandbox, redirect_stdout(sys.stderr):
        _ = sandbox.layers
        print(f"Looking for repairs of {how_many(count, 'function')}", file=sys.stderr)
        with closing(searches.run(sandbox, partial(redraw, AuthorModules(frozen.folder)))) as steps:
            _run_with_progress(steps, count, "Searching", "Searched")


def _run_with_progress(steps: Iterator[None], count: int, doing: str, done: str) -> None:
    """Exhaust `steps`, with a progress bar if there is a terminal."""
    with progress(count, count > 1 and sys.stderr.isatty(), doing, done) as show:
        for number, _ in enumerate(steps, 1):
            show(number)


def _notices(records: ClassRecords, frozen: FrozenAssignment, searches: Searches) -> Iterator[str]:
    """Yield notes on files that were not searched, changed tests and released repairs."""
    if searches.without_file:
        yield (
            "Not searched, having no file that can be read: "
            f"{join_first_few(searches.without_file)}. "
            "Results from before the gradebook kept none; grade those files again."
        )
    elif frozen.points.cases != records.edition.points.cases:
        yield (
            "The tests have changed since this class was graded, and repairs are checked against "
            "today's. Grade again, and then explain again."
        )
    if records.release and records.release.shown:
        yield "Repairs are released, so students' feedback shows the new ones too."
