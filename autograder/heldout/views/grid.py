"""The student-by-task grid of the class report, and the controls that index.js gives life to."""

from functools import lru_cache
from urllib.parse import quote

from markupsafe import Markup

from heldout.gradebook.store import file_stem
from heldout.views.markup import join, paragraph, tag
from heldout.views.overview import Group, Overview, Row
from heldout.views.page import group_anchor
from heldout.views.wording import standing

_KINDS = {
    "": "Everyone",
    "concern": "Needs a person",
    "lost": "Lost points",
    "full": "Full marks",
    "late": "Late",
    "noted": "Has notes",
}
_ORDERS = {"": "Student", "1": "Lowest score first", "-1": "Highest score first"}


def _address(student: str, task: str = "") -> str:
    return f"students/{quote(file_stem(student))}.html" + (f"#task-{task}" if task else "")


def student_link(student: str, task: str = "") -> Markup:
    return tag("a", student, href=_address(student, task), dir="auto")


def grid(overview: Overview, groups: dict[str, list[Group]]) -> Markup:
    tasks = (tag("th", tag("span", task), scope="col") for task in overview.tasks)
    head = tag("tr", tag("th", "Student", scope="col"), tag("th", "Score", scope="col"), *tasks)
    rows = (_row(row, overview.tasks) for row in overview.rows)
    table = tag("table", tag("thead", head), tag("tbody", *rows))
    return join(
        _controls(groups),
        tag("div", table, id="grid", tabindex="0", role="region", aria_label="Scores by task"),
        tag("button", "Show all", id="more", type="button", hidden="hidden"),
        paragraph("", "✓ passed. ✗ failed, with the points that it kept.", "aside"),
    )


def _controls(groups: dict[str, list[Group]]) -> Markup:
    by_task = (_task_options(task, own) for task, own in groups.items() if own)
    return tag(
        "div",
        tag("label", "Search (press /)", Markup('<input id="search" type="search">')),
        tag("label", "Show", tag("select", _options(_KINDS), *by_task, id="show")),
        tag("label", "Order", tag("select", _options(_ORDERS), id="order")),
        tag("span", id="count", role="status", class_="aside"),
        class_="controls",
    )


def _options(labels: dict[str, str]) -> Markup:
    option = Markup('<option value="{}">{}</option>')
    return join(*(option.format(value, join(label)) for value, label in labels.items()))


def _task_options(task: str, groups: list[Group]) -> Markup:
    labels = {group_anchor(task, g.key): f"{g.title} ({len(g.students)})" for g in groups}
    return tag("optgroup", _options({f"{task}--": f"Failed {task}"} | labels), label=task)


def _row(row: Row, tasks: list[str]) -> Markup:
    kinds = {
        "concern": row.concern,
        "lost": row.score is not None and row.score < row.max_score,
        "full": row.score == row.max_score,
        "late": row.late,
        "noted": row.noted,
    }
    tags = [kind for kind, applies in kinds.items() if applies]
    for task, group in row.failures.items():
        tags += [f"{task}--", group_anchor(task, group)]
    flags = [flag for flag, on in (("late", row.late), ("other tests", row.outdated)) if on]
    return tag(
        "tr",
        tag("th", student_link(row.student), " ", tag("bdi", row.name), scope="row"),
        tag("td", ", ".join([standing(row), *flags])),
        *(_cell(row, task) for task in tasks),
        data_tags=" ".join(tags),
        data_score="" if row.score is None else str(row.score),
    )


def _cell(row: Row, task: str) -> Markup:
    if task not in row.failures:
        return _plain_cell("✓" if task in row.scores else "")
    # Not a tab stop: the student's own link reaches the same page.
    link = tag("a", f"✗ {row.scores[task]:g}", href=_address(row.student, task), tabindex="-1")
    return tag("td", link, class_="wrong")


@lru_cache
def _plain_cell(text: str) -> Markup:
    return tag("td", text)
