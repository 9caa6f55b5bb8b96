"""作业 3 的实验。每个实验都调用你写的函数，返回一张表。"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kit import Function, Table, plotted, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BOUNDARY = 0.3  # 在这个值的右边，标签为 1……
FLIP = 0.1  # ……然后以这个概率翻转

FAMILIES = {"half-planes": say("half-planes"), "intervals": say("intervals")}
SHAPES = {
    say("triangle"): [[0, 0], [4, 0], [2, 3]],
    say("three in a row"): [[0, 0], [2, 1], [4, 2]],
    say("square"): [[0, 0], [3, 0], [3, 3], [0, 3]],
    say("point in a triangle"): [[0, 0], [4, 0], [2, 3], [2, 1]],
}


def noisy_sample(rng: np.random.RandomState, m: int) -> tuple[np.ndarray, np.ndarray]:
    x = rng.uniform(size=m)
    return x, ((x > BOUNDARY) ^ (rng.uniform(size=m) < FLIP)).astype(int)


def true_error(threshold: np.ndarray) -> np.ndarray:
    return np.asarray(FLIP + (1 - 2 * FLIP) * np.abs(threshold - BOUNDARY))


def training_errors(x: np.ndarray, y: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """每个阈值在 (x, y) 上的误差。grid 已排好序，最后一个值是 1。"""
    # 阈值每越过一个点，出错次数就增减一次。
    moves = np.bincount(np.searchsorted(grid, x), weights=2 * y - 1, minlength=len(grid))
    return np.asarray((len(y) - y.sum() + moves.cumsum()) / len(y))


def largest_gap(k: int, m: int, runs: int, seed: int) -> float:
    """k 个阈值中最大的 |训练误差 - 真实误差|，取它的第 95 百分位数。"""
    rng = np.random.RandomState(seed)
    grid = np.linspace(0, 1, k)
    truth = true_error(grid)
    gaps = [np.abs(training_errors(*noisy_sample(rng, m), grid) - truth).max() for _ in range(runs)]
    return float(np.quantile(gaps, 0.95))


def scattered_points(rng: np.random.RandomState, n: int) -> np.ndarray:
    """坐标为整数的点，其中任何三点都不共线。"""
    while True:
        points = rng.randint(-50, 51, size=(n, 2))
        areas = [np.linalg.det([b - a, c - a]) for a, b, c in itertools.combinations(points, 3)]
        if len(np.unique(points, axis=0)) == n and all(abs(area) > 0.5 for area in areas):
            return points


def plot_tails(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns[:2], say("probability of a large gap"), yscale="log")
    axes.set_title(table.title)


@plotted(plot_tails)
def bound_against_tail(
    hoeffding_bound: Function,
    binomial_tail: Function,
    *,
    phi: float = 0.5,
    gamma: float = 0.1,
    sizes: Sequence[int] = (10, 25, 50, 100, 250, 500, 1000),
) -> Table:
    bound = np.array([hoeffding_bound(m, gamma) for m in sizes], dtype=float)
    exact = np.array([binomial_tail(m, phi, gamma) for m in sizes], dtype=float)
    ratio = np.divide(bound, exact, out=np.full(len(sizes), np.inf), where=exact > 0)
    return Table(
        say(
            "Probability of a gap above γ = {gamma}, when the true error is φ = {phi}",
            gamma=gamma,
            phi=phi,
        ),
        say("sample size m"),
        sizes,
        [say("Hoeffding bound"), say("exact"), say("bound / exact")],
        np.column_stack([bound, exact, ratio]),
    )


def plot_samples(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns, say("examples needed"), xscale="log", yscale="log")


@plotted(plot_samples)
def price_list(
    sample_complexity: Function,
    *,
    delta: float = 0.05,
    gammas: Sequence[float] = (0.1, 0.03, 0.01, 0.003, 0.001),
    counts: Sequence[int] = (1, 1000, 1_000_000),
) -> Table:
    return Table(
        say(
            "Examples needed to trust all k error rates to within γ, with δ = {delta}", delta=delta
        ),
        say("accuracy γ"),
        gammas,
        [f"k = {k:,}" for k in counts],
        np.array([[sample_complexity(k, gamma, delta) for k in counts] for gamma in gammas]),
    )


def plot_training_set(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    grid, errors = table.extra["curve"]
    truth, gamma = true_error(grid), table["bound γ"][0]
    axes.fill_between(grid, truth - gamma, truth + gamma, alpha=0.15, label=say("true error ± γ"))
    axes.plot(grid, truth, "--", color="C0", label=say("true error"))
    axes.step(grid, errors, where="mid", color="C1", label=say("training error"))
    axes.set(xlabel=say("threshold t"), ylabel=say("error rate"), ylim=(0, 1))
    axes.legend(loc="upper left")


@plotted(plot_training_set)
def one_training_set(
    uniform_deviation_bound: Function, *, m: int = 100, k: int = 101, seed: int = 0
) -> Table:
    grid = np.linspace(0, 1, k)
    errors = training_errors(*noisy_sample(np.random.RandomState(seed), m), grid)
    row = [uniform_deviation_bound(k, m, 0.05), np.abs(errors - true_error(grid)).max()]
    title, columns = (
        say("{k} thresholds on one training set", k=k),
        [say("bound γ"), say("largest gap")],
    )
    return Table(
        title, say("sample size m"), [m], columns, np.array([row]), {"curve": (grid, errors)}
    )


def gap_table(title: str, index: str, rows: Sequence[int], pairs: list[list[float]]) -> Table:
    values = np.array([[bound, gap, bound / gap] for bound, gap in pairs])
    return Table(
        title, index, rows, [say("union bound"), say("measured"), say("bound / measured")], values
    )


def plot_gap_by_k(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns[:2], say("largest gap (95th percentile)"), xscale="log")
    axes.set_ylim(bottom=0)


@plotted(plot_gap_by_k)
def gap_by_class_size(
    uniform_deviation_bound: Function,
    *,
    m: int = 100,
    counts: Sequence[int] = (2, 11, 101, 1001, 10001),
    runs: int = 2000,
    seed: int = 0,
) -> Table:
    pairs = [[uniform_deviation_bound(k, m, 0.05), largest_gap(k, m, runs, seed)] for k in counts]
    return gap_table(
        say("Largest gap among k thresholds, m = {m}", m=m), say("thresholds k"), counts, pairs
    )


def plot_gap_by_m(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    label = say("largest gap (95th percentile)")
    table.draw(axes, table.columns[:2], label, xscale="log", yscale="log")


@plotted(plot_gap_by_m)
def gap_by_sample_size(
    uniform_deviation_bound: Function,
    *,
    k: int = 1001,
    sizes: Sequence[int] = (25, 100, 400, 1600),
    runs: int = 2000,
    seed: int = 0,
) -> Table:
    pairs = [[uniform_deviation_bound(k, m, 0.05), largest_gap(k, m, runs, seed)] for m in sizes]
    return gap_table(
        say("Largest gap among {k} thresholds", k=k), say("sample size m"), sizes, pairs
    )


def plot_erm(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    axes.axhline(FLIP, color="grey", linewidth=1, label=say("best possible"))
    table.draw(axes, table.columns, say("error rate"), xscale="log", yscale="log")
    axes.set_yticks([0.1, 0.2, 0.5, 1], labels=["0.1", "0.2", "0.5", "1"])


@plotted(plot_erm)
def erm_in_practice(
    uniform_deviation_bound: Function,
    erm_threshold: Function,
    *,
    k: int = 101,
    sizes: Sequence[int] = (10, 25, 100, 400),
    runs: int = 200,
    seed: int = 0,
) -> Table:
    rng = np.random.RandomState(seed)
    grid = np.linspace(0, 1, k)
    rows = []
    for m in sizes:
        samples = [noisy_sample(rng, m) for _ in range(runs)]
        chosen = grid[[int(erm_threshold(x, y, grid)) for x, y in samples]]
        training = np.mean([(x > t) != y for (x, y), t in zip(samples, chosen)])
        guarantee = true_error(grid).min() + 2 * uniform_deviation_bound(k, m, 0.05)
        rows.append([training, true_error(chosen).mean(), guarantee])
    columns = [say("training error"), say("true error"), say("guarantee")]
    title = say("The threshold that ERM picks, averaged over {runs} samples", runs=runs)
    return Table(title, say("sample size m"), sizes, columns, np.array(rows))


@plotted(plot_samples)
def parameters_as_bits(
    float_sample_complexity: Function,
    *,
    gamma: float = 0.05,
    delta: float = 0.05,
    sizes: Sequence[int] = (1, 10, 100, 1000, 10000),
    widths: Sequence[int] = (64, 16, 4),
) -> Table:
    return Table(
        say("Examples needed for γ = {gamma}, δ = {delta}", gamma=gamma, delta=delta),
        say("parameters p"),
        sizes,
        [say("{bits} bits", bits=bits) for bits in widths],
        np.array([[float_sample_complexity(p, gamma, delta, b) for b in widths] for p in sizes]),
    )


def plot_shapes(table: Table, figure: Figure) -> None:
    figure.set_figheight(2.8)
    for axes, name in zip(figure.subplots(1, len(table.rows), squeeze=False)[0], table.rows):
        points, missing = table.extra[str(name)]
        labels = np.array(missing[0] if missing else [0] * len(points))
        axes.scatter(*points[labels == 0].T, s=70, marker="o", label=say("label 0"))
        axes.scatter(*points[labels == 1].T, s=70, marker="X", label=say("label 1"))
        verdict = say("no line gives this") if missing else say("every labeling works")
        axes.set(
            title=say("{name}:\n{verdict}", name=name, verdict=verdict),
            xlabel="$x_1$",
            ylabel="$x_2$",
        )
        axes.margins(0.2)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


@plotted(plot_shapes)
def shattering(
    halfplane_labelings: Function,
    is_shattered: Function,
    *,
    shapes: dict[str, list[list[int]]] = SHAPES,
) -> Table:
    rows, extra = [], {}
    for name, corners in shapes.items():
        points = np.array(corners)
        found = {tuple(labeling) for labeling in halfplane_labelings(points)}
        every = list(itertools.product((0, 1), repeat=len(points)))
        rows.append([len(every), len(found), is_shattered(points)])
        extra[name] = points, [labeling for labeling in every if labeling not in found]
    columns = [say("labelings"), say("by half-planes"), say("shattered (1 = yes)")]
    return Table(
        say("What a line can do"), say("points"), list(shapes), columns, np.array(rows), extra
    )


def plot_growth(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    columns = [column for column in table.columns if column != "VC dimension"]
    table.draw(axes, columns, say("labelings"), yscale="log", title=table.title)


@plotted(plot_growth)
def growth(
    halfplane_labelings: Function,
    sauer_bound: Function,
    cover_count: Function,
    *,
    sizes: Sequence[int] = (1, 2, 3, 4, 5, 6, 8, 10),
    seed: int = 0,
) -> Table:
    rng = np.random.RandomState(seed)
    counted = [len(halfplane_labelings(scattered_points(rng, n))) for n in sizes]
    rows = [[2**n, sauer_bound(n, 3), cover_count(n, 2), c] for n, c in zip(sizes, counted)]
    columns = [say("all labelings"), say("Sauer's bound"), say("Cover's count"), say("enumerated")]
    return Table(
        say("Half-planes on scattered points"), say("points n"), sizes, columns, np.array(rows)
    )


def plot_vc_bound(table: Table, figure: Figure) -> None:
    table.draw(figure.subplots(), table.columns, say("largest gap"), xscale="log", yscale="log")


@plotted(plot_vc_bound)
def vc_bound(
    uniform_deviation_bound: Function,
    sauer_bound: Function,
    *,
    sizes: Sequence[int] = (25, 100, 400, 1600),
    runs: int = 500,
    seed: int = 0,
) -> Table:
    k, delta, rows = 1001, 0.05, []
    for m in sizes:
        vc = np.sqrt(8 / m * np.log(4 * float(sauer_bound(2 * m, 1)) / delta))
        rows.append([vc, uniform_deviation_bound(k, m, delta), largest_gap(k, m, runs, seed)])
    columns = [
        say("VC bound, all thresholds"),
        say("union bound, k = {k}", k=k),
        say("measured, k = {k}", k=k),
    ]
    title = say("Two bounds on the largest gap, with δ = {delta}", delta=delta)
    return Table(title, say("sample size m"), sizes, columns, np.array(rows))


@plotted(plot_growth)
def growth_of_a_class(
    halfplane_labelings: Function,
    vc_dimension: Function,
    sauer_bound: Function,
    interval_labelings: Function,
    *,
    family: str = "half-planes",
    sizes: Sequence[int] = (1, 2, 3, 4, 5, 6, 8),
    seed: int = 0,
) -> Table:
    if family not in FAMILIES:
        raise ValueError(say('family must be "half-planes" or "intervals"'))
    rng = np.random.RandomState(seed)
    rows = []
    for n in sizes:
        if family == "intervals":
            labelings = interval_labelings(rng.uniform(size=n))
        else:
            labelings = halfplane_labelings(scattered_points(rng, n))
        dimension = int(vc_dimension(np.array(list(labelings), dtype=int)))
        rows.append([2**n, sauer_bound(n, dimension), len(labelings), dimension])
    columns = [say("all labelings"), say("Sauer's bound"), say("enumerated"), say("VC dimension")]
    title = say("Labelings by {family}", family=FAMILIES[family])
    return Table(title, say("points n"), sizes, columns, np.array(rows))


"""作业 3 的示意图。"""


from typing import TYPE_CHECKING

import numpy as np

from kit import as_diagram as diagram, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_direction(axes: Axes, angle: float) -> None:
    """画出四个点，并在每两个相邻的点之间画一条这个方向的直线。"""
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
    """直线转过从 A 到 B 的方向时，这两个点在顺序中互换位置。"""
    moments = {say("just before"): -12, say("parallel to AB"): 0, say("just after"): 12}
    for axes, (title, angle) in zip(figure.subplots(1, 3), moments.items()):
        draw_direction(axes, angle)
        axes.plot([-2, 2], [0, 0], color="C1")  # 从 A 到 B 的线段
        axes.set_title(title)


@diagram(size=(8, 2.9))
def any_direction(figure: Figure, *, angle: float = 35) -> None:
    """四个点之间的一组平行线，以及直线平移时碰到各点的顺序。"""
    axes = figure.subplots()
    draw_direction(axes, angle)
    axes.set_title(say("lines at {angle}°", angle=angle))
