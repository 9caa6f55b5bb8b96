"""The page for one student: for staff, or to send as feedback."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from heldout.course.answers import Answer
from heldout.gradebook.grade import Grade, TaskGrade, WrittenGrade
from heldout.views.fragments import fields_html, task_html
from heldout.views.markup import join, paragraph, tag
from heldout.views.overview import group_title
from heldout.views.page import document, group_anchor, section
from heldout.views.wording import facts, points, standing


@dataclass(frozen=True)
class Audience:
    """What a page may show. By default, only what is safe to send."""

    hidden: bool = False  # hidden inputs, values and errors
    staff: bool = False  # links into the class report
    answers: Mapping[str, Answer] = field(default_factory=dict)  # model answers and rubrics


def student_page(result: Grade, audience: Audience) -> bytes:
    who = f"{result.name} ({result.student})" if result.name else result.student
    failed = [task for task in result.tasks if not task.passed]
    back = tag("a", "← Class report", href="../index.html#students")
    header = tag(
        "header",
        tag("p", join(back, " · ") if audience.staff else "", result.assignment, class_="aside"),
        tag("h1", tag("bdi", who)),
        tag("p", tag("b", standing(result)), " auto-graded" * bool(result.tasks), class_="total"),
    )
    notes = [paragraph("Note:", note, "notice") for note in result.notes]
    written = [_written(item, audience.answers.get(item.name)) for item in result.written]
    return document(
        f"{who}: {result.assignment}",
        header,
        paragraph("Not graded:", result.reason or "", "notice"),
        *notes,
        tag("ul", *map(_chip, result.tasks), class_="chips") if result.tasks else "",
        section("failed", "What failed", *(_task(t, audience) for t in failed)) if failed else "",
        section("written", "Written parts", *written) if written else "",
        tag("footer", fields_html(facts(result))),
    )


def _chip(task: TaskGrade) -> Markup:
    score = tag("span", points(task.score, task.max_score), " voided" * task.void)
    if task.passed:
        return tag("li", tag("span", f"✓ {task.name}"), " ", score)
    link = tag("a", f"✗ {task.name}", href=f"#task-{task.name}")
    return tag("li", link, " ", score, class_="wrong")


def _task(task: TaskGrade, audience: Audience) -> Markup:
    anchor = group_anchor(task.name, task.group or "")
    group = tag("p", "Group: ", tag("a", group_title(task), href=f"../index.html#{anchor}"))
    return tag(
        "article",
        tag("h3", task.name, " ", tag("span", points(task.score, task.max_score))),
        group if audience.staff else "",
        Markup(task_html(task, audience.hidden)),
        id=f"task-{task.name}",
    )


def _written(item: WrittenGrade, model: Answer | None) -> Markup:
    answer = _passage("Answer", item.answer) or paragraph("", "No answer was found.", "aside")
    key = model and join(_passage("Rubric", model.rubric), _passage("Model answer", model.text))
    return tag(
        "article",
        tag("h3", item.title, " ", tag("span", f"{item.status}, out of {item.max_score:g}")),
        tag("div", tag("div", answer), tag("div", key, class_="key") if key else "", class_="pair"),
    )


def _passage(title: str, text: str) -> Markup:
    return join(tag("h4", title), tag("div", text, class_="passage")) if text else Markup()
