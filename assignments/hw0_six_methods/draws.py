"""Random arguments for the cases of assignment 0."""

import numpy as np
from numpy.random import RandomState

from assignments.hw0_six_methods.lab import data_sets
from solutions.hw0_six_methods import poly_features


def table_seed(rng: RandomState) -> int:
    return int(rng.randint(1, 10**6))


def reals(rng: RandomState, *shape: int) -> np.ndarray:
    return rng.normal(scale=2, size=shape).round(2)


def distinct(rng: RandomState, n: int) -> np.ndarray:
    """Different whole numbers of both signs, in no order."""
    return rng.permutation(4 * n + 9)[:n] - 2 * n - 4


def system(rng: RandomState, n: int, p: int, whole: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A well-conditioned design matrix, and labels."""
    while True:
        A = rng.randint(-4, 7, size=(n, p)) if whole else reals(rng, n, p)
        if A.all() and np.linalg.cond(A) < 30:
            return A, distinct(rng, n) if whole else reals(rng, n) + 1


def steady(x: np.ndarray) -> bool:
    """Whether every solver agrees on the least-squares fit of degree 12 to these inputs."""
    return bool(np.linalg.cond(poly_features(x, 12, 3)) < 5e4)


def steady_seed(rng: RandomState, sets: int) -> int:
    """A seed whose data sets are all steady. With one set, it is also the seed of that set."""
    while True:
        seed = table_seed(rng)
        if all(steady(data.x_train) for data in data_sets(sets, seed)):
            return seed
