"""Pieces of HTML for the report and for other platforms' pages.

They need no style sheet, and stay readable once a sanitiser has stripped style, class and svg.
"""

from functools import partial
from typing import TYPE_CHECKING

from markupsafe import Markup

from heldout.course.texts import Texts
from heldout.gradebook.grade import TaskGrade, chosen_letter
from heldout.messages import say
from heldout.values.diff import Diff
from heldout.values.text import translated_diff
from heldout.views import wording
from heldout.views.language import spoken
from heldout.views.page import macros
from heldout.views.plots import parity_plot

if TYPE_CHECKING:
    from heldout.views.render import Medium


def check_html(task: TaskGrade) -> str:
    """Return what the notebook's own check says, which is safe to show before grades are out."""
    return str(macros("fragments.html").check(task, diff_markup))


def task_html(task: TaskGrade, staff: bool) -> str:
    """Explain a task's score, with no heading. Only `staff` see hidden inputs and values."""
    return str(macros("fragments.html").outcome(task, staff, diff_markup, wording))


def question_html(task: TaskGrade, texts: Texts, key: bool, medium: "Medium | None" = None) -> str:
    """Return a concept question with its options and the one chosen. `key` adds the right one."""
    from heldout.views.render import BROWSER, markdown_html  # slow; the index does not need it

    prompt, answer = texts.prompts.get(task.name), texts.answers.get(task.name) if key else None
    if prompt is None:
        return ""
    chosen = chosen_letter(task.group)
    markdown = partial(markdown_html, medium=medium or BROWSER)
    return str(macros("fragments.html").question(prompt, chosen, answer, markdown))


def diff_markup(diff: Diff) -> Markup:
    """Return the HTML for a diff of expected and returned values, in the current language."""
    diff = translated_diff(diff, spoken())
    fields = [
        ("" if i else say("input"), f"{n} = {value}") for i, (n, value) in enumerate(diff.inputs)
    ]
    fields.append((say("code"), diff.setup))
    is_table = diff.grid and diff.grid.is_table
    if diff.missing or diff.extra:
        fields += [(say("missing"), ", ".join(diff.missing)), (say("extra"), ", ".join(diff.extra))]
    elif not is_table:
        fields += [(say("expected"), diff.expected), (say("got"), diff.got)]
    fields.append((say("tolerance"), diff.tolerance))
    plot = parity_plot(diff.grid) if diff.grid and is_table else ""
    return Markup(macros("fragments.html").difference(diff, fields, plot))
