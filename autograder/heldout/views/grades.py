"""Formatting results as `grades.csv` and as lines of JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable

from heldout.course.points import Points
from heldout.gradebook.grade import Grade
from heldout.gradebook.summaries import Summary

_COLUMNS = ("student", "name", "status", "score", "max_score")
_DETAILS = ("late", "submitted_at", "reason", "file", "tests_version")
_JSON_ONLY = ("sha256", "notes", "attempt", "total", "max_total")
_TOTALS = ("adjustment", "penalty", "total", "max_total")
_TASK_FIELDS = ("name", "score", "max_score", "mistake", "group", "reason")

# Where the list separator is a semicolon, Excel starts a new cell at one even inside quotes.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def grades_csv(points: Points, lines: Iterable[str]) -> bytes:
    """Return `grades.csv`, with the byte-order mark that makes Excel read it as UTF-8."""
    written = [item.name for item in points.written]
    header = csv_row([*_COLUMNS, "written", *points.automatic, *_DETAILS, *_TOTALS, *written])
    return "".join([header, *lines]).encode("utf-8-sig")


def csv_line(points: Points, row: Summary) -> str:
    """Return one student's line of `grades.csv`."""
    given = row.current_marks
    marks = [given[item.name] for item in points.written if item.name in given]
    changes = [given[task] - row.scores[task] for task in given if task in row.scores]
    reason = ". ".join(filter(None, [row.reason, *row.flags.values()]))
    return csv_row(
        [
            *(row.student, row.name, row.status, row.score, row.max_score),
            "awaiting marks" if row.unmarked else _sum_or_none(marks),
            *map(row.scores.get, points.automatic),
            *(row.late, row.submitted_at, reason, row.file, row.tests_version),
            *(
                _sum_or_none(changes),
                row.lateness and row.lateness.penalty,
                row.total,
                row.max_total,
            ),
            *(given.get(item.name) for item in points.written),
        ]
    )


def csv_row(cells: Iterable[object]) -> str:
    """Return one line of CSV with its line end, in which no cell can be taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerow(map(csv_cell, cells))
    return text.getvalue()


def _sum_or_none(points: list[float]) -> float | None:
    return round(sum(points), 2) if points else None


def csv_cell(value: object) -> str:
    """Return a value as a cell's text, with an apostrophe before what could start a formula."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, (int, float)):
        return f"{value:g}"
    return _FORMULA.sub(r"\1'", str(value or ""))


def json_line(result: Grade) -> str:
    """Summarise a grade as a line of ASCII JSON, without its diffs and written answers."""
    line = {key: getattr(result, key) for key in (*_COLUMNS, *_DETAILS, *_JSON_ONLY)}
    line["flags"] = [{"code": flag.code, "text": flag.text} for flag in result.flags]
    line["penalty"] = result.lateness.penalty if result.lateness else 0
    line["marks"] = {item: mark.points for item, mark in result.marks().items() if not mark.stale}
    line["tasks"] = [{key: getattr(task, key) for key in _TASK_FIELDS} for task in result.tasks]
    line["written"] = [
        {"name": item.name, "max_score": item.max_score, "status": item.status}
        for item in result.written
    ]
    return json.dumps(line)
