"""Rendering the class report's front page, which shows what went wrong and for whom."""

from collections.abc import Callable
from functools import cache
from urllib.parse import quote

from markupsafe import Markup

from heldout.course.texts import Texts
from heldout.files import file_stem
from heldout.gradebook.grade import Grade, TaskGrade
from heldout.gradebook.summaries import Summary
from heldout.views.class_view import ClassView
from heldout.views.fragments import task_html
from heldout.views.overview import FailureGroup, Overview
from heldout.views.page import group_anchor, macros, render
from heldout.views.repairs import repair_html
from heldout.views.wording import score_or_status

# Only this many of a task's groups get an example, which bounds the size of the page.
MAX_EXAMPLES = 12


def index_page(
    overview: Overview, example: Callable[[str], Grade], texts: Texts | None = None
) -> bytes:
    """Return the report's front page.

    `example` returns a student's grade. With `texts`, a wrong option is quoted.
    """
    grade_of = cache(example)
    draw_cell = cache(macros("fragments.html").grid_cell)  # a large class has 50,000, few distinct
    address = cache(_student_url)

    def example_of(group: FailureGroup) -> TaskGrade:
        return next(task for task in grade_of(group.students[0]).tasks if task.name == group.task)

    def cells_of(row: Summary) -> Markup:
        cells = [draw_cell(task in row.failures, row.scores.get(task)) for task in overview.tasks]
        return Markup("".join(cells))

    view = ClassView(
        overview,
        texts or Texts(),
        student_link=address,
        group_link=lambda group: f"#{group_anchor(group.task, group.key)}",
        task_link=lambda task: f"#task-{task}",
    )
    return render(
        "index.html",
        styles=["page.css", "prose.css", "overview.css", "index.css"],
        script="index.js",
        MAX_EXAMPLES=MAX_EXAMPLES,
        view=view,
        overview=overview,
        by_task={task: [g for g in view.groups if g.task == task] for task in overview.tasks},
        worst_first=sorted(overview.tasks, key=lambda task: -overview.failures[task]),
        grid=[
            (row, address(row.student), _filter_tags(row), cells_of(row)) for row in overview.rows
        ],
        standing=_score_label,
        example_of=example_of,
        repair_html=repair_html,
        task_html=task_html,
    ).encode()


def _student_url(student: str) -> str:
    """Return the address of a student's page, relative to the report's front page."""
    return f"students/{quote(file_stem(student))}.html"


def _score_label(row: Summary) -> str:
    """Return a student's score or status, noting if it is late or came from other tests."""
    return score_or_status(row) + ", late" * row.late + ", other tests" * ("outdated" in row.flags)


def _filter_tags(row: Summary) -> str:
    """Return the choices of the "Show" menu that list this student."""
    kinds = {
        "concern": row.attention,
        "lost": row.score is not None and row.score < row.max_score,
        "full": row.score == row.max_score,
        "unmarked": row.unmarked,
        "late": row.late,
        "noted": row.noted,
    }
    tags = [kind for kind, applies in kinds.items() if applies]
    for task, group in row.failures.items():
        tags += [f"{task}--", group_anchor(task, group)]
    return " ".join(tags)
