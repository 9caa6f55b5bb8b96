"""作业 4 的实验。每个实验都接收你的函数，返回一张表。"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kit import Function, Table, plotted, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Data = tuple[np.ndarray, np.ndarray]

HOUSES = {say("typical"): [2000, 3], say("big, one bedroom"): [3800, 1], say("mansion"): [6000, 8]}
TRUTHS = {"sparse": say("sparse"), "dense": say("dense")}
SPARSE = (3.0, -2.0, 1.5, 1.0, -1.0)  # 不为零的系数，等间隔排列
GRID = np.linspace(0.0025, 0.9975, 200)  # 正弦曲线的测试输入


def true_price(X: np.ndarray, bedroom: float = 10) -> np.ndarray:
    """每行输入是（面积，卧室数），面积以平方英尺计，房价以千美元计。"""
    return np.asarray(50 + X @ [0.12, bedroom])


def random_houses(rng: np.random.RandomState, bedroom: float, n: int = 200) -> Data:
    area = rng.uniform(800, 4000, n)
    X = np.column_stack([area, np.clip(np.round(area / 700 + rng.normal(0, 0.7, n)), 1, 6)])
    return X, true_price(X, bedroom) + rng.normal(0, 40, n)


def stored_houses(text: str) -> Data:
    rows = np.loadtxt(text.split(), delimiter=",")
    return rows[:, :2], rows[:, 2]


def standardized(X: np.ndarray, training: np.ndarray) -> np.ndarray:
    return np.asarray((X - training.mean(axis=0)) / training.std(axis=0))


def regression_problem(seed: int, n: int, p: int, tests: int, truth: str) -> list[np.ndarray]:
    """X、y、X_test、y_test 和 θ。相邻特征的相关系数为 0.5，噪声为 1。"""
    if truth not in TRUTHS:
        raise ValueError(say('truth must be "sparse" or "dense"'))
    rng = np.random.RandomState(seed)
    lags = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    X = rng.normal(size=(n + tests, p)) @ np.linalg.cholesky(0.5**lags).T
    noise, theta = rng.normal(size=n + tests), np.zeros(p)
    theta[np.arange(5) * p // 5] = SPARSE
    if truth == "dense":
        theta = rng.choice([-1, 1], size=p) * np.linalg.norm(theta) / np.sqrt(p)
    y = X @ theta + noise
    X, y = X - X[:n].mean(axis=0), y - y[:n].mean()
    return [X[:n], y[:n], X[n:], y[n:], theta]


def score(theta: np.ndarray, X_test: np.ndarray, y_test: np.ndarray) -> float:
    return float(np.linalg.norm(X_test @ theta - y_test) ** 2 / len(y_test))


def unpenalized(filtered_fit: Function, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """用你的函数拟合，权重全取 1。先用 QR 分解把数据压缩成几行，拟合结果不变。"""
    R = np.asarray(np.linalg.qr(np.column_stack([X, y]), mode="r"))
    return np.asarray(filtered_fit(R[:, :-1], R[:, -1], np.ones(min(X.shape))), dtype=float)


def ridge_fits(
    ridge_filter: Function, filtered_fit: Function, data: Data, lams: Sequence[float]
) -> np.ndarray:
    """每个 λ 对应一行系数。"""
    s, n = np.linalg.svd(data[0], compute_uv=False), len(data[1])
    shares = [ridge_filter(s, n, lam) if lam else np.ones(len(s)) for lam in lams]
    return np.array([filtered_fit(*data, np.asarray(w)) for w in shares], dtype=float)


def plot_one_sample(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns[:2], say("standardized coefficient"))
    axes.set_xscale("symlog", linthresh=0.01, linscale=0.5)
    axes.axhline(0, color="grey", linewidth=1)
    axes.set_title(say("The two coefficients, in one sample"))


@plotted(plot_one_sample)
def one_housing_sample(
    ridge_filter: Function,
    filtered_fit: Function,
    *,
    lams: Sequence[float] = (0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10),
) -> Table:
    X, y = stored_houses(UNLUCKY_SAMPLE)
    fits = ridge_fits(ridge_filter, filtered_fit, (standardized(X, X), y - y.mean()), lams)
    columns = [say("area"), say("bedrooms"), say("price of a bedroom (truly 10)")]
    values = np.column_stack([fits, fits[:, 1] / X[:, 1].std()])
    return Table(say("Ridge on one sample of 200 houses"), say("penalty λ"), lams, columns, values)


def plot_many_samples(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    table.draw(axes, table.columns[1:], say("error in the price of a bedroom"))
    axes.update_datalim([(0, -13), (0, 18)])  # 两组真值共用同一刻度
    axes.set_title(table.title)
    axes.set_xscale("symlog", linthresh=0.001, linscale=0.5)


@plotted(plot_many_samples)
def many_housing_samples(
    ridge_filter: Function,
    filtered_fit: Function,
    *,
    bedroom: float = 10,
    lams: Sequence[float] = (0, 0.003, 0.01, 0.03, 0.1, 0.3),
    sets: int = 2000,
    seed: int = 0,
) -> Table:
    rng = np.random.RandomState(seed)
    prices = np.zeros((sets, len(lams)))
    for i in range(sets):
        X, y = random_houses(rng, bedroom)
        fits = ridge_fits(ridge_filter, filtered_fit, (standardized(X, X), y - y.mean()), lams)
        prices[i] = fits[:, 1] / X[:, 1].std()
    mean, spread = prices.mean(axis=0), prices.std(axis=0)
    values = np.column_stack([mean, mean - bedroom, spread, np.hypot(mean - bedroom, spread)])
    title = say(
        "The estimated price of a bedroom, truly {bedroom}, over {sets} samples",
        bedroom=bedroom,
        sets=sets,
    )
    return Table(
        title,
        say("penalty λ"),
        lams,
        [say("mean"), say("bias"), say("standard deviation"), "RMSE"],
        values,
    )


def plot_posterior(table: Table, figure: Figure) -> None:
    axes, (X, places, grid, stds) = figure.subplots(), table.extra["map"]
    shades = ["1.0", "0.93", "0.86", "0.78", "0.69", "0.6", "0.5"]
    bands = axes.contourf(*grid, stds, [0, 4, 6, 10, 15, 20, 30], colors=shades, extend="max")
    figure.colorbar(bands, label=say("posterior std, $1000"))
    axes.scatter(X[:, 0], X[:, 1], s=8, label=say("training houses"))
    axes.scatter(
        places[:, 0], places[:, 1], s=70, marker="X", label=say("houses to price"), zorder=3
    )
    card = {"boxstyle": "round", "facecolor": "white", "edgecolor": "C1"}
    for name, place in zip(table.rows, places):
        axes.annotate(str(name), place, (-10, 4), textcoords="offset points", ha="right", bbox=card)
    axes.set(xlabel=say("area (square feet)"), ylabel=say("bedrooms"), title=table.title)
    axes.grid(False)
    figure.legend(loc="outside lower center", ncols=2)


@plotted(plot_posterior)
def posterior(
    gaussian_posterior: Function,
    predictive_std: Function,
    *,
    tau: float = 100,
    houses: dict[str, list[int]] = HOUSES,
    resolution: int = 50,
) -> Table:
    X, y = stored_houses(SECOND_SAMPLE)
    mean, covariance = map(np.asarray, gaussian_posterior(standardized(X, X), y, 40.0, tau))
    places = np.array(list(houses.values()))
    grid = np.meshgrid(np.linspace(500, 6500, resolution), np.linspace(0, 9, resolution))
    new = standardized(np.vstack([places, np.stack(grid, axis=-1).reshape(-1, 2)]), X)
    std, rest = np.split(np.asarray(predictive_std(new, covariance), dtype=float), [len(places)])
    truth, predicted = true_price(places), mean[0] + new[: len(places)] @ mean[1:]
    values = np.column_stack([truth, predicted, std, (predicted - truth) / std])
    columns = [say("true price"), say("posterior mean"), say("posterior std"), say("error in stds")]
    extra = {"map": (X, places, grid, rest.reshape(grid[0].shape))}
    return Table(
        say("Prices in $1000, with τ = {tau}", tau=tau),
        say("house"),
        list(houses),
        columns,
        values,
        extra,
    )


def plot_coefficients(table: Table, figure: Figure) -> None:
    theta, panels = table.extra["truth"], figure.subplots(1, 2, sharey=True)
    for axes, name, fit, color in zip(panels, table.rows, table.extra["fits"], ("C0", "C1")):
        places = np.arange(len(theta))
        axes.bar(places, fit, color=color, label=say("estimate"))
        axes.plot(places, theta, "k_", markersize=7, label=say("truth"))
        axes.set(title=name, xlabel=say("feature"), ylim=(-3.5, 3.5))
        axes.legend()
    panels[0].set_ylabel(say("coefficient"))


@plotted(plot_coefficients)
def coefficients(
    ridge_filter: Function,
    filtered_fit: Function,
    lasso_coordinate_descent: Function,
    *,
    lam: float = 0.3,
    n: int = 50,
    truth: str = "sparse",
    seed: int = 0,
) -> Table:
    # 总行数固定，这样增大 n 只是给同一份数据添加新行。
    X, y, X_test, y_test, theta = regression_problem(seed, n, 30, 5050 - n, truth)
    (ridge,) = ridge_fits(ridge_filter, filtered_fit, (X, y), [lam])
    fits = np.array([ridge, lasso_coordinate_descent(X, y, lam)])
    rows = [[np.sum(np.abs(fit) < 1e-9), score(fit, X_test, y_test)] for fit in fits]
    title, extra = (
        say("Two fits at λ = {lam:g}, n = {n}", lam=lam, n=n),
        {"truth": theta, "fits": fits},
    )
    columns = [say("zeros, of 30"), say("test MSE")]
    return Table(title, say("method"), [say("ridge"), say("lasso")], columns, np.array(rows), extra)


def plot_path(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    fits, real = table.extra["fits"], table.extra["real"]
    idle = left.plot(table.rows, fits[:, ~real], "--", color="grey", linewidth=0.8)
    active = left.plot(table.rows, fits[:, real], "s-", color="C1")
    left.legend([active[0], *idle[:1]], [say("true features"), say("false features")])
    left.set(xlabel=table.index, ylabel=say("lasso coefficient"), xscale="log")
    right.axhline(
        table["least squares"][0], color="grey", linestyle="-.", label=say("least squares")
    )
    right.axhline(table["oracle"][0], color="black", linewidth=1, label=say("oracle"))
    table.draw(
        right, ["ridge", "lasso", "relaxed lasso"], say("test MSE"), xscale="log", yscale="log"
    )
    right.legend(loc="upper center", ncols=2)
    right.set_ylim(0.9, 60)
    right.set_yticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])


@plotted(plot_path)
def lasso_path(
    ridge_filter: Function,
    filtered_fit: Function,
    lasso_lambda_max: Function,
    lasso_coordinate_descent: Function,
    relaxed_lasso: Function,
    *,
    n: int = 50,
    p: int = 30,
    fractions: Sequence[float] = (1.05, 0.6, 0.35, 0.2, 0.12, 0.07, 0.04, 0.02, 0.01),
    tests: int = 5000,
    seed: int = 0,
) -> Table:
    X, y, X_test, y_test, theta = regression_problem(seed, n, p, tests, "sparse")
    lams, real = float(lasso_lambda_max(X, y)) * np.array(fractions), theta != 0
    oracle = np.zeros(p)
    oracle[real] = unpenalized(filtered_fit, X[:, real], y)
    fits = {
        say("lasso"): np.array([lasso_coordinate_descent(X, y, lam) for lam in lams]),
        say("relaxed lasso"): np.array([relaxed_lasso(X, y, lam) for lam in lams]),
        say("ridge"): ridge_fits(ridge_filter, filtered_fit, (X, y), list(lams)),
        say("least squares"): np.tile(unpenalized(filtered_fit, X, y), (len(lams), 1)),
        say("oracle"): np.tile(oracle, (len(lams), 1)),
    }
    kept = [np.sum(np.abs(fits["lasso"][:, which]) > 1e-6, axis=1) for which in (real, ~real)]
    errors = [[score(fit, X_test, y_test) for fit in path] for path in fits.values()]
    title = say("The features that the lasso keeps, and the test MSE of five fits")
    columns, extra = (
        ["λ", say("true kept"), say("false kept"), *fits],
        {"fits": fits["lasso"], "real": real},
    )
    return Table(title, "λ / λ_max", fractions, columns, np.array([lams, *kept, *errors]).T, extra)


def wave_problem(rng: np.random.RandomState, n: int, degree: int) -> tuple[np.ndarray, ...]:
    """输入、中心化后的各次幂、正弦曲线，以及 n 个标签。前 n 行用于训练，其后是 GRID。"""
    x = np.concatenate([rng.uniform(size=n), GRID])
    Phi, f = np.cumprod(np.tile(2 * x[:, None] - 1, degree), axis=1), np.sin(2 * np.pi * x)
    return x, Phi - Phi[:n].mean(axis=0), f, f[:n] + rng.normal(0, 0.3, n)


def plot_one_run(table: Table, figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(GRID, np.sin(2 * np.pi * GRID), color="grey", linewidth=1, label=say("truth"))
    for name, fit, line in zip(table.rows, table.extra["fits"], ("-", "--")):
        axes.plot(GRID, fit, line, label=name)
    axes.plot(*table.extra["data"], "ko", label=say("training data"))
    axes.set(xlabel="x", ylabel="y", ylim=(-2.5, 2.5))
    figure.legend(loc="outside right center")


@plotted(plot_one_run)
def one_training_run(
    ridge_filter: Function,
    filtered_fit: Function,
    early_stopping_filter: Function,
    *,
    steps: int = 100,
    degree: int = 14,
    n: int = 15,
    seed: int = 0,
) -> Table:
    x, Phi, f, y = wave_problem(np.random.RandomState(seed), n, degree)
    s, lam = np.linalg.svd(Phi[:n], compute_uv=False), 2 / steps
    filters = np.array([ridge_filter(s, n, lam), early_stopping_filter(s, n, 0.5, steps)])
    fits = np.array([filtered_fit(Phi[:n], y - y.mean(), w) for w in filters]) @ Phi.T + y.mean()
    errors = [[np.var(fit[:n] - y), 0.3**2 + np.mean((fit - f)[n:] ** 2)] for fit in fits]
    title = say(
        "Degree {degree}, n = {n}: {steps:,} steps, against ridge with λ = {lam:g}",
        degree=degree,
        n=n,
        steps=steps,
        lam=lam,
    )
    rows, extra = [say("ridge"), say("early stopping")], {"data": (x[:n], y), "fits": fits[:, n:]}
    return Table(
        title, say("method"), rows, [say("training MSE"), say("test MSE")], np.array(errors), extra
    )


def plot_stopping(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    shares = table.extra["shares"]
    for column, line in zip([say("ridge"), say("early stopping")], ["-", "--"]):
        left.plot(shares.rows, shares[column], line, label=column)
    left.set(xlabel=shares.index, ylabel=say("share fitted"), xscale="log", title=shares.title)
    left.legend()
    table.draw(right, ["ridge", "early stopping"], say("mean test MSE"), xscale="log", yscale="log")


@plotted(plot_stopping)
def stop_or_penalize(
    ridge_filter: Function,
    filtered_fit: Function,
    early_stopping_filter: Function,
    *,
    degree: int = 14,
    n: int = 15,
    step: float = 0.5,
    times: Sequence[int] = (1, 10, 100, 1000, 10**4, 10**5, 10**6),
    sets: int = 200,
    seed: int = 0,
) -> Table:
    def both_filters(s: np.ndarray, t: int) -> np.ndarray:
        return np.array([early_stopping_filter(s, n, step, t), ridge_filter(s, n, 1 / (step * t))])

    rng, errors = np.random.RandomState(seed), np.zeros((len(times), 2))
    for _ in range(sets):
        _, Phi, f, y = wave_problem(rng, n, degree)
        s = np.linalg.svd(Phi[:n], compute_uv=False)
        for i, t in enumerate(times):
            fits = [np.asarray(filtered_fit(Phi[:n], y - y.mean(), w)) for w in both_filters(s, t)]
            errors[i] += [0.3**2 + score(fit, Phi[n:], f[n:] - y.mean()) for fit in fits]
    names, s = [say("early stopping"), say("ridge")], np.geomspace(0.02, 5, 60)
    shares = Table(
        say("After t = 100 steps"), say("singular value s"), list(s), names, both_filters(s, 100).T
    )
    values = np.column_stack([1 / (step * np.array(times)), errors / sets])
    title = say(
        "Mean test MSE over {sets} samples: t steps, against ridge with λ = 1/(αt)", sets=sets
    )
    return Table(title, say("steps t"), times, ["λ", *names], values, {"shares": shares})


def plot_twins(table: Table, figure: Figure) -> None:
    figure.set_size_inches(8, 2.9)
    panels = figure.subplots(1, len(table.rows), sharey=True, squeeze=False)[0]
    for axes, ridge_lam, fits in zip(panels, table.rows, table.extra["fits"]):
        axes.plot(
            *fits[:, :2].T, "o", color="C1", alpha=0.6, clip_on=False, label=say("one sample")
        )
        axes.plot(1, 1, "k+", markersize=12, label=say("truth"))
        name = (
            say("elastic net, λ₂ = {ridge_lam}", ridge_lam=ridge_lam) if ridge_lam else say("lasso")
        )
        axes.set(title=name, xlabel="θ₁", xlim=(-0.1, 2.6), ylim=(-0.1, 2.6), aspect=1)
    panels[0].set_ylabel("θ₂")
    panels[-1].legend()


@plotted(plot_twins)
def twin_features(
    lasso_coordinate_descent: Function,
    ridge_as_data: Function,
    *,
    lam: float = 0.4,
    ridge_lams: Sequence[float] = (0, 0.1, 0.5),
    sets: int = 60,
    seed: int = 0,
) -> Table:
    def elastic_net(X: np.ndarray, y: np.ndarray, ridge_lam: float) -> np.ndarray:
        X_more, y_more = map(np.asarray, ridge_as_data(X, y, ridge_lam))
        # 你的求解器对损失取平均时，把虚构样本也算了进去，所以 λ 要相应地缩放。
        return np.asarray(lasso_coordinate_descent(X_more, y_more, lam * len(y) / len(y_more)))

    rng, correlation = np.random.RandomState(seed), np.eye(4)
    correlation[0, 1] = correlation[1, 0] = 0.95
    inputs = rng.normal(size=(sets, 30, 4)) @ np.linalg.cholesky(correlation).T
    labels = inputs[..., 0] + inputs[..., 1] + rng.normal(0, 1.5, (sets, 30))
    fits = np.array([[elastic_net(*data, r) for data in zip(inputs, labels)] for r in ridge_lams])
    zero, gap = np.abs(fits) < 1e-9, np.abs(fits[..., 0] - fits[..., 1])
    measures = [gap, 100 * zero[..., :2].any(axis=2), 100 * zero[..., 2:].mean(axis=2)]
    columns = [
        say("mean |θ₁ − θ₂|"),
        say("a twin is dropped, %"),
        say("useless features dropped, %"),
    ]
    title = say("Twin features in {sets} samples, with λ₁ = {lam:g}", sets=sets, lam=lam)
    return Table(title, "λ₂", ridge_lams, columns, np.mean(measures, axis=2).T, {"fits": fits})


def plot_copies(table: Table, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    table.draw(left, table.columns[:3], say("standardized bedroom coefficient"), xscale="log")
    table.draw(right, table.columns[3:], say("distance to ridge"), xscale="log", yscale="log")
    right.update_datalim([(1, 0.1), (1, 10)])  # 取整数个数量级，让刻度标签短一些
    right.autoscale()


@plotted(plot_copies)
def augmentation(
    filtered_fit: Function,
    ridge_as_data: Function,
    noisy_copies: Function,
    *,
    spread: float = 0.3,
    copies: Sequence[int] = (1, 10, 100, 1000),
    repeats: int = 20,
    seed: int = 0,
) -> Table:
    def fit_copies(noise: np.ndarray) -> np.ndarray:
        # 函数返回值的大小有上限，所以每次只做一百份副本。
        parts = [noisy_copies(X, y, noise[k : k + 100]) for k in range(0, len(noise), 100)]
        return unpenalized(filtered_fit, *map(np.concatenate, zip(*parts)))

    rng, (X, y), rows = np.random.RandomState(seed), stored_houses(UNLUCKY_SAMPLE), []
    X, y = standardized(X, X), y - y.mean()
    clean = unpenalized(filtered_fit, X, y)
    ridge = unpenalized(filtered_fit, *map(np.asarray, ridge_as_data(X, y, spread**2)))
    for K in copies:
        fits = np.array([fit_copies(rng.normal(0, spread, (K, *X.shape))) for _ in range(repeats)])
        distance = np.linalg.norm(fits - ridge) / np.sqrt(repeats)
        rows.append([fits[:, 1].mean(), ridge[1], clean[1], distance])
    columns = [say("noisy copies"), say("ridge as data"), say("clean data"), say("RMS distance")]
    title = say(
        "Least squares on three data sets: the bedroom coefficient, over {repeats} repeats",
        repeats=repeats,
    )
    return Table(title, say("copies K"), copies, columns, np.array(rows))


def plot_duel(table: Table, figure: Figure) -> None:
    axes, x = figure.subplots(), np.arange(len(table.rows))
    axes.bar(x - 0.2, table["ridge"], 0.4, label=say("ridge"))
    axes.bar(x + 0.2, table["lasso"], 0.4, label=say("lasso"), hatch="//", edgecolor="white")
    axes.set_xticks(x, list(map(str, table.rows)))
    top = max(5, 1.05 * table.values.max())  # 两组真值共用同一刻度
    axes.set(xlabel=table.index, ylabel=say("least test MSE"), ylim=(0, top), title=table.title)
    figure.legend(loc="outside right center")


@plotted(plot_duel)
def sparse_or_dense(
    ridge_versus_lasso: Function,
    *,
    truth: str = "sparse",
    n: int = 50,
    p: int = 30,
    lams: Sequence[float] = (0.01, 0.02, 0.04, 0.08, 0.16, 0.32),
    sets: int = 8,
    tests: int = 2000,
    seed: int = 0,
) -> Table:
    problems = [regression_problem(seed + i, n, p, tests, truth)[:4] for i in range(sets)]
    errors = np.array([ridge_versus_lasso(*problem, np.array(lams)) for problem in problems])
    rows, values = [*range(1, sets + 1), say("mean")], np.vstack([errors, errors.mean(axis=0)])
    title = say("Least test MSE, {truth} truth", truth=TRUTHS[truth])
    return Table(title, say("sample"), rows, [say("ridge"), say("lasso")], values)


def plot_shrinkage(table: Table, figure: Figure) -> None:
    for axes, i in zip(figure.subplots(1, 2, sharey=True), (0, 2)):
        table.draw(axes, table.columns[i : i + 2], say("squared error"))


@plotted(plot_shrinkage)
def orthonormal_design(
    shrinkage_errors: Function,
    *,
    lams: Sequence[float] = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3),
    draws: int = 2000,
    seed: int = 0,
) -> Table:
    noise = np.random.RandomState(seed).normal(size=(draws, 50))
    truths = np.repeat([5.0, 0.0], [2, 48]), np.ones(50)
    rows = [[e for t in truths for e in shrinkage_errors(t + noise, t, lam)] for lam in lams]
    columns = [say("ridge, sparse"), say("lasso, sparse"), say("ridge, dense"), say("lasso, dense")]
    return Table(say("Squared error in θ"), say("penalty λ"), lams, columns, np.array(rows))


# 按 `random_houses` 的模型合成的两份数据：每套房子的面积、卧室数和价格。
UNLUCKY_SAMPLE = """
2438,4,390.09 3841,6,580.36 1261,2,186.74 3836,5,589.98 1798,4,250.82 2155,4,326.48 3449,4,484.83
2109,3,412.63 2559,3,323.08 888,1,189.09 3211,4,513.03 2522,5,417.76 1855,2,339.89 3323,5,458.65
1770,3,201.22 2251,3,380.82 1229,2,169.64 2090,3,317.74 1451,2,196.97 1639,2,308.82 3201,4,508.75
1697,2,244.87 2353,3,398.45 3938,6,587.45 3877,5,559.70 3119,5,476.62 2532,3,375.72 1686,2,296.93
1314,1,230.10 3904,5,554.47 2451,3,414.42 1171,2,186.03 2795,3,426.90 3285,4,501.13 2762,4,480.55
3735,6,538.02 927,1,240.93 2491,2,376.02 2270,4,354.63 1000,2,163.04 2852,3,445.72 3528,6,535.37
2697,3,359.54 1632,2,220.76 3488,5,496.29 2430,3,344.61 2435,4,425.79 3210,3,520.19 1273,3,267.54
3423,4,515.05 2987,3,421.25 3319,5,500.42 1413,2,274.97 3368,5,589.35 1412,2,275.98 1061,1,176.10
3537,5,525.93 3556,5,507.43 3605,6,511.29 2310,3,349.84 1677,2,279.06 823,1,232.16 2866,4,436.04
3104,4,516.74 3474,4,577.56 1702,3,287.39 1489,1,302.96 2846,3,450.10 3376,5,488.44 3884,5,576.66
1282,2,224.72 2343,3,351.88 3663,6,541.62 2153,2,334.09 2686,3,419.74 878,1,130.01 2955,3,434.23
3741,6,498.04 3446,4,513.93 3634,5,560.98 2913,5,456.13 1586,2,271.73 3259,3,494.71 1477,3,230.68
3460,6,515.65 1001,1,200.52 3442,5,553.06 1326,2,244.97 2000,2,412.17 1814,3,293.97 3012,4,491.46
1371,1,275.24 2068,2,312.81 819,1,125.42 1640,2,219.49 2148,4,354.23 1139,2,251.09 2826,5,450.00
2017,3,329.00 3121,5,459.34 2892,4,459.53 2180,4,266.16 3575,6,548.35 2823,4,429.86 3393,4,442.33
1894,3,394.27 2540,3,329.27 1428,2,198.28 3988,6,540.48 1578,2,303.81 1622,3,239.11 1034,1,210.85
1625,3,298.50 3242,5,499.43 3033,4,401.69 1212,3,200.93 2004,2,377.40 2147,3,286.00 2928,4,408.09
2259,3,344.59 2677,3,433.58 3487,5,528.50 3125,3,484.65 1968,4,283.47 2235,3,385.98 1977,2,329.96
1151,1,134.36 1450,2,305.64 1708,2,366.68 1805,2,255.88 1802,2,288.44 2645,4,463.35 3909,5,509.88
3279,5,413.88 3332,6,457.92 3230,5,464.88 2710,4,392.11 3737,4,562.69 3007,5,471.56 2401,3,318.29
1047,2,218.30 2363,4,448.53 1481,1,285.61 1225,2,256.60 2419,3,371.14 3312,5,536.82 1744,2,240.64
3260,4,511.25 2482,4,384.35 1277,2,268.47 3888,6,595.19 2085,2,276.63 1745,2,284.49 3510,6,579.98
1198,2,168.62 3147,3,435.33 1401,3,217.38 2056,3,266.89 1542,3,303.50 3492,5,571.47 2048,4,367.79
3919,5,579.98 2801,4,424.02 3020,4,461.93 2469,4,357.00 1789,3,330.40 2066,2,359.71 3811,5,594.62
1444,2,222.02 3962,6,588.61 3227,5,480.56 1951,2,375.70 2853,4,439.53 2019,3,247.01 2021,4,348.43
2412,2,434.75 854,1,189.83 2379,4,410.71 3909,5,570.54 1713,2,196.76 3194,5,410.91 2217,4,306.19
1470,2,241.29 3696,6,565.92 854,1,190.04 1771,4,288.93 3997,6,627.90 1639,3,265.47 3517,4,483.85
2738,4,452.65 3379,5,468.94 2817,5,328.88 1961,3,272.88 3235,4,481.91 885,2,52.96 2230,4,343.29
1990,3,305.51 2327,3,302.14 1208,2,155.71 1512,1,222.94
"""
SECOND_SAMPLE = """
3277,5,523.60 2204,3,353.70 3548,5,546.90 3032,4,425.60 1101,2,194.98 3922,6,588.51 3236,5,521.10
3315,5,482.10 1210,1,226.04 2241,3,338.31 1987,2,303.68 3766,5,585.06 2860,3,343.52 3433,5,460.08
2219,4,296.98 1527,1,149.92 2575,4,371.83 1004,1,210.48 3448,5,502.42 2821,5,446.47 3226,5,530.67
1934,4,375.25 3906,5,565.98 3658,5,593.10 3291,5,498.58 1423,2,207.25 2294,3,331.44 940,1,113.60
1294,2,189.72 2986,4,433.97 3183,6,524.13 3896,6,646.35 1843,2,235.83 1985,3,333.97 2303,2,304.69
1406,2,257.74 1216,2,210.65 2322,4,295.43 1526,2,290.27 2943,4,419.01 2199,2,312.51 3465,5,472.96
3041,4,428.73 1800,2,303.06 3463,4,498.02 3375,5,518.18 2040,2,329.27 1723,1,319.54 2984,6,454.37
1247,1,150.59 1440,1,275.45 824,2,155.57 3318,6,552.76 2928,3,446.64 3057,4,451.54 3298,5,509.75
2269,4,440.26 2620,3,477.48 1247,2,222.46 1166,2,216.39 2939,5,495.72 2308,3,323.07 2609,4,416.37
3248,4,478.73 2831,4,442.29 2571,3,355.24 2589,4,337.15 1773,2,199.80 899,2,133.14 2197,4,335.35
1487,2,236.67 2107,3,410.36 3531,5,567.95 1549,2,217.35 987,1,192.30 1700,3,267.77 1740,2,267.37
2918,6,467.59 2583,5,434.67 3308,5,483.45 2926,4,483.65 2100,2,276.38 3405,6,518.84 1334,2,334.02
873,2,183.64 1088,1,247.91 3112,5,477.05 2278,4,386.59 1316,1,215.66 2403,3,361.58 1287,2,193.31
3028,4,470.60 2228,3,313.26 2019,3,348.94 1765,2,325.19 2817,4,442.69 1958,4,313.49 1080,1,207.82
1178,2,198.97 3878,6,612.79 3707,6,481.64 3039,4,441.26 1651,1,178.46 3901,6,518.36 3292,6,559.59
3094,3,487.09 2238,4,329.78 1671,2,210.44 1108,2,84.43 3688,5,520.86 2258,3,447.83 1448,3,271.10
1779,3,271.10 2654,5,437.02 1366,3,181.44 3541,5,513.05 3227,6,501.25 3102,5,468.83 2183,4,383.56
2807,4,440.67 2669,4,437.03 2880,4,408.01 1070,2,234.34 2131,2,390.83 933,2,143.17 2381,3,330.18
1856,3,356.10 1262,2,213.84 1131,3,271.86 2680,4,393.95 1346,1,279.71 3760,5,556.51 2659,3,409.46
1910,2,361.79 2691,5,408.44 873,2,137.11 3867,5,546.14 2343,3,379.30 3305,5,433.94 1065,1,213.27
2357,3,341.33 2370,4,420.34 3801,6,470.35 2630,4,374.08 2315,2,280.36 1654,3,245.47 1861,3,313.23
2466,4,378.77 2205,4,344.41 869,1,157.93 3444,5,521.43 3668,6,509.78 1249,1,238.13 2573,5,435.26
1147,2,223.09 2951,5,476.40 1700,2,285.85 2910,5,530.62 3126,5,471.68 3260,5,478.88 1145,2,177.23
3731,6,516.46 1537,2,204.62 920,1,134.81 2576,4,396.24 1987,3,331.81 3455,6,526.68 3386,4,465.75
1815,3,333.79 3849,6,601.49 1731,2,271.33 2448,3,347.67 1619,2,286.23 3795,6,572.96 1327,2,171.28
944,2,180.53 2192,4,363.56 3976,6,551.08 3653,6,556.00 3196,6,435.27 3651,5,591.51 3659,4,579.00
2460,5,385.14 1811,2,301.85 3270,5,396.06 2917,5,403.82 1996,2,297.73 1102,1,149.39 3190,3,491.34
1640,2,346.68 3798,6,518.67 1571,3,235.03 1193,2,222.56 3460,4,569.59 1291,1,165.97 1374,2,244.80
2718,4,489.01 3599,5,465.76 1429,3,200.19 1793,3,278.22
"""


"""作业 4 的示意图，不会用到你的函数。"""


from typing import TYPE_CHECKING

import numpy as np

from kit import as_diagram as diagram, say_in_lab as say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@diagram
def strong_and_weak(figure: Figure) -> None:
    """房屋数据沿一条对角线铺开，岭回归把两个系数都往这条对角线上拉。"""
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
    """损失的一条等高线，分别与岭回归的圆、lasso 的菱形相接触。"""
    first, second = np.meshgrid(np.arange(-300, 341) / 100, np.arange(-260, 261) / 100)
    dx, dy = first - 2, second - 0.5
    loss = (dx**2 + 0.6 * dx * dy + dy**2) / 2
    penalties = {
        say("ridge"): (first**2 + second**2) / 2,
        say("lasso"): np.abs(first) + np.abs(second),
    }
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (name, penalty), color in zip(panels, penalties.items(), ("C0", "C1")):
        best = np.unravel_index(np.argmin(loss + lam * penalty), loss.shape)  # 逐点尝试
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
