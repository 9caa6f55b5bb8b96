"""Showing a repair as a diff of a few lines, on a page and in the terminal."""

import re
from os.path import commonprefix

from markupsafe import Markup

from heldout.gradebook.grade import TaskGrade, TaskRepair
from heldout.messages import say
from heldout.views.page import macros

_ORIGINS = {
    "none": "",
    "reference": ", borrowed from the reference",
    "classmate": ", borrowed from a classmate",
}
_WHAT_STUDENT_SEES = {
    "nothing": "",
    "place": "The student sees the place, and no new code.",
    "all": "The student sees this.",
}
_TOKEN = re.compile(r"[\w.]+|\*\*|//|[<>=!]=|.", re.DOTALL)


def repair_heading(repair: TaskRepair) -> str:
    """Return a repair's heading for staff, which says where the repair came from."""
    if repair.repaired is None:
        return "No repair was found. This line goes astray first"
    return f"Repair{_ORIGINS[repair.origin]}"


def repair_lines(repair: TaskRepair | None) -> list[str]:
    """Return a repair's heading and diff, for staff to read in a terminal."""
    return (
        [f"{repair_heading(repair)}:", *(f"  {line}" for line in diff_lines(repair))]
        if repair
        else []
    )


def diff_lines(repair: TaskRepair) -> list[str]:
    """Return the lines of a repair's diff as text, each after its sign."""
    return [f"{sign} {text}".rstrip() for sign, text in repair.lines]


def repair_html(task: TaskGrade, staff: bool) -> Markup:
    """Return a task's repair as HTML.

    A student sees only what is released, even on a page that shows hidden cases.
    """
    repair = task.repair
    if repair is None or (repair.released == "nothing" and not staff):
        return Markup()
    draw = macros("repair.html").repair
    if staff:
        return Markup(
            draw(
                f"{repair_heading(repair)}.",
                _highlighted(repair.lines),
                _WHAT_STUDENT_SEES[repair.released],
            )
        )
    lines = repair.lines if repair.released == "all" else _place_only(repair.lines)
    return Markup(draw(_advice(repair), _highlighted(lines)))


def _advice(repair: TaskRepair) -> str:
    """Return the sentence that introduces a repair to its student."""
    if repair.repaired is None:
        return say("Your function first goes astray at this line:")
    if repair.released == "all":
        return say("This change would make your function right:")
    return say("A small change at the marked place would make your function right:")


def _place_only(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the student's own lines of a diff. Where lines are only added, a gap marks them."""
    kept = []
    for (before, _), (sign, text) in zip([(" ", ""), *lines], lines):
        if sign != "+":
            kept.append(("!" if sign == "-" else sign, text))
        elif before not in "+-":
            kept.append(("!", text[: len(text) - len(text.lstrip())] + "…"))
    return kept


def _highlighted(lines: list[tuple[str, str]]) -> list[tuple[str, str, str, str]]:
    """Return each line's sign, and its text in three parts, of which the middle one changes."""
    parts = [(sign, text, "", "") for sign, text in lines]
    for pair in re.finditer(r"(?<!-)-\+(?!\+)", "".join(sign for sign, _ in lines)):
        numbers = range(*pair.span())
        both = [_TOKEN.findall(lines[number][1]) for number in numbers]
        start = len(commonprefix(both))
        end = len(commonprefix([tokens[start:][::-1] for tokens in both]))
        for number, tokens in zip(numbers, both):
            stop = len(tokens) - end
            before, changed, after = map(
                "".join, (tokens[:start], tokens[start:stop], tokens[stop:])
            )
            parts[number] = lines[number][0], before, changed, after
    return parts
