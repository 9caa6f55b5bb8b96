"""Previewing the files that were handed in beside a notebook, as HTML that is safe in any page."""

import codecs
from dataclasses import dataclass, replace

from markupsafe import Markup

from heldout.grading.answers import SplitNotebook
from heldout.notebook.cells import markdown_cell, picture_of, with_pictures
from heldout.notebook.model import Cell, OtherFile
from heldout.text import decoded, storable_text
from heldout.views.page import render
from heldout.views.pictures import picture_address
from heldout.views.render import MAX_CELL_LENGTH, Renderer

MAX_FILES_SHOWN = 100


@dataclass(frozen=True)
class Preview:
    """The rendered content of one handed-in file that could hold an answer."""

    file: OtherFile
    markup: Markup  # empty for a PDF, for a format that can't be shown, and past the limits
    is_excerpt: bool  # it shows only a notebook's or script's text outside its answers and code


def is_pdf(data: bytes | None) -> bool:
    return bool(data and data.startswith(b"%PDF-"))


def previews(notebook: SplitNotebook, item: str = "") -> list[Preview]:
    """Return each file that could hold the answer to `item`, or to any item, with its content."""
    beside = notebook.files_beside(item)
    readable = {file.name: file.data for file in beside if file.data}
    cells = {
        file: beside[file] or with_pictures(_document_cells(file), file.name, readable)
        for file in list(beside)[:MAX_FILES_SHOWN]
    }
    renderer = Renderer([*notebook.all_cells, *(cell for each in cells.values() for cell in each)])
    # Plain text is drawn last, so that long logs and tables can't use up the room of a proof.
    in_turn = sorted(cells, key=lambda file: all(cell.kind == "raw" for cell in cells[file]))
    markup = {file: renderer.html(cells[file]) for file in in_turn}
    return [Preview(file, markup.get(file, Markup()), bool(beside[file])) for file in beside]


def files_html(notebook: SplitNotebook) -> Markup:
    """Return the previews, if there are any, for a page that can't link to the files."""
    found = previews(notebook)
    return Markup(render("handed_in.html", previews=found) if found else "")


def _document_cells(file: OtherFile) -> list[Cell]:
    """Return a picture or a text file as a cell, and nothing for any other format."""
    name, data = file.name.lower(), file.data
    if data is None or is_pdf(data):
        return []
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if name.endswith(".svg") or (b"\0" in data[:1024] and not is_utf16):
        picture = replace(picture_of(name, data), name="file")
        cell = Cell("markdown", "![Handed in beside the notebook](attachment:file)", (picture,))
        return [cell] if picture_address(picture) else []
    text = storable_text(decoded(data)).removeprefix("\ufeff")
    is_html = name.endswith((".html", ".htm"))
    if is_html and len(text) > MAX_CELL_LENGTH:  # an export, which opens with pages of styles
        return []
    is_markdown = is_html or name.endswith((".md", ".markdown", ".qmd", ".rmd"))
    return [markdown_cell(text) if is_markdown else Cell("raw", text)]
