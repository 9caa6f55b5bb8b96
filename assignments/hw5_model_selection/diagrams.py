"""The diagrams of assignment 5. They use none of your functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from heldout.kit import diagram, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_rounds(axes: Axes, rounds: list[str], held: str, color: str) -> None:
    """A strip of k blocks for each of k rounds, with another block held out in each."""
    k = len(rounds)
    for fold in range(k):
        colors = [color if block == fold else "0.85" for block in range(k)]
        axes.barh(fold, 0.95, 0.8, left=np.arange(k), color=colors)
        for block in range(k) if k <= 5 else [fold]:
            text, ink = (held, "white") if block == fold else (say("fit"), "black")
            axes.text(block + 0.475, fold, text, color=ink, ha="center", va="center", size="small")
    axes.set_yticks(range(k), rounds)
    axes.set(xticks=[], xlim=(0, k), ylim=(k - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(False)


@diagram(size=(8, 2.8))
def k_folds(figure: Figure, *, k: int = 5) -> None:
    """In each of k rounds, one fold is scored by a model fitted to all the other folds."""
    axes = figure.subplots()
    draw_rounds(axes, [say("round {i}", i=i) for i in range(k)], say("score"), "C1")
    for fold in range(k):
        axes.text(k, fold, say("→ error {fold}", fold=fold), va="center")
    axes.set_xticks(np.arange(k) + 0.475, [say("fold {fold}", fold=fold) for fold in range(k)])
    axes.set_title(say("{k}-fold CV: each fit uses {share:.0%} of the rows", k=k, share=1 - 1 / k))


@diagram
def nested_folds(figure: Figure) -> None:
    """The inner folds divide only the training rows of an outer round, and never its test fold."""
    outer, inner = figure.subplots(1, 2, width_ratios=[4, 3], gridspec_kw={"wspace": 0.12})
    draw_rounds(outer, [say("outer {i}", i=i) for i in range(4)], say("test"), "C1")
    outer.barh(3, 3.01, 0.92, left=-0.03, fill=False, edgecolor="C0", linewidth=2, clip_on=False)
    outer.set_title(say("Outer loop: score the whole procedure"))
    outer.set_xlabel(
        say("3. Score that model on the test fold.\n4. Average over the outer rounds.")
    )
    draw_rounds(inner, [say("inner {i}", i=i) for i in range(3)], say("compare"), "C0")
    inner.barh(1, 3.05, 2.96, left=-0.05, fill=False, edgecolor="C0", linewidth=2, clip_on=False)
    inner.tick_params(pad=8)
    inner.set_title(say("Inner loop: only the rows in the frame"))
    inner.set_xlabel(say("1. Choose a candidate by CV.\n2. Refit it to all rows in the frame."))


@diagram
def leaving_one_out(figure: Figure, *, place: float = 8) -> None:
    """A far point pulls the line towards itself, so its training residual is misleadingly small."""
    axes = figure.subplots()
    x, y = np.array([0, 1, 2, 3, 4, place]), np.array([1.2, 0.8, 1.7, 1.4, 2.1, 4 + place / 5])
    everything, without = np.polyfit(x, y, 1), np.polyfit(x[:-1], y[:-1], 1)
    ends, fitted, left_out = [-0.5, 11], np.polyval(everything, place), np.polyval(without, place)
    axes.plot(x, y, "ko")
    axes.plot(ends, np.polyval(everything, ends), color="C0", label=say("fit to all rows"))
    axes.plot(ends, np.polyval(without, ends), "--", color="C1", label=say("fit without row i"))
    axes.plot([place, place], [left_out, y[-1]], ":", color="grey")
    marks = [("$y_i$", y[-1], "k", 6), (r"$\hat y_i$", fitted, "C0", -9)]
    for name, height, color, lift in [*marks, (r"$\tilde y_i$", left_out, "C1", -14)]:
        axes.plot(place, height, "o", color=color, markersize=7)
        axes.annotate(name, (place, height), (7, lift), textcoords="offset points", color=color)
    title = say(
        "Training residual {training:.2f}, leave-one-out residual {left_out:.2f}",
        training=y[-1] - fitted,
        left_out=y[-1] - left_out,
    )
    axes.set_title(title)
    axes.set(xlabel="x", ylabel="y", xlim=ends, ylim=(0, 7))
    axes.legend(loc="upper left")


@diagram(size=(6, 3))
def jensen(figure: Figure) -> None:
    """The straight line between two points of a convex curve lies above the curve."""
    axes, w = figure.subplots(), np.linspace(-1.5, 3.3)
    axes.plot(w, w**2, label="g(w) = w²")
    axes.plot([-1, 3], [1, 9], "o--", color="grey", label=say("W is −1 or 3, equally often"))
    axes.plot(1, 5, "s", color="C1", markersize=8, label=say("mean of g(W) = 5"))
    axes.plot(1, 1, "D", color="C2", markersize=7, label=say("g(mean of W) = 1"))
    axes.set(xlabel="w", ylabel="g(w)")
    axes.legend(loc="upper left")
