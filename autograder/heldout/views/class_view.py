"""Preparing a class's overview for templates/overview.html, in the report and in the app."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from heldout.course.texts import Texts
from heldout.gradebook.grade import chosen_letter
from heldout.gradebook.summaries import Summary
from heldout.views.formulas import find_formulas, mathml
from heldout.views.overview import FailureGroup, Overview, concerns, median_score
from heldout.views.wording import points


@dataclass
class ClassView:
    """An `Overview` of a class, with the links, titles and figures that the template needs."""

    overview: Overview
    texts: Texts
    student_link: Callable[[str], str]
    group_link: Callable[[FailureGroup], str]
    task_link: Callable[[str], str]

    def __post_init__(self) -> None:
        self.groups, self.graded = self.overview.groups(), self.overview.graded
        self.unvoided_groups = [
            group for group in self.groups if group.task not in self.overview.void
        ]
        self.largest_size = max((len(group.students) for group in self.groups), default=1)
        self.names = {row.student: row.name for row in self.overview.rows}

    @cached_property
    def concerns(self) -> list[Summary]:
        """Return the summaries of the students who need a person, with missing students last."""
        return concerns(self.overview.rows)

    @property
    def figures(self) -> list[tuple[str, str]]:
        """Return the headline figures, each as its value and its label."""
        rows, graded = self.overview.rows, self.graded
        median = points(median_score(graded), graded[0].max_score) if graded else "none"
        return [
            (f"{len(graded):,} of {len(rows):,}", "graded"),
            (median, "median score"),
            (f"{sum(row.score == row.max_score for row in graded):,}", "with full marks"),
            (f"{len(self.concerns):,}", "for a person to look at"),
            (f"{sum(len(row.unmarked) for row in rows):,}", "written parts to mark"),
        ]

    @cached_property
    def score_histogram(self) -> list[int]:
        """Count the students who scored 0 to 9%, 10 to 19%, and so on up to 100%."""
        # The margin keeps a score of exactly 70% from rounding into the sixties.
        counts = Counter(int(10 * (r.score or 0) / (r.max_score or 1) + 1e-9) for r in self.graded)
        return [counts[tenth] for tenth in range(11)]

    @cached_property
    def titles(self) -> dict[tuple[str, str], str]:
        """Return each failure group's title by task and key, unique within the task."""
        alike = defaultdict(list)
        for group in self.groups:
            alike[group.task, group.title].append(group.key)
        return {
            (task, key): title if len(keys) == 1 else f"{title} (way {number} of {len(keys)})"
            for (task, title), keys in alike.items()
            for number, key in enumerate(keys, 1)
        }

    def option_of(self, group: FailureGroup) -> Markup:
        """Return the wrong option that the group chose, if any.

        Only its formulas are typeset, since the whole renderer takes long to import, and the
        report's front page is drawn again after every mark.
        """
        prompt = self.texts.prompts.get(group.task)
        text = prompt.options.get(chosen_letter(group.key), "") if prompt else ""
        parts, at = [], 0
        for formula in find_formulas(text):
            if typeset := mathml(formula.tex, False):
                parts += [text[at : formula.start], Markup(typeset)]
                at = formula.end
        return Markup().join([*parts, text[at:]])
