"""The diagrams of assignment 0."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from assignments.hw0_six_methods.lab import draw_data, make_data
from heldout.kit import diagram, say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram(size=(8, 2.8))
def the_data(figure: Figure) -> None:
    """Fifty noisy points around a sine wave, used in turn for training and for testing."""
    axes = figure.subplots()
    draw_data(axes, make_data(), size=5)
    axes.set(xlabel="x", ylabel="y")
    figure.legend(loc="outside right center")


@diagram(size=(8, 2.6))
def who_counts(figure: Figure) -> None:
    """5-NN counts five points equally. The kernel counts every point, and near ones more."""
    x, query = make_data().x_train, 1.2
    left, right = figure.subplots(1, 2, sharey=True)
    nearest_five = np.abs(x - query) < 0.6
    for axes, counts in ((left, nearest_five), (right, np.exp(-2 * (x - query) ** 2))):
        axes.axvline(query, color="C1", linestyle="--", label=say("query"))
        axes.stem(x, counts / counts.sum(), basefmt=" ", label=say("training point"))
        axes.set(xlabel="x")
    left.set(title=say("5 nearest neighbours"), ylabel=say("share of the average"))
    right.set(title=say("Gaussian kernel, h = 0.5"))
    left.legend(loc="upper left")


@diagram(size=(8, 2.3))
def two_ways_to_choose(figure: Figure) -> None:
    """Peeking chooses λ on the test points. Holding out chooses it on 8 training points."""
    ways = {
        say("holding out"): [
            (17, say("fit"), "C0"),
            (8, say("choose λ"), "C1"),
            (25, say("report"), "C2"),
        ],
        say("peeking"): [(25, say("fit"), "C0"), (25, say("choose λ, and also report"), "C1")],
    }
    axes = figure.subplots()
    for name, parts in ways.items():
        start = 0
        for size, job, colour in parts:
            bar = axes.barh(name, size, left=start, color=colour, alpha=0.35, edgecolor="k")
            axes.bar_label(
                bar, [say("{job}\n{size} points", job=job, size=size)], label_type="center"
            )
            start += size
    axes.axvline(25, color="k", linewidth=2)
    axes.set_xticks([12.5, 37.5], labels=[say("training set"), say("test set")])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set(xlim=(0, 50), frame_on=False)
    axes.grid(False)
