"""作业 0 的实验。每个实验都调用你写的函数，返回一张表。"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kit import Function, Table, plotted, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NOISE = 0.35  # 标签围绕真实值的标准差
LAMS = (1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0)
METHODS = (
    say("degree 1"),
    say("degree 5"),
    say("degree 12"),
    say("degree 12 + L2"),
    say("5-NN"),
    say("kernel"),
)
DISCUSSED = (say("degree 5"), "λ = 0.001", "k = 5", "h = 0.25")  # 除了表格首尾两行，还要画出这几条

# 讲义里的 50 个输入，以及对应的噪声（以标准差为单位）。
# fmt: off
LECTURE_X = (
    -2.97759455, -2.96840817, -2.92923585, -2.78591833, -2.73634795, -2.45102637, -2.07323351,
    -2.03872780, -1.84558714, -1.79635966, -1.70814781, -1.64875686, -1.51491047, -1.47078247,
    -1.39440417, -1.32944633, -1.19900229, -1.18180544, -0.78278214, -0.32954216, -0.20276385,
    -0.19239028, -0.01875939, 0.02728955, 0.04663342, 0.05874486, 0.08470588, 0.08933292,
    0.24686293, 0.32098411, 0.67523763, 0.73307538, 0.75057280, 0.77535753, 0.83830300,
    1.15219273, 1.45062568, 1.65411414, 1.75597152, 1.78241657, 1.92737051, 1.98028638,
    2.08290148, 2.22803626, 2.24132067, 2.28199292, 2.38328281, 2.50300664, 2.93376089,
    2.97300170,
)
LECTURE_NOISE = (
    2.00041655, 0.76225971, -1.19928890, 0.07451623, 0.57668958, -0.18878213, 0.68291027,
    -0.06651732, 0.66724756, 1.43852259, -0.67566225, 0.20313861, -0.46330758, 0.12726841,
    -1.18719453, -0.57930160, -0.19619597, 0.89876387, 1.14522201, -1.32352779, -0.79464237,
    0.64690342, -1.99241978, -0.46316986, -0.09728693, 1.25701498, 0.68940390, -0.32721342,
    -0.36857589, -0.25019540, 1.52352940, -0.42802494, -0.30368039, 0.35258907, -0.12077045,
    -0.19728423, -1.11406714, -0.01152147, -0.44358122, 1.16612778, 0.65308850, -0.02414361,
    0.66838102, -0.33986955, 1.05212636, -0.00539956, 0.58338235, -1.29089325, 0.34668005,
    -1.68820412,
)
# fmt: on


class Data(NamedTuple):
    x_train: np.ndarray
    y_train: np.ndarray
    x_test: np.ndarray
    y_test: np.ndarray


def truth(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.sin(1.5 * x))


def grid() -> np.ndarray:
    """等间距的输入，代表模型今后可能遇到的全部数据。"""
    return (np.arange(300) + 0.5) / 50 - 3


def make_data(seed: int | None = None, noise: float = NOISE, split: str = "alternate") -> Data:
    """25 个训练点和 25 个测试点。默认是讲义里的那一份；给定随机种子，则按同样的方式另抽一份。"""
    rng = np.random.RandomState(seed or 0)
    x, z = np.sort(rng.uniform(-3, 3, 50)), rng.normal(size=50)
    if seed is None:
        x, z = np.array(LECTURE_X), np.array(LECTURE_NOISE)
    rank = np.arange(50)
    masks = {"alternate": rank % 2 == 1, "ordered": rank >= 25, "random": rng.permutation(50) >= 25}
    if split not in masks:
        raise ValueError(say('split must be "alternate", "ordered" or "random"'))
    y, test = truth(x) + noise * z, masks[split]
    return Data(x[~test], y[~test], x[test], y[test])


def data_sets(sets: int, seed: int, split: str = "alternate") -> list[Data]:
    """生成若干份新数据。随机种子不同，得到的数据就没有一份相同。"""
    return [make_data(seed * sets + i, split=split) for i in range(sets)]


def floats(function: Function, *arguments: object) -> np.ndarray:
    """调用你写的函数；它返回列表也可以。"""
    return np.asarray(function(*arguments), dtype=float)


ERRORS = (say("training MSE"), say("test MSE"), say("true risk"))


def places(data: Data) -> tuple[np.ndarray, ...]:
    return data.x_train, data.x_test, grid()


def three_errors(mse: Function, data: Data, predictions: Sequence[np.ndarray]) -> list[float]:
    """根据模型在三组输入上的预测，算出 ERRORS 里的各项误差。"""
    labels = data.y_train, data.y_test, truth(grid())
    training, test, distance = (float(mse(y, p)) for y, p in zip(labels, predictions))
    return [training, test, distance + NOISE**2]


def draw_data(axes: Axes, data: Data, size: float = 3) -> None:
    axes.plot(grid(), truth(grid()), color="grey", linewidth=3, alpha=0.4, label=say("truth"))
    axes.plot(data.x_train, data.y_train, "ko", markersize=size, label=say("training"))
    axes.plot(data.x_test, data.y_test, "kx", markersize=size, alpha=0.6, label=say("test"))


def draw_curves(axes: Axes, data: Data, curves: dict[str, np.ndarray]) -> None:
    draw_data(axes, data)
    names = list(curves)
    shown = [name for name in names if name in (names[0], *DISCUSSED, names[-1])]
    for name, line in zip(shown, ["-", "--", "-."]):
        axes.plot(grid(), curves[name], line, label=name)
    axes.set(xlabel="x", ylabel="y", ylim=(-2.2, 3))
    axes.legend(ncols=3, loc="upper center", columnspacing=0.8, fontsize="x-small")


def plot_losses(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    margin, losses = table.extra["curves"]
    for name, loss, line in zip(table.columns, losses, ["-", "--", "-."]):
        axes.plot(margin, loss, line, label=name)
    axes.set(xlabel=say("margin m"), ylabel=say("loss"))
    axes.legend()


@plotted(plot_losses)
def three_losses(
    margin_losses: Function, *, margins: Sequence[float] = (-1000, -3, -0.1, 0, 0.1, 1, 3, 1000)
) -> Table:
    values = floats(margin_losses, np.array(margins, dtype=float)).T
    dense = np.linspace(-3, 3, 601)
    extra = {"curves": (dense, floats(margin_losses, dense))}
    columns = ["0/1", say("hinge"), say("logistic")]
    return Table(
        say("Three losses for a classifier"), say("margin m"), margins, columns, values, extra
    )


def plot_degrees(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    draw_curves(left, table.extra["data"], table.extra["curves"])
    right.axhline(NOISE**2, color="grey", linewidth=1, label=say("noise floor"))
    table.draw(right, ERRORS, "MSE", ylim=(-0.02, 0.7))


@plotted(plot_degrees)
def polynomials(
    mean_squared_error: Function,
    poly_features: Function,
    fit_least_squares: Function,
    *,
    degrees: Sequence[int] = (1, 2, 3, 5, 7, 9, 12),
    scale: float = 3,
    seed: int | None = None,
) -> Table:
    data = make_data(seed)
    rows, curves = [], {}
    for degree in degrees:
        designs = [floats(poly_features, x, degree, scale) for x in places(data)]
        w = floats(fit_least_squares, designs[0], data.y_train)
        errors = three_errors(mean_squared_error, data, [A @ w for A in designs])
        rows.append([*errors, np.linalg.cond(designs[0])])
        curves[say("degree {degree}", degree=degree)] = designs[-1] @ w
    title, columns = (
        say("Least-squares polynomials in x/{scale}", scale=scale),
        [*ERRORS, say("condition number")],
    )
    extra = {"data": data, "curves": curves}
    return Table(title, say("degree"), degrees, columns, np.array(rows), extra)


def plot_penalties(table: Table, figure: Figure) -> None:
    plot_degrees(table, figure)
    figure.axes[1].set_xscale("log")


@plotted(plot_penalties)
def penalties(
    mean_squared_error: Function,
    poly_features: Function,
    fit_l2: Function,
    *,
    lams: Sequence[float] = (1e-8, *LAMS),
    seed: int | None = None,
) -> Table:
    data = make_data(seed)
    designs = [floats(poly_features, x, 12, 3) for x in places(data)]
    rows, curves = [], {}
    for lam in lams:
        w = floats(fit_l2, designs[0], data.y_train, lam)
        errors = three_errors(mean_squared_error, data, [A @ w for A in designs])
        rows.append([*errors, np.abs(w).max()])
        curves[f"λ = {lam:g}"] = designs[-1] @ w
    columns, extra = [*ERRORS, say("largest |weight|")], {"data": data, "curves": curves}
    return Table(
        say("Degree 12 with a penalty"), say("penalty λ"), lams, columns, np.array(rows), extra
    )


def plot_one_fit(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    draw_curves(left, table.extra["data"], {say("fit"): table.extra["curve"]})
    w = table.extra["weights"]
    right.bar(range(len(w)), w)
    right.set(xlabel=say("power j"), ylabel=say("weight (logarithmic beyond ±1)"), yscale="symlog")
    right.set(xlim=(-0.7, 12.7), ylim=(-2000, 2000), xticks=range(0, 13, 2))


@plotted(plot_one_fit)
def one_fit(
    mean_squared_error: Function,
    poly_features: Function,
    fit_l2: Function,
    *,
    degree: int = 12,
    lam: float = 0,
    seed: int | None = None,
) -> Table:
    data = make_data(seed)
    designs = [floats(poly_features, x, degree, 3) for x in places(data)]
    w = floats(fit_l2, designs[0], data.y_train, float(lam))
    errors = three_errors(mean_squared_error, data, [A @ w for A in designs])
    extra = {"data": data, "curve": designs[-1] @ w, "weights": w}
    return Table(
        say("One fit with λ = {lam:g}", lam=lam),
        say("degree"),
        [degree],
        ERRORS,
        np.array([errors]),
        extra,
    )


def local_averages(
    mse: Function, method: Function, setting: str, values: Sequence[float], seed: int | None
) -> Table:
    data = make_data(seed)
    rows, curves = [], {}
    for value in values:
        predictions = [floats(method, data.x_train, data.y_train, x, value) for x in places(data)]
        rows.append(three_errors(mse, data, predictions))
        curves[f"{setting[-1]} = {value:g}"] = predictions[-1]
    extra = {"data": data, "curves": curves}
    return Table(
        say("Local averages by {setting}", setting=setting),
        setting,
        values,
        ERRORS,
        np.array(rows),
        extra,
    )


def plot_local(table: Table, figure: Figure) -> None:
    plot_penalties(table, figure)
    figure.axes[1].set_xticks(np.array(table.rows), labels=[f"{row:g}" for row in table.rows])
    figure.axes[1].minorticks_off()


@plotted(plot_local)
def neighbours(
    mean_squared_error: Function,
    knn_predict: Function,
    *,
    ks: Sequence[int] = (1, 2, 3, 5, 10, 25),
    seed: int | None = None,
) -> Table:
    return local_averages(mean_squared_error, knn_predict, say("neighbours k"), ks, seed)


@plotted(plot_local)
def bandwidths(
    mean_squared_error: Function,
    kernel_smooth: Function,
    *,
    widths: Sequence[float] = (0.005, 0.1, 0.25, 0.5, 1, 5),
    seed: int | None = None,
) -> Table:
    return local_averages(mean_squared_error, kernel_smooth, say("bandwidth h"), widths, seed)


def plot_peeking(table: Table, figure: Figure) -> None:
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, name, (_, test, risk) in zip(panels, table.rows, table.extra["errors"]):
        axes.loglog(risk, test, ".", alpha=0.5, label=say("one data set"))
        axes.plot(
            [0.03, 3], [0.03, 3], color="grey", linewidth=1, label=say("test MSE = true risk")
        )
        axes.set(
            title=say("λ chosen on {name}", name=name),
            xlabel=say("true risk"),
            xlim=(0.1, 3),
            ylim=(0.03, 3),
        )
        axes.set_xticks([0.1, 0.3, 1, 3], labels=["0.1", "0.3", "1", "3"])
        axes.tick_params(which="minor", labelbottom=False)
    panels[0].set_ylabel(say("test MSE"))
    panels[0].legend()


@plotted(plot_peeking)
def peeking(
    mean_squared_error: Function,
    poly_features: Function,
    fit_l2: Function,
    holdout_select: Function,
    *,
    lams: Sequence[float] = LAMS,
    sets: int = 500,
    seed: int = 0,
) -> Table:
    errors = np.zeros((2, len(ERRORS), sets))
    candidates = np.array(lams, dtype=float)
    # 只有随机切分，测试点才与训练点独立。
    for i, data in enumerate(data_sets(sets, seed, "random")):
        designs = [floats(poly_features, x, 12, 3) for x in places(data)]
        both = np.vstack(designs[:2]), np.concatenate([data.y_train, data.y_test])
        peeked = holdout_select(*both, candidates, np.arange(50) >= 25)
        held_out = holdout_select(designs[0], data.y_train, candidates, np.arange(25) % 3 == 1)
        for row, lam in enumerate([peeked, held_out]):
            w = floats(fit_l2, designs[0], data.y_train, float(lam))
            errors[row, :, i] = three_errors(mean_squared_error, data, [A @ w for A in designs])
    _, test, risk = errors.swapaxes(0, 1)
    return Table(
        say(
            "Degree 12 with {count} candidates for λ, over {sets} data sets",
            count=len(lams),
            sets=sets,
        ),
        say("λ chosen on"),
        [say("the test set"), say("held-out training rows")],
        [say("median test MSE"), say("median true risk"), say("mean of test MSE / true risk")],
        np.column_stack([np.median(test, axis=1), np.median(risk, axis=1), (test / risk).mean(1)]),
        {"errors": errors},
    )


def six_curves(compare_methods: Function, data: Data, lam: float, at: np.ndarray) -> np.ndarray:
    """由误差反推出六种方法在每个输入处的预测值，依据是 (p + 1)² - (p - 1)² = 4p。"""

    def errors(x: float, label: float) -> np.ndarray:
        return floats(compare_methods, *data[:2], *np.array([[x], [label], [lam]], dtype=float))

    return np.array([(errors(x, -1) - errors(x, 1)) / 4 for x in at])


def plot_methods(table: Table, figure: Figure) -> None:
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    x = grid()[::2]
    for axes, name, curve in zip(panels.flat, METHODS, table.extra["curves"](x).T):
        draw_data(axes, table.extra["data"])
        axes.plot(x, curve, label=say("fit"))
        axes.set(title=name, xlabel="x", ylabel="y", ylim=(-2.5, 2.5))
        axes.label_outer()
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right center")


@plotted(plot_methods)
def six_methods(
    compare_methods: Function,
    *,
    noise: float = NOISE,
    split: str = "alternate",
    lams: Sequence[float] = LAMS,
    seed: int | None = None,
) -> Table:
    data = make_data(seed, noise, split)
    test = floats(compare_methods, *data, np.array(lams, dtype=float))
    # 每次只给一个候选值，查出是哪个胜出，再算它在训练集上的误差。
    winner = min(lams, key=lambda lam: compare_methods(*data, np.array([float(lam)]))[3])
    training = floats(compare_methods, *data[:2], *data[:2], np.array([float(winner)]))
    title = say(
        "Noise {noise}, {split} split; λ = {lam:.3g} is the best of {count}",
        noise=noise,
        split=split,
        lam=winner,
        count=len(lams),
    )
    values = np.column_stack([training, test])
    extra = {"data": data, "curves": partial(six_curves, compare_methods, data, winner)}
    return Table(title, say("method"), METHODS, ERRORS[:2], values, extra)


def plot_rematch(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    errors = table.extra["errors"]
    spread = np.linspace(-0.25, 0.25, len(errors))
    for position, column in enumerate(errors.T):
        axes.semilogy(position + spread, np.minimum(column, 10), ".", color="C0", alpha=0.3)
    axes.plot(METHODS, table["median test MSE"], "_", color="C1", ms=50, mew=2, label=say("median"))
    axes.set(
        xlabel=say("method"),
        ylabel=say("test MSE (cut at 10)"),
        title=say("a dot for each data set"),
    )
    axes.legend(markerscale=0.3)


@plotted(plot_rematch)
def rematch(compare_methods: Function, *, sets: int = 500, seed: int = 0) -> Table:
    lams = np.array(LAMS)
    errors = np.array([floats(compare_methods, *data, lams) for data in data_sets(sets, seed)])
    best = errors == errors.min(axis=1, keepdims=True)
    worst = errors == errors.max(axis=1, keepdims=True)
    return Table(
        say("The same contest on {sets} new data sets", sets=sets),
        say("method"),
        METHODS,
        [say("median test MSE"), say("best (% of sets)"), say("worst (% of sets)")],
        np.column_stack([np.median(errors, axis=0), 100 * best.mean(0), 100 * worst.mean(0)]),
        {"errors": errors},
    )


"""作业 0 的示意图。"""


from typing import TYPE_CHECKING

import numpy as np

from kit import as_diagram as diagram, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram(size=(8, 2.8))
def the_data(figure: Figure) -> None:
    """正弦曲线附近五十个带噪声的点，交替用作训练点和测试点。"""
    axes = figure.subplots()
    draw_data(axes, make_data(), size=5)
    axes.set(xlabel="x", ylabel="y")
    figure.legend(loc="outside right center")


@diagram(size=(8, 2.6))
def who_counts(figure: Figure) -> None:
    """5-NN 只看五个点，权重相同；高斯核把每个点都算上，越近权重越大。"""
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
    """偷看是在测试点上选 λ，留出法是在 8 个训练点上选。"""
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
