"""The diagrams of assignment 4. They use none of your functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from assignments.hw4_regularization.lab import UNLUCKY_SAMPLE, standardized, stored_houses
from heldout.kit import diagram, say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram
def strong_and_weak(figure: Figure) -> None:
    """Houses spread along one diagonal, and ridge moves both coefficients towards that diagonal."""
    left, right = figure.subplots(1, 2)
    X, _ = stored_houses(UNLUCKY_SAMPLE)
    left.plot(*standardized(X, X).T, ".", color="grey", alpha=0.5)
    for tip, name, color in (((1.9, 1.9), say("strong"), "C2"), ((0.9, -0.9), say("weak"), "C3")):
        left.annotate("", tip, (0, 0), arrowprops={"color": color, "width": 1.5, "headwidth": 8})
        left.annotate(name, tip, (3, 0), textcoords="offset points", va="top")
    left.set(
        xlabel=say("area"), ylabel=say("bedrooms"), title=say("The standardized houses"), aspect=1
    )
    left.set(xlim=(-2.3, 3), ylim=(-2.3, 2.5))

    correlation, truth, lams = np.array([[1, 0.9], [0.9, 1]]), [111, 15], [0, 0.03, 0.1, 1, 10]
    path = {
        lam: np.linalg.solve(correlation + lam * np.eye(2), correlation @ truth)
        for lam in sorted({*lams, *np.geomspace(0.001, 1000, 80)})
    }
    right.axline((0, 0), slope=1, color="C2", linestyle=":", label=say("the strong direction"))
    right.plot(*np.transpose(list(path.values())), color="C0", label=say("ridge, on average"))
    for lam in lams:
        right.plot(*path[lam], "o", color="C0" if lam else "k")
        name, shift = f"λ = {lam:g}" if lam else say("truth"), (6, 2) if lam < 1 else (6, -9)
        right.annotate(name, path[lam], shift, textcoords="offset points")
    right.set(xlabel=say("coefficient of area"), ylabel=say("coefficient of bedrooms"), aspect=1)
    right.set(xlim=(0, 140), ylim=(0, 130), title=say("The coefficients as λ grows"))
    right.legend(loc="upper left")


@diagram(size=(8, 3.9))
def circle_and_diamond(figure: Figure, *, lam: float = 0.8) -> None:
    """A contour of the loss touches the circle of ridge and the diamond of the lasso."""
    first, second = np.meshgrid(np.arange(-300, 341) / 100, np.arange(-260, 261) / 100)
    dx, dy = first - 2, second - 0.5
    loss = (dx**2 + 0.6 * dx * dy + dy**2) / 2
    penalties = {
        say("ridge"): (first**2 + second**2) / 2,
        say("lasso"): np.abs(first) + np.abs(second),
    }
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (name, penalty), color in zip(panels, penalties.items(), ("C0", "C1")):
        best = np.unravel_index(np.argmin(loss + lam * penalty), loss.shape)  # try every point
        axes.contourf(first, second, penalty, [-1, penalty[best] + 1e-9], colors=color, alpha=0.35)
        axes.contour(first, second, loss, [0.1, 0.5, 1.5, 3], colors="0.8", linewidths=0.8)
        axes.contour(first, second, loss, [loss[best] + 1e-9], colors="k", linewidths=1.2)
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.plot(2, 0.5, "k+", markersize=9, label=say("least squares"))
        axes.plot(first[best], second[best], "o", color=color, mec="k", ms=8, label=name)
        axes.set(title=f"λ = {lam:g}: θ = ({first[best]:g}, {second[best]:g})", xlabel="θ₁")
        axes.set_aspect(1)
        axes.grid(False)
        axes.legend(loc="upper left")
    panels[0].set_ylabel("θ₂")
