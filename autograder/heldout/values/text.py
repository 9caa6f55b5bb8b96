"""Showing a diff as plain text, for notebooks, terminals and test logs."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from heldout.messages import UNTRANSLATED, Catalogue, authored, clauses, say
from heldout.values.diff import Diff, Grid

# Control codes and text-direction overrides would let a student's text redraw a terminal.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape the control characters that a terminal would obey. Tabs and newlines are kept."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def text_width(text: str) -> int:
    """Return a text's width in columns of a terminal, where a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def padded(text: str, width: int) -> str:
    """Return `text` with spaces added to fill `width` columns of a terminal."""
    return text + " " * (width - text_width(text))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a line of text for each row, with the cells lined up in columns."""
    widths = [max(map(text_width, column)) for column in zip(*rows)]
    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def translated_diff(diff: Diff, catalogue: Catalogue) -> Diff:
    """Return a diff with all of its words in the catalogue's language."""
    if not catalogue.entries:
        return diff
    translate, grid = catalogue.translate, diff.grid
    return replace(
        diff,
        inputs=[(name, translate(value)) for name, value in diff.inputs],
        message=translate(diff.message),
        expected=translate(diff.expected),
        got=translate(diff.got),
        tolerance=translate(diff.tolerance),
        pattern=translate(diff.pattern),
        missing=list(map(translate, diff.missing)),
        extra=list(map(translate, diff.extra)),
        grid=grid and _translated_grid(grid, catalogue),
    )


def _translated_grid(grid: Grid, catalogue: Catalogue) -> Grid:
    rows, columns = (
        [catalogue.translate(authored(label)) for label in labels]
        for labels in (grid.rows, grid.columns)
    )
    return replace(grid, rows=rows, columns=columns, note=catalogue.translate(grid.note))


def diff_fields(diff: Diff, catalogue: Catalogue = UNTRANSLATED) -> list[tuple[str, str]]:
    """Return a diff's fields as pairs of label and text. The input can be pasted into a cell."""
    diff = translated_diff(diff, catalogue)
    inputs = "\n".join(f"{name} = {value}" for name, value in diff.inputs)
    fields = [(say("input"), inputs or say("(none)")), (say("code"), diff.setup)]
    if diff.missing or diff.extra:
        fields += [(say("missing"), ", ".join(diff.missing)), (say("extra"), ", ".join(diff.extra))]
    elif not (diff.grid and diff.grid.is_table):
        fields += [(say("expected"), diff.expected), (say("got"), diff.got)]
    fields += [(say("tolerance"), diff.tolerance), (say("note"), diff.pattern)]
    translate = catalogue.translate
    return [(translate(label), translate(text)) for label, text in fields if text]


def diff_text(diff: Diff, catalogue: Catalogue = UNTRANSLATED) -> str:
    """Return a whole diff as translated lines of text that are safe to print in a terminal."""
    lines = [catalogue.translate(say("{a}: {b}", a=diff.call, b=diff.message))]
    for label, text in diff_fields(diff, catalogue):
        lines.append(f"  {padded(label, 9)} " + text.replace("\n", "\n" + " " * 12))
    if diff.grid:
        lines += [f"    {line}" for line in _grid_lines(diff.grid, catalogue)]
    for number, line in enumerate(diff.code.splitlines(), 1):
        lines.append(f"  {'-->' if number == diff.line else '   '} {line}")
    return printable("\n".join(lines))


def _grid_lines(grid: Grid, catalogue: Catalogue) -> list[str]:
    """Return a result's entries as lines of text, with a star on each wrong one."""
    grid, translate = _translated_grid(grid, catalogue), catalogue.translate
    rows = [["", *(name or translate(say("got")) for name in grid.columns)]]
    for name, *entries in zip(grid.rows, grid.expected, grid.got, grid.wrong):
        cells = [
            f"*{got}" + translate(say(" (expected {value})", value=expected))
            if wrong
            else f" {got}"
            for expected, got, wrong in zip(*entries)
        ]
        rows.append([name, *cells])
    legend = clauses([say("* differs"), grid.note and say("showing {part}", part=grid.note)])
    return [*aligned(rows), translate(legend)]
