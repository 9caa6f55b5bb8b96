"""Points and cases for part 2 of assignment 5, the optimism of the winner."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from assignments.hw5_model_selection.draws import (
    HEIGHTS,
    LINE,
    PLANE,
    UNEVEN,
    Data,
    regression,
    seeded,
    shuffled_folds,
)
from heldout.course import Cases, Settings, Task
from solutions.hw5_model_selection import best_single_feature, nested_cv_error

SEARCH = np.array([[3, 0, 5], [0, 1, 7], [1, 2, 0], [2, 3, 6], [5, 4, 1], [4, 5, 3], [8, 6, 2]])


def _search(rng: RandomState, folds: np.ndarray, p: int, winner: int, whole: bool = False) -> Data:
    """Data on which the given column wins."""
    while True:
        X, y = regression(rng, len(folds), p, whole)
        if best_single_feature(X, y, folds)[0] == winner:
            return X, y, folds


def _best_fit_loses(rng: RandomState) -> Data:
    """Return data on which the winner is not the column that is most correlated with y."""
    while True:
        X, y, folds = _search(rng, np.arange(9) // 3, 4, 1)
        if np.abs(np.corrcoef(y, X.T)[0, 1:]).argmax() != 1:
            return X, y, folds


single = Task("best_single_feature", points=7)
single.example(SEARCH[:4, :2], np.array([0, 2, 4, 8]), np.array([0, 1, 0, 1]))
single.example(PLANE, HEIGHTS, UNEVEN)
single.example(
    SEARCH[:, :2],
    np.array([1, 5, 0, 6, 4, 0, 3]),
    np.array([0, 0, 0, 1, 1, 2, 2]),
    corner="integers",
)
single.example(LINE[:, [0, 0]], np.array([0, 1, 2, 4]), np.array([0, 1, 0, 1]), corner="ties")


@single.cases(weight=3)
def a_column_wins(rng: RandomState) -> Cases:
    """finds the best column and its cross-validation error"""
    for n, k, p, winner in ((6, 2, 1, 0), (9, 3, 3, 2), (12, 4, 6, 1), (10, 5, 12, 7)):
        yield _search(rng, np.repeat(np.arange(k), n // k), p, winner)
    yield _best_fit_loses(rng)


@single.cases(weight=1.5)
def the_intercept_wins(rng: RandomState) -> Cases:
    """returns column -1 when no column beats the training rows' mean"""
    for n, k, p in ((6, 2, 1), (12, 3, 3)):
        yield _search(rng, np.repeat(np.arange(k), n // k), p, -1)


@single.cases(weight=1.5)
def search_on_unequal_folds(rng: RandomState) -> Cases:
    """gives shuffled folds of unequal size the same weight"""
    yield _search(rng, shuffled_folds(rng, 3, 5), 2, 1)
    yield _search(rng, shuffled_folds(rng, 6, 1, 3), 4, 0)


@single.cases(weight=0.5, corner="integers")
def search_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when X and y hold integers"""
    for winner in (0, 2):
        yield _search(rng, np.arange(9) // 3, 3, winner, whole=True)


@single.cases(weight=0.5, corner="ties")
def search_with_copies(rng: RandomState) -> Cases:
    """takes the first of two identical columns"""
    # Signs that balance in each fold of four keep every sum exact, so that the tie is real.
    signs = np.tile([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]], (3, 1))
    for columns in ([0, 0], [1, 0, 1, 0]):
        y = 8 * signs[:, 0] + rng.randint(5, size=12)
        yield signs[:, columns], y, np.arange(12) // 4


def _nested(
    rng: RandomState, folds: np.ndarray, p: int, inner_k: int, wanted: Callable[[set[int]], bool]
) -> Data:
    """Data whose inner winners are as wanted, and where inner_k matters."""
    while True:
        X, y = regression(rng, len(folds), p)
        kept = [folds != fold for fold in np.unique(folds)]
        winners = {best_single_feature(X[t], y[t], np.arange(t.sum()) % inner_k)[0] for t in kept}
        errors = {nested_cv_error(X, y, folds, k) for k in (inner_k, inner_k + 1)}
        if wanted(winners) and len(errors) == 2:
            return X, y, folds, inner_k


def _several_columns(winners: set[int]) -> bool:
    return len(winners) > 1 and -1 not in winners


nested = Task("nested_cv_error", points=7)
nested.example(np.arange(8).reshape(8, 1), np.array([0, 1, 2, 3, 6, 7, 8, 9]), np.arange(8) // 4, 2)
nested.example(
    SEARCH, np.array([1, 5, 0, 6, 4, 0, 3]), np.array([0, 0, 0, 1, 1, 2, 2]), 2, corner="integers"
)
nested.example(SEARCH, np.array([2.0, 0.5, 1.0, 7.0, 4.0, 6.5, 3.0]), np.arange(7) % 3, 4)


@nested.cases(weight=3)
def nested_in_general(rng: RandomState) -> Cases:
    """chooses afresh inside each outer fold, and refits there"""
    for n, k, p, inner_k in ((8, 2, 3, 2), (12, 3, 8, 4), (16, 4, 10, 3)):
        yield _nested(rng, np.repeat(np.arange(k), n // k), p, inner_k, _several_columns)


@nested.cases(weight=1.5)
def nested_with_the_intercept(rng: RandomState) -> Cases:
    """predicts the training rows' mean where the intercept wins"""
    for n, k, p in ((8, 2, 1), (12, 3, 2)):
        yield _nested(rng, np.repeat(np.arange(k), n // k), p, 2, lambda won: {-1, 0} <= won)


@nested.cases(weight=1.25)
def nested_on_unequal_folds(rng: RandomState) -> Cases:
    """handles shuffled folds of unequal size"""
    yield _nested(rng, shuffled_folds(rng, 6, 2, 4), 6, 3, _several_columns)
    yield _nested(rng, shuffled_folds(rng, 4, 7), 4, 2, _several_columns)


@nested.cases(weight=0.25, corner="integers")
def nested_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when X and y hold integers"""
    for p in (2, 3):
        X, y, folds, inner_k = _nested(rng, np.arange(8) // 4, p, 2, _several_columns)
        yield (8 * X).astype(int), (100 * y).round().astype(int), folds, inner_k


@nested.table("searching_noise")
def search_table(rng: RandomState) -> Settings:
    """reproduces the table of the search among useless features"""
    return seeded(rng, n=18, counts=[1, 12], k=3, sets=3)


maximum = Task("expected_max_bound", points=2)
maximum.example(10, 0.5)
maximum.example(1, 2.0)
maximum.example(1000, 3.0)


@maximum.cases(weight=3)
def maximum_in_general(rng: RandomState) -> Cases:
    """follows the formula, from one variable to very many"""
    for count in (1, 2, rng.randint(20, 900), 10**9):
        yield count, round(rng.uniform(1.1, 4), 2)
    yield 5, 0.0


@maximum.table("largest_of_many")
def maximum_table(rng: RandomState) -> Settings:
    """reproduces the table of expected maxima"""
    return {"counts": [3, int(rng.randint(20, 900))], "std": round(rng.uniform(0.1, 0.9), 2)}
