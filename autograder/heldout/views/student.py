"""Rendering the page for one student, for staff or to send as feedback."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from markupsafe import Markup

from heldout.course.texts import Texts
from heldout.files import file_stem
from heldout.gradebook.grade import Grade
from heldout.grading.answers import SplitNotebook
from heldout.kit.answers import Passage
from heldout.locales import ENGLISH
from heldout.messages import say
from heldout.notebook.model import Work
from heldout.views.fragments import question_html, task_html
from heldout.views.handed_in import files_html
from heldout.views.language import languages_for, speaking
from heldout.views.page import group_anchor, render
from heldout.views.render import BROWSER, Medium, Renderer, cells_html, markdown_html
from heldout.views.repairs import repair_html
from heldout.views.wording import grade_facts


@dataclass(frozen=True)
class Audience:
    """What a page may show. By default, only what is safe to send."""

    hidden: bool = False  # hidden inputs, values and errors
    staff: bool = False  # keys, rubrics, flags, the whole notebook, and links into the report


def student_page(
    grade: Grade, audience: Audience, texts: Texts, work: Work | None, medium: Medium = BROWSER
) -> bytes:
    """Return one student's page, which depends on no classmate.

    With no `work`, answers are shown from the grade's own copy.
    """
    with speaking(texts, ENGLISH if audience.staff else grade.language) as words:
        return _render_page(grade, audience, words, work, medium)


def _render_page(
    grade: Grade, audience: Audience, texts: Texts, work: Work | None, medium: Medium
) -> bytes:
    """Render a student's page in the current language. `texts` must be in that language too."""
    notebook, files, has_other_text = Markup(), Markup(), False
    markdown = partial(markdown_html, medium=medium)
    if work is None:
        answers = {item.name: markdown(item.answer) for item in grade.written}
    else:
        split = SplitNotebook(work.cells, texts.starter, work.other_files)
        answers = {
            item.name: cells_html(split.answer(item.name), medium, split.all_cells)
            or markdown(item.answer)
            for item in grade.written
        }
        if audience.staff:
            notebook, files = notebook_html(split, answers), files_html(split)
            has_other_text = bool(split.other_text())
    return render(
        "student.html",
        styles=["page.css", "prose.css"],
        script="student.js" if audience.staff else "",
        grade=grade,
        stem=file_stem(grade.student),
        facts=grade_facts(grade),
        other_reasons=[] if audience.staff else list(_other_reasons(grade, texts)),
        answers=answers,
        notebook=notebook,
        files=files,
        has_other_text=has_other_text,
        group_link=lambda task: f"../index.html#{group_anchor(task.name, task.listed_group)}",
        **grade_context(audience, texts, medium),
    ).encode()


def grade_context(audience: Audience, texts: Texts, medium: Medium = BROWSER) -> dict[str, object]:
    """Return what the macros of grade.html need besides the `grade` and a `group_link`."""
    return {
        "audience": audience,
        "texts": texts,
        "markdown": partial(markdown_html, medium=medium),
        "question_html": partial(question_html, medium=medium),
        "repair_html": repair_html,
        "task_html": task_html,
    }


def _other_reasons(grade: Grade, texts: Texts) -> Iterator[tuple[str, str, str]]:
    """Yield why there is no grade, as (language, label, reason), in each further language.

    These are for a student whose language is not known.
    """
    for language in languages_for(grade.language, texts)[1:]:
        translate = texts.catalogue(language).translate
        if grade.reason and (reason := translate(grade.reason)) != grade.reason:
            yield language, translate(say("Not graded:")), reason


def page_body(page: bytes) -> str:
    """Return the HTML inside a page's <main>."""
    return page.decode().partition("<main>")[2].rpartition("</main>")[0]


def page_lines(page: bytes) -> list[str]:
    """Return a page's text without tags. A student's own angle brackets are escaped, and stay."""
    text = re.sub(r"<[^>]*>", "", re.sub(r"</(?:td|th|dt|span)>", " ", page_body(page)))
    return [line.rstrip() for line in html.unescape(text).splitlines() if line.strip()]


def notebook_html(notebook: SplitNotebook, above: Collection[str] = ()) -> Markup:
    """Render the whole notebook, with the student's own parts marked.

    The answers that are shown `above` become links, so that no photograph is in a page twice.
    """
    renderer = Renderer(notebook.cells)

    def role(passage: Passage) -> tuple[bool, str]:
        """Return whether the student wrote a passage, and which answer in `above` it is, if any."""
        return passage.own, passage.answer if passage.own and passage.answer in above else ""

    parts = [
        (own, answer, "" if answer else renderer.html(map(notebook.cell, run)))
        for (own, answer), run in groupby(notebook.passages, role)
    ]
    return Markup(render("notebook.html", parts=parts))
