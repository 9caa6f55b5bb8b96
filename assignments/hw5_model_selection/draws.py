"""Inputs that the cases of assignment 5 share."""

from typing import Any

import numpy as np
from numpy.random import RandomState

from heldout.course import Settings

Data = tuple[Any, ...]

LINE = np.array([[0], [1], [2], [3]])
PLANE = np.array([[1.0, 0.5], [2.0, -1.0], [4.0, 0.0], [5.0, 2.0], [7.0, 1.5]])
HEIGHTS = np.array([1.0, 3.0, 2.5, 6.0, 4.0])
UNEVEN = np.array([1, 0, 1, 0, 1])


def regression(rng: RandomState, n: int, p: int, whole: bool = False) -> Data:
    """Off-centre data. No column repeats a value, so none is constant on any rows."""
    X = np.array([rng.permutation(41)[:n] - 12 for _ in range(p)]).T
    y = rng.randint(-15, 36, size=n)
    return (X, y) if whole else (X / 8, (y / 8 + rng.uniform(size=n)).round(2))


def shuffled_folds(rng: RandomState, *sizes: int) -> np.ndarray:
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


def seeded(rng: RandomState, **settings: Any) -> Settings:
    return {**settings, "seed": int(rng.randint(1, 10**6))}
