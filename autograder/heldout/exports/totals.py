"""Which totals are ready to leave the gradebook, and the questions that a person must answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from heldout.errors import UserError
from heldout.gradebook.grade import Grade
from heldout.gradebook.record import Record
from heldout.gradebook.records import Records
from heldout.gradebook.standing import grade_of
from heldout.views.overview import how_many, summarise

EXCUSED = "EX"  # as Canvas spells it

_Topic = Literal["column", "scale", "late"]


class Undecided(UserError):
    """It says what is in doubt. The command and the app each add how to answer."""

    def __init__(self, topic: _Topic, text: str, options: Sequence[str] = ()) -> None:
        super().__init__(text)
        self.topic, self.options = topic, options


@dataclass(frozen=True)
class Total:
    record: Record
    grade: Grade
    points: float | None  # None if the student is excused, or if something is `waiting`
    waiting: str  # what a person has still to do


def totals(records: Records, zero_missing: bool) -> list[Total]:
    """One for each row of the class."""
    zero_missing = zero_missing and all_work_is_placed(records)
    return [_total(record, grade_of(records, record), zero_missing) for record in records]


def all_work_is_placed(records: Records) -> bool:
    """Until it is, the work of a student who seems to be missing may lie in another row."""
    return not any(
        record.owner.standing in ("unmatched", "unnamed") or record.maybe or record.team_unknown
        for record in records
    )


def _total(record: Record, grade: Grade, zero_missing: bool) -> Total:
    if zero_missing and grade.status == "missing" and not grade.mark and not grade.flags:
        return Total(record, grade, 0, "")
    row = summarise(grade)
    marks = f"awaits {how_many(row.written, 'mark')}" if row.written else ""
    waiting = ". ".join(filter(None, [row.concern, marks]))
    return Total(record, grade, None if waiting else grade.total, waiting)


def plain_number(points: float) -> str:
    """To two decimals, without the zeros that say nothing."""
    return f"{points:.2f}".rstrip("0").rstrip(".")
