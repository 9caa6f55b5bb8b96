"""What the terminal shows while a class is graded."""

import sys
import time
from collections.abc import Iterator

from heldout.grade_request import GradeOptions
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.running import Backlog
from heldout.intake import ProgressWatcher, students_concerned
from heldout.progress import progress
from heldout.views.grades import json_line
from heldout.views.location import Results

# With --json, rereading the class takes at most 1/_REREAD_SHARE of the time.
_REREAD_SHARE = 30


class Terminal(ProgressWatcher):
    """A watcher that shows a progress bar and, for --json, prints each student's line.

    A line is printed once that student, and every student before them, is graded.
    """

    def __init__(self, request: GradeOptions, as_json: bool = False) -> None:
        self._request, self._as_json = request, as_json
        self._printed: set[str] = set()
        self._not_before = 0.0

    def follow(
        self, runs: Iterator[None], backlog: Backlog, results: Results, given: list[int]
    ) -> None:
        """Exhaust `runs`, showing progress and printing each JSON line that becomes ready."""
        count = len(backlog)
        # A bar would be torn by lines of JSON on the same screen.
        bar = count > 1 and sys.stderr.isatty() and not (self._as_json and sys.stdout.isatty())
        self._print_ready(backlog, results, given)
        with progress(count, bar) as show:
            for _ in runs:
                show(count - len(backlog))
                self._print_ready(backlog, results, given)

    def finish(self, records: ClassRecords, students: list[str]) -> None:
        """Print the JSON lines that have not been printed yet, if --json was given."""
        if self._as_json:
            self._print(records, students, frozenset())

    def _print_ready(self, backlog: Backlog, results: Results, given: list[int]) -> None:
        """Print any JSON lines that are ready, unless the class was reread too recently."""
        if self._as_json and (start := time.monotonic()) >= self._not_before:
            records = results.records()
            self._not_before = start + _REREAD_SHARE * (time.monotonic() - start)
            students = students_concerned(records, self._request, given)
            self._print(records, students, backlog.attempts)

    def _print(self, records: ClassRecords, students: list[str], waiting: frozenset[int]) -> None:
        """Print each student's JSON line once, stopping at one with an attempt in `waiting`."""
        for student in students:
            record = records[student]
            if any(waiting.intersection(attempt.numbers) for attempt in record.attempts):
                return
            if student not in self._printed:
                print(json_line(records.grade(record)), flush=True)
                self._printed.add(student)
