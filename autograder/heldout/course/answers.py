"""The answer key, model answers and rubrics, in `solutions/<assignment>.md`."""

import re
from dataclasses import dataclass

from heldout.course.folder import Folder, read_source
from heldout.errors import UserError


@dataclass(frozen=True)
class Answer:
    text: str  # Markdown
    rubric: str

    @property
    def letter(self) -> str:
        """The key of a question: its text opens with "**Answer: b.**"."""
        match = re.match(r"\W*Answer: \(?([a-z])\b", self.text)
        return match[1] if match else ""


def read_answer(folder: Folder, name: str) -> Answer:
    """The section headed "## name"; what follows its "### Rubric" is the rubric."""
    _, *sections = re.split(r"^## +(\w+) *$", read_source(folder.answers), flags=re.MULTILINE)
    body = dict(zip(sections[::2], sections[1::2])).get(name)
    if body is None:
        raise UserError(f"{folder.answers} has no section '## {name}'")
    text, _, rubric = body.partition("### Rubric")
    return Answer(text.strip(), rubric.strip())
