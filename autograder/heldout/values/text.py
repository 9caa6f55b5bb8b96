"""A diff as plain text, for notebooks, terminals and test logs."""

import re
import unicodedata
from collections.abc import Sequence

from heldout.values.diff import Diff, Grid

# Control codes and text-direction overrides would let a student's text redraw a terminal.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with everything that a terminal would obey spelled out. Keeps tabs and newlines."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def text_width(text: str) -> int:
    """In columns of a terminal, where a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - text_width(text))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(text_width, column)) for column in zip(*rows)]
    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def diff_fields(diff: Diff) -> list[tuple[str, str]]:
    """The labelled lines of a diff. The input's lines can be pasted into a cell."""
    fields = [("input", "\n".join(f"{name} = {value}" for name, value in diff.inputs) or "(none)")]
    fields.append(("code", diff.setup))
    if diff.missing or diff.extra:
        fields += [("missing", ", ".join(diff.missing)), ("extra", ", ".join(diff.extra))]
    elif not (diff.grid and diff.grid.is_table):
        fields += [("expected", diff.expected), ("got", diff.got)]
    fields += [("tolerance", diff.tolerance), ("note", diff.pattern)]
    return [(label, text) for label, text in fields if text]


def diff_text(diff: Diff) -> str:
    lines = [f"{diff.call}: {diff.message}"]
    for label, text in diff_fields(diff):
        lines.append(f"  {label:<10}" + text.replace("\n", "\n" + " " * 12))
    if diff.grid:
        lines += [f"    {line}" for line in _grid_lines(diff.grid)]
    for number, line in enumerate(diff.code.splitlines(), 1):
        lines.append(f"  {'-->' if number == diff.line else '   '} {line}")
    return printable("\n".join(lines))


def _grid_lines(grid: Grid) -> list[str]:
    rows = [["", *(name or "got" for name in grid.columns)]]
    for name, expected, got, wrong in zip(grid.rows, grid.expected, grid.got, grid.wrong):
        cells = [f"*{g} (expected {e})" if w else f" {g}" for e, g, w in zip(expected, got, wrong)]
        rows.append([name, *cells])
    return [*aligned(rows), "* differs" + (f"; showing {grid.note}" if grid.note else "")]
