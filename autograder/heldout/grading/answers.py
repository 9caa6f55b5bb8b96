"""Finding written answers by the text around them."""

import hashlib
import re
from collections.abc import Collection, Sequence

import msgspec

from heldout.course.spec import Written
from heldout.course.written import HAND_IN_HEADING, PLACEHOLDER, answer_marker
from heldout.notebook.model import Cell

MAX_ANSWER_LENGTH = 20_000

_HEADING = re.compile(r"^#+ +(.+?) *$", re.MULTILINE)


class WrittenAnswer(msgspec.Struct):
    name: str
    text: str  # Markdown; empty if the student wrote nothing
    digest: str  # differs whenever a marker would see something else


def headings(notebook_text: str) -> frozenset[str]:
    """The starter's own headings, at which an answer ends. A student's headings are part of it."""
    return frozenset([*_HEADING.findall(notebook_text), HAND_IN_HEADING])


def find_written(item: Written, cells: Sequence[Cell], known: Collection[str]) -> WrittenAnswer:
    """The text after the prompt, or after the answer cell's label if the prompt is gone."""
    marker = answer_marker(item.title)
    titles = [_heading(cell) for cell in cells]
    starts = [i + 1 for i, title in enumerate(titles) if title in known and _is_for(title, item)]
    starts += [i for i, cell in enumerate(cells) if marker in cell.source]
    answers = [_read_from(cells[i:], titles[i:], marker, known) for i in starts[:10]]
    answer = max(answers, key=len, default="")
    if len(answer) > MAX_ANSWER_LENGTH:
        answer = answer[:MAX_ANSWER_LENGTH] + "\n\n[Cut short: see the submission for the rest.]"
    return WrittenAnswer(item.name, answer, hashlib.sha256(answer.encode()).hexdigest()[:16])


def _is_for(heading: str, item: Written) -> bool:
    return re.match(rf"{re.escape(item.title)}(:|$)", heading) is not None


def _heading(cell: Cell) -> str:
    match = _HEADING.match(cell.source[:300].lstrip()) if cell.kind == "markdown" else None
    return match[1] if match else ""


def _read_from(
    cells: Sequence[Cell], titles: list[str], marker: str, known: Collection[str]
) -> str:
    parts = []
    for cell, title in zip(cells, titles):
        if title in known and marker not in cell.source:
            break
        text = cell.source.rpartition(marker)[2] if title in known else cell.source
        text = text.replace(marker, "").replace(PLACEHOLDER, "").strip()
        if text:
            parts.append(text if cell.kind == "markdown" else f"```python\n{text}\n```")
    return "\n\n".join(parts)
