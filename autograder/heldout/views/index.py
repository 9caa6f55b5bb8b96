"""The class report's front page: what went wrong, and for whom."""

from collections import Counter

from markupsafe import Markup

from heldout.gradebook.store import Store
from heldout.views.fragments import task_html
from heldout.views.grid import grid, student_link
from heldout.views.markup import join, paragraph, tag
from heldout.views.overview import Group, Overview, Row, concerns, counted, median_score
from heldout.views.page import asset, document, group_anchor, section
from heldout.views.wording import points

MAX_BIGGEST, MAX_CONCERNS, MAX_NAMED = 6, 4, 30
# For each task. Smaller groups are listed without one, which bounds the size of the page.
MAX_EXAMPLES = 12


def index_page(overview: Overview, store: Store) -> bytes:
    groups = overview.groups()
    by_task = {task: [g for g in groups if g.task == task] for task in overview.tasks}
    links = (tag("a", name, href=f"#{name.lower()}") for name in ("Tasks", "Students"))
    header = tag(
        "header",
        tag("p", "Class report · for staff only: it shows hidden cases", class_="aside"),
        tag("h1", overview.assignment),
        tag("nav", *links, tag("a", "grades.csv", href="../grades.csv")),
    )
    tasks = sorted(overview.tasks, key=lambda task: -overview.failures[task])
    return document(
        f"{overview.assignment}: class report",
        header,
        _figures(overview),
        *(_suspect(overview, task) for task in overview.suspect_tasks()),
        tag(
            "div",
            _biggest([group for group in groups if group.task not in overview.void]),
            tag("div", _distribution(overview.graded), _concerns(overview.rows)),
            class_="pair",
        ),
        section("tasks", "Tasks", *(_task(overview, t, by_task[t], store) for t in tasks)),
        section("students", "Students", grid(overview, by_task)),
        tag("footer", f"Tests {overview.version}. Scores cover the auto-graded part."),
        style=asset("index.css"),
        script=asset("index.js"),
    )


def _figures(overview: Overview) -> Markup:
    rows, graded = overview.rows, overview.graded
    figures = [
        (f"{len(graded):,} of {len(rows):,}", "graded"),
        (points(median_score(graded), graded[0].max_score) if graded else "none", "median score"),
        (f"{sum(row.score == row.max_score for row in graded):,}", "with full marks"),
        (f"{len(concerns(rows)):,}", "for a person to look at"),
        (f"{sum(row.written for row in rows):,}", "written parts to mark"),
    ]
    return tag("ul", *(tag("li", tag("b", n), " ", what) for n, what in figures), class_="figures")


def _suspect(overview: Overview, task: str) -> Markup:
    return tag(
        "p",
        tag("b", "Nearly everyone fails ", tag("a", task, href=f"#task-{task}")),
        f" ({overview.failures[task]:,} of {len(overview.graded):,}). Check its test and wording.",
        class_="notice",
    )


def _bar(share: float) -> Markup:
    return tag("span", class_="bar", style=f"--share:{share:.3f}")


def _biggest(groups: list[Group]) -> Markup:
    items = [
        tag(
            "li",
            tag("a", _headline(group), href=f"#{group_anchor(group.task, group.key)}"),
            " ",
            tag("code", group.task),
            _bar(len(group.students) / len(groups[0].students)),
            paragraph("", group.hint, "aside"),
        )
        for group in groups[:MAX_BIGGEST]
    ]
    body = tag("ol", *items) if items else paragraph("", "No task failed.", "aside")
    return section("biggest", "Most common failures", body)


def _headline(group: Group) -> Markup:
    return join(tag("b", counted(len(group.students), "student")), f": {group.title}")


def _distribution(graded: list[Row]) -> Markup:
    # The margin keeps a score of exactly 70% from rounding into the sixties.
    tenths = Counter(int(10 * (row.score or 0) / (row.max_score or 1) + 1e-9) for row in graded)
    tallest = max(tenths.values(), default=1)
    columns = (
        tag(
            "li",
            tag("b", str(tenths[i] or "")),
            _bar(tenths[i] / tallest),
            tag("span", str(10 * i)),
            aria_label=f"From {10 * i}%: {counted(tenths[i], 'student')}",
        )
        for i in range(11)
    )
    caption = paragraph("", "Students by percentage, rounded down to ten", "aside")
    return section("scores", "Scores", tag("ol", *columns), caption)


def _concerns(rows: list[Row]) -> Markup:
    found = concerns(rows)
    items = [tag("li", student_link(row.student), " ", row.concern) for row in found[:MAX_CONCERNS]]
    return section(
        "concerns",
        "Needs a person",
        tag("ul", *items) if items else paragraph("", "Nobody.", "aside"),
        _show(f"List all {len(found):,}", "concern") if len(found) > MAX_CONCERNS else "",
    )


def _show(label: str, choice: str) -> Markup:
    """A button that filters the table of students."""
    return tag("button", label, type="button", data_show=choice)


def _task(overview: Overview, task: str, groups: list[Group], store: Store) -> Markup:
    failures, size = overview.failures[task], len(overview.graded)
    summary = tag(
        "summary",
        tag("code", task, " (voided)" * (task in overview.void)),
        _bar(failures / (size or 1)),
        tag("span", f"{failures:,} of {size:,} fail"),
    )
    rest = [
        tag("li", _headline(g), " ", _members(g), id=group_anchor(task, g.key))
        for g in groups[MAX_EXAMPLES:]
    ]
    return tag(
        "details",
        summary,
        *(_group(group, store) for group in groups[:MAX_EXAMPLES]),
        tag("details", tag("summary", counted(len(rest), "more group")), tag("ul", *rest))
        if rest
        else "",
        "" if groups else paragraph("", "Nobody fails it.", "aside"),
        id=f"task-{task}",
    )


def _members(group: Group) -> Markup:
    links = (student_link(student, group.task) for student in group.students[:MAX_NAMED])
    return join(Markup(", ").join(links), ", … " if len(group.students) > MAX_NAMED else " ")


def _group(group: Group, store: Store) -> Markup:
    anchor, example = group_anchor(group.task, group.key), store.find(group.students[0])
    task = next(task for task in example.tasks if task.name == group.task)
    return tag(
        "details",
        tag("summary", _headline(group)),
        tag("p", _members(group), _show("Show in the table", anchor)),
        tag(
            "article",
            tag("h3", "Example: ", tag("bdi", example.student)),
            Markup(task_html(task, staff=True)),
        ),
        id=anchor,
    )
