"""A result as Gradescope's results.json, in which each part is shown to the right people.

Only the `after_published` tests carry points. What is visible at once is made from a result's
public fields alone, and that rules out `execution_time`: code could spell a hidden input with it.
"""

import json
from typing import Any

from markupsafe import Markup

from heldout.course.answers import read_answer
from heldout.course.folder import Folder
from heldout.gradebook.grade import Grade, TaskGrade, WrittenGrade
from heldout.views.fragments import check_html, task_html
from heldout.views.markup import join, paragraph, prose, tag

Json = dict[str, Any]

NOT_GRADED = "NOT GRADED"

_RESUBMIT = "Put this right and upload again: until you do, Gradescope counts this upload as 0."
_TELL_STAFF = (
    "This is the grader's failure, and the 0 that Gradescope shows is not your grade. Please tell "
    "the course staff, who can grade this same upload again."
)
_POINTS_LATER = (
    "The public checks are the ones in your notebook, and earn no points. Points come from hidden "
    "cases, and appear here when grades are published."
)


def encode(data: Json) -> bytes:
    return json.dumps(data, indent=1, allow_nan=False).encode()


def results(result: Grade, folder: Folder) -> Json:
    if result.status == "error":
        return grader_failure(result.reason or "")
    if result.score is None:
        return _not_graded(result.status, result.reason or "", _RESUBMIT)
    tests = [_public(task) for task in result.tasks]
    tests += [_scored(task) for task in result.tasks]
    tests += [_written(item, folder) for item in result.written]
    tests += [_diffs(task) for task in result.tasks if task.kind == "function" and not task.passed]
    output = join(
        tag("p", tag("b", "Graded file:"), " ", tag("code", result.file)),
        tag("ul", *(tag("li", prose(note)) for note in result.notes)) if result.notes else "",
        paragraph("", _POINTS_LATER),
    )
    fields = ("status", "file", "sha256", "tests_version", "engine_version")
    return _page(result.score, output, tests, {name: getattr(result, name) for name in fields})


def grader_failure(reason: str) -> Json:
    return _not_graded("error", reason, _TELL_STAFF)


def _not_graded(status: str, reason: str, advice: str) -> Json:
    """The format has no way to give no score, so the 0 comes with all the noise that it allows."""
    output = join(paragraph(f"{NOT_GRADED}:", f"{reason.rstrip('.')}."), paragraph("", advice))
    test = _test(NOT_GRADED, "visible", output, status="failed")
    return _page(0, output, [test], {"status": status, "reason": reason})


def _page(score: float, output: str, tests: list[Json], extra: Json) -> Json:
    return {
        "score": score,
        "output": str(output),
        "output_format": "html",
        "stdout_visibility": "hidden",
        "extra_data": extra,
        "tests": tests,
    }


def _test(name: str, visibility: str, output: str, **more: object) -> Json:
    shown = {"name": name, "visibility": visibility, "output": str(output)}
    return shown | {"output_format": "html"} | more


def _status(passed: bool) -> str:
    return "passed" if passed else "failed"


def _public(task: TaskGrade) -> Json:
    """A question passes here by being answered, rightly or not, and its name says so."""
    what = "Public check" if task.kind == "function" else "Answered (not marked yet)"
    if task.kind == "question" and not task.check.passed:
        what = "Not answered"
    status = _status(task.check.passed)
    return _test(f"{what}: {task.name}", "visible", check_html(task), status=status)


def _scored(task: TaskGrade) -> Json:
    return _test(
        task.name,
        "after_published",
        task_html(task, staff=False),
        score=task.score,
        max_score=task.max_score,
        status=_status(task.passed or task.void),
    )


def _diffs(task: TaskGrade) -> Json:
    output = task_html(task, staff=True)
    return _test(f"Staff only: {task.name}", "hidden", output, status="failed")


def _written(item: WrittenGrade, folder: Folder) -> Json:
    model = read_answer(folder, item.name)
    output = join(
        paragraph("", f"Give these points in the manually graded question “{item.title}”."),
        _quoted("Answer", item.answer or "None was found; look in the notebook."),
        _quoted("Rubric", model.rubric),
        _quoted("Model answer", model.text),
    )
    return _test(f"Staff only: {item.title}, {item.max_score:g} points by hand", "hidden", output)


def _quoted(title: str, text: str) -> Markup:
    """Line by line, since <pre> would not wrap a long paragraph."""
    lines = (join(prose(line), Markup("<br>")) for line in text.splitlines())
    return join(tag("p", tag("b", title)), tag("blockquote", *lines))
