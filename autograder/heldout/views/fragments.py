"""Pieces of HTML for the report and for other platforms' pages.

They need no stylesheet and stay readable once a sanitiser has stripped style, class and svg.
"""

from markupsafe import Markup

from heldout.gradebook.grade import GroupGrade, TaskGrade
from heldout.values.diff import Diff, Grid
from heldout.views.markup import join, paragraph, prose, tag
from heldout.views.plots import parity_plot
from heldout.views.wording import VOIDED, points, stood_in


def check_html(task: TaskGrade) -> str:
    """What the notebook's own check says. Safe to show before grades are published."""
    return str(_check(task))


def task_html(task: TaskGrade, staff: bool) -> str:
    """Why a task got its score, without a heading. Only `staff` see hidden inputs and values."""
    return str(_task(task, staff))


def fields_html(fields: list[tuple[str, str]]) -> Markup:
    rows = (
        tag("tr", tag("th", name), tag("td", tag("code", text))) for name, text in fields if text
    )
    return tag("table", *rows, class_="fields")


def diff_markup(diff: Diff) -> Markup:
    fields = [("" if i else "input", f"{n} = {value}") for i, (n, value) in enumerate(diff.inputs)]
    if diff.missing or diff.extra:
        fields += [("missing", ", ".join(diff.missing)), ("extra", ", ".join(diff.extra))]
    elif not (diff.grid and diff.grid.is_table):
        fields += [("expected", diff.expected), ("got", diff.got)]
    fields.append(("tolerance", diff.tolerance))
    return tag(
        "div",
        tag("p", tag("code", diff.call), ": ", prose(diff.message)),
        fields_html(fields),
        paragraph("Pattern:", diff.pattern),
        _grid(diff.grid) if diff.grid else "",
        _code(diff.code, diff.line),
        class_="diff",
    )


def _grid(grid: Grid) -> Markup:
    rows = [tag("tr", tag("td"), *(tag("th", prose(name or "got")) for name in grid.columns))]
    for name, expected, got, wrong in zip(grid.rows, grid.expected, grid.got, grid.wrong):
        rows.append(tag("tr", tag("th", prose(name)), *map(_entry, expected, got, wrong)))
    return join(
        tag(
            "div",
            tag("table", *rows, class_="entries"),
            parity_plot(grid) if grid.is_table else "",
            class_="beside",
        ),
        paragraph("", grid.note and f"Showing {grid.note}.", "aside"),
    )


def _entry(expected: str, got: str, wrong: bool) -> Markup:
    if not wrong:
        return tag("td", got)
    return tag("td", tag("b", f"✗ {got}"), f" (expected {expected})", class_="wrong")


def _code(code: str, line: int = 0) -> Markup:
    """With an arrow at `line`, counted from 1. Nothing, if there is no code."""
    if not line:
        return tag("pre", code) if code else Markup()
    lines = (
        tag("b", f"--> {text}\n") if number == line else f"    {text}\n"
        for number, text in enumerate(code.split("\n"), 1)
    )
    return tag("pre", *lines)


def _check(task: TaskGrade) -> Markup:
    check = task.check
    if task.kind == "question":
        return paragraph("", check.message)
    verdict = "passed. Hidden cases remain." if check.passed else "failed."
    return join(
        paragraph("Public check:", f"{verdict} {check.message}".strip()),
        diff_markup(check.diff) if check.diff else "",
        paragraph("Hint:", check.hint, "hint"),
    )


def _task(task: TaskGrade, staff: bool) -> Markup:
    void = paragraph("Voided:", VOIDED if task.void else "")
    borrowed = paragraph("", stood_in(task), "aside")
    if task.passed:
        return join(void, paragraph("", "✓ Passed."), borrowed)
    check = task.check
    failed = [group for group in task.groups if group.diff] if staff else []
    return join(
        void,
        paragraph("", task.reason),
        paragraph("Hint:", task.hint or check.hint, "hint"),
        borrowed,
        tag("table", *map(_behaviour, task.groups), class_="behaviours") if task.groups else "",
        _code(task.code) if staff and not any(g.diff and g.diff.code for g in failed) else "",
        *(_case(f"Hidden case: {g.behaviour}", g.diff) for g in failed),
        "" if failed else _case("Public check", check.diff),
    )


def _behaviour(group: GroupGrade) -> Markup:
    return tag(
        "tr",
        tag("td", "✓ met" if group.passed else tag("b", "✗ not met")),
        tag("td", prose(group.behaviour)),
        tag("td", points(group.score, group.max_score)),
    )


def _case(title: str, diff: Diff | None) -> Markup:
    if diff is None:
        return Markup()
    return join(tag("p", tag("b", prose(title)), class_="case"), diff_markup(diff))
