"""Summaries, which hold a few figures from each student's grade, and the gradebook's cache of them.

Lists, sheets and the report's front page are all made from these, so they can't disagree.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import msgspec

from heldout.course.folder import PACKAGE
from heldout.encoding import english_json
from heldout.gradebook.database import Gradebook, to_json
from heldout.gradebook.grade import Grade, Lateness, Status
from heldout.gradebook.marks import answer_digest
from heldout.gradebook.regrades import regrade_requests
from heldout.gradebook.student_record import StudentRecord
from heldout.students.matching import search_text
from heldout.text import how_many


class GivenMark(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A mark as a summary keeps it: its points, its decision's number, and whether it is stale."""

    points: float
    decision: int
    stale: bool


class Summary(msgspec.Struct, array_like=True):
    """One student's line in grades.csv, the report, the app and the terminal."""

    student: str
    name: str
    status: Status
    reason: str
    score: float | None
    max_score: float
    total: float | None
    max_total: float
    late: bool
    lateness: Lateness | None
    submitted_at: str | None
    attempt: int | None
    file: str
    sha256: str
    tests_version: str
    noted: bool  # the grade has notes for the student
    flags: dict[str, str]  # each flag's text, by its code
    concern: str  # why a person has to look before the total is given out
    withheld: str  # why there is no feedback page, if there is none
    scores: dict[str, float]
    failures: dict[str, str]  # the failure group of each failed task
    titles: dict[str, tuple[str, str]]  # that group's title and hint
    marks: dict[str, GivenMark]  # by item
    answers: dict[str, str]  # a digest of each written answer, which is empty for a blank
    unmarked: list[str]  # the written parts that await a mark
    key: int = 0
    fingerprint: str = ""  # of the record that it was made from
    search: str = ""  # what a search finds the student by
    requests: int = 0  # how many regrade requests are open
    exported: float | str | None = None  # the outcome that was last exported

    @property
    def outcome(self) -> float | str | None:
        """Return what an export would hold: the total, "excused", "missing", or else None."""
        exports_status = (
            self.total is None and self.status in ("excused", "missing") and not self.flags
        )
        return self.status if exports_status else self.total

    @property
    def export_note(self) -> str:
        """Return a note that the total has moved since it was exported, or "" if it has not."""
        if self.exported in (None, self.outcome):
            return ""
        return (
            f"exported as {_format_outcome(self.exported)}, and now {_format_outcome(self.outcome)}"
        )

    @property
    def attention(self) -> str:
        """Return as text the concerns, open requests and outdated export to act on, or ""."""
        asks = f"has {how_many(self.requests, 'open regrade request')}" if self.requests else ""
        return ". ".join(filter(None, [self.concern, asks, self.export_note]))

    @property
    def unsettled(self) -> list[str]:
        """Return the status and the flag codes that a person has to settle."""
        is_settled = self.status in ("graded", "excused") or "total" in self.current_marks
        return [self.status] * (not is_settled) + list(self.flags)

    @property
    def current_marks(self) -> dict[str, float]:
        """Return the points of each mark that is not stale, by item."""
        return {item: mark.points for item, mark in self.marks.items() if not mark.stale}

    @property
    def taken_as_on_time(self) -> bool:
        """Return whether the work is assumed on time, having no time and not being marked late."""
        return bool(self.file) and not self.submitted_at and not self.late

    @property
    def failed(self) -> bool:
        """Return whether the grader itself failed."""
        return self.status == "error" or "error" in self.flags


def _format_outcome(outcome: float | str | None) -> str:
    return (
        "no total" if outcome is None else outcome if isinstance(outcome, str) else f"{outcome:g}"
    )


def summarise(grade: Grade, record: StudentRecord | None = None) -> Summary:
    """Return a grade's summary. With `record`, it also has the fields that the cache needs."""
    failed = [task for task in grade.tasks if task.group]
    is_settled = grade.status in ("graded", "excused") or grade.final_mark
    concerns = [] if is_settled else [f"{grade.status}: {grade.reason}"]
    summary = Summary(
        student=grade.student,
        name=grade.name,
        status=grade.status,
        reason=str(grade.reason or ""),
        score=grade.score,
        max_score=grade.max_score,
        total=grade.total,
        max_total=grade.max_total,
        late=grade.late,
        lateness=grade.lateness,
        submitted_at=grade.submitted_at,
        attempt=grade.attempt,
        file=grade.file,
        sha256=grade.sha256,
        tests_version=grade.tests_version,
        noted=bool(grade.notes),
        flags={flag.code: flag.text for flag in grade.flags},
        concern=". ".join([*concerns, *(flag.text for flag in grade.flags)]),
        withheld=grade.withheld,
        scores={task.name: task.score for task in grade.tasks},
        failures={task.name: task.listed_group or "" for task in failed},
        titles={task.name: (task.group_title, task.hint) for task in failed},
        marks={item: GivenMark(m.points, m.decision, m.stale) for item, m in grade.marks().items()},
        answers={part.name: part.answer and answer_digest(part) for part in grade.written},
        unmarked=[w.name for w in grade.written if w.status != "marked" and not grade.final_mark],
    )
    if record:
        summary.key, summary.fingerprint = record.key, fingerprint(record)
        summary.search, summary.exported = search_text(record.person), record.exported
        summary.requests = sum(regrade.is_open for regrade in regrade_requests(record))
    return summary


def fingerprint(record: StudentRecord) -> str:
    """Return a digest that differs whenever the record's grade might."""
    numbers = [decision.number for decision in record.decisions]  # a decision never changes
    inputs = english_json([msgspec.structs.replace(record, decisions=[]), numbers, code_version()])
    return hashlib.sha256(inputs).hexdigest()[:20]


@cache
def code_version() -> str:
    """Return a digest of the code that works out grades, so that new code reuses no summaries."""
    patterns = ("gradebook/*.py", "students/*.py", "lms/*.py", "grading/run.py", "values/case.py")
    paths = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


_DECODER = msgspec.json.Decoder(Summary)


def read_summaries(
    book: Gradebook, assignment: str, keys: Iterable[int] | None = None
) -> dict[int, Summary]:
    """Return the cached summaries by key: those of `keys`, or else all."""
    query = "SELECT student, body FROM summaries WHERE assignment = ? AND version = ?"
    values = assignment, code_version()
    if keys is None:
        rows = book.rows(query, *values)
    else:
        rows = [row for key in keys for row in book.rows(f"{query} AND student = ?", *values, key)]
    return {key: _DECODER.decode(body) for key, body in rows}


def is_cached(book: Gradebook, assignment: str) -> bool:
    """Return whether this release has cached the assignment's summaries."""
    query = "SELECT version FROM summaries WHERE assignment = ? LIMIT 1"
    return bool(book.value(query, assignment) == code_version())


def write_summaries(book: Gradebook, assignment: str, new: Mapping[int, Summary | None]) -> None:
    """Put summaries into the cache. None removes a student's."""
    if not is_cached(book, assignment):
        book.execute("DELETE FROM summaries WHERE assignment = ?", assignment)
    for key, summary in new.items():
        book.execute("DELETE FROM summaries WHERE assignment = ? AND student = ?", assignment, key)
        if summary:
            body, version = to_json(summary), code_version()
            book.add("summaries", assignment=assignment, student=key, version=version, body=body)


@dataclass(frozen=True)
class GradeMove:
    """One student's summary before and after a change. Either is None if they had no row then."""

    assignment: str
    before: Summary | None
    after: Summary | None

    @property
    def row(self) -> Summary:
        """Return the summary after the change, or the one before if the student's row is gone."""
        row = self.after or self.before
        assert row
        return row

    @property
    def totals(self) -> tuple[float | None, float | None]:
        """Return the total before and after the change, with None where there is none."""
        old, new = (each.total if each else None for each in (self.before, self.after))
        return old, new

    @property
    def moves_total(self) -> bool:
        return self.totals[0] != self.totals[1]

    @property
    def replaces_work(self) -> bool:
        """Return whether one attempt counted before the change, and another counts after it."""
        attempts = [each and each.attempt for each in (self.before, self.after)]
        return all(attempts) and attempts[0] != attempts[1]

    def in_words(self) -> tuple[str, str, str]:
        """Return the assignment, the student and the differences, as the log keeps them."""
        return self.assignment, self.row.student, "; ".join(self.differences())

    def differences(self) -> Iterator[str]:
        """Yield what has changed in words, the total first."""
        old, new = self.before, self.after
        if self.moves_total:
            yield f"total {' -> '.join(map(_format_points, self.totals))}"
        if old and not new:
            yield "no longer in the class"
        if not old or not new:
            return
        if old.student != new.student or old.name not in ("", new.name):
            yield f"was {old.student} {old.name}".strip()
        if old.status != new.status:
            yield f"{old.status} -> {new.status}"
        elif old.score != new.score:
            yield f"score {_format_points(old.score)} -> {_format_points(new.score)}"
        then, now = old.current_marks, new.current_marks
        for item in then | now:
            if then.get(item) != now.get(item) and item != "total":
                yield f"{item} {_format_points(then.get(item))} -> {_format_points(now.get(item))}"
        penalties = [each.lateness.penalty if each.lateness else 0 for each in (old, new)]
        if penalties[0] != penalties[1]:
            yield f"penalty {' -> '.join(map(_format_points, penalties))}"
        if old.attention != new.attention:
            yield new.attention or "settled"


def _format_points(points: float | None) -> str:
    """Return points without trailing zeros, or "none" if there are none yet."""
    return "none" if points is None else f"{points:g}"
