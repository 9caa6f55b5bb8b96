"""作业 1 的实验。每个实验都调用你写的函数，返回一张表。"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kit import Function, Table, plotted, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NOISE = 0.3  # 标签围绕真实值的标准差

Sets = tuple[np.ndarray, np.ndarray]  # 输入和标签，每行是一个训练集
Draw = tuple[int, int, int]  # training_sets 的参数


def truth(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.sin(2 * np.pi * x))


def grid(points: int) -> np.ndarray:
    """等间距的测试输入，代表整个 [0, 1]。"""
    return (np.arange(points) + 0.5) / points


def training_sets(sets: int, n: int, seed: int) -> Sets:
    rng = np.random.RandomState(seed)
    x = rng.uniform(size=(sets, n))
    return x, truth(x) + NOISE * rng.normal(size=x.shape)


def features(x: np.ndarray, degree: int) -> np.ndarray:
    """在末尾新增一个轴，依次存放 u, u^2 ... u^degree，其中 u = 2x - 1。"""
    return np.cumprod(np.repeat(2 * x[..., None] - 1, degree, axis=-1), axis=-1)


def curves(fit_ridge: Function, draw: Draw, degree: int, lam: float, at: np.ndarray) -> np.ndarray:
    """抽取训练集，返回岭回归在每个训练集上给出的预测，形状 (sets, len(at))。"""
    x_sets, y_sets = training_sets(*draw)
    if degree == 0:  # 用直线代替，靠惩罚项把斜率压成零
        x_sets, degree, lam = np.full_like(x_sets, 0.5), 1, 1.0
    fits = [fit_ridge(X, y, lam) for X, y in zip(features(x_sets, degree), y_sets)]
    thetas = np.array(fits, dtype=float)
    return np.asarray(thetas[:, :1] + thetas[:, 1:] @ features(at, degree).T)


def draw_fits(axes: Axes, x: np.ndarray, fits: np.ndarray) -> None:
    """画出至多四十条拟合曲线，以及全部曲线的平均。"""
    axes.plot(x, fits[:40].T, color="C0", linewidth=0.6, alpha=0.35)[0].set_label(say("one fit"))
    axes.plot(x, fits.mean(axis=0), color="C1", linewidth=2, label=say("average fit"))
    axes.plot(x, truth(x), "k--", label=say("truth"))
    axes.set(xlabel="x", ylim=(-2.2, 2.2))


def plot_fits(table: Table, figure: Figure) -> None:
    panels = figure.subplots(1, len(table.rows), sharey=True, squeeze=False)[0]
    for axes, degree, fits in zip(panels, table.rows, table.extra["fits"]):
        draw_fits(axes, table.extra["x"], fits)
        axes.set(title=say("degree {degree}", degree=degree))
        if (outside := np.abs(fits).max(axis=1) > 2.2).any():
            axes.set(
                title=say(
                    "degree {degree}: {count} leave the picture", degree=degree, count=outside.sum()
                )
            )
    panels[0].set_ylabel(say("prediction"))
    panels[0].legend()


@plotted(plot_fits)
def many_fits(
    fit_ridge: Function,
    *,
    degrees: Sequence[int] = (1, 3, 9),
    lam: float = 0.0,
    n: int = 30,
    sets: int = 40,
    seed: int = 0,
) -> Table:
    draw, x = (sets, n, seed), np.linspace(0, 1, 101)
    fits = [curves(fit_ridge, draw, degree, lam, x) for degree in degrees]
    rows = [[f[:, 25].min(), f[:, 25].max(), f[:, 100].min(), f[:, 100].max()] for f in fits]
    columns = [
        column
        for at in (0.25, 1)
        for column in (say("lowest at x = {at}", at=at), say("highest at x = {at}", at=at))
    ]
    title = say(
        "Predictions from {sets} training sets; the truth is 1 at x = 0.25 and 0 at x = 1",
        sets=sets,
    )
    return Table(title, say("degree"), degrees, columns, np.array(rows), {"x": x, "fits": fits})


PARTS = (
    say("bias²"),
    say("variance"),
    say("bias² + variance + σ²"),
    say("mean test MSE"),
    say("median test MSE"),
)


def decompose(bias_variance: Function, predictions: np.ndarray, seed: int) -> list[float]:
    """算出 PARTS 的各项：你的函数给出的两项、加总的结果，以及在带噪声的新标签上测得的误差。"""
    f = truth(grid(predictions.shape[1]))
    squared_bias, variance = map(float, bias_variance(predictions, f))
    labels = f + NOISE * np.random.RandomState(seed + 1).normal(size=predictions.shape)
    errors = np.linalg.norm(labels - predictions, axis=1) ** 2 / len(f)
    total = squared_bias + variance + NOISE**2
    return [squared_bias, variance, total, errors.mean(), float(np.median(errors))]


def plot_parts(table: Table, figure: Figure) -> None:
    """线性坐标能看出 U 形，对数坐标能看到超出范围的值。"""
    left, right = figure.subplots(1, 2, sharex=True)
    for axes in (left, right):
        axes.axhline(NOISE**2, color="grey", linewidth=1, label=say("noise σ²"))
        table.draw(axes, [*PARTS[:2], *PARTS[3:]], say("squared error"))
        axes.legend().remove()
    left.set(title=say("errors up to 0.8"), ylim=(-0.02, 0.8))
    right.set(title=say("all errors, on a logarithmic axis"), yscale="log")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=5)


@plotted(plot_parts)
def degree_sweep(
    fit_ridge: Function,
    bias_variance: Function,
    *,
    degrees: Sequence[int] = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9),
    n: int = 30,
    sets: int = 2000,
    points: int = 500,
    seed: int = 0,
) -> Table:
    draw, x = (sets, n, seed), grid(points)
    rows = [decompose(bias_variance, curves(fit_ridge, draw, d, 0.0, x), seed) for d in degrees]
    title = say("Least-squares polynomials on {sets} training sets of {n} points", sets=sets, n=n)
    return Table(title, say("degree"), degrees, PARTS, np.array(rows))


def plot_unlucky(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    gaps, errors, (x_train, y_train), fit = table.extra["last"]
    left.semilogy(gaps, errors, ".", alpha=0.3)
    left.set(title=say("degree {degree}: a dot for each training set", degree=table.rows[-1]))
    left.set(xlabel=say("widest empty space at an end of [0, 1]"), ylabel=say("MSE to the truth"))
    x = grid(len(fit))
    right.plot(x, fit, color="C1", label=say("fit"))
    right.plot(x, truth(x), "k--", label=say("truth"))
    right.plot(x_train, y_train, "o", color="C0", label=say("training points"))
    right.set(title=say("the worst of them"), xlabel="x", ylabel="y", ylim=(-3, 3))
    right.legend()


@plotted(plot_unlucky)
def unlucky_sets(
    fit_ridge: Function,
    *,
    degrees: Sequence[int] = (1, 3, 6, 9),
    n: int = 30,
    sets: int = 2000,
    seed: int = 0,
) -> Table:
    draw = sets, n, seed
    x_sets, y_sets = training_sets(*draw)
    x, gaps = grid(500), np.maximum(x_sets.min(axis=1), 1 - x_sets.max(axis=1))
    rows = []
    for degree in degrees:
        fits = curves(fit_ridge, draw, degree, 0.0, x)
        errors = np.linalg.norm(fits - truth(x), axis=1) ** 2 / len(x)
        shares = 100 * np.sort(errors)[::-1].cumsum() / errors.sum()
        rows.append([shares[0], shares[(sets - 1) // 100], shares[(sets - 1) // 2]])
    worst = errors.argmax()
    return Table(
        say("Share of the total error, in %, over {sets} training sets, noise left out", sets=sets),
        say("degree"),
        degrees,
        [say("the worst set"), say("the worst 1%"), say("the worse half")],
        np.array(rows),
        {"last": (gaps, errors, (x_sets[worst], y_sets[worst]), fits[worst])},
    )


def plot_ridge(table: Table, figure: Figure) -> None:
    shown = [i for i, lam in enumerate(table.rows) if lam != 0]  # 对数坐标上没有零
    rows = [table.rows[i] for i in shown]
    plot_parts(Table(table.title, table.index, rows, PARTS, table.values[shown]), figure)
    figure.axes[0].set_xscale("log")


@plotted(plot_ridge)
def ridge_sweep(
    fit_ridge: Function,
    bias_variance: Function,
    *,
    lams: Sequence[float] = (0, 1e-6, 1e-4, 1e-3, 0.01, 0.1, 1, 10),
    degree: int = 14,
    n: int = 15,
    sets: int = 2000,
    points: int = 500,
    seed: int = 0,
) -> Table:
    def fit(X: np.ndarray, y: np.ndarray, lam: float) -> object:
        try:
            return fit_ridge(X, y, lam)
        except np.linalg.LinAlgError:
            # 在这里，即使正规方程写对了，舍入误差也可能使它奇异；
            # 加上的这点惩罚不比舍入误差大。
            return fit_ridge(X, y, lam + 1e-15)

    draw, x = (sets, n, seed), grid(points)
    rows = [decompose(bias_variance, curves(fit, draw, degree, lam, x), seed) for lam in lams]
    title = say(
        "Ridge at degree {degree} on {sets} training sets of {n} points",
        degree=degree,
        sets=sets,
        n=n,
    )
    return Table(title, say("penalty λ"), lams, PARTS, np.array(rows))


def plot_method(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    fits = table.extra["fits"]
    draw_fits(left, grid(fits.shape[1]), fits)
    left.set(ylabel=say("prediction"))
    left.legend(loc="upper center", ncols=3, frameon=True)
    names, parts = (
        [say("bias²"), say("variance"), say("noise σ²")],
        [*table.values[0, :2], NOISE**2],
    )
    bars = right.bar(names, np.minimum(parts, 0.6), color=["C0", "C1", "grey"])
    right.bar_label(bars, [f"{part:.2g}" + " ↑" * int(part > 0.6) for part in parts])
    right.set(ylabel=say("squared error (cut at 0.6)"), ylim=(0, 0.68))


@plotted(plot_method)
def one_method(
    fit_ridge: Function,
    bias_variance: Function,
    *,
    degree: int = 9,
    lam: float = 0.0,
    n: int = 30,
    sets: int = 200,
    seed: int = 0,
) -> Table:
    fits = curves(fit_ridge, (sets, n, seed), degree, float(lam), grid(200))
    title = say(
        "Ridge with λ = {lam:g} on {sets} training sets of {n} points", lam=lam, sets=sets, n=n
    )
    row = decompose(bias_variance, fits, seed)
    return Table(title, say("degree"), [degree], PARTS, np.array([row]), {"fits": fits})


def plot_neighbours(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, ["bias²", "variance", "bias² + variance"], say("squared error"), xscale="log")
    axes.set(title=table.title, ylim=(-0.004, 0.12))
    axes.set_xticks(np.array(table.rows), labels=[str(k) for k in table.rows])


@plotted(plot_neighbours)
def neighbour_sweep(
    knn_bias_variance: Function,
    *,
    x0: float = 0.25,
    ks: Sequence[int] = (1, 2, 4, 6, 10, 20, 30),
    n: int = 30,
    sets: int = 2000,
    seed: int = 0,
) -> Table:
    rng = np.random.RandomState(seed)
    x = (np.arange(n) + rng.uniform(size=n)) / n  # 把 [0, 1] 分成 n 等份，每份里放一个输入
    f, f0 = truth(x), float(truth(np.array(x0)))
    y_sets = f + NOISE * rng.normal(size=(sets, n))
    rows = []
    for k in ks:
        bias, variance = map(float, knn_bias_variance(x, f, x0, f0, k, NOISE))
        # 用带噪声的标签代替 f，得到的“偏差”就是这一次预测与真实值之差。
        misses = np.array([knn_bias_variance(x, y, x0, f0, k, 0.0)[0] for y in y_sets], dtype=float)
        rows.append([bias, bias**2, variance, bias**2 + variance, misses @ misses / sets])
    columns = [
        say("bias"),
        say("bias²"),
        say("variance"),
        say("bias² + variance"),
        say("simulated"),
    ]
    return Table(
        say("k nearest neighbours at x0 = {x0}", x0=x0),
        say("neighbours k"),
        ks,
        columns,
        np.array(rows),
    )


def plot_sources(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    degrees, sizes = table.extra["degrees"], table.extra["sizes"]
    ratio, total = (
        table[c].reshape(len(degrees), -1) for c in (say("estimation / rule"), say("total"))
    )
    by_size = Table(
        "",
        say("training points n"),
        sizes,
        [say("degree {degree}", degree=d) for d in degrees],
        ratio.T,
    )
    left.axhline(1, color="grey", linewidth=1)
    by_size.draw(left, by_size.columns, say("estimation / rule"), xscale="log", yscale="log")
    by_degree = Table("", say("degree"), degrees, [f"n = {n}" for n in sizes], total)
    label = say("approximation + estimation")
    by_degree.draw(right, by_degree.columns, label, yscale="log", xticks=degrees)


@plotted(plot_sources)
def error_sources(
    fit_ridge: Function,
    approximation_estimation: Function,
    *,
    degrees: Sequence[int] = (1, 3, 5, 7),
    sizes: Sequence[int] = (30, 100, 1000),
    sets: int = 400,
    points: int = 200,
    seed: int = 0,
) -> Table:
    x = grid(points)
    names, rows = [], []
    for degree in degrees:
        A = np.column_stack([np.ones(points), features(x, degree)])
        for n in sizes:
            fits = curves(fit_ridge, (sets, n, seed), degree, 0.0, x)
            pairs = [approximation_estimation(A, truth(x), fit) for fit in fits]
            approximation, estimation = np.array(pairs, dtype=float).mean(axis=0)
            rule = (degree + 1) * NOISE**2 / n
            names.append(say("degree {degree}, n = {n}", degree=degree, n=n))
            rows.append([approximation, estimation, approximation + estimation, estimation / rule])
    return Table(
        say("Means over {sets} training sets; the rule is (degree + 1) σ² / n", sets=sets),
        say("model and data"),
        names,
        [say("approximation"), say("estimation"), say("total"), say("estimation / rule")],
        np.array(rows),
        {"degrees": degrees, "sizes": sizes},
    )


def plot_sizes(table: Table, figure: Figure) -> None:
    table.draw(figure.subplots(), table.columns, say("MSE to the truth"), yscale="log")


@plotted(plot_sizes)
def typical_and_expected(
    error_by_degree: Function,
    *,
    sizes: Sequence[int] = (30,),
    degrees: Sequence[int] = (0, 1, 3, 5, 7, 9),
    sets: int = 1000,
    points: int = 200,
    seed: int = 0,
) -> Table:
    x = grid(points)
    blocks = [
        error_by_degree(*training_sets(sets, n, seed), x, truth(x), np.array(degrees))
        for n in sizes
    ]
    columns = [c for n in sizes for c in (say("mean, n = {n}", n=n), say("median, n = {n}", n=n))]
    title = say("MSE to the truth, noise left out, over {sets} training sets", sets=sets)
    return Table(title, say("degree"), degrees, columns, np.hstack(blocks))


"""作业 1 的示意图。"""


from typing import TYPE_CHECKING

import numpy as np

from kit import as_diagram as diagram, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram(size=(8, 2.3))
def at_one_input(figure: Figure) -> None:
    """各次预测散布在平均预测周围，而平均预测又偏离了真实值。"""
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
    """真实函数、假设类里最好的模型和拟合结果，构成一个直角三角形。"""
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
