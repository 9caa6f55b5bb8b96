"""Which paragraphs students were given, so that none is taken for a part of their answers."""

import json
from pathlib import Path

from heldout.course.folder import Folder, read_source
from heldout.files import write_atomically
from heldout.kit.answers import PLACEHOLDER as PLACEHOLDER
from heldout.kit.answers import answer_marker as answer_marker
from heldout.kit.answers import paragraph_prints

HAND_IN_HEADING = "Before you hand in"
_HISTORY_HEADER = (
    "# Format 1. A digest of each paragraph of earlier starters; heldout build adds to it."
)


def given_paragraphs(folder: Folder) -> set[str]:
    """The prints of the notebook as it is written, as it is built, and as it once was."""
    texts = [read_source(folder.path / "notebook.md"), f"## {HAND_IN_HEADING}"]
    return paragraph_prints(texts + _built_cells(folder)) | _remembered(folder)


def remember_paragraphs(folder: Folder, notebook: bytes) -> None:
    """Call it before `notebook` replaces the built starter, or is given to students."""
    prints = paragraph_prints(_built_cells(folder) + _sources(notebook))
    if not prints <= (known := _remembered(folder)):
        lines = [_HISTORY_HEADER, *sorted(known | prints), ""]
        write_atomically(history_path(folder), "\n".join(lines).encode())


def history_path(folder: Folder) -> Path:
    return folder.tables.with_name("paragraphs.txt")


def _remembered(folder: Folder) -> set[str]:
    path = history_path(folder)
    lines = read_source(path).splitlines() if path.exists() else []
    return {line for line in lines if line and not line.startswith("#")}


def _built_cells(folder: Folder) -> list[str]:
    try:
        return _sources((folder.starter / f"{folder.name}.ipynb").read_bytes())
    except (OSError, ValueError, LookupError, TypeError):
        return []  # not built yet, or spoilt: the next build replaces it


def _sources(notebook: bytes) -> list[str]:
    return ["".join(cell["source"]) for cell in json.loads(notebook)["cells"]]
