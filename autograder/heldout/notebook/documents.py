"""Reading a file's bytes into cells, telling its format by its contents more than its name."""

import json
import re
from dataclasses import dataclass

from heldout.errors import Unreadable
from heldout.messages import say
from heldout.notebook.cells import PICTURE_ADDRESS, read_cell
from heldout.notebook.model import Cell
from heldout.notebook.scripts import script_cells
from heldout.notebook.support_files import without_support_files
from heldout.text import decoded, storable_text
from heldout.uploads import limits

_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")


class OtherFormat(Unreadable):
    """The error for a file that is not damaged, but is neither a notebook nor a script."""


class UngradableExport(OtherFormat):
    """The error for a file, such as a PDF, that may hold the work but can't be graded."""


# How each kind of file starts, what it is, and how it is refused.
_FORMATS = [
    (rb"%PDF-", say("a PDF"), UngradableExport),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|meta|body|div|p>)",
        say("an HTML page"),
        UngradableExport,
    ),
    (
        rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf",
        say("an office document or a data file"),
        OtherFormat,
    ),
    (rb"\x89PNG|\xff\xd8\xff|GIF8", say("a picture"), OtherFormat),
    (
        rb"(?s)Rar!|7z\xbc\xaf|\x1f\x8b|\xfd7zXZ|BZh\d|.{257}ustar",
        say("an archive other than zip or tar"),
        UngradableExport,
    ),
]


@dataclass(frozen=True)
class Document:
    """The cells of one notebook or script."""

    cells: tuple[Cell, ...]
    is_notebook: bool


def read_document(data: bytes, label: str) -> Document:
    """Return a notebook's or script's cells, or raise Unreadable with what the file is instead.

    `label` is the file's name, as messages show it.
    """
    head = data[:1024]
    for signature, kind, error in _FORMATS:
        if re.match(signature, head):
            raise error(
                say(
                    "{label} is {kind}, not a notebook; hand in the .ipynb file",
                    label=label,
                    kind=kind,
                )
            )
    named_notebook = label.lower().endswith(".ipynb")
    refusal = Unreadable if named_notebook else OtherFormat
    if b"\0" in head and not head.startswith(_BOMS):
        raise refusal(say("{label} is damaged or not text; hand in the .ipynb file", label=label))
    text = decoded(data)
    start = text.lstrip()[:4096]
    if not start:
        raise refusal(say("{label} is empty; save the notebook and hand it in again", label=label))
    if start.startswith("{"):
        if named_notebook or re.search(r'"(cells|cell_type|nbformat)"\s*:', text):
            return Document(_notebook_cells(_load_json(text, label), label), True)
        raise OtherFormat(
            say("{label} is JSON data, not a notebook; hand in the .ipynb file", label=label)
        )
    if named_notebook and '"cell_type":' in text:
        _refuse_conflict(text, label)
        raise Unreadable(
            say("{label} is a notebook whose beginning is damaged; upload it again", label=label)
        )
    text = without_support_files(text)
    if len(PICTURE_ADDRESS.sub("", text)) > 2 * limits.CODE_CHARS:
        refusal = Unreadable if label.lower().endswith(".py") else refusal
        raise refusal(
            say(
                "{label} is over the limit of {limit:,} characters",
                label=label,
                limit=2 * limits.CODE_CHARS,
            )
        )
    return Document(script_cells(storable_text(text), label), False)


def _load_json(text: str, label: str) -> object:
    """Parse a notebook's JSON, or raise Unreadable with what is wrong with it."""
    # Each empty list costs twenty times its text in memory.
    limit = limits.JSON_CONTAINERS
    if len(text) > limit and text.count("[") + text.count("{") > limit:
        raise Unreadable(
            say(
                "{label} holds over {limit:,} lists and objects; clear its outputs",
                label=label,
                limit=limit,
            )
        )
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else 0
    _refuse_conflict(text, label)
    is_whole = text.endswith(("\n}", "\n}\n", "\n}\r\n"))
    state = say("damaged") if is_whole else say("truncated or damaged")
    where = say(" at line {line}", line=line) if line else ""
    raise Unreadable(
        say(
            "{label} is {state}: its JSON breaks{where}; save and upload it again",
            label=label,
            state=state,
            where=where,
        )
    )


def _refuse_conflict(text: str, label: str) -> None:
    """Raise Unreadable if the text holds the marker of a git merge conflict."""
    if re.search(r"(?m)^[ \t]*<{7}", text):
        raise Unreadable(
            say("{label} holds an unresolved git merge conflict; resolve it and save", label=label)
        )


def _notebook_cells(notebook: object, label: str) -> tuple[Cell, ...]:
    """Return the cells in a notebook's JSON. Raises Unreadable for no list, or too long a one."""
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            if len(cells) > limits.CELLS:
                raise Unreadable(
                    say(
                        "{label} is over the limit of {limit:,} cells",
                        label=label,
                        limit=limits.CELLS,
                    )
                )
            return tuple(map(read_cell, cells))
    raise Unreadable(
        say("{label} is JSON but has no list of cells; hand in the .ipynb file", label=label)
    )
