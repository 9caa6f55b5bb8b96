"""Plotting an experiment table's expected values against the student's, as an inline SVG."""

import math

from markupsafe import Markup

from heldout.values.diff import Grid
from heldout.views.page import render

_LEFT, _TOP, _SIDE = 62, 8, 150  # the frame that plot.html draws
# Values that span more powers of ten than this get log axes, or they would crowd into a corner.
_LOG_SPAN = 3


def parity_plot(grid: Grid) -> Markup:
    """Plot right entries as dots on the diagonal, and wrong ones as crosses.

    The plot is empty unless there are two different finite values.
    """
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
        """Return a value's distance along an axis, in the SVG's units."""
        a, b, x = (math.log(v) if log else v for v in (low, high, value))
        # The values are halved so that the span of two huge values cannot overflow.
        return 6 + (_SIDE - 12) * ((x / 2 - a / 2) / (b / 2 - a / 2 or 1))

    bottom = _TOP + _SIDE
    dots, crosses = "", ""
    for expected, got, wrong in points:
        at = f"M{_LEFT + place(expected):.1f} {bottom - place(got):.1f}"
        dots += "" if wrong else f"{at}h0"
        crosses += f"{at}m-3-3l6 6m0-6l-6 6" if wrong else ""
    ends = {"low": f"{low:.3g}", "high": f"{high:.3g}"}
    return Markup(render("plot.html", dots=dots, crosses=crosses, log=log, **ends))
