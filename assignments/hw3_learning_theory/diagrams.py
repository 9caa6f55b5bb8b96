"""The diagrams of assignment 3."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from heldout.kit import diagram, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_direction(axes: Axes, angle: float) -> None:
    """Four points, and a line of this direction at each stop between two of them."""
    points = np.array([[-2, 0], [2, 0], [-0.5, 2], [1, -2]])
    turn = np.radians(angle)
    normal = np.array([-np.sin(turn), np.cos(turn)])
    heights = (points @ normal).round(9)
    levels = np.unique(heights)
    for stop in (levels[1:] + levels[:-1]) / 2:
        start = stop * normal
        axes.axline(tuple(start), (start[0] + normal[1], start[1] - normal[0]), linestyle="--")
    for name, point in zip("ABCD", points):
        circle = {"boxstyle": "circle,pad=0.2", "facecolor": "white"}
        axes.text(point[0], point[1], name, ha="center", va="center", bbox=circle)
    order = ", ".join(" = ".join(np.array(list("ABCD"))[heights == level]) for level in levels)
    axes.set(
        xlabel=say("order: {order}", order=order),
        xlim=(-3, 3),
        ylim=(-2.7, 2.7),
        xticks=[],
        yticks=[],
    )
    axes.set_aspect("equal")
    axes.spines[:].set(visible=True, color="lightgrey")


@diagram(size=(8, 2.9))
def turning_line(figure: Figure) -> None:
    """As a line turns past the direction from A to B, those two points swap places in the order."""
    moments = {say("just before"): -12, say("parallel to AB"): 0, say("just after"): 12}
    for axes, (title, angle) in zip(figure.subplots(1, 3), moments.items()):
        draw_direction(axes, angle)
        axes.plot([-2, 2], [0, 0], color="C1")  # the segment from A to B
        axes.set_title(title)


@diagram(size=(8, 2.9))
def any_direction(figure: Figure, *, angle: float = 35) -> None:
    """Parallel lines between four points, and the order in which a sliding line meets them."""
    axes = figure.subplots()
    draw_direction(axes, angle)
    axes.set_title(say("lines at {angle}°", angle=angle))
