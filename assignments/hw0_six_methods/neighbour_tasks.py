"""Points and cases for Tasks 6 and 7 of assignment 0, which average nearby labels."""

import numpy as np
from numpy.random import RandomState

from assignments.hw0_six_methods.draws import distinct, reals, table_seed
from heldout.course import Cases, Settings, Task

knn = Task("knn_predict", points=6)
knn.example(np.array([0, 1, 5]), np.array([2, 3, 9]), np.array([0.25, 4.0]), 2)
knn.example(np.array([4, 0, 2, 7]), np.array([1, 8, 3, 20]), np.array([2, 1, 3]), 1, corner="ties")
knn.example(np.array([0, 1, 5]), np.array([2, 3, 8]), np.array([0, 4]), 2, corner="integers")
knn.example(np.array([2.0, 9.0, 0.0, 5.0]), np.array([1, 7, 2, 40]), np.array([1.5]), 3)
# The default np.argsort keeps ties in order on short arrays, so only a long one shows that slip.
knn.example(np.arange(24) % 2, np.arange(24) ** 2, np.array([0.0, 1.0]), 5, corner="ties")


def _scattered(rng: RandomState, n: int, m: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, labels and queries, with no query halfway between two inputs."""
    return distinct(rng, n) / 4, reals(rng, n), distinct(rng, m) / 4 + 1 / 16


@knn.cases(weight=3.75)
def knn_in_general(rng: RandomState) -> Cases:
    """averages the k nearest labels, on unsorted inputs"""
    for n, m, k in ((4, 2, 2), (7, 7, 3), (20, 9, 5)):
        yield *_scattered(rng, n, m), k


@knn.cases(weight=0.75)
def knn_at_the_extremes(rng: RandomState) -> Cases:
    """handles k = 1, k = n, one query, and queries that are training points"""
    yield *_scattered(rng, 5, 1), 1
    yield *_scattered(rng, 4, 3), 4
    x = rng.permutation([0.0, 1.0, 3.0, 7.0, 15.0]) + rng.randint(9)
    yield x, reals(rng, 5), x[:4], 2


@knn.cases(weight=0.25, corner="integers")
def knn_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    for k in (2, 3):
        x = rng.permutation([0, 1, 3, 7, 15]) + rng.randint(9)
        yield x, rng.permutation([0, 1, 4, 11, 26]), x[:4], k


@knn.cases(weight=0.25, corner="ties")
def knn_ties(rng: RandomState) -> Cases:
    """takes exactly k neighbours, and breaks ties by the lowest index"""
    yield np.array([6.0, 2.0, 0.0, 8.0]), reals(rng, 4), np.array([4.0, 1.0, 7.0]), 1
    yield rng.permutation(40) % 5, reals(rng, 40), np.array([0.0, 1.5, 2.0, 3.0, 9.0]), 11


@knn.table("neighbours")
def knn_table(rng: RandomState) -> Settings:
    """reproduces the table of neighbours"""
    return {"ks": [1, 3, 8], "seed": table_seed(rng)}


kernel = Task("kernel_smooth", points=6)
kernel.example(np.array([0, 2]), np.array([0, 10]), np.array([1, 2]), 1.0, corner="integers")
kernel.example(np.array([1.0, 0.0, 0.5]), np.array([4.0, 1.0, -2.0]), np.array([0.4]), 0.5)
kernel.example(
    np.array([0.0, 0.01]), np.array([2.0, 6.0]), np.array([0.0, 100.0]), 1.0, corner="underflow"
)


@kernel.cases(weight=3.75)
def kernel_in_general(rng: RandomState) -> Cases:
    """weights every label by the Gaussian kernel"""
    for n, m, low in ((3, 2, 1.2), (6, 6, 0.6), (15, 8, 2.0)):
        x, y, queries = _scattered(rng, n, m)
        yield x / 2, y, queries / 2, round(rng.uniform(low, 1.3 * low), 2)


@kernel.cases(weight=0.5)
def kernel_at_the_extremes(rng: RandomState) -> Cases:
    """handles one training point, and one query"""
    yield np.array([0.5]), reals(rng, 1), np.array([0.0, 1.0]), 0.7
    yield rng.permutation(4) / 2, reals(rng, 4), np.array([0.6]), 2.0


@kernel.cases(weight=0.25, corner="integers")
def kernel_of_integers(rng: RandomState) -> Cases:
    """keeps the fractions when the arrays hold integers"""
    yield rng.permutation(4), distinct(rng, 4), np.array([1]), 2
    yield rng.permutation(5), distinct(rng, 5), np.array([4, 0, 2]), 1.5


@kernel.cases(weight=0.5, corner="underflow")
def kernel_far_away(rng: RandomState) -> Cases:
    """gives the true weighted average where every weight underflows"""
    yield np.array([8.0, -4.0, 30.0]), distinct(rng, 3), np.array([2.0, 8.0, 27.0]), 0.125
    queries = np.array([0.0, 38.5, rng.randint(45, 90), -1000.0])
    yield rng.permutation(4) / 512, distinct(rng, 4), queries, 1.0


@kernel.table("bandwidths")
def kernel_table(rng: RandomState) -> Settings:
    """reproduces the table of bandwidths"""
    return {"widths": [0.5, 0.8, 2.0], "seed": table_seed(rng)}
