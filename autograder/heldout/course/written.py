"""Recording the starters' text, to find written answers and tell them from what was given."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from heldout.course.folder import AssignmentFolder, read_source
from heldout.files import write_atomically
from heldout.kit.answers import PLACEHOLDER as PLACEHOLDER
from heldout.kit.answers import AnswerFrame, paragraph_digests
from heldout.kit.answers import answer_marker as answer_marker
from heldout.messages import say

HAND_IN_HEADING = say("Before you hand in")
_HISTORY_HEADER = (
    "# Format 2. A digest of each paragraph of earlier starters, and the words around each written "
    "answer; heldout build adds to it."
)


def title_in(heading: str) -> str:
    """Return a heading's text up to any colon."""
    return re.split("[:：\n]", heading)[0].strip("# ")


def given_paragraphs(folder: AssignmentFolder) -> set[str]:
    """Return a digest of each paragraph given to students, in any language, now or earlier."""
    texts = []
    for each in folder.languages:
        heading = f"## {each.catalogue.translate(HAND_IN_HEADING)}"
        texts += [read_source(each.markdown("notebook.md")), heading]
        texts += [source for source, _ in _built_cells(each)]
    return paragraph_digests(texts) | {line for line in _history(folder) if line[0] != "["}


def given_frames(folder: AssignmentFolder) -> list[AnswerFrame]:
    """Return the words around each written answer, in the built starters and in earlier ones.

    An earlier starter may have given the same answer another title.
    """
    lines = _history(folder).union(*(_frame_lines(_built_cells(f)) for f in folder.languages))
    frames = []
    for line in sorted(line for line in lines if line[0] == "["):
        with suppress(msgspec.DecodeError):
            frames.append(msgspec.json.decode(line, type=AnswerFrame))
    return frames


def remember_starter(folder: AssignmentFolder, notebook: bytes | None = None) -> None:
    """Add the text of the built starter, and of `notebook`, to the history of starters.

    Call this before the built starter is replaced or removed, or `notebook` goes to students.
    """
    cells = _built_cells(folder) + (_cells(notebook) if notebook else [])
    lines = paragraph_digests(source for source, _ in cells) | set(_frame_lines(cells))
    if not lines <= (known := _history(folder)):
        text = "\n".join([_HISTORY_HEADER, *sorted(known | lines), ""])
        write_atomically(history_path(folder), text.encode())


def history_path(folder: AssignmentFolder) -> Path:
    """Return the path of the file that records the text of earlier starters."""
    return folder.tables.with_name("paragraphs.txt")


def _history(folder: AssignmentFolder) -> set[str]:
    """Return the lines of the history of starters, without its comments."""
    path = history_path(folder)
    lines = read_source(path).splitlines() if path.exists() else []
    return {line for line in lines if line and not line.startswith("#")}


def _frame_lines(cells: list[tuple[str, str]]) -> Iterator[str]:
    """Yield a line of JSON for each written answer: its name, title and surrounding words."""
    for (prompt, _), (source, name) in zip(cells, cells[1:]):
        if name and len(parts := source.split("\n\n")) == 2:
            yield json.dumps([name, title_in(prompt), *parts], ensure_ascii=False)


def _built_cells(folder: AssignmentFolder) -> list[tuple[str, str]]:
    """Return `_cells` of the built starter notebook, or [] if it can't be read."""
    try:
        return _cells((folder.starter / f"{folder.name}.ipynb").read_bytes())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []  # not built yet, or spoilt: the next build replaces it


def _cells(notebook: bytes) -> list[tuple[str, str]]:
    """Return each cell's source, with the name of the written answer that it is for, or ""."""
    cells = []
    for cell in json.loads(notebook)["cells"]:
        own = cell["metadata"].get("heldout", {})
        cells.append(("".join(cell["source"]), own["name"] if own.get("role") == "written" else ""))
    return cells
