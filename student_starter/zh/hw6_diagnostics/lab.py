"""作业 6 的实验。每个实验都接收你的函数，返回一张表。"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kit import Function, Table, plotted, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Data = tuple[np.ndarray, np.ndarray]

NOISE = 0.3  # 正弦曲线标签上的噪声
TARGET = 0.12
FITS = (say("high bias"), say("high variance"), say("good"))
SHIFT = 1.98  # 在每个特征上，垃圾邮件与正常邮件相距几个标准差
COLUMNS = {"U1": [0], "U2": [1], "V": [2], "junk": list(range(3, 13))}


def sine_wave(rng: np.random.RandomState, n: int, degree: int) -> Data:
    x = rng.uniform(size=n)
    powers = np.cumprod([2 * x - 1] * degree, axis=0).T
    return powers, np.sin(2 * np.pi * x) + NOISE * rng.normal(size=n)


def mail(n: int, seed: int, newsletters: float = 0.0) -> Data:
    """n 封邮件的两个特征和标签，1 表示垃圾邮件。第二个特征的尺度更大。

    `newsletters` 是正常邮件中，单看第一个特征极像垃圾邮件的那部分所占的比例。
    """
    rng = np.random.RandomState(seed)
    y = rng.randint(2, size=n)
    X = rng.normal(size=(n, 2)) + SHIFT * y[:, None]
    X[(y == 0) & (rng.uniform(size=n) < newsletters), 0] += 5
    return X * [1, 5], y


def pipeline(n: int, noise: Sequence[float], seed: int) -> tuple[np.ndarray, ...]:
    """两个隐藏量带噪声的估计、隐藏量本身，以及标签。"""
    rng = np.random.RandomState(seed)
    truth = rng.normal(size=(n, 2))
    y = (truth @ [3, 1.5] > rng.logistic(size=n)).astype(int)
    return truth + rng.normal(size=(n, 2)) * noise, truth, y


def sensors(n: int, seed: int) -> Data:
    """同一条流水线，但第一个量测了两次，另有无用的 junk 列，见 COLUMNS。"""
    estimated, truth, y = pipeline(n, (0.7, 0.3), seed)
    extra = np.random.RandomState(seed + 1).normal(size=(n, 11))
    again = truth[:, 0] + 0.7 * extra[:, 0]
    return np.column_stack([estimated[:, 0], again, estimated[:, 1], extra[:, 1:]]), y


def chance_of_spam(theta: np.ndarray, X: np.ndarray) -> np.ndarray:
    """照公式直接算。即使 exp 超出浮点数的范围，结果仍是 0 或 1。"""
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(1 / (1 + np.exp(-theta[0] - X @ theta[1:])))


def mailbox(
    average_cost: Function, fp_cost: float, n_train: int, n_test: int, seed: int
) -> tuple[Data, Function]:
    """训练用的邮件，以及一个函数，用来算过滤器在新邮件上的代价。"""
    (X, X_new), (y, y_new) = (np.split(part, [n_train]) for part in mail(n_train + n_test, seed))

    def bill(theta: np.ndarray, threshold: float) -> float:
        return float(average_cost(y_new, chance_of_spam(theta, X_new), threshold, fp_cost, 1))

    return (X, y), bill


def many_curves(
    curve: Function, degree: int, lam: float, sizes: Sequence[int], sets: int, seed: int
) -> np.ndarray:
    """(sets, 2, sizes)：训练误差和验证误差，每次都用新抽的数据。"""
    rng = np.random.RandomState(seed)
    draws = (
        (sine_wave(rng, max(sizes), degree), sine_wave(rng, 1000, degree)) for _ in range(sets)
    )
    return np.array([curve(*train, *val, np.array(sizes), lam) for train, val in draws], float)


def descend(gradient: Function, data: Data, step: float, stops: Sequence[int]) -> list[np.ndarray]:
    """从零出发对不加权的损失做梯度下降，走到 `stops` 中各步数时所在的位置。"""
    X, y = data
    path = [np.zeros(X.shape[1] + 1)]
    for _ in range(max(stops)):
        path.append(path[-1] - step * np.asarray(gradient(path[-1], X, y, np.ones(len(y))), float))
    return [path[stop] for stop in stops]


def model_name(degree: float, lam: float) -> str:
    if lam:
        return say("degree {degree}, λ = {lam:g}", degree=degree, lam=lam)
    return say("degree {degree}", degree=degree)


def tick_the_rows(axes: Axes, table: Table) -> None:
    """横轴取对数刻度，用表的各行作为刻度标签。"""
    axes.set_xscale("log")
    axes.set_xticks(np.array(table.rows), [str(row) for row in table.rows])
    axes.set_xticks([], minor=True)


def plot_curves(table: Table, figure: Figure) -> None:
    names = table.extra["models"]
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name, errors in zip(panels, names, np.hsplit(table.values, len(names))):
        axes.plot(table.rows, errors[:, 0], "o-", label=say("training"))
        axes.plot(table.rows, errors[:, 1], "s--", label=say("validation"))
        axes.axhline(TARGET, color="black", linestyle=":", linewidth=1, label=say("target"))
        axes.set(title=name, xlabel=table.index, ylim=(0, 0.4))
        tick_the_rows(axes, table)
        if errors[0, 1] > 0.4:
            note = say("{error:.3g} at m = {m}", error=errors[0, 1], m=table.rows[0])
            axes.text(0.27, 0.93, note, transform=axes.transAxes, fontsize="small")
    panels[0].set_ylabel(say("median MSE"))
    panels[-1].legend()


@plotted(plot_curves)
def learning_curves(
    learning_curve: Function,
    *,
    models: Sequence[tuple[int, float]] = ((1, 0.0), (12, 0.0), (12, 0.001)),
    sizes: Sequence[int] = (20, 40, 80, 160, 320, 640),
    sets: int = 200,
    seed: int = 0,
) -> Table:
    names = [model_name(*model) for model in models]
    curves = [many_curves(learning_curve, *model, sizes, sets, seed) for model in models]
    return Table(
        say("Median MSE over {sets} training sets", sets=sets),
        say("training rows m"),
        sizes,
        [c for m in names for c in (say("{model}: train", model=m), say("{model}: val", model=m))],
        np.vstack([np.median(errors, axis=0) for errors in curves]).T,
        {"models": names},
    )


def plot_own_curve(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    axes.axhline(TARGET, color="black", linestyle=":", linewidth=1, label=say("target"))
    table.draw(axes, table.columns, say("median MSE"), ylim=(0, 0.6), title=table.title)
    tick_the_rows(axes, table)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


@plotted(plot_own_curve)
def your_learning_curve(
    learning_curve: Function, *, degree: int = 1, lam: float = 0.0, n: int = 160, seed: int = 0
) -> Table:
    sizes = [m for m in (20, 30, 40, 60, 80, 160, 320) if m < n] + [n]
    errors = np.median(many_curves(learning_curve, degree, lam, sizes, 30, seed), axis=0)
    title = say(
        "Learning curves of {model}: median of 30 training sets", model=model_name(degree, lam)
    )
    return Table(
        title, say("training rows m"), sizes, [say("training"), say("validation")], errors.T
    )


def plot_diagnoses(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns, say("share of training sets"), title=table.title)
    tick_the_rows(axes, table)


@plotted(plot_diagnoses)
def diagnoses(
    learning_curve: Function,
    diagnose_fit: Function,
    *,
    degree: int = 1,
    lam: float = 0.0,
    target: float = TARGET,
    sizes: Sequence[int] = (3, 5, 10, 20, 80, 320),
    sets: int = 200,
    seed: int = 0,
) -> Table:
    curves = many_curves(learning_curve, degree, lam, sizes, sets, seed)
    said = np.array([[diagnose_fit(*pair, target) for pair in one.T.tolist()] for one in curves])
    shares = np.column_stack([np.mean(said == fit, axis=0) for fit in FITS])
    title = say(
        "What single training sets say about {model}, target {target}",
        model=model_name(degree, lam),
        target=target,
    )
    return Table(title, say("training rows m"), sizes, FITS, shares)


def plot_descent(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    axes.axhline(table["Newton"][0], color="black", linestyle=":", linewidth=1, label=say("Newton"))
    table.draw(axes, table.columns[:2], say("training loss J"))
    tick_the_rows(axes, table)


@plotted(plot_descent)
def slow_descent(
    weighted_log_loss: Function,
    log_loss_gradient: Function,
    fit_logistic_newton: Function,
    *,
    steps: Sequence[int] = (1, 5, 20, 50, 200, 1000),
    n_train: int = 2000,
    n_test: int = 20000,
    seed: int = 0,
) -> Table:
    X, y = (part[:n_train] for part in mail(n_train + n_test, seed))
    ones = np.ones(n_train)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    losses = [
        [weighted_log_loss(t, Z, y, ones) for t in descend(log_loss_gradient, (Z, y), step, steps)]
        for Z, step in ((X, 0.1), (standard, 4.0))
    ]
    least = weighted_log_loss(np.asarray(fit_logistic_newton(X, y, ones), float), X, y, ones)
    columns = [say("raw features"), say("standardized"), say("Newton")]
    values = np.column_stack([*losses, [least] * len(steps)])
    return Table(
        say("Training loss J under gradient descent"), say("steps"), steps, columns, values
    )


def plot_verdicts(table: Table, figure: Figure) -> None:
    names = [str(row) for row in table.rows]
    labels = {"J": say("A's objective J"), "cost": say("average cost")}
    for axes, (measure, label) in zip(figure.subplots(1, 2), labels.items()):
        axes.plot(names, table[f"{measure} of A"], "o-", label="A")
        axes.plot(names, table[f"{measure} of B"], "--", label="B")
        axes.set(xlabel=table.index, ylabel=label, ylim=(0, None))
        axes.legend()


@plotted(plot_verdicts)
def what_to_fix(
    weighted_log_loss: Function,
    log_loss_gradient: Function,
    fit_logistic_newton: Function,
    average_cost: Function,
    optimizer_or_objective: Function,
    *,
    steps: Sequence[int] = (1, 5, 20, 50, 200, 1000),
    fp_cost: float = 10,
    n_train: int = 2000,
    n_test: int = 20000,
    seed: int = 0,
) -> Table:
    (X, y), bill = mailbox(average_cost, fp_cost, n_train, n_test, seed)
    ones = np.ones(n_train)
    # 先是 A 的各个版本，最后是 B。
    fits = descend(log_loss_gradient, (X, y), 0.1, steps)
    fits += [np.asarray(fit_logistic_newton(X, y, w), float) for w in (ones, fp_cost ** (ones - y))]
    *losses, loss_b = (float(weighted_log_loss(theta, X, y, ones)) for theta in fits)
    *costs, cost_b = (bill(theta, 0.5) for theta in fits)
    rows = []
    for loss_a, cost_a in zip(losses, costs):
        said = optimizer_or_objective(loss_a, loss_b, cost_a, cost_b)
        rows.append([loss_a, loss_b, cost_a, cost_b, said == "optimizer", said == "objective"])
    return Table(
        say("A against B, and your diagnosis (1 = yes)"),
        say("steps taken by A"),
        [*steps, say("Newton")],
        [
            say("J of A"),
            say("J of B"),
            say("cost of A"),
            say("cost of B"),
            say("optimizer"),
            say("objective"),
        ],
        np.array(rows),
    )


def draw_bars(table: Table, figure: Figure, columns: Sequence[str], label: str, top: float) -> None:
    """`top` 让同一实验的每次运行都用相同的刻度，除非有柱子放不下。"""
    axes = figure.subplots()
    places, width = np.arange(len(table.rows)), 0.7 / len(columns)
    for i, (column, hatch) in enumerate(zip(columns, ("", "//"))):
        offset = (i - (len(columns) - 1) / 2) * width
        bars = axes.bar(places + offset, table[column], width, label=column, hatch=hatch)
        axes.bar_label(bars, [f"{round(value, 1) + 0:.1f}" for value in table[column]])  # 避免出现 "-0.0"
    axes.set_xticks(places, [str(row) for row in table.rows])
    axes.set(xlabel=table.index, ylabel=label, title=table.title)
    axes.margins(y=0.1)
    axes.set_ylim(top=max(top, axes.get_ylim()[1]))
    if len(columns) > 1:
        axes.legend(loc="upper left")


def plot_gains(table: Table, figure: Figure) -> None:
    figure.set_size_inches(5, 2.8)
    draw_bars(table, figure, [say("points gained")], say("accuracy gained (points)"), top=12)


@plotted(plot_gains)
def what_to_improve(
    holdout_accuracy: Function,
    error_analysis: Function,
    *,
    noise: Sequence[float] = (1.0, 0.3),
    n_train: int = 2000,
    n_test: int = 20000,
    seed: int = 0,
) -> Table:
    estimated, truth, y = pipeline(n_train + n_test, noise, seed)
    gains = np.asarray(error_analysis(estimated, truth, y, n_train), float)
    now = float(holdout_accuracy(estimated, y, n_train))
    return Table(
        say("Making one component perfect, from an accuracy of {accuracy:.1%}", accuracy=now),
        say("component"),
        ["U", "V"],
        [say("its noise"), say("points gained")],
        np.column_stack([noise, 100 * gains]),
    )


def plot_losses(table: Table, figure: Figure) -> None:
    draw_bars(table, figure, table.columns, say("accuracy lost (points)"), top=26)


def columns_of(name: str) -> list[int]:
    """某一组（如 "V"）或某几组（如 "U1+U2"）所含的列。"""
    parts = [part.strip() for part in name.split("+")]
    if not set(parts) <= set(COLUMNS):
        raise ValueError(
            say("the groups are {groups}, not {name!r}", groups=", ".join(COLUMNS), name=name)
        )
    return [column for part in parts for column in COLUMNS[part]]


@plotted(plot_losses)
def what_to_keep(
    holdout_accuracy: Function,
    ablation: Function,
    *,
    order: Sequence[str] = ("junk", "U2", "V", "U1"),
    n_train: int = 2000,
    n_test: int = 20000,
    seed: int = 0,
) -> Table:
    X, y = sensors(n_train + n_test, seed)
    lost = np.array(ablation(X, y, [columns_of(name) for name in order], n_train), float)
    title = say(
        "Points lost, from an accuracy of {accuracy:.1%}",
        accuracy=float(holdout_accuracy(X, y, n_train)),
    )
    return Table(
        title,
        say("group"),
        order,
        [say("removed alone"), say("removed in this order")],
        100 * lost.T,
    )


def plot_thresholds(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    *grid, yours = zip(table.extra["thresholds"], table["average cost"])
    axes.plot(*np.transpose(grid), "o-", label=say("fixed thresholds"))
    axes.plot(*yours, "*", markersize=13, label=say("your cost_threshold"))
    axes.set(xlabel=say("threshold"), ylabel=say("average cost"), ylim=(0, None))
    axes.legend()


@plotted(plot_thresholds)
def cost_by_threshold(
    fit_logistic_newton: Function,
    average_cost: Function,
    cost_threshold: Function,
    *,
    fp_cost: float = 10,
    thresholds: Sequence[float] = (0.3, 0.5, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.995),
    n_train: int = 2000,
    n_test: int = 20000,
    seed: int = 0,
) -> Table:
    training, bill = mailbox(average_cost, fp_cost, n_train, n_test, seed)
    theta = np.asarray(fit_logistic_newton(*training, np.ones(n_train)), float)
    cuts = np.array([*thresholds, float(cost_threshold(fp_cost, 1))])
    return Table(
        say(
            "System A when a false positive costs {fp_cost:g}. Your threshold is {threshold:.3f}",
            fp_cost=fp_cost,
            threshold=cuts[-1],
        ),
        say("threshold"),
        [*thresholds, say("yours")],
        [say("as odds p/(1−p)"), say("average cost")],
        np.column_stack([cuts / (1 - cuts), [bill(theta, cut) for cut in cuts.tolist()]]),
        {"thresholds": cuts},
    )


def plot_repairs(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns, say("average cost"), yscale="log", title=table.title)
    tick_the_rows(axes, table)
    axes.set_yticks([0.1, 0.2, 0.5, 1, 2], ["0.1", "0.2", "0.5", "1", "2"])
    axes.set_ylim(min(0.06, table.values.min()), max(4, table.values.max()))


@plotted(plot_repairs)
def two_repairs(
    threshold_versus_weights: Function,
    *,
    newsletters: float = 0.0,
    fp_costs: Sequence[float] = (1, 2, 5, 10, 20, 50),
    n_train: int = 2000,
    n_test: int = 20000,
    seed: int = 0,
) -> Table:
    X, y = mail(n_train + n_test, seed, newsletters)
    return Table(
        say(
            "Average cost when {newsletters:.0%} of real mail is newsletters",
            newsletters=newsletters,
        ),
        say("cost of a false positive"),
        fp_costs,
        [say("no repair"), say("threshold moved"), say("loss weighted")],
        np.array([threshold_versus_weights(X, y, n_train, cost, 1) for cost in fp_costs], float),
    )


def plot_boundaries(table: Table, figure: Figure) -> None:
    axes, (X, y) = figure.subplots(), table.extra["mail"]
    axes.plot(*X[y == 1].T, "x", color="C4", markersize=3, alpha=0.6, label=say("spam"))
    axes.plot(*X[y == 0].T, ".", color="0.3", markersize=3, label=say("real mail"))
    heights, styles = np.array([-18, 28]), ("C0-", "C1--", "C2:")
    for name, (a, b, c), style in zip(table.rows, table.values, styles):
        axes.plot(-(a + c * heights) / b, heights, style, linewidth=2, label=name)
    axes.set(xlabel=say("first feature"), ylabel=say("second feature"), xlim=(-4, 9), ylim=heights)
    axes.set_title(table.title)
    figure.legend(loc="outside right center")


@plotted(plot_boundaries)
def boundaries(
    fit_logistic_newton: Function,
    cost_threshold: Function,
    *,
    newsletters: float = 0.0,
    fp_cost: float = 50,
    seed: int = 0,
) -> Table:
    X, y = (part[:2000] for part in mail(22000, seed, newsletters))
    plain, weighted = (np.asarray(fit_logistic_newton(X, y, c ** (1.0 - y))) for c in (1, fp_cost))
    cut = float(cost_threshold(fp_cost, 1))
    return Table(
        say(
            "Flag if θ₀ + θ₁x₁ + θ₂x₂ > 0 ({newsletters:.0%} newsletters, costs {fp_cost:g} : 1)",
            newsletters=newsletters,
            fp_cost=fp_cost,
        ),
        say("filter"),
        [say("no repair"), say("threshold moved"), say("loss weighted")],
        ["θ₀", "θ₁", "θ₂"],
        np.array([plain, plain - [np.log(cut / (1 - cut)), 0, 0], weighted]),
        {"mail": (X, y)},
    )


"""作业 6 的示意图，不会用到你的函数。"""


from typing import TYPE_CHECKING

import numpy as np

from kit import as_diagram as diagram, say_in_lab as say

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
    """两个带噪声的组件，输出送给同一个分类器。误差分析则改送真值。"""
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
    """单独去掉时，与完整的系统比；依次去掉时，与上一步比。"""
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
