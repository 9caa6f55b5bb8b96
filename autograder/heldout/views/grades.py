"""Results as `grades.csv` and as lines of JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable

from heldout.gradebook.grade import Grade

_COLUMNS = ("student", "name", "status", "score", "max_score")
_DETAILS = ("late", "submitted_at", "reason", "file", "tests_version")
_TASK_FIELDS = ("name", "score", "max_score", "mistake", "group", "reason")

# Where the list separator is a semicolon, Excel starts a new cell at one even inside quotes.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def grades_csv(results: Iterable[Grade], tasks: list[str]) -> bytes:
    """With the byte-order mark that makes Excel read it as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_COLUMNS, "written", *tasks, *_DETAILS])
    for result in results:
        scores = {task.name: task.score for task in result.tasks}
        row = [
            *(getattr(result, column) for column in _COLUMNS),
            "awaiting marks" if result.written else "",
            *map(scores.get, tasks),
            *(getattr(result, column) for column in _DETAILS),
        ]
        writer.writerow(map(csv_cell, row))
    return text.getvalue().encode("utf-8-sig")


def csv_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, (int, float)):
        return f"{value:g}"
    return _FORMULA.sub(r"\1'", str(value or ""))


def json_line(result: Grade) -> str:
    """A summary in ASCII. The stored result has the diffs and the written answers too."""
    line = {key: getattr(result, key) for key in (*_COLUMNS, *_DETAILS, "sha256", "notes")}
    line["tasks"] = [{key: getattr(task, key) for key in _TASK_FIELDS} for task in result.tasks]
    line["written"] = [
        {"name": item.name, "max_score": item.max_score, "status": item.status}
        for item in result.written
    ]
    return json.dumps(line)
