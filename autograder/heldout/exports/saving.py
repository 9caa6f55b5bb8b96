"""Writing a sheet back with some cells changed, and all else as it was."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from heldout.errors import UserError
from heldout.students.sheets import Sheet
from heldout.text import encoding_of, printable_line


@dataclass
class Edits:
    """The cells to change in one column of one sheet. Rows are counted as in `Sheet.rows`."""

    sheet: Sheet
    column: int
    cells: dict[int, str] = field(default_factory=dict)


def edited_csv(data: bytes, edits: Edits) -> bytes:
    """Return a CSV file with only the edited cells changed.

    Its quotes, line ends and encoding are all kept.
    """
    # Python's "utf-16" would write the byte order of this machine.
    encoding = "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else encoding_of(data)
    try:
        text = data.decode(encoding, "surrogateescape")
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
        _edit_lines(lines, edits)
        return "".join(lines).encode(encoding, "surrogateescape")
    except UnicodeError:
        raise UserError(f"the sheet can't be written as {encoding}; save it as UTF-8") from None


def _edit_lines(lines: list[str], edits: Edits) -> None:
    """Apply `edits` in place to the lines of a CSV file."""
    starts = [line - 1 for line in edits.sheet.lines] + [len(lines)]
    # From the bottom, so that a row of several lines moves none that is still to be edited.
    for row, value in sorted(edits.cells.items(), reverse=True):
        span = slice(starts[row], starts[row + 1])
        lines[span] = [_with_cell("".join(lines[span]), edits.sheet.delimiter, edits.column, value)]


def _with_cell(row: str, delimiter: str, column: int, value: str) -> str:
    """Replace one cell in a row's text. The csv module would rewrite the whole row's quoting."""
    body, separator = row.rstrip("\r\n"), re.escape(delimiter)
    cells = re.findall(rf'((?: *"(?:[^"]|"")*")?[^{separator}]*){separator}', body + delimiter)
    all_quoted = all(cell.endswith('"') for cell in cells)
    cells += [""] * (column + 1 - len(cells))
    if all_quoted or cells[column].endswith('"') or delimiter in value or '"' in value:
        value = '"' + value.replace('"', '""') + '"'
    cells[column] = value
    return delimiter.join(cells) + row[len(body) :]


def new_csv(rows: Iterable[Sequence[str]], encoding: str) -> bytes:
    """Return `rows` as the bytes of a CSV file."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook_suffix(name: str) -> str:
    """Return the suffix for a filled copy of a workbook. Macros need their own kind of file."""
    return ".xlsm" if name.lower().endswith(".xlsm") else ".xlsx"


def edited_workbook(data: bytes, name: str, all_edits: Iterable[Edits]) -> bytes:
    """Return a workbook with the edits made. A formula or a merged cell is never overwritten."""
    book = _open_workbook(data, name)
    for edits in all_edits:
        tab = book[edits.sheet.tab]
        for row, text in edits.cells.items():
            cell = tab.cell(row + 1, edits.sheet.left + edits.column + 1)
            if cell.data_type == "f" or cell.coordinate in tab.merged_cells:
                raise UserError(
                    f"cell {cell.coordinate} of {tab.title} holds a formula or is merged; "
                    "name another column"
                )
            is_points = row != edits.sheet.header and re.fullmatch(r"[\d.]+", text)
            set_cell(cell, float(text) if is_points else text)
    return workbook_bytes(book)


def _open_workbook(data: bytes, name: str) -> Any:
    """Open a workbook for editing. An .xls or .ods is copied into a new one, values only."""
    import openpyxl
    from python_calamine import CalamineWorkbook

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if data.startswith(b"PK") and b"xl/workbook.xml" in data:
            has_macros = workbook_suffix(name) == ".xlsm"
            try:
                return openpyxl.load_workbook(io.BytesIO(data), keep_vba=has_macros, rich_text=True)
            except Exception:  # it has no error of its own for a file that it can't read
                raise UserError(f"{name} can't be copied; save it again, or as CSV") from None
        old = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tabs = {tab: old.get_sheet_by_name(tab) for tab in old.sheet_names}
        return new_workbook({t: s.to_python(skip_empty_area=False) for t, s in tabs.items()})


def new_workbook(tabs: dict[str, Sequence[Sequence[object]]]) -> Any:
    """Return an openpyxl workbook with a tab for each title and its rows."""
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        for row, values in enumerate(rows, 1):
            for column, value in enumerate(values, 1):
                if value not in ("", None):
                    set_cell(tab.cell(row, column), value)
    return book


def set_cell(cell: Any, value: object) -> None:
    """Set a cell's value. Text keeps its leading zeros, and never becomes a formula."""
    if isinstance(value, str):
        cell.value = "\n".join(printable_line(line, 32_767) for line in value.split("\n"))
        cell.data_type = "s"
        if value.isdigit() or value.startswith(("=", "+", "-", "@")):
            cell.number_format = "@"  # even after someone edits the cell
    else:
        cell.value = value


def workbook_bytes(book: Any) -> bytes:
    """Return an openpyxl workbook as the bytes of a file."""
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
