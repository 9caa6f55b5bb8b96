"""The text around a written answer, which both the notebook and the grader must know."""

PLACEHOLDER = "*Double-click and replace this line with your answer.*"
HAND_IN_HEADING = "Before you hand in"


def answer_marker(title: str) -> str:
    return f"**Your answer ({title}):**"
