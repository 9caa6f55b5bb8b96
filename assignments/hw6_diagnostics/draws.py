"""Random inputs for assignment 6 on which all right solutions agree."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import RandomState

from assignments.hw6_diagnostics.lab import Data, mail
from solutions.hw6_diagnostics import fit_logistic_newton, log_loss_gradient

Case = tuple[Any, ...]

TRAIN, TEST = 151, 200  # rows in hidden tables; an odd number can't hold balanced labels
SPLIT = {"n_train": TRAIN, "n_test": TEST}
MARGIN = 1e-4  # the least distance from a logit to its threshold


def as_column(*values: float) -> np.ndarray:
    return np.array(values)[:, None]


def as_labels(digits: str) -> np.ndarray:
    return np.array([int(digit) for digit in digits])


def until(draw: Callable[[], Any], fair: Callable[[Any], object]) -> Any:
    while not fair(drawn := draw()):
        pass
    return drawn


def fair_seed(rng: RandomState, fair: Callable[[int], object]) -> int:
    return int(until(lambda: int(rng.randint(1, 10**6)), fair))


def regression(rng: RandomState, n: int, p: int, scale: int | None = None) -> Data:
    """Noisy linear data away from the origin; with a scale, whole numbers."""
    X = rng.normal(1, 1, size=(n, p))
    y = 2 + X @ np.arange(1, p + 1) + rng.normal(size=n)
    if scale:
        return (scale * X).astype(int), (scale * y).astype(int)
    return X.round(2), y.round(2)


def well_conditioned(X: np.ndarray) -> bool:
    return bool(np.linalg.cond(np.column_stack([np.ones(len(X)), X])) < 300)


def labelled(rng: RandomState, n: int, p: int, whole: bool = False) -> Data:
    """Data from a logistic model in which every column, and the intercept, matters."""
    X = rng.randint(-2, 4, size=(n, p)) if whole else rng.normal(0.5, 1.3, size=(n, p)).round(2)
    slopes = rng.uniform(0.6, 1.2, size=p) * rng.choice([-1, 1], size=p)
    return X, (X @ slopes + rng.choice([-0.7, 0.7]) > rng.logistic(size=n)).astype(int)


def optimum(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """The logistic fit, or None if the data are separable, rank-deficient or nearly so."""
    if len(X) <= X.shape[1] or not well_conditioned(X):
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            theta = fit_logistic_newton(X, y, weights)
        except np.linalg.LinAlgError:
            return None
        settled = np.abs(log_loss_gradient(theta, X, y, weights)).max() < 1e-12
    return theta if settled and np.abs(theta).max() < 10 else None


def clear_of(theta: np.ndarray | None, X: np.ndarray, logits: Sequence[float] = (0,)) -> bool:
    """Whether there is a fit, and no row's prediction is left to rounding."""
    if theta is None:
        return False
    return bool(np.abs(np.subtract.outer(theta[0] + X @ theta[1:], logits)).min() > MARGIN)


def fair_split(X: np.ndarray, y: np.ndarray, n_train: int, ratio: float = 1) -> bool:
    """For the plain and the weighted fit, when a false positive costs `ratio` false negatives."""
    train, test = (X[:n_train], y[:n_train]), X[n_train:]
    if not clear_of(optimum(*train, np.ones(n_train)), test, (0, np.log(ratio))):
        return False
    return ratio == 1 or clear_of(optimum(*train, np.where(train[1], 1, ratio)), test)


def fair_mail(seed: int, ratio: float = 1, newsletters: float = 0) -> bool:
    return fair_split(*mail(TRAIN + TEST, seed, newsletters), TRAIN, ratio)


def fair_repairs(estimated: np.ndarray, truth: np.ndarray, y: np.ndarray, n_train: int) -> bool:
    masks = itertools.product([False, True], repeat=truth.shape[1])
    return all(fair_split(np.where(mask, truth, estimated), y, n_train) for mask in masks)


def fair_removals(X: np.ndarray, y: np.ndarray, groups: list[list[int]], n_train: int) -> bool:
    removals = [[], *groups, *itertools.accumulate(groups)]
    return all(fair_split(np.delete(X, gone, axis=1), y, n_train) for gone in removals)


def distinct(values: object) -> bool:
    """Whether no result is zero and no two are alike, so that a mix-up shows."""
    return bool(np.diff(np.sort(np.append(np.abs(np.asarray(values)), 0))).min() > 1e-6)
