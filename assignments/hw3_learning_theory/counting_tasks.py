"""Points and cases for Tasks 9 to 12 of assignment 3, which count what a class can do."""

import itertools

import numpy as np
from numpy.random import RandomState

from heldout.course import Cases, Settings, Task


def table_seed(rng: RandomState) -> int:
    return int(rng.randint(1, 10**6))


def _all_patterns(d: int) -> np.ndarray:
    return np.array(list(itertools.product((0, 1), repeat=d)))


def _few_ones(n: int, d: int) -> np.ndarray:
    """The rows with at most d ones: many rows, VC dimension d."""
    rows = _all_patterns(n)
    return np.asarray(rows[rows.sum(axis=1) <= d])


vc = Task("vc_dimension", points=5)
vc.example(np.array([[0, 0], [0, 1], [1, 1]]))
vc.example(np.array([[0, 1, 0], [0, 1, 1], [1, 1, 0], [1, 1, 1]]))
vc.example(np.array([[1, 0], [1, 0]]), corner="repeats")
vc.example(np.array([[1], [0], [1]]), corner="repeats")
vc.example(np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]))
vc.example(np.array([[1, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]]))
vc.example(np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)]))


@vc.cases(weight=1.75)
def vc_of_rich_classes(rng: RandomState) -> Cases:
    """looks at patterns, not at the number of rows"""
    for n, d in ((5, 1), (6, 2), (5, 3)):
        yield (rng.permutation(_few_ones(n, d) ^ rng.randint(2, size=n)),)


@vc.cases(weight=1.5)
def vc_on_scattered_columns(rng: RandomState) -> Cases:
    """finds shattered columns wherever they are"""
    for n, columns in ((4, [1, 3]), (7, [0, 4, 6]), (10, [1, 4, 6, 9])):
        rows = np.tile(rng.randint(2, size=n), (2 ** len(columns), 1))
        rows[:, columns] = _all_patterns(len(columns))
        yield (rng.permutation(rows),)


@vc.cases()
def vc_past_a_decoy(rng: RandomState) -> Cases:
    """looks past columns that are shattered alone but in no larger set"""
    for d in (2, 3):
        rows = _all_patterns(d)
        rows = np.column_stack([rows.all(axis=1), rows, ~rows.any(axis=1)])
        yield (rng.permutation(rows ^ rng.randint(2, size=d + 2)),)


@vc.cases(weight=0.25, corner="repeats")
def vc_with_repeats(rng: RandomState) -> Cases:
    """is not misled by repeated rows"""
    for d in (1, 2):
        yield (rng.permutation(np.tile(_few_ones(d + 1, d), (3, 1))),)


@vc.cases(weight=0.5)
def vc_at_the_extremes(rng: RandomState) -> Cases:
    """returns 0 when no column is shattered, and n when all are"""
    yield (rng.randint(2, size=(1, 4)),)
    yield (np.tile([1, 0, 1], (4, 1)),)
    yield (np.array([[1], [0]]),)
    yield (rng.permutation(_all_patterns(4)),)


sauer = Task("sauer_bound", points=3)
sauer.example(4, 3)
sauer.example(10, 2)
sauer.example(3, 5)
sauer.example(90, 40, corner="overflow")
sauer.example(64, 34, corner="overflow")


@sauer.cases(weight=2.25)
def sauer_in_general(rng: RandomState) -> Cases:
    """sums from i = 0 to d"""
    for d in (1, 2, 5):
        yield rng.randint(11, 30), d


@sauer.cases(weight=0.5)
def sauer_at_the_extremes(rng: RandomState) -> Cases:
    """handles n = 0, d = 0 and d >= n"""
    n = rng.randint(4, 12)
    yield from ((0, 0), (0, 2), (n, 0), (n, n), (n + 1, n + 6))


@sauer.cases(weight=0.25, corner="overflow")
def sauer_is_exact(rng: RandomState) -> Cases:
    """stays exact beyond 64 bits"""
    yield rng.randint(100, 200), 45
    yield 500, rng.randint(100, 300)
    yield rng.randint(64, 67), rng.randint(35, 50)  # each term fits in 64 bits, but not the sum


cover = Task("cover_count", points=3)
cover.example(4, 2)
cover.example(10, 3)
cover.example(2, 5)
cover.example(90, 40, corner="overflow")
cover.example(65, 34, corner="overflow")


@cover.cases(weight=1.5)
def cover_in_general(rng: RandomState) -> Cases:
    """follows the formula"""
    for d in (1, 2, 4):
        yield rng.randint(11, 31), d


@cover.cases(weight=0.25, corner="overflow")
def cover_is_exact(rng: RandomState) -> Cases:
    """stays exact beyond 64 bits"""
    yield rng.randint(150, 170), 50
    yield rng.randint(65, 68), rng.randint(35, 50)  # each term fits in 64 bits, but not the sum


@cover.cases(weight=0.5)
def cover_of_few_points(rng: RandomState) -> Cases:
    """gives every labeling to d + 1 points or fewer"""
    d = rng.randint(3, 9)
    yield from ((1, 1), (1, d), (d, d), (d + 1, d))


@cover.table("growth", weight=0.75)
def cover_table(rng: RandomState) -> Settings:
    """reproduces the table of labelings"""
    return {"sizes": [2, 4, int(rng.randint(5, 8))], "seed": table_seed(rng)}


intervals = Task("interval_labelings", points=4)
intervals.example(np.array([2.0, 1.0]))
intervals.example(np.array([3, 1, 2]), corner="order")
intervals.example(np.array([0.5]))
intervals.example(np.array([0.4, 0.1, 0.3, 0.2]))


@intervals.cases(weight=2.5)
def intervals_in_order(rng: RandomState) -> Cases:
    """includes the empty interval, single points and the whole range"""
    for n in (1, 2, 5, 9):
        yield (np.sort(rng.normal(size=n)),)


@intervals.cases(weight=0.5, corner="order")
def intervals_out_of_order(rng: RandomState) -> Cases:
    """labels the points in the order given, however close they are"""
    yield (np.array([4, -3, 9, 0]) + rng.randint(5),)
    yield (rng.normal(size=10),)
    yield (rng.permutation([-2.0, 0.0, 1e-12, 2e-12, 5.0]),)


@intervals.table("growth_of_a_class")
def intervals_table(rng: RandomState) -> Settings:
    """reproduces the table of the tweak"""
    return {"family": "intervals", "sizes": [1, 3, int(rng.randint(5, 8))], "seed": table_seed(rng)}
