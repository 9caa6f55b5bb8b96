"""Reading a cell of a notebook's JSON into a Cell, with its pasted pictures and saved outputs."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from heldout.notebook.model import Cell, Media
from heldout.notebook.support_files import without_support_files
from heldout.text import storable_text

PICTURE_ADDRESS = re.compile(
    r"data:(image/[\w.+-]{1,20})(?:;[\w=.-]{1,40}){0,3};base64,([A-Za-z0-9+/=%]+)"
)
_LABEL = re.compile(r"[A-Za-z0-9_-]{1,200}")
_SVG = "image/svg+xml"
_PICTURE_FILE = re.compile(r"\.(png|jpe?g|gif|webp|bmp|avif|hei[cf]|svg)$", re.IGNORECASE)
_MAX_PICTURE_FILES = 100
# An output comes in several forms. The first of these that it has is kept.
_FORMS = (
    *("image/png", "image/jpeg", "image/gif", "image/webp", _SVG),
    *("text/html", "text/markdown", "text/latex", "text/plain"),
)


def read_cell(cell: object) -> Cell:
    """Return the Cell for one entry of a notebook's JSON, with its nbgrader id as the label.

    A malformed cell becomes an empty one, so that every cell keeps its position.
    """
    if not isinstance(cell, dict):
        return Cell("markdown", "")
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(label)}}} if _LABEL.fullmatch(label):
            return replace(_unlabelled_cell(cell), label=label)
    return _unlabelled_cell(cell)


def _unlabelled_cell(cell: dict[str, object]) -> Cell:
    """Return a cell's source as a Cell, with its outputs or attachments but no label."""
    source = without_support_files(
        storable_text(_joined_text(cell.get("source", cell.get("input"))))
    )
    kind = cell.get("cell_type", "code")
    if kind == "code":
        outputs = cell.get("outputs")
        saved = map(_read_output, outputs) if isinstance(outputs, list) else ()
        return Cell("code", source, outputs=tuple(output for output in saved if output))
    if kind == "raw":
        return Cell("raw", source)
    return markdown_cell(source, tuple(_attachments(cell.get("attachments"))))


def markdown_cell(source: str, attachments: tuple[Media, ...] = ()) -> Cell:
    """Return a Markdown cell, with any pictures embedded in its text moved to attachments.

    Colab pastes a picture into the text itself, where Jupyter attaches it.
    """
    pictures = list(attachments)

    def attach(address: re.Match[str]) -> str:
        pictures.append(Media(address[1], unquote(address[2]), f"pasted-{len(pictures) + 1}"))
        return f"attachment:{pictures[-1].name}"

    text = PICTURE_ADDRESS.sub(attach, source)
    return Cell("markdown", text, tuple(pictures))


def is_picture(name: str) -> bool:
    """Return whether a file's name has the suffix of a picture."""
    return bool(_PICTURE_FILE.search(name))


def picture_of(name: str, data: bytes) -> Media:
    """Return a file as a picture. Whether it is one is checked when it is shown."""
    mime = _SVG if name.lower().endswith(".svg") else "image/*"
    return Media(mime, base64.b64encode(data).decode(), name)


def with_pictures(
    cells: Sequence[Cell], label: str, files: Mapping[str, bytes]
) -> tuple[Cell, ...]:
    """Return the cells of the file `label`, with the pictures among `files` that they name."""
    prose = (cell for cell in cells if cell.kind == "markdown")
    showing = {cell for cell in prose if "![" in cell.source or "<img" in cell.source}
    if not showing:
        return tuple(cells)
    folder = label[: label.rfind("/") + 1]
    labels = sorted(filter(is_picture, files))[:_MAX_PICTURE_FILES]
    pictures = {other.removeprefix(folder): files[other] for other in labels}
    encoded = cache(lambda name: picture_of(name, pictures[name]))

    def attached(cell: Cell) -> Cell:
        text = unquote(cell.source)
        named = [encoded(name) for name in pictures if name in text]
        return replace(cell, attachments=(*named, *cell.attachments))

    return tuple(attached(cell) if cell in showing else cell for cell in cells)


def _joined_text(text: object) -> str:
    """Return text that a notebook stores whole or as a list of lines. Anything else gives ""."""
    if isinstance(text, list):
        return "".join([line for line in text if isinstance(line, str)])
    return text if isinstance(text, str) else ""


def _attachments(attachments: object) -> Iterator[Media]:
    """Yield each well-formed attachment in a cell's JSON, in its preferred format."""
    for name, forms in attachments.items() if isinstance(attachments, dict) else ():
        if isinstance(forms, dict) and forms:
            yield _preferred_media(forms, storable_text(name))


def _read_output(output: object) -> Media | None:
    """Return a saved output's data, printed text or error, or None if it has none of those."""
    match output:
        case {"data": dict(forms)} if forms:
            return _preferred_media(forms)
        case {"text": text}:
            return Media("text/plain", storable_text(_joined_text(text)))
        case {"ename": str(name), "evalue": str(value)}:
            return Media("text/plain", storable_text(f"{name}: {value}"))
    return None


def _preferred_media(forms: dict[str, object], name: str = "") -> Media:
    """Return the preferred one of the MIME formats that an output or attachment comes in."""
    mime = next((form for form in _FORMS if form in forms), next(iter(forms)))
    data = storable_text(_joined_text(forms[mime]))
    if mime == _SVG and "<" in data:
        data = base64.b64encode(data.encode()).decode()
    return Media(storable_text(mime), data, name)
