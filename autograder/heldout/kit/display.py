"""Showing the kit's output: as HTML in Jupyter, and as plain text everywhere else.

Messages are put into the notebook's language here, as they become blocks.
"""

import html
import os
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from heldout.kit.language import current_catalogue, translated
from heldout.messages import authored, joined, say
from heldout.values.diff import Diff, Grid
from heldout.values.text import diff_fields, diff_text, padded, printable, translated_diff

# Badges are white on a dark colour. All else takes the theme's own colours, under a faint tint.
_GREEN, _RED, _AMBER, _GREY, _BLUE = "#1a7f37", "#c62828", "#9a6700", "#66707a", "#0969da"
_COLOURS: dict[str, str] = {
    **dict.fromkeys((say("PASSED"), say("RIGHT"), say("READY"), say("WRITTEN")), _GREEN),
    **dict.fromkeys((say("FAILED"), say("STOPPED"), say("NOT READY"), say("BLANK")), _RED),
    **dict.fromkeys((say("BLOCKED"), say("CAUTION"), say("NOT YET"), say("UNKNOWN")), _AMBER),
    **dict.fromkeys((say("RECORDED"), say("HINT")), _BLUE),
    say("WAITING"): _GREY,
}
# Without keep-all, a narrow column would break a Chinese label after every character.
_CELL = "padding:2px 1em 2px 0;text-align:left;vertical-align:baseline;border:0;word-break:keep-all"
_CODE = "margin:0;padding:0;background:none;color:inherit;white-space:pre-wrap"


@dataclass(frozen=True)
class Block:
    """One piece of output, both as plain text and as HTML."""

    text: str
    html: str


class Stopped(Exception):
    """An exception that ends a cell, and Run All, with a sentence in place of a traceback."""

    def _render_traceback_(self) -> list[str]:  # IPython looks for this name
        return [str(self)]


def stop(message: str) -> NoReturn:
    """End the cell with a message and no traceback. Outside IPython, end the program."""
    raise (Stopped if ipython_shell() else SystemExit)(translated(message)) from None


def ipython_shell() -> Any:
    """Return the running IPython shell, or None."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def validating() -> bool:
    """Return whether `nbgrader validate` is running the notebook."""
    return "NBGRADER_VALIDATING" in os.environ


def in_jupyter() -> bool:
    return hasattr(ipython_shell(), "kernel")


def show_bundle(bundle: dict[str, Any], metadata: dict[str, Any] | None = None) -> None:
    """Show one output, given in several formats, of which Jupyter picks the richest."""
    if in_jupyter() and not validating():
        sys.modules["IPython.display"].display(bundle, metadata=metadata, raw=True)
    else:
        show_text(bundle["text/plain"])


def show_text(text: str) -> None:
    """Print a message as plain text, in the notebook's language."""
    # A Windows pipe may have no way to write a Greek letter.
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(translated(text).encode(encoding, "backslashreplace").decode(encoding))


def show_block(block: Block) -> None:
    """Show a block under the cell."""
    show_bundle({"text/plain": block.text, "text/html": block.html})


def print_for_validator(block: Block, passed: bool) -> None:
    """Print a block for `nbgrader validate`, which fails a cell for any output on stderr.

    The lines are wrapped, since nbgrader cuts long ones short.
    """
    lines = [textwrap.fill(line, 82) for line in block.text.splitlines()]
    print(*lines, sep="\n", file=sys.stdout if passed else sys.stderr)


def show_markdown(word: str, text: str) -> None:
    """Show the verdict `word` and an author's Markdown, which may hold formulas."""
    text = translated(text)
    plain = f"{_translated_verdict(word)}  {text}"
    show_bundle({"text/plain": plain, "text/markdown": f"{badge(word)} {text}"})


def _translated_verdict(word: str) -> str:
    """Translate a verdict, which the kit identifies by its English word, such as PASSED."""
    return translated(authored(word))


def badge(word: str) -> str:
    """Return the HTML of the coloured label for a verdict, such as PASSED."""
    style = "color:#fff;padding:1px 7px;border-radius:4px;font-weight:bold;white-space:nowrap"
    name = _escaped(_translated_verdict(word))
    return f'<span style="background-color:{_COLOURS[word]};{style}">{name}</span>'


def card(word: str, headline: str, blocks: Sequence[Block] = ()) -> Block:
    """Return a box that has the verdict `word`, a headline, and `blocks` of details below."""
    first_line = printable(f"{_translated_verdict(word)}  {translated(headline)}")
    text = "\n".join([first_line, *(b.text for b in blocks if b.text)])
    details = "".join(f'<div style="margin-top:6px">{block.html}</div>' for block in blocks)
    style = (
        f"border-left:4px solid {_COLOURS[word]};padding:6px 10px;line-height:1.5;"
        "background-color:rgba(128,128,128,0.08)"
    )
    # The classes keep MathJax away from dollar signs in a student's text.
    language = html.escape(current_catalogue().language)  # a browser chooses its font by this
    opening = f'<div class="tex2jax_ignore mathjax_ignore" lang="{language}" style="{style}">'
    return Block(text, f"{opening}{badge(word)} {_escaped(headline)}{details}</div>")


def paragraph(text: str) -> Block:
    """Return a block that shows a message as ordinary text."""
    return Block(printable(translated(text)), _escaped(text))


def listing(caption: str, text: str) -> Block:
    """Return a block that shows code or printed output under a caption."""
    indented = textwrap.indent(translated(text), "    ")
    markup = f'{_escaped(caption)}<div style="margin-left:2em">{_preformatted(text)}</div>'
    return Block(printable(f"{translated(caption)}\n{indented}"), markup)


def folded_block(caption: str, blocks: Sequence[Block]) -> Block:
    """Return a block of details that open on a click. Its plain text is empty."""
    inside = "".join(f"<div>{block.html}</div>" for block in blocks)
    summary = f'<summary style="cursor:pointer">{_escaped(caption)}</summary>'
    return Block("", f"<details>{summary}{inside}</details>")


def checklist(rows: Sequence[tuple[str, str, str]]) -> Block:
    """Return a table in which each row has a verdict, a name and a remark."""
    about = say("{a}: {b}")
    lines = [
        padded(_translated_verdict(w), 10) + translated(joined(rest, about)) for w, *rest in rows
    ]
    cells = [[badge(word), _escaped(name), _escaped(remark)] for word, name, remark in rows]
    return Block(printable("\n".join(lines)), _html_table(cells))


def diff_block(diff: Diff) -> Block:
    """Return a block that shows a failed case: its input, and the expected and actual results."""
    rows = [
        [_escaped(label), _preformatted(text)]
        for label, text in diff_fields(diff, current_catalogue())
    ]
    if grid := translated_diff(diff, current_catalogue()).grid:
        rows.append([_escaped(say("entries")), _grid_html(grid)])
    heading = _escaped(say("{a}: {b}", a=diff.call, b=diff.message))
    return Block(diff_text(diff, current_catalogue()), f"<b>{heading}</b>{_html_table(rows)}")


def _grid_html(grid: Grid) -> str:
    """Return an HTML table of a result's entries, with the wrong ones highlighted."""
    rows = [["", *map(_escaped, grid.columns)]] if any(grid.columns) else []
    for name, expected, got, wrong in zip(grid.rows, grid.expected, grid.got, grid.wrong):
        rows.append([_escaped(name), *map(_entry_html, expected, got, wrong)])
    return _html_table(rows) + (grid.note and _escaped(say("Showing {part}.", part=grid.note)))


def _entry_html(expected: str, got: str, wrong: bool) -> str:
    """Return one entry as HTML. A wrong one is highlighted, with the expected value beside it."""
    tint = "background-color:rgba(220,50,50,0.25);padding:1px 4px"
    beside = _escaped(say(" (expected {value})", value=expected))
    return f'<span style="{tint}"><b>{got}</b>{beside}</span>' if wrong else got


def _html_table(rows: Sequence[Sequence[str]]) -> str:
    """Return rows of HTML cells as a table, without Jupyter's usual stripes and centring."""
    cells = ("".join(f'<td style="{_CELL}">{cell}</td>' for cell in row) for row in rows)
    body = "".join(f'<tr style="background:none">{row}</tr>' for row in cells)
    return f'<table style="margin:0;font-size:inherit;table-layout:auto">{body}</table>'


def _preformatted(text: str) -> str:
    return f'<pre style="{_CODE}">{_escaped(text)}</pre>'


def _escaped(text: str) -> str:
    """Translate text, and make it safe to put into HTML."""
    return html.escape(printable(translated(text)))
