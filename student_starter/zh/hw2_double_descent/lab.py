"""作业 2 的实验。每个实验都调用你写的函数，返回一张表。"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from kit import Function, Table, plotted, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DIMENSION = 10
NOISE = 0.3
TARGETS = (say("linear + quadratic"), say("linear"), "tanh")


def labels(rng: np.random.RandomState, X: np.ndarray, noise: float = NOISE) -> np.ndarray:
    """带噪声的标签，TARGETS 里每个真实函数对应一行。"""
    first, second = X[:, 0], X[:, 1]
    clean = np.array([first + (second**2 - 1) / 2, first, np.tanh(first)])
    return np.asarray(clean + noise * rng.normal(size=len(X)))


@dataclass
class Problem:
    """已转换成特征的训练集和测试集。每个真实函数对应一行标签。"""

    Phi: np.ndarray
    Y: np.ndarray
    Phi_test: np.ndarray
    Y_test: np.ndarray

    def errors(self, theta: object, target: int = 0) -> list[float]:
        """theta 的训练误差和测试误差。"""
        pairs = ((self.Phi, self.Y), (self.Phi_test, self.Y_test))
        misses = [Phi @ np.asarray(theta, dtype=float) - Y[target] for Phi, Y in pairs]
        return [float(miss @ miss) / len(miss) for miss in misses]


def draw_problem(
    relu_features: Function, n: int, p: int, tests: int, key: list[int], noise: float = NOISE
) -> Problem:
    """key 相同时，不论 p 是多少，数据都一样；p 增大只是给 W 添加新的列。"""
    rng = np.random.RandomState(key)
    X = rng.normal(size=(n + tests, DIMENSION))
    Y = labels(rng, X, noise)
    features = np.asarray(relu_features(X, rng.normal(size=(p, DIMENSION)).T), dtype=float)
    return Problem(features[:n], Y[:, :n], features[n:], Y[:, n:])


def singular_values(Phi: np.ndarray) -> np.ndarray:
    """从大到小排列。比 SVD 快，精度对表格来说也足够。"""
    short = Phi if Phi.shape[-2] <= Phi.shape[-1] else Phi.swapaxes(-1, -2)
    squares = np.linalg.eigvalsh(short @ short.swapaxes(-1, -2))
    return np.asarray(np.sqrt(np.abs(squares))[..., ::-1])


def plot_curve(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharex=True)
    for axes in (left, right):
        axes.axvline(table.extra["n"], color="grey", linewidth=1, label="p = n")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    errors = ["test MSE", "ridge test MSE", "training MSE"]
    table.draw(left, errors, say("MSE (spike cut off)"), xscale="log", ylim=(-0.1, 3))
    table.draw(right, ["‖θ‖", "s_min"], say("norm, or singular value"), yscale="log")


@plotted(plot_curve)
def error_by_width(
    relu_features: Function,
    min_norm_fit: Function,
    ridge_dual: Function,
    *,
    n: int = 100,
    widths: Sequence[int] = (5, 10, 20, 40, 60, 80, 90, 100, 110, 130, 200, 400, 1000, 3000),
    lam: float = 0.1,
    runs: int = 20,
    tests: int = 200,
    seed: int = 0,
) -> Table:
    def measure(p: int, run: int) -> list[float]:
        problem = draw_problem(relu_features, n, p, tests, [seed, run])
        theta = np.asarray(min_norm_fit(problem.Phi, problem.Y[0]), dtype=float)
        _, ridge = problem.errors(ridge_dual(problem.Phi, problem.Y[0], lam))
        smallest = singular_values(problem.Phi).min()
        return [*problem.errors(theta), smallest, float(np.linalg.norm(theta)), ridge]

    rows = np.mean([[measure(p, run) for p in widths] for run in range(runs)], axis=0)
    title = say(
        "Minimum-norm fit, and ridge at λ = {lam}: n = {n}, mean of {runs} runs",
        lam=lam,
        n=n,
        runs=runs,
    )
    columns = [say("training MSE"), say("test MSE"), "s_min", "‖θ‖", say("ridge test MSE")]
    return Table(title, say("features p"), widths, columns, rows, {"n": n})


def plot_shuffled(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharex=True)
    left.axhline(table.extra["zero"], color="grey", linewidth=1, label=say("predicting 0"))
    table.draw(left, ["test MSE", "training MSE"], "MSE")
    table.draw(right, ["‖θ‖"], "‖θ‖")


@plotted(plot_shuffled)
def shuffled_labels(
    relu_features: Function,
    min_norm_fit: Function,
    *,
    n: int = 100,
    p: int = 1000,
    shares: Sequence[float] = (0, 0.25, 0.5, 1),
    runs: int = 20,
    tests: int = 200,
    seed: int = 0,
) -> Table:
    rng = np.random.RandomState(seed)
    rows, zero = np.zeros((len(shares), 3)), 0.0
    for run in range(runs):
        problem = draw_problem(relu_features, n, p, tests, [seed, run])
        zero += problem.errors(np.zeros(p))[1] / runs
        for row, share in zip(rows, shares):
            Y, count = problem.Y.copy(), round(share * n)
            rng.shuffle(Y[0, :count])
            theta = np.asarray(min_norm_fit(problem.Phi, Y[0]), dtype=float)
            row += [*replace(problem, Y=Y).errors(theta), float(np.linalg.norm(theta))]
    title = say(
        "Minimum-norm fit to shuffled labels: n = {n}, p = {p}, mean of {runs} runs",
        n=n,
        p=p,
        runs=runs,
    )
    columns = [say("training MSE"), say("test MSE"), "‖θ‖"]
    return Table(title, say("share shuffled"), shares, columns, rows / runs, {"zero": zero})


def plot_quick(table: Table, figure: Figure) -> None:
    axes, curve = figure.subplots(), table.extra["curve"]
    axes.axvline(curve.extra["n"], color="grey", linewidth=1, label="p = n")
    curve.draw(axes, ["test MSE", "ridge test MSE"], say("MSE (spike cut off)"), xscale="log")
    axes.set(ylim=(0, 5))
    axes.legend(loc="upper left")


@plotted(plot_quick)
def quick_curve(
    relu_features: Function,
    min_norm_fit: Function,
    ridge_dual: Function,
    *,
    n: int = 80,
    lam: float = 0.01,
    seed: int = 0,
) -> Table:
    """缩小版的 error_by_width，速度够快，可以配合滑块使用。"""
    widths = sorted({5, 10, 20, 40, 80, 160, 320, n // 2, 3 * n // 4, n, 4 * n // 3, 2 * n})
    functions = relu_features, min_norm_fit, ridge_dual
    curve = error_by_width.run(*functions, n=n, widths=widths, lam=lam, runs=5, seed=seed)
    columns, at_n = [say("test MSE"), say("ridge test MSE"), "s_min"], widths.index(n)
    values = np.array([[curve[column][at_n] for column in columns]])
    return Table(curve.title, say("features p"), [n], columns, values, {"curve": curve})


def plot_noise(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharex=True)
    # 等间距排列，n 附近的几个特征数才不会挤在一起。
    spaced = replace(
        table, index=say("features p (not to scale)"), rows=[str(p) for p in table.rows]
    )
    spaced.draw(left, table.columns[:3], "‖θ‖²", yscale="log")
    spaced.draw(right, table.columns[3:], say("smallest singular value"))
    for axes in (left, right):
        axes.tick_params(axis="x", labelsize="small")


@plotted(plot_noise)
def pure_noise(
    min_norm_fit: Function,
    noise_amplification: Function,
    *,
    n: int = 100,
    widths: Sequence[int] = (10, 50, 80, 90, 98, 100, 102, 110, 125, 200, 400),
    runs: int = 60,
    seed: int = 0,
) -> Table:
    rng = np.random.RandomState(seed)
    rows = []
    for p in widths:
        designs = rng.normal(size=(runs, n, p))
        sizes = [np.linalg.norm(min_norm_fit(Phi, rng.normal(size=n))) ** 2 for Phi in designs]
        smallest = singular_values(designs).min(axis=1).mean()
        formula = float(noise_amplification(n, p))
        rows.append([formula, np.mean(sizes), np.median(sizes), smallest, abs(n**0.5 - p**0.5)])
    title = say("‖θ‖² of the minimum-norm fit to pure noise: n = {n}, {runs} runs", n=n, runs=runs)
    columns = [say("formula"), say("mean"), say("median"), say("mean s_min"), "|√n − √p|"]
    return Table(title, say("features p"), widths, columns, np.array(rows))


def plot_targets(table: Table, figure: Figure) -> None:
    widths, curves = table.extra["widths"], table.extra["curves"]
    panels = figure.subplots(1, len(TARGETS))
    for axes, name, curve, (_, narrow, _, ridge) in zip(panels, TARGETS, curves, table.values):
        axes.plot(widths, curve, "o-", label=say("minimum norm"))
        axes.axhline(narrow, color="C1", linestyle="--", label=say("best with p < n"))
        axes.plot(widths[-1], ridge, "*", color="C2", markersize=10, label=say("tuned ridge"))
        axes.set(title=name, xlabel=say("features p"), xscale="log", ylim=(0, 3 * narrow))
    panels[0].set_ylabel(say("test MSE (spike cut off)"))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


@plotted(plot_targets)
def three_targets(
    relu_features: Function,
    min_norm_fit: Function,
    ridge_dual: Function,
    *,
    n: int = 100,
    widths: Sequence[int] = (10, 20, 30, 40, 50, 70, 100, 150, 400, 3000),
    lams: Sequence[float] = (0.0003, 0.001, 0.003, 0.01, 0.03),
    noise: float = NOISE,
    runs: int = 20,
    tests: int = 200,
    seed: int = 0,
) -> Table:
    widths = sorted(widths)
    if widths[0] >= n:
        raise ValueError(say("at least one of the widths must be below n"))
    curves, ridge = np.zeros((len(TARGETS), len(widths))), np.zeros((len(TARGETS), len(lams)))
    for run in range(runs):
        problems = [draw_problem(relu_features, n, p, tests, [seed, run], noise) for p in widths]
        wide = problems[-1]
        for target, y in enumerate(wide.Y):
            curves[target] += [one.errors(min_norm_fit(one.Phi, y), target)[1] for one in problems]
            ridge[target] += [wide.errors(ridge_dual(wide.Phi, y, lam), target)[1] for lam in lams]
    curves, ridge = curves / runs, ridge / runs
    narrow = curves[:, np.array(widths) < n]
    best = np.array(widths)[narrow.argmin(axis=1)]
    return Table(
        say("Test MSE on three targets: n = {n}, mean of {runs} runs", n=n, runs=runs),
        say("target"),
        TARGETS,
        [
            say("best p < n"),
            say("MSE at that p"),
            say("MSE at p = {p}", p=widths[-1]),
            say("tuned ridge at p = {p}", p=widths[-1]),
        ],
        np.column_stack([best, narrow.min(axis=1), curves[:, -1], ridge.min(axis=1)]),
        {"widths": widths, "curves": curves},
    )


def plot_starts(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, ["limit: test MSE", "GD: test MSE", "limit: training MSE"], "MSE")


@plotted(plot_starts)
def starting_points(
    relu_features: Function,
    gradient_descent: Function,
    gradient_descent_limit: Function,
    *,
    n: int = 100,
    p: int = 400,
    spreads: Sequence[float] = (0, 0.1, 1, 3),
    steps: int = 20_000,
    tests: int = 1000,
    seed: int = 0,
) -> Table:
    problem = draw_problem(relu_features, n, p, tests, [seed, 0])
    Phi, y, s = problem.Phi, problem.Y[0], singular_values(problem.Phi)
    rng = np.random.RandomState([seed, 1])
    rows = []
    for spread in spreads:
        start = spread * rng.normal(size=p)
        reached = np.array(gradient_descent(Phi, y, start.copy(), n / s[0] ** 2, steps), float)
        limit = np.array(gradient_descent_limit(Phi, y, start), float)
        drift = np.linalg.norm(limit - gradient_descent_limit(Phi, y, reached.copy()))
        rows.append(
            [*problem.errors(limit), np.linalg.norm(limit), *problem.errors(reached), drift]
        )
    columns = [say("limit: training MSE"), say("limit: test MSE"), say("limit: ‖θ‖")]
    columns += [say("GD: training MSE"), say("GD: test MSE"), say("null-space drift")]
    title = say(
        "GD after {steps:,} steps, and its limit: n = {n}, p = {p}, s_max / s_min = {ratio:.0f}",
        steps=steps,
        n=n,
        p=p,
        ratio=s[0] / s[-1],
    )
    return Table(title, say("spread of the start"), spreads, columns, np.array(rows))


def plot_sizes(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    axes.axhline(NOISE**2, color="grey", linewidth=1, label=say("noise"))
    table.draw(axes, table.columns, say("test MSE"), xscale="log", yscale="log")
    axes.set(title=table.title, ylim=(0.07, 1000))


@plotted(plot_sizes)
def more_data(
    relu_features: Function,
    error_by_sample_size: Function,
    *,
    p: int = 20,
    sizes: Sequence[int] = (40, 50, 70, 90, 100, 110, 140, 200, 400, 1000),
    runs: int = 20,
    tests: int = 500,
    seed: int = 0,
) -> Table:
    errors = []
    for run in range(runs):
        data = draw_problem(relu_features, max(sizes), p, tests, [seed, run])
        arguments = data.Phi, data.Y[0], data.Phi_test, data.Y_test[0], np.array(sizes)
        errors.append(np.asarray(error_by_sample_size(*arguments), dtype=float))
    title = say(
        "Test MSE of the minimum-norm fit with p = {p} features, {runs} runs", p=p, runs=runs
    )
    values = np.column_stack([np.mean(errors, axis=0), np.median(errors, axis=0)])
    return Table(title, say("training examples n"), sizes, [say("mean"), say("median")], values)


"""作业 2 的示意图。"""


from typing import TYPE_CHECKING

from kit import as_diagram as diagram, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram(size=(8, 4.2))
def row_and_null_space(figure: Figure) -> None:
    """全体插值解构成一条与零空间平行的直线，其中最短的解在行空间里。"""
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
