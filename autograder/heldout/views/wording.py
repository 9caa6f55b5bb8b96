"""Phrases that the terminal and the pages share."""

from heldout.gradebook.grade import Grade, TaskGrade
from heldout.gradebook.summaries import Summary
from heldout.messages import joined, say

VOIDED = say("everyone gets this task's points.")


def points(score: float, max_score: float) -> str:
    """Format a score out of its maximum, such as "7.5 / 10"."""
    return f"{score:g} / {max_score:g}"


def score_or_status(result: Grade | Summary) -> str:
    """Return the score out of its maximum or, if there is no score, the status."""
    return result.status if result.score is None else points(result.score, result.max_score)


def reference_note(task: TaskGrade) -> str:
    """Say which earlier functions the reference stood in for, or return "" if none."""
    names = joined(task.borrowed)
    return names and say("Graded with a right {names}, so that a mistake costs once.", names=names)


def only_hidden_note(task: TaskGrade) -> str:
    """Say that only hidden cases fail, for a student who saw PASSED and still lost points."""
    if task.kind == "function" and task.check.passed and not task.passed:
        return say("The public check passed: only hidden cases fail.")
    return ""


def grade_facts(result: Grade) -> list[tuple[str, str]]:
    """Return what was graded and with which tests, as labelled facts for a regrade request."""
    handed_in = joined(
        [result.submitted_at or "", say("late") if result.late else ""], say("{a} {b}")
    )
    late = result.lateness
    pairs: list[tuple[str, str]] = [
        (say("file"), result.file),
        (say("handed in"), handed_in),
        (say("due"), late.due if late else ""),
        (
            say("slip days"),
            say("{left} of {days} remain", left=late.slip_left, days=late.slip_days)
            if late and late.slip_days
            else "",
        ),
        ("SHA-256", result.sha256),
        (say("tests"), result.tests_version),
    ]
    return [pair for pair in pairs if pair[1]]
