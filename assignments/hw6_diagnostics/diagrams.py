"""The diagrams of assignment 6. They use none of your functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from heldout.kit import diagram, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text


def draw_box(axes: Axes, place: tuple[float, float], text: str, color: str = "0.9") -> Text:
    box = {"boxstyle": "round,pad=0.45", "facecolor": color, "edgecolor": "0.3"}
    return axes.text(*place, text, ha="center", va="center", bbox=box, zorder=3)


def draw_arrow(axes: Axes, start: Text, end: Text, label: str = "", line: str = "-") -> None:
    ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    arrow = {"arrowstyle": "-|>", "color": "0.2", "linestyle": line, **ends}
    axes.annotate("", end.get_position(), start.get_position(), arrowprops=arrow, zorder=4)
    x, y = np.mean([start.get_position(), end.get_position()], axis=0)
    axes.annotate(label, (x, y), (10, 0), textcoords="offset points", va="center", size="small")


@diagram(size=(8, 2.6))
def two_components(figure: Figure) -> None:
    """Two noisy components feed one classifier. Error analysis gives it a true value instead."""
    axes = figure.subplots()
    axes.set(xlim=(0, 10), ylim=(-1.6, 2.4))
    axes.set_axis_off()
    classifier = draw_box(axes, (6.6, 0), say("logistic\nregression"))
    draw_arrow(axes, classifier, draw_box(axes, (9, 0), say("predicted\nlabel"), "white"))
    for name, height in (("u", 0.9), ("v", -0.9)):
        truth = draw_box(axes, (0.8, height), say("true {name}", name=name), "white")
        component = draw_box(
            axes,
            (3.4, height),
            say("component {component}\n{name} + noise", component=name.upper(), name=name),
        )
        draw_arrow(axes, truth, component)
        draw_arrow(axes, component, classifier)
    axes.plot([0.8, 0.8, 6.6], [0.9, 1.9, 1.9], "--", color="C1")
    axes.annotate("", (6.6, 0.55), (6.6, 1.9), arrowprops={"arrowstyle": "-|>", "color": "C1"})
    axes.text(
        3.7, 2.05, say("error analysis of U: use the true u, and refit"), color="C1", ha="center"
    )


@diagram(size=(8, 3))
def two_ablations(figure: Figure) -> None:
    """Alone, a removal is compared with the full system; in order, with the step before."""
    alone, in_order = figure.subplots(1, 2)
    full = draw_box(alone, (1, 3), "P  Q  R")
    for place, (gone, left) in enumerate((("P", "Q  R"), ("Q", "P  R"), ("R", "P  Q"))):
        draw_arrow(alone, full, draw_box(alone, (place, 1), left, "white"), f"− {gone}")
    last = draw_box(in_order, (1, 3), "P  Q  R")
    for height, gone, left in (
        (2, "P", "Q  R"),
        (1, "Q", "R"),
        (0, "R", say("the intercept alone")),
    ):
        step = draw_box(in_order, (1, height), left, "white")
        draw_arrow(in_order, last, step, f"− {gone}")
        last = step
    for axes, title in ((alone, say("Each group alone")), (in_order, say("The groups in order"))):
        axes.set(xlim=(-0.5, 2.5), ylim=(-0.4, 3.4), title=title)
        axes.set_axis_off()
