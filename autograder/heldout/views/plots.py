"""A table's expected values against those that came back, as a small inline SVG."""

import math

from markupsafe import Markup

from heldout.values.diff import Grid
from heldout.views.markup import join, tag

_LEFT, _TOP, _SIDE = 62, 8, 150
# Powers of ten. Values that span more would crowd into a corner of linear axes.
_LOG_SPAN = 3


def parity_plot(grid: Grid) -> Markup:
    """A right entry is a dot on the diagonal, a wrong one a cross. Not drawn if none is finite."""
    entries = [
        (float(expected), float(got), wrong)
        for row in zip(grid.expected, grid.got, grid.wrong)
        for expected, got, wrong in zip(*row)
    ]
    points = [entry for entry in entries if math.isfinite(entry[0]) and math.isfinite(entry[1])]
    values = [value for point in points for value in point[:2]]
    if not values or min(values) == max(values):
        return Markup()
    low, high = min(values), max(values)
    log = low > 0 and high > low * 10**_LOG_SPAN

    def place(value: float) -> float:
        a, b, x = (math.log(v) if log else v for v in (low, high, value))
        # Halves, so that the span of two huge values cannot overflow.
        return 6 + (_SIDE - 12) * ((x / 2 - a / 2) / (b / 2 - a / 2 or 1))

    right, bottom = _LEFT + _SIDE, _TOP + _SIDE
    dots, crosses = "", ""
    for expected, got, wrong in points:
        at = f"M{_LEFT + place(expected):.1f} {bottom - place(got):.1f}"
        dots += "" if wrong else f"{at}h0"
        crosses += f"{at}m-3-3l6 6m0-6l-6 6" if wrong else ""
    frame = f"M{_LEFT} {_TOP}V{bottom}H{right}M{_LEFT} {bottom}L{right} {_TOP}"
    return tag(
        "svg",
        tag("path", d=frame, fill="none", stroke="#8a919c"),
        tag("path", d=dots, stroke="#2563a8", stroke_width="5", stroke_linecap="round"),
        tag("path", d=crosses, stroke="#c8341f", stroke_width="1.6"),
        _labels(f"{low:.3g}", f"{high:.3g}", log),
        width=str(right + 8),
        height=str(bottom + 32),
        font_size="11",
        fill="currentColor",
        role="img",
        aria_label="Expected against got: dots on the diagonal agree, and crosses differ",
    )


def _labels(low: str, high: str, log: bool) -> Markup:
    """In this order they read as a sentence, where a sanitiser keeps only the text."""

    def label(text: str, x: int, y: int, side: str = "end") -> Markup:
        return tag("text", text, x=str(x), y=str(y), text_anchor=side)

    bottom = _TOP + _SIDE
    return join(
        tag("desc", "A plot of "),
        label("got", _LEFT - 4, _TOP + _SIDE // 2 + 4),
        tag("desc", ", from "),
        label(low, _LEFT - 4, bottom - 2),
        tag("desc", " to "),
        label(high, _LEFT - 4, _TOP + 10),
        tag("desc", ", against "),
        label("expected" + " (log axes)" * log, _LEFT + _SIDE // 2, bottom + 27, "middle"),
        tag("desc", ", from "),
        label(low, _LEFT, bottom + 13, "start"),
        tag("desc", " to "),
        label(high, _LEFT + _SIDE, bottom + 13),
    )
