"""The diagrams of assignment 2."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heldout.kit import diagram, say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram(size=(8, 4.2))
def row_and_null_space(figure: Figure) -> None:
    """The exact fits form a line parallel to the null space. The shortest is in the row space."""
    axes = figure.subplots()
    axes.axline(
        (0, 0), (1, 2), color="C0", linewidth=1, label=say("row space: multiples of (1, 2)")
    )
    axes.axline((0, 0), (2, -1), color="C1", linestyle="--", label=say("null space: Φθ = 0"))
    axes.axline(
        (1, 2), (5, 0), color="C2", linewidth=5, alpha=0.35, label=say("exact fits: Φθ = 5")
    )
    for start, end, colour in (((0, 0), (1, 2), "C0"), ((1, 2), (4, 0.5), "C1")):
        axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 2})
    axes.annotate("", (4, 0.5), (0, 0), arrowprops={"arrowstyle": "-|>", "color": "k"})
    axes.plot([0.87, 1.13, 1.26], [1.74, 1.61, 1.87], "k", linewidth=1)
    axes.plot(1, 2, "k*", markersize=12, label=say("minimum-norm fit"))
    axes.text(4.1, 0.65, say("an exact fit θ"))
    axes.text(0.35, 1, say("its row-space\npart"), ha="right", color="C0")
    axes.text(2.5, 1.45, say("its null-space part"), color="C1")
    axes.set(xlabel="$θ_1$", ylabel="$θ_2$", xlim=(-1.6, 5.8), ylim=(-1.5, 3.3), aspect="equal")
    axes.legend(loc="upper right")
