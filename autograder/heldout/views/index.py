"""The class report's front page: what went wrong, and for whom."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial
from urllib.parse import quote

from markupsafe import Markup

from heldout.course.texts import Texts
from heldout.files import file_stem
from heldout.gradebook.grade import Grade, TaskGrade, chosen_letter
from heldout.views.formulas import find_formulas, mathml
from heldout.views.fragments import task_html
from heldout.views.overview import FailureGroup, Overview, Row, concerns, how_many, median_score
from heldout.views.page import group_anchor, macros, render
from heldout.views.repairs import repair_html
from heldout.views.wording import points, standing

# For each task. Smaller groups are listed without one, which bounds the size of the page.
MAX_EXAMPLES = 12


def index_page(
    overview: Overview, example: Callable[[str], Grade], texts: Texts | None = None
) -> bytes:
    """`example` gives a student's grade. With `texts`, a wrong option is quoted."""
    groups, graded = overview.groups(), overview.graded
    grade_of = cache(example)
    draw_cell = cache(macros("fragments.html").grid_cell)  # a large class has 50,000, few distinct
    address = cache(_address)

    def example_of(group: FailureGroup) -> TaskGrade:
        return next(task for task in grade_of(group.students[0]).tasks if task.name == group.task)

    def cells_of(row: Row) -> Markup:
        cells = [draw_cell(task in row.failures, row.scores.get(task)) for task in overview.tasks]
        return Markup("".join(cells))

    return render(
        "index.html",
        styles=["page.css", "prose.css", "index.css"],
        script="index.js",
        MAX_EXAMPLES=MAX_EXAMPLES,
        overview=overview,
        graded=graded,
        figures=_figures(overview.rows, graded),
        tenths=_tenths(graded),
        concerns=concerns(overview.rows),
        names={row.student: row.name for row in overview.rows},
        biggest=[group for group in groups if group.task not in overview.void],
        by_task={task: [g for g in groups if g.task == task] for task in overview.tasks},
        worst_first=sorted(overview.tasks, key=lambda task: -overview.failures[task]),
        titles=_titles(groups),
        option_of=partial(_option, texts or Texts()),
        grid=[(row, address(row.student), _tags(row), cells_of(row)) for row in overview.rows],
        standing=_standing,
        address=address,
        how_many=how_many,
        example_of=example_of,
        repair_html=repair_html,
        task_html=task_html,
    ).encode()


def _address(student: str) -> str:
    return f"students/{quote(file_stem(student))}.html"


def _figures(rows: list[Row], graded: list[Row]) -> list[tuple[str, str]]:
    return [
        (f"{len(graded):,} of {len(rows):,}", "graded"),
        (points(median_score(graded), graded[0].max_score) if graded else "none", "median score"),
        (f"{sum(row.score == row.max_score for row in graded):,}", "with full marks"),
        (f"{len(concerns(rows)):,}", "for a person to look at"),
        (f"{sum(row.written for row in rows):,}", "written parts to mark"),
    ]


def _tenths(graded: list[Row]) -> list[int]:
    """How many students scored 0 to 9%, 10 to 19%, and so on up to 100%."""
    # The margin keeps a score of exactly 70% from rounding into the sixties.
    counts = Counter(int(10 * (row.score or 0) / (row.max_score or 1) + 1e-9) for row in graded)
    return [counts[tenth] for tenth in range(11)]


def _titles(groups: list[FailureGroup]) -> dict[tuple[str, str], str]:
    """By task and key. No two groups of one task have the same title."""
    alike = defaultdict(list)
    for group in groups:
        alike[group.task, group.title].append(group.key)
    return {
        (task, key): title if len(keys) == 1 else f"{title} (way {number} of {len(keys)})"
        for (task, title), keys in alike.items()
        for number, key in enumerate(keys, 1)
    }


def _option(texts: Texts, group: FailureGroup) -> Markup:
    """The wrong option that the group chose, if any. Only its formulas are typeset, since the
    whole renderer takes long to import, and this page is redrawn after every mark."""
    prompt = texts.prompts.get(group.task)
    text = prompt.options.get(chosen_letter(group.key), "") if prompt else ""
    parts, at = [], 0
    for formula in find_formulas(text):
        if typeset := mathml(formula.tex, False):
            parts += [text[at : formula.start], Markup(typeset)]
            at = formula.end
    return Markup().join([*parts, text[at:]])


def _standing(row: Row) -> str:
    return standing(row) + ", late" * row.late + ", other tests" * row.outdated


def _tags(row: Row) -> str:
    """The choices of the "Show" menu that list this student."""
    kinds = {
        "concern": row.concern,
        "lost": row.score is not None and row.score < row.max_score,
        "full": row.score == row.max_score,
        "unmarked": row.written,
        "late": row.late,
        "noted": row.noted,
    }
    tags = [kind for kind, applies in kinds.items() if applies]
    for task, group in row.failures.items():
        tags += [f"{task}--", group_anchor(task, group)]
    return " ".join(tags)
