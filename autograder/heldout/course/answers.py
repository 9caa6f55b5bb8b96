"""The answer key, model answers and rubrics, in `solutions/<assignment>.md`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from heldout.course.folder import AssignmentFolder, place, read_source
from heldout.course.spec import Question
from heldout.errors import UserError

# "- 2 points: what earns them", with any indented lines below it.
RUBRIC_ITEM = re.compile(r"^[-*] +(\d+(?:\.\d+)?) *\w* ?[:：] *(.*(?:\n+ +\S.*)*)", re.MULTILINE)
RUBRIC_HEADING = "### Rubric"  # in every language, since it is never shown

# A key is in bold, after a word in any language and a colon: "**Answer: b.**", "**答案：b。**".
KEY_OPENING = r"\*\*[^*:：\n]{1,30}[:：] *"
KEY_CLOSING = r" ?[.。]?\*\*"
_LETTER = re.compile(rf"\W*Answer: \(?([a-z])\b|{KEY_OPENING}\(?([a-z])\)?{KEY_CLOSING}")


@dataclass(frozen=True)
class RubricItem:
    """One line of a rubric: some points, and what earns them."""

    points: float
    text: str  # Markdown


@dataclass(frozen=True)
class ModelAnswer:
    """The author's answer to a written item or a question, with its rubric."""

    text: str  # Markdown
    rubric: str

    @property
    def items(self) -> list[RubricItem]:
        """Return the rubric's lines that state their points. A rubric in free prose has none."""
        return [RubricItem(float(n), text) for n, text in RUBRIC_ITEM.findall(self.rubric)]

    @property
    def letter(self) -> str:
        """Return a question's key, from text that opens with "**Answer: b.**", or else ""."""
        match = _LETTER.match(self.text)
        return match[1] or match[2] if match else ""


def read_keys(folder: AssignmentFolder, questions: Iterable[Question]) -> dict[str, str]:
    """Return the right letter for each question, by the question's name."""
    return {question.name: read_answer(folder, question.name).letter for question in questions}


def read_answer(folder: AssignmentFolder, name: str) -> ModelAnswer:
    """Read the section headed "## name". What follows its "### Rubric" is the rubric."""
    _, *sections = re.split(r"^## +(\w+) *$", read_source(folder.answers), flags=re.MULTILINE)
    body = dict(zip(sections[::2], sections[1::2])).get(name)
    if body is None:
        raise UserError(f"{place(folder.answers)} has no section '## {name}'")
    text, _, rubric = body.partition(RUBRIC_HEADING)
    return ModelAnswer(text.strip(), rubric.strip())
