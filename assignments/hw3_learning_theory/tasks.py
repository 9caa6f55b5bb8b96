"""Points and cases for assignment 3. Those of Tasks 9 to 12 are in counting_tasks.py."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from assignments.hw3_learning_theory.counting_tasks import cover, intervals, sauer, table_seed, vc
from assignments.hw3_learning_theory.lab import SHAPES, noisy_sample, scattered_points
from heldout.course import Assignment, Cases, Question, Settings, Task, Tolerance, Written

RELATIVE = Tolerance(rtol=1e-6, atol=0)  # tiny probabilities must not pass as zero


def _eighths(rng: RandomState) -> float:
    """A probability with a short binary form, so that exact arithmetic stays quick."""
    return float(rng.choice([2, 3, 5, 6])) / 8


def _gamma_for(rng: RandomState, log_ratio: float, fraction: Callable[[float], bool]) -> float:
    """A gamma for which the fractional part of the unrounded sample size passes `fraction`."""
    while True:
        gamma = round(rng.uniform(0.02, 0.2), 5)
        if fraction(log_ratio / (2 * gamma**2) % 1):
            return gamma


def _low(fraction: float) -> bool:
    return 0.05 < fraction < 0.45


def _high(fraction: float) -> bool:
    return 0.55 < fraction < 0.95


def _delta(rng: RandomState) -> float:
    return round(rng.uniform(0.005, 0.2), 4)


bound = Task("hoeffding_bound", points=2, tolerance=RELATIVE)
bound.example(100, 0.1)
bound.example(10, 0.1, corner="above one")
bound.example(2000, 0.05)


@bound.cases()
def bound_in_general(rng: RandomState) -> Cases:
    """follows the formula"""
    for m in (150, 400, 5000):
        yield m + rng.randint(50), round(rng.uniform(0.08, 0.2), 3)


@bound.cases(corner="above one")
def bound_above_one(rng: RandomState) -> Cases:
    """exceeds 1 for small samples"""
    for m in (1, 3, 8):
        yield m, round(rng.uniform(0.02, 0.15), 3)


tail = Task("binomial_tail", points=5, tolerance=RELATIVE)
tail.example(4, 0.5, 0.25, corner="ties")
tail.example(7, 0.2, 0.15)
tail.example(10, 0.3, 0.1, corner="ties")
tail.example(200, 0.5, 0.401, corner="tiny tail")
tail.example(1500, 0.25, 0.2, corner="overflow")


@tail.cases(weight=3)
def tail_in_general(rng: RandomState) -> Cases:
    """adds up both tails"""
    for m in (1, 6, 23, 60):
        yield m, round(rng.uniform(0.25, 0.45), 2), round(rng.uniform(0.05, 0.15), 3) + 1.7e-4
    yield 9, 0.8, 0.31
    yield 5, 0.5, 0.6


@tail.cases(weight=0.25, corner="ties")
def tail_on_the_boundary(rng: RandomState) -> Cases:
    """leaves out a deviation equal to gamma, and nothing beyond 1e-9 of it"""
    yield 100, 0.3, 0.1
    yield 20, 0.7, 0.1
    yield 16, _eighths(rng), 0.125
    yield 40, int(rng.randint(3, 8)) / 10, 0.15
    yield 8, 0.5, 0.25 - 8e-10
    yield 8, 0.5, 0.25 - 1.4e-9


@tail.cases(weight=0.25, corner="tiny tail")
def tiny_tails(rng: RandomState) -> Cases:
    """keeps six digits of a tiny tail"""
    for m in (200, 600):
        yield m, _eighths(rng), round(rng.uniform(0.32, 0.36), 2) + 1.7e-4
    yield 500, 0.125, 0.58123  # just above 1e-200


@tail.cases(weight=0.25, corner="overflow")
def long_samples(rng: RandomState) -> Cases:
    """works up to m = 2000"""
    yield 2000, _eighths(rng), round(rng.uniform(0.01, 0.04), 3) + 1.7e-4
    yield 1200 + rng.randint(100), 0.5, 0.36123


@tail.table("bound_against_tail", weight=1.25)
def tail_table(rng: RandomState) -> Settings:
    """reproduces the table of bound against exact tail"""
    gamma = round(int(rng.randint(6, 15)) / 100 + 1.7e-4, 5)  # no deviation is equal to it
    return {"phi": _eighths(rng), "gamma": gamma, "sizes": [10, 50, 200]}


samples = Task("sample_complexity", points=3)
samples.example(1, 0.01, 0.05)
samples.example(100, 0.1, 0.05)
samples.example(7, 0.2, 0.01)


def _sample_cases(rng: RandomState, fraction: Callable[[float], bool]) -> Cases:
    for k in (1, rng.randint(2, 50), rng.randint(10**5, 10**6)):
        delta = _delta(rng)
        yield k, _gamma_for(rng, math.log(2 * k / delta), fraction), delta


@samples.cases(weight=1.5)
def samples_in_general(rng: RandomState) -> Cases:
    """solves the inequality for m"""
    return _sample_cases(rng, _high)


@samples.cases(weight=0.5)
def samples_round_up(rng: RandomState) -> Cases:
    """rounds up, even when m is only just above a whole number"""
    return _sample_cases(rng, _low)


@samples.table("price_list", tolerance=Tolerance(rtol=0, atol=0.01))
def samples_table(rng: RandomState) -> Settings:
    """reproduces the table of sample sizes"""
    delta, k = _delta(rng), int(rng.randint(2, 10**4))
    gammas = [_gamma_for(rng, math.log(2 * k / delta), _high) for _ in range(3)]
    return {"delta": delta, "gammas": gammas, "counts": [k]}


deviation = Task("uniform_deviation_bound", points=3)
deviation.example(10, 100, 0.05)
deviation.example(1, 2000, 0.01)
deviation.example(500, 3, 0.1, corner="above one")


@deviation.cases(weight=1.75)
def deviation_in_general(rng: RandomState) -> Cases:
    """solves the equation for gamma"""
    for k in (1, 40, 10**9):
        yield k, rng.randint(50, 5000), _delta(rng)


@deviation.cases(weight=0.25, corner="above one")
def deviation_above_one(rng: RandomState) -> Cases:
    """exceeds 1 for small samples"""
    for m in (1, 2):
        yield rng.randint(100, 1000), m, _delta(rng)


@deviation.table("gap_by_class_size", weight=0.5)
def deviation_by_k(rng: RandomState) -> Settings:
    """reproduces the table of gaps by class size"""
    return {"m": rng.randint(60, 140), "counts": [2, 11, 101], "runs": 10, "seed": table_seed(rng)}


@deviation.table("gap_by_sample_size", weight=0.5)
def deviation_by_m(rng: RandomState) -> Settings:
    """reproduces the table of gaps by sample size"""
    return {"k": rng.randint(50, 200), "sizes": [25, 100, 400], "runs": 10, "seed": table_seed(rng)}


erm = Task("erm_threshold", points=4)
erm.example(np.array([1, 2, 3]), np.array([0, 0, 1]), np.array([0.5, 2.5, 3.5]))
erm.example(np.array([3, 1, 2]), np.array([1, 0, 0]), np.array([3, 1, 2, 0]), corner="equality")
erm.example(np.array([1, 2, 3, 4]), np.array([0, 1, 0, 0]), np.array([3.5, 4.5]))
erm.example(np.array([1.0, 4.0]), np.array([0, 1]), np.array([5.0, 3.0, 2.0]), corner="ties")


@erm.cases(weight=2.5)
def erm_in_general(rng: RandomState) -> Cases:
    """counts both kinds of error, on unsorted inputs and thresholds"""
    for best, (m, k) in enumerate([(9, 4), (30, 7), (12, 12), (40, 5)]):
        while True:
            x, thresholds = rng.uniform(size=m).round(3), rng.uniform(size=k).round(3) + 5e-4
            y = ((x > thresholds[best]) ^ (rng.uniform(size=m) < 0.2)).astype(int)
            errors = ((x > thresholds[:, None]) != y).sum(axis=1)
            inner = thresholds.min() < thresholds[best] < thresholds.max()
            if inner and (errors <= errors[best]).sum() == 1:
                break
        yield x, y, thresholds
    yield np.array([0.2]), np.array([1]), np.array([0.7])


@erm.cases(weight=0.25, corner="equality")
def erm_on_a_threshold(rng: RandomState) -> Cases:
    """predicts 0 for a point that equals the threshold"""
    # In both orders, since a point that is never counted makes two thresholds tie.
    for shift, order in enumerate([1, 1, -1]):
        x = rng.permutation(7) - 3
        yield x, (x > shift - 1).astype(int), np.arange(-3, 4)[::order]


@erm.cases(weight=0.25, corner="ties")
def erm_ties(rng: RandomState) -> Cases:
    """breaks ties by the lowest index"""
    x = rng.permutation(np.array([0.0, 1.0, 6.0, 7.0])) + rng.randint(5)
    for thresholds in ([4, 2, 5, 9], [9, -1, 3, 5, 2], [0.5, 3, 3, 2]):
        yield x, (x > x.mean()).astype(int), np.array(thresholds) + x.min()


@erm.table("erm_in_practice")
def erm_table(rng: RandomState) -> Settings:
    """reproduces the table of ERM's errors"""
    grid, sizes, runs = np.linspace(0, 1, 21), [40, 100], 3
    while True:  # until no sample has two best thresholds, since ties have their own group
        seed = table_seed(rng)
        draws = RandomState(seed)
        samples = [noisy_sample(draws, m) for m in sizes for _ in range(runs)]
        ranked = np.sort([((x > grid[:, None]) != y).sum(axis=1) for x, y in samples])
        if (ranked[:, 0] < ranked[:, 1]).all():
            return {"k": len(grid), "sizes": sizes, "runs": runs, "seed": seed}


floats = Task("float_sample_complexity", points=3)
floats.example(1, 0.1, 0.05, 8)
floats.example(3, 0.2, 0.01, 16)
floats.example(5000, 0.1, 0.1, 64, corner="overflow")


def _float_case(
    rng: RandomState, p: int, bits: int, fraction: Callable[[float], bool] = _high
) -> tuple[int, float, float, int]:
    delta = _delta(rng)
    return p, _gamma_for(rng, bits * p * math.log(2) + math.log(2 / delta), fraction), delta, bits


@floats.cases(weight=1.5)
def small_models(rng: RandomState) -> Cases:
    """counts every setting of the bits as a hypothesis"""
    for p, bits in ((1, 1), (3, 8), (rng.randint(4, 12), 32)):
        yield _float_case(rng, p, bits)


@floats.cases(weight=0.25)
def floats_round_up(rng: RandomState) -> Cases:
    """rounds up, even when m is only just above a whole number"""
    for p in (2, 5):
        yield _float_case(rng, p, 64, _low)


@floats.cases(weight=0.25, corner="overflow")
def large_models(rng: RandomState) -> Cases:
    """does not overflow for large models"""
    for p, bits in ((rng.randint(100, 900), 16), (10_000, 64)):
        yield _float_case(rng, p, bits)


@floats.table("parameters_as_bits", tolerance=Tolerance(rtol=0, atol=0.01))
def floats_table(rng: RandomState) -> Settings:
    """reproduces the table of parameters and bits"""
    while True:
        p, gamma, delta, bits = _float_case(rng, int(rng.randint(5, 15)), 64)  # k fits a float
        if _high((2 * bits * math.log(2) + math.log(2 / delta)) / (2 * gamma**2) % 1):
            return {"gamma": gamma, "delta": delta, "sizes": [2, p], "widths": [bits]}


def _moved(rng: RandomState, points: object) -> tuple[np.ndarray]:
    """The same arrangement, sheared, shifted and in another order."""
    shear = np.array([[1, rng.randint(-2, 3)], [0, 1]]) @ [[1, 0], [rng.choice([-1, 1]), 1]]
    return (rng.permutation(np.array(points) @ shear + rng.randint(-20, 21, size=2)),)


def _sliver(rng: RandomState) -> np.ndarray:
    """A triangle of area 1/2 that spans the whole square."""
    a = int(rng.randint(90, 100))
    return np.array([[-a, 1 - a], [0, 0], [a + 1, a]] * rng.choice([-1, 1], size=2))


halfplanes = Task("halfplane_labelings", points=8)
halfplanes.example(np.array([[0, 0], [1, 0]]))
halfplanes.example(np.array([[0, 0], [2, 2], [1, 1]]), corner="collinear")
halfplanes.example(np.array([[1, 1], [4, 1], [4, 4], [1, 4]]))
halfplanes.example(np.array([[0, 0], [100, 99], [99, 98]]), corner="narrow")


@halfplanes.cases()
def one_or_two_points(rng: RandomState) -> Cases:
    """handles one point and two"""
    yield (scattered_points(rng, 1),)
    yield (np.array([[3, -2], [3, 5]]),)
    yield (scattered_points(rng, 2),)


@halfplanes.cases(corner="collinear")
def collinear_points(rng: RandomState) -> Cases:
    """handles three or more points on a line"""
    yield (np.array([[2, 5], [2, -1], [2, 1], [2, 9]]),)
    yield (np.array([[5, 0], [-4, 0], [1, 0], [2, 3]]),)
    yield _moved(rng, [[0, 0], [1, 1], [3, 3], [4, 4], [6, 6]])
    yield _moved(rng, list(itertools.product(range(3), range(2))))


@halfplanes.cases(weight=0.5, corner="narrow")
def narrow_directions(rng: RandomState) -> Cases:
    """finds labelings that only a narrow range of directions gives"""
    yield (rng.permutation(_sliver(rng)),)
    yield (np.vstack([_sliver(rng), [[rng.randint(5, 30), -3]]]),)


@halfplanes.cases(weight=5.5)
def scattered(rng: RandomState) -> Cases:
    """finds the labelings of scattered points"""
    for n in (3, 4, 5, 7, 10):
        yield (scattered_points(rng, n),)


shattered = Task("is_shattered", points=3)
shattered.example(np.array([[0, 0], [1, 0], [0, 1]]))
shattered.example(np.array([[0, 0], [1, 1], [2, 2]]))
shattered.example(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]))
shattered.example(np.array([[5, 5]]))


@shattered.cases()
def shattered_by_count(rng: RandomState) -> Cases:
    """is right for one to five scattered points"""
    for n in (1, 4, 2, 3, 5):
        yield (scattered_points(rng, n),)


@shattered.cases()
def shattered_triples(rng: RandomState) -> Cases:
    """tells three points on a line from a thin triangle"""
    yield _moved(rng, [[0, 0], [1, 2], [3, 6]])
    yield (_sliver(rng),)
    yield (np.array([[4, 0], [4, 7], [4, -2]]),)
    yield (np.array([[4, 0], [4, 7], [5, -2]]),)


@shattered.table("shattering")
def shattered_table(rng: RandomState) -> Settings:
    """reproduces the table of shapes"""
    return {"shapes": {name: _moved(rng, shape)[0].tolist() for name, shape in SHAPES.items()}}


ASSIGNMENT = Assignment(
    tasks=[
        *(bound, tail, samples, deviation, erm, floats),
        *(halfplanes, shattered, vc, sauer, cover, intervals),
    ],
    questions=[
        Question("answer_saturation"),
        Question("answer_training_error"),
        Question("answer_vc_meaning"),
        Question("answer_prediction", prediction=True),
    ],
    written=[
        Written("exercise_3a", "Exercise 3 (a)", 3),
        Written("exercise_3c", "Exercise 3 (c)", 4),
        Written("tweak", "Explain the tweak", 3),
    ],
)
