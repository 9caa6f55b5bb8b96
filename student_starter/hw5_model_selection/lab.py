"""The experiments of assignment 5. Each takes your functions and returns a table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kit import Function, Table, plotted, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NOISE = 0.3
GRID = (np.arange(500) + 0.5) / 500  # evenly spread test inputs
WAVE = np.sin(2 * np.pi * GRID)
LAMS = (1e-7, 3e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)


def noisy_wave(rng: np.random.RandomState, n: int) -> tuple[np.ndarray, np.ndarray]:
    x = rng.uniform(size=n)
    return x, np.sin(2 * np.pi * x) + NOISE * rng.normal(size=n)


def powers(x: np.ndarray, degree: int) -> np.ndarray:
    """Columns u, u^2, ... for u = 2x - 1."""
    return np.cumprod(np.tile(2 * x - 1, (degree, 1)), axis=0).T


def curve(theta: object, x: np.ndarray) -> np.ndarray:
    """The polynomial in u = 2x - 1 whose coefficients are theta."""
    return np.asarray(np.polyval(np.asarray(theta, dtype=float)[::-1], 2 * x - 1))


def true_error(theta: object) -> float:
    """The MSE of that polynomial on new examples, their noise included."""
    miss = curve(theta, GRID) - WAVE
    return float(miss @ miss) / len(GRID) + NOISE**2


def draw_fit(axes: Axes, table: Table, label: str) -> None:
    axes.plot(GRID, WAVE, color="grey", linewidth=1, label=say("truth"))
    axes.plot(*table.extra["data"], "o", color="black", markersize=3, label=say("training data"))
    axes.plot(GRID, table.extra["fit"], label=label)
    axes.set(xlabel="x", ylabel="y", ylim=(-3, 3))
    axes.legend(loc="lower center", frameon=True)


def plot_one_model(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    draw_fit(left, table, say("fit"))
    shown = np.minimum(table["MSE"], 0.7)
    bars = right.bar([str(row) for row in table.rows], shown, color=["grey", "C1", "C2"])
    right.bar_label(bars, [f"{error:.3g}" for error in table["MSE"]])
    right.axhline(NOISE**2, color="black", linestyle=":", linewidth=1)
    right.set(
        ylabel=say("MSE (dotted: the noise alone)"),
        ylim=(0, 0.77),
        title=say("Bars are cut at 0.7"),
    )


@plotted(plot_one_model)
def one_model(
    fit_ridge: Function,
    kfold_errors: Function,
    *,
    degree: int = 3,
    lam: float = 1e-6,
    n: int = 30,
    seed: int = 6,
) -> Table:
    # A larger n adds rows to the same sample.
    x, y = (part[:n] for part in noisy_wave(np.random.RandomState(seed), max(n, 300)))
    theta = fit_ridge(powers(x, degree), y, lam)
    miss, by_fold = curve(theta, x) - y, kfold_errors(powers(x, degree), y, lam, np.arange(n) % 5)
    return Table(
        say("One polynomial: degree {degree}, λ = {lam:g}, n = {n}", degree=degree, lam=lam, n=n),
        say("error"),
        [say("training"), say("5-fold CV"), say("true")],
        ["MSE"],
        np.array([[miss @ miss / n], [np.mean(by_fold)], [true_error(theta)]]),
        {"data": (x, y), "fit": curve(theta, GRID)},
    )


def plot_shortcut(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharex=True)
    table.draw(left, table.columns[:3], say("leave-one-out MSE"), xscale="log", yscale="log")
    for column, line in zip(table.columns[1:3], ("C1s--", "C2^:")):
        right.plot(table.rows, 100 * (table[column] / table["one fit"] - 1), line)
    right.set(xlabel=table.index, ylabel=say("difference from one fit, %"))


@plotted(plot_shortcut)
def shortcut_against_refits(
    kfold_errors: Function,
    ridge_loocv: Function,
    *,
    n: int = 15,
    degree: int = 9,
    lams: Sequence[float] = (1e-5, 1e-4, 1e-3, 0.01, 0.1, 1),
    seed: int = 0,
) -> Table:
    x, y = noisy_wave(np.random.RandomState(seed), n)
    X, rows = powers(x, degree), []
    for lam in lams:
        shortcut = float(ridge_loocv(X, y, lam))
        fair, naive = (np.mean(kfold_errors(X, y, lam * n / m, np.arange(n))) for m in (n - 1, n))
        rows.append([shortcut, fair, naive, 100 * (naive / shortcut - 1)])
    columns = [
        say("one fit"),
        say("refits at λn/(n−1)"),
        say("refits at λ"),
        say("last against first, %"),
    ]
    title = say("Leave-one-out error three ways: degree {degree}, n = {n}", degree=degree, n=n)
    return Table(title, say("penalty λ"), lams, columns, np.array(rows))


def plot_one_set(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    table.draw(left, table.columns, "MSE", xscale="log", yscale="log")
    draw_fit(right, table, say("LOOCV's choice, λ = {lam:g}", lam=table.extra["lam"]))


@plotted(plot_one_set)
def one_data_set(
    fit_ridge: Function,
    kfold_errors: Function,
    ridge_loocv: Function,
    *,
    n: int = 30,
    degree: int = 14,
    lams: Sequence[float] = LAMS,
    seed: int = 83,
) -> Table:
    x, y = noisy_wave(np.random.RandomState(seed), n)
    X = powers(x, degree)
    fits = [fit_ridge(X, y, lam) for lam in lams]
    loo = [float(ridge_loocv(X, y, lam)) for lam in lams]
    five = [np.mean(kfold_errors(X, y, lam, np.arange(n) % 5)) for lam in lams]
    best = int(np.argmin(loo))
    return Table(
        say(
            "Estimated and true error on one data set: degree {degree}, n = {n}", degree=degree, n=n
        ),
        say("penalty λ"),
        lams,
        ["LOOCV", say("5-fold"), say("true error")],
        np.column_stack([loo, five, [true_error(theta) for theta in fits]]),
        {"data": (x, y), "fit": curve(fits[best], GRID), "lam": lams[best]},
    )


def plot_error_bars(table: Table, figure: Figure) -> None:
    axes, lams = figure.subplots(), np.array(table.rows)
    means, bars = table["CV error"], table["standard error"]
    best, yours = int(np.argmin(means)), table.extra["choice"]
    limit = means[best] + bars[best]
    axes.errorbar(
        lams, means, bars, fmt="o-", capsize=3, label=say("CV error ± one standard error")
    )
    axes.plot(lams, table["true error"], "^:", color="C2", label=say("true error"))
    axes.axhline(limit, color="black", linestyle="--", linewidth=1, label=say("the rule's limit"))
    axes.plot(
        lams[best], means[best], "s", color="black", ms=8, zorder=3, label=say("least CV error")
    )
    axes.axvline(yours, color="C1", label=say("your rule: λ = {lam:g}", lam=yours))
    axes.set(xlabel=table.index, ylabel="MSE", xscale="log", ylim=(0, 0.5))
    figure.legend(loc="outside right center")


@plotted(plot_error_bars)
def cv_curve(
    fit_ridge: Function,
    kfold_errors: Function,
    one_standard_error_rule: Function,
    *,
    n: int = 30,
    degree: int = 14,
    lams: Sequence[float] = LAMS[4:14],
    seed: int = 6,
) -> Table:
    x, y = (part[:n] for part in noisy_wave(np.random.RandomState(seed), max(n, 300)))
    X, k = powers(x, degree), 10
    errors = np.array([kfold_errors(X, y, lam, np.arange(n) % k) for lam in lams])
    truths = [true_error(fit_ridge(X, y, lam)) for lam in lams]
    return Table(
        say("{k}-fold CV on one data set: degree {degree}, n = {n}", k=k, degree=degree, n=n),
        say("penalty λ"),
        lams,
        [say("CV error"), say("standard error"), say("true error")],
        np.column_stack([errors.mean(axis=1), np.sqrt(errors.var(axis=1) / (k - 1)), truths]),
        {"choice": float(one_standard_error_rule(np.array(lams, float), errors))},
    )


def plot_rules(table: Table, figure: Figure) -> None:
    axes, errors = figure.subplots(), table.extra["errors"]
    places = np.arange(len(table.rows))
    spread = np.linspace(-0.25, 0.25, len(errors))[:, None]
    axes.plot((places + spread).ravel(), errors.ravel(), ".", alpha=0.4, label=say("one data set"))
    axes.plot(places, table["mean error"], "D", markersize=7, label=say("mean"))
    axes.plot(places, table["median error"], "_", color="black", markersize=60)
    axes.plot([], [], color="black", linewidth=1, label=say("median"))
    axes.set(xlabel=table.index, ylabel=say("true error of the chosen fit"), yscale="log")
    axes.set_xticks(places, [str(row) for row in table.rows])
    figure.legend(loc="outside right center")


@plotted(plot_rules)
def selection_rules(
    fit_ridge: Function,
    kfold_errors: Function,
    ridge_loocv: Function,
    one_standard_error_rule: Function,
    *,
    n: int = 30,
    degree: int = 14,
    lams: Sequence[float] = LAMS,
    sets: int = 100,
    seed: int = 1,
) -> Table:
    rng = np.random.RandomState(seed)
    chosen, errors = [], []
    for _ in range(sets):
        x, y = noisy_wave(rng, n)
        X = powers(x, degree)
        by_k = [[kfold_errors(X, y, lam, np.arange(n) % k) for lam in lams] for k in (2, 5, 10)]
        scores = [*(np.mean(e, axis=1) for e in by_k), [ridge_loocv(X, y, lam) for lam in lams]]
        picks = [lams[int(np.argmin(score))] for score in scores]
        picks.append(float(one_standard_error_rule(np.array(lams, float), np.array(by_k[-1]))))
        chosen.append(picks)
        errors.append([true_error(fit_ridge(X, y, lam)) for lam in picks])
    summaries = [summary(errors, axis=0) for summary in (np.median, np.mean, np.max)]
    return Table(
        say(
            "True error after choosing λ and refitting: degree {degree}, n = {n}, {sets} data sets",
            degree=degree,
            n=n,
            sets=sets,
        ),
        say("rule"),
        [say("2-fold"), say("5-fold"), say("10-fold"), "LOOCV", say("10-fold, one SE")],
        [say("median error"), say("mean error"), say("worst error"), say("mean log₁₀ λ")],
        np.column_stack([*summaries, np.log10(chosen).mean(axis=0)]),
        {"errors": np.array(errors)},
    )


def dependent_rows(rng: np.random.RandomState, n: int, columns: int) -> list[np.ndarray]:
    """Three tables of standard normal numbers, whose rows are independent, grouped or drifting."""
    fresh, own = rng.normal(size=(2, n, columns))
    grouped = math.sqrt(0.95) * own[np.arange(n) // 5] + math.sqrt(0.05) * fresh
    drifting = fresh.copy()
    for day in range(1, n):
        drifting[day] = 0.95 * drifting[day - 1] + math.sqrt(1 - 0.95**2) * fresh[day]
    return [fresh, grouped, drifting]


def plot_dependence(table: Table, figure: Figure) -> None:
    axes, places = figure.subplots(), np.arange(len(table.rows))
    for place, (name, errors) in enumerate(zip(table.columns, table.values.T)):
        axes.bar(places + 0.2 * (place - 1.5), errors, 0.18, label=name)
    axes.set_xticks(places, [str(row) for row in table.rows])
    axes.set(xlabel=table.index, ylabel="MSE")
    figure.legend(loc="outside right center")


@plotted(plot_dependence)
def folds_of_dependent_rows(
    fit_ridge: Function,
    kfold_errors: Function,
    *,
    lam: float = 0.1,
    p: int = 20,
    sets: int = 100,
    seed: int = 0,
) -> Table:
    rng, blocks = np.random.RandomState(seed), np.arange(100) // 20
    errors = np.zeros((3, 4))
    for _ in range(sets):
        for row, table in zip(errors, dependent_rows(rng, 120, p + 1)):
            X, y = table[:, :p], table[:, 0] + table[:, p]  # the last column is the noise
            shuffled, by_block = (
                np.asarray(kfold_errors(X[:100], y[:100], lam, folds), dtype=float)
                for folds in (rng.permutation(blocks), blocks)
            )
            theta = np.asarray(fit_ridge(X[:100], y[:100], lam), dtype=float)
            new = np.mean((theta[0] + X[100:] @ theta[1:] - y[100:]) ** 2)
            row += [shuffled.mean(), by_block.mean(), by_block[-1], new]
    return Table(
        say("5-fold CV of ridge, and its error on new rows: mean of {sets} data sets", sets=sets),
        say("rows"),
        [say("independent"), say("five for each patient"), say("one for each day")],
        [say("shuffled folds"), say("blocks"), say("last block"), say("new rows")],
        errors / sets,
    )


def plot_search(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    axes.axhline(1, color="grey", linewidth=1, label=say("best possible"))
    table.draw(axes, ["winner's CV error", "nested CV", "true error"], "MSE", xscale="log")


@plotted(plot_search)
def searching_noise(
    fit_ridge: Function,
    best_single_feature: Function,
    nested_cv_error: Function,
    *,
    n: int = 50,
    counts: Sequence[int] = (1, 10, 100, 1000),
    k: int = 5,
    sets: int = 20,
    seed: int = 0,
) -> Table:
    rng, folds = np.random.RandomState(seed), np.arange(n) % k

    def search(X: np.ndarray, y: np.ndarray) -> list[float]:
        column, score = best_single_feature(X, y, folds)
        theta = [y.mean()] if column == -1 else fit_ridge(X[:, [int(column)]], y, 0.0)
        # New labels and features are independent N(0, 1), so the true error is known exactly.
        truth = 1 + float(np.dot(theta, theta))
        return [score, truth, nested_cv_error(X, y, folds, k), 100 * (column == -1)]

    results = []
    for _ in range(sets):
        X, y = rng.normal(size=(n, max(counts))), rng.normal(size=n)
        results.append([search(X[:, :count], y) for count in counts])
    title = say(
        "The best of M useless features: n = {n}, {k} folds, mean of {sets} data sets",
        n=n,
        k=k,
        sets=sets,
    )
    columns = [
        say("winner's CV error"),
        say("true error"),
        say("nested CV"),
        say("intercept wins, %"),
    ]
    return Table(title, say("features M"), counts, columns, np.mean(results, axis=0))


def mean_of_maximum(count: int) -> float:
    """The expected largest of `count` independent N(0, 1) variables, by numerical integration."""
    edges = np.linspace(-9, 9, 901)
    below = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in edges])
    with np.errstate(under="ignore"):  # far to the left, the chance that all are below is 0
        return round(float(np.diff(below**count) @ (edges[1:] + edges[:-1]) / 2), 12) + 0.0


def plot_maximum(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns, say("expected maximum"), xscale="log")


@plotted(plot_maximum)
def largest_of_many(
    expected_max_bound: Function,
    *,
    counts: Sequence[int] = (1, 2, 10, 100, 1000, 1_000_000),
    std: float = 1.0,
) -> Table:
    rows = [[expected_max_bound(count, std), std * mean_of_maximum(count)] for count in counts]
    title = say(
        "The expected largest of M independent normals with standard deviation {std:g}", std=std
    )
    return Table(title, say("variables M"), counts, [say("bound"), say("exact")], np.array(rows))


def plot_criteria(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    table.draw(left, ["mean AIC", "mean BIC"], say("criterion (lower is better)"))
    table.draw(right, ["AIC picks, %", "BIC picks, %"], say("share of data sets, %"))


@plotted(plot_criteria)
def criteria_by_degree(
    fit_ridge: Function,
    information_criteria: Function,
    *,
    n: int = 30,
    degrees: Sequence[int] = (1, 2, 3, 4, 5, 6, 7, 8, 9),
    sets: int = 200,
    seed: int = 0,
) -> Table:
    def measure(x: np.ndarray, y: np.ndarray, degree: int) -> list[float]:
        theta = fit_ridge(powers(x, degree), y, 0.0)
        miss = curve(theta, x) - y
        return [*information_criteria(float(miss @ miss), n, degree + 1), true_error(theta)]

    rng = np.random.RandomState(seed)
    samples = [noisy_wave(rng, n) for _ in range(sets)]
    results = np.array([[measure(x, y, degree) for degree in degrees] for x, y in samples])
    criteria, errors = results[:, :, :2], results[:, :, 2]
    picks = 100 * np.mean(criteria == criteria.min(axis=1, keepdims=True), axis=0)
    return Table(
        say("Least-squares polynomials: n = {n}, {sets} data sets", n=n, sets=sets),
        say("degree"),
        degrees,
        [
            say("mean AIC"),
            say("mean BIC"),
            say("AIC picks, %"),
            say("BIC picks, %"),
            say("median true error"),
        ],
        np.column_stack([criteria.mean(axis=0), picks, np.median(errors, axis=0)]),
    )


def plot_leaderboard(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(
        axes, table.columns, say("true error − winning score"), xscale="log", title=table.title
    )


@plotted(plot_leaderboard)
def leaderboard(
    expected_max_bound: Function,
    winner_optimism: Function,
    *,
    correlation: float = 0.0,
    std: float = 0.1,
    lead: float = 0.3,
    counts: Sequence[int] = (1, 2, 10, 100, 1000),
    trials: int = 2000,
    seed: int = 0,
) -> Table:
    if not 0 <= correlation <= 1:
        raise ValueError(say("correlation must be between 0 and 1"))
    rng = np.random.RandomState(seed)
    shared, own = rng.normal(size=(trials, 1)), rng.normal(size=(trials, max(counts)))
    luck = std * (math.sqrt(correlation) * shared + math.sqrt(1 - correlation) * own)
    luck -= luck.mean(axis=0)  # so that each candidate's score is unbiased over these very trials
    rows = []
    for count in counts:
        truths = np.ones(count), 1 - lead * (np.arange(count) == 0)
        optimism = [winner_optimism(truth + luck[:, :count], truth) for truth in truths]
        rows.append([expected_max_bound(count, std), *optimism])
    title = say(
        "The winner's optimism: scores with noise {std:g} and correlation {correlation:g}",
        std=std,
        correlation=correlation,
    )
    columns = [say("bound"), say("all equally good"), say("one better by {lead:g}", lead=lead)]
    return Table(title, say("candidates M"), counts, columns, np.round(rows, 12) + 0.0)


"""The diagrams of assignment 5. They use none of your functions."""


from typing import TYPE_CHECKING

import numpy as np

from kit import as_diagram as diagram, say_in_lab as say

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
