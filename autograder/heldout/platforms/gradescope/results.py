"""Turning a grade into Gradescope's results.json, where each part is shown to the right people.

Only the `after_published` tests carry points. What is visible at once is made from a grade's public
fields alone, and that rules out `execution_time`: code could spell a hidden input with it.
"""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from heldout.course.texts import Texts
from heldout.gradebook.grade import Grade, TaskGrade, WrittenGrade
from heldout.messages import say
from heldout.notebook.model import Work
from heldout.platforms.gradescope.lateness import LateUpload
from heldout.text import how_many
from heldout.views.fragments import check_html, question_html, task_html
from heldout.views.language import languages_for, reason_in_each, speaking, translated
from heldout.views.page import macros
from heldout.views.render import Medium, answer_html, markdown_html
from heldout.views.repairs import repair_html
from heldout.views.wording import points

Json = dict[str, Any]

NOT_GRADED = "NOT GRADED"

# Gradescope does not say what its sanitiser keeps, or how large results.json may be. MathML with
# its tags stripped would read as another formula, and a refused file would cost the whole grade.
_MEDIUM = Medium(mathml=False, text_length=100_000, picture_length=1_000_000)

_TEMPLATE = "platforms/gradescope/templates/results.html"


def encode_results(data: Json) -> bytes:
    """Return the bytes of results.json. Raises ValueError if `data` holds NaN or infinity."""
    return json.dumps(data, indent=1, allow_nan=False).encode()


def grade_results(
    result: Grade,
    texts: Texts,
    work: Work | None,
    unfinished: Sequence[str] = (),
    late: LateUpload | None = None,
) -> Json:
    """Return results.json for a grade. `unfinished` names the tasks that the time limit cut off."""
    if result.score is None or work is None:
        return _not_graded(result.status, result.reason or "", texts, result.language)
    with speaking(texts, result.language):
        tests = [_public_test(task) for task in result.tasks]
        # Gradescope hides its own total while any test is hidden, and those for staff always are.
        total = say("Autograder total: {points}", points=points(result.score, result.max_score))
        tests.append(
            _test_entry(total, "after_published", macros(_TEMPLATE).total(result, unfinished))
        )
        tests += [_scored_test(task) for task in result.tasks]
        output = macros(_TEMPLATE).graded(result)
    tests += [_lateness_test(late)] if late else []
    tests += [_written_answer_test(item, texts, work) for item in result.written]
    tests += [_staff_details_test(task, texts) for task in result.tasks if not task.passed]
    fields = ("status", "file", "sha256", "tests_version", "engine_version")
    extra = {name: getattr(result, name) for name in fields}
    return _results_json(
        result.score, output, tests, extra | _translated_heading(extra, texts, result.language)
    )


def grader_failure(reason: str, texts: Texts | None = None) -> Json:
    """Return results.json for a submission that the grader itself failed on."""
    return _not_graded("error", reason, texts or Texts(), "")


def otter_heading(extra: Json) -> str:
    """Return the first line of Otter's report, given the `extra_data` of results.json."""
    if "reason" in extra:
        return say("NOT GRADED: {reason}", reason=extra["reason"])
    return say("Graded file: {file}", file=extra["file"])


def _translated_heading(extra: Json, texts: Texts, language: str) -> Json:
    """Return `{"heading": ...}` with Otter's heading translated, or {} if it stays in English.

    The Otter plugin has no catalogue to translate it with.
    """
    text = "\n".join(reason_in_each(otter_heading(extra), language, texts))
    return {} if text == otter_heading(extra) else {"heading": text}


def _not_graded(status: str, reason: str, texts: Texts, language: str) -> Json:
    """Return results.json with a prominent NOT GRADED. Its score is 0, as the format needs one."""
    outputs = []
    for each in languages_for(language, texts):
        with speaking(texts, each):
            clause = translated(reason).rstrip(".")
            outputs.append(str(macros(_TEMPLATE).not_graded(status, clause)))
    output, extra = "".join(dict.fromkeys(outputs)), {"status": status, "reason": reason}
    test = _test_entry(NOT_GRADED, "visible", output, status="failed")
    return _results_json(0, output, [test], extra | _translated_heading(extra, texts, language))


def _results_json(score: float, output: str, tests: list[Json], extra: Json) -> Json:
    """Return the top-level object of results.json, with HTML output and stdout hidden."""
    return {
        "score": score,
        "output": str(output),
        "output_format": "html",
        "stdout_visibility": "hidden",
        "extra_data": extra,
        "tests": tests,
    }


def _test_entry(name: str, visibility: str, output: str, **more: object) -> Json:
    """Return one entry of results.json's `tests`, with a translated name and HTML output."""
    shown = {"name": translated(name), "visibility": visibility, "output": str(output)}
    return shown | {"output_format": "html"} | more


def _status(passed: bool) -> str:
    return "passed" if passed else "failed"


def _public_test(task: TaskGrade) -> Json:
    """Return a task's public check as a test. A question passes by being answered, right or not."""
    what = say("Public check") if task.kind == "function" else say("Answered (not marked yet)")
    if task.kind == "question" and not task.check.passed:
        what = say("Not answered")
    status = _status(task.check.passed)
    return _test_entry(
        say("{a}: {b}", a=what, b=task.name), "visible", check_html(task), status=status
    )


def _scored_test(task: TaskGrade) -> Json:
    """Return the test that carries a task's points, shown once grades are published."""
    return _test_entry(
        task.name,
        "after_published",
        task_html(task, staff=False),
        score=task.score,
        max_score=task.max_score,
        status=_status(task.passed or task.void),
    )


def _staff_details_test(task: TaskGrade, texts: Texts) -> Json:
    """Return the staff-only test that shows a failed task's details and any repair."""
    output = str(repair_html(task, staff=True)) + task_html(task, staff=True)
    output += question_html(task, texts, True, _MEDIUM)
    return _test_entry(f"Staff only: {task.name}", "hidden", output, status="failed")


def _lateness_test(late: LateUpload) -> Json:
    """Return the staff-only test that says how late the upload was."""
    days = late.days_when_collected
    verdict = f"{how_many(days, 'day')} late" if days else "on time"
    if late.collected:
        verdict = f"uploaded after the due date, and {verdict} by its own timestamp"
    output = macros(_TEMPLATE).lateness(late)
    return _test_entry(f"Staff only: {verdict}", "hidden", output, status=_status(not days))


def _written_answer_test(item: WrittenGrade, texts: Texts, work: Work) -> Json:
    """Return the staff-only test that shows a written answer with its prompt and model answer."""
    output = macros(_TEMPLATE).written(
        item.title,
        texts.prompts.get(item.name),
        answer_html(work, texts, item.name, _MEDIUM),
        texts.answers[item.name],
        partial(markdown_html, medium=_MEDIUM),
    )
    return _test_entry(
        f"Staff only: {item.title}, {item.max_score:g} points by hand", "hidden", output
    )
