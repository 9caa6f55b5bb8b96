"""Phrases that the terminal and the pages share."""

from heldout.gradebook.grade import Grade, TaskGrade
from heldout.views.overview import Row

VOIDED = "everyone gets this task's points."


def points(score: float, max_score: float) -> str:
    return f"{score:g} / {max_score:g}"


def standing(result: Grade | Row) -> str:
    """The score, or why there is none."""
    return result.status if result.score is None else points(result.score, result.max_score)


def stood_in(task: TaskGrade) -> str:
    names = ", ".join(task.borrowed)
    return f"Graded with a right {names}, so that a mistake costs once." if names else ""


def only_hidden(task: TaskGrade) -> str:
    """For a student who saw PASSED in the notebook, and still lost points."""
    if task.kind == "function" and task.check.passed and not task.passed:
        return "The public check passed: only hidden cases fail."
    return ""


def facts(result: Grade) -> list[tuple[str, str]]:
    """What was graded, and with what: the record that settles a regrade request."""
    handed_in = " ".join(filter(None, [result.submitted_at, "late" * result.late]))
    late = result.lateness
    pairs = [
        ("file", result.file),
        ("handed in", handed_in),
        ("due", late.due if late else ""),
        (
            "slip days",
            f"{late.slip_left} of {late.slip_days} remain" if late and late.slip_days else "",
        ),
        ("SHA-256", result.sha256),
        ("tests", result.tests_version),
    ]
    return [pair for pair in pairs if pair[1]]
