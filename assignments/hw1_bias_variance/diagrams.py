"""The diagrams of assignment 1."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from heldout.kit import diagram, say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram(size=(8, 2.3))
def at_one_input(figure: Figure) -> None:
    """Predictions scatter around their average, and that average is away from the truth."""
    rng, axes = np.random.RandomState(0), figure.subplots()
    scatter = rng.normal(size=40)
    scatter = (scatter - scatter.mean()) / scatter.std()
    axes.plot(4 + scatter, rng.uniform(-0.2, 0.2, size=40), "o", alpha=0.6)
    axes.vlines(0, -0.6, 0.85, color="k", linestyle="--")
    axes.vlines(4, -0.6, 0.85, color="C1")
    axes.text(0, 0.95, say("truth $f(x)$"), ha="center")
    axes.text(4, 0.95, say(r"average prediction $\bar f(x)$"), ha="center", color="C1")
    axes.text(6.3, 0, say("one dot for each\ntraining set"), va="center", color="C0")
    for start, end, height, label in ((0, 4, 0.45, say("bias")), (4, 5, -0.5, "")):
        axes.annotate("", (end, height), (start, height), arrowprops={"arrowstyle": "<->"})
        axes.text((start + end) / 2, height + 0.07, label, ha="center")
    axes.text(5.1, -0.5, say("standard deviation = √variance"), va="center")
    axes.set(xlim=(-0.8, 8.3), ylim=(-0.8, 1.25), xticks=[], yticks=[])
    axes.set_xlabel(say("value predicted at one input x"))
    axes.spines["left"].set_visible(False)


@diagram(size=(8, 2.8))
def right_triangle(figure: Figure) -> None:
    """The truth, the best model in the class and the fit form a right triangle."""
    axes = figure.subplots()
    axes.fill([-2.5, 6, 8, -0.5], [-1, -1, 0.8, 0.8], color="grey", alpha=0.15)
    axes.plot([0, 0], [0, 2.6], color="C1", linewidth=2.5)
    axes.plot([0, 4.5], [0, 0], color="C0", linewidth=2.5)
    axes.plot([0, 4.5], [2.6, 0], "k--")
    axes.plot([0, 0.3, 0.3], [0.3, 0.3, 0], "k", linewidth=1)
    axes.plot([0, 0, 4.5], [2.6, 0, 0], "ko", markersize=7)
    axes.text(0.2, 2.7, say("truth $f$"))
    axes.text(-0.1, -0.45, say(r"best model $h^\star$"), ha="center")
    axes.text(4.7, 0, say(r"your fit $\hat h$"), va="center")
    axes.text(-0.15, 1.5, say("approximation"), ha="right", color="C1")
    axes.text(2.4, -0.4, say("estimation"), ha="center", color="C0")
    axes.text(2.4, 1.45, say("total"))
    axes.text(5.9, -0.85, say("all models in the class"), ha="right", style="italic")
    axes.set(aspect="equal", ylim=(-1.1, 3.1))
    axes.axis("off")
