"""Model-written right solutions for assignment 3 that differ from the reference."""

import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np

from heldout.course import alternative
from solutions.hw3_learning_theory import halfplane_labelings


@alternative("hoeffding_bound")
def bound_with_numpy(m: int, gamma: float) -> np.float64:
    return np.float64(2 / np.exp(2 * m * gamma * gamma))


@alternative("hoeffding_bound")
def bound_as_a_power(m: int, gamma: float) -> float:
    return float(2 * (math.e ** (-2 * gamma**2)) ** m)


@alternative("binomial_tail")
def tail_in_fractions(m: int, phi: float, gamma: float) -> Fraction:
    p, limit = Fraction(phi), Fraction(gamma) + Fraction(1, 10**9)
    far = [k for k in range(m + 1) if abs(Fraction(k, m) - p) > limit]
    hits, out_of = p.numerator, p.denominator
    ways = list(itertools.accumulate(range(m), lambda c, k: c * (m - k) // (k + 1), initial=1))
    return Fraction(sum(ways[k] * hits**k * (out_of - hits) ** (m - k) for k in far), out_of**m)


@alternative("binomial_tail")
def tail_by_convolution(m: int, phi: float, gamma: float) -> np.float64:
    pmf = np.ones(1)
    for _ in range(m):
        pmf = np.convolve(pmf, [1 - phi, phi])
    return np.float64(pmf[np.abs(np.arange(m + 1) / m - phi) - gamma > 1e-9].sum())


@alternative("sample_complexity")
def sample_size_by_search(k: int, gamma: float, delta: float) -> int:
    return next(m for m in itertools.count(1) if 2 * k * math.exp(-2 * gamma**2 * m) <= delta)


@alternative("sample_complexity")
def sample_size_as_a_float(k: int, gamma: float, delta: float) -> np.float64:
    return np.float64(np.ceil((np.log(2 * k) - np.log(delta)) / 2 / gamma / gamma))


@alternative("uniform_deviation_bound")
def deviation_by_bisection(k: int, m: int, delta: float) -> float:
    low, high = 0.0, 100.0
    for _ in range(70):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if 2 * k * math.exp(-2 * middle**2 * m) > delta else (low, middle)
        )
    return low


@alternative("uniform_deviation_bound")
def deviation_with_numpy(k: int, m: int, delta: float) -> np.ndarray:
    return np.asarray((-np.log(delta / 2 / k) / 2 / m) ** 0.5)


@alternative("erm_threshold")
def erm_with_loops(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    errors = [sum(int(a > t) != b for a, b in zip(x, y)) for t in thresholds]
    return errors.index(min(errors))


@alternative("erm_threshold")
def erm_by_accuracy(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> np.intp:
    return np.argmax([np.mean(np.where(x > t, 1, 0) == y) for t in thresholds])


@alternative("float_sample_complexity")
def bits_with_a_big_int(p: int, gamma: float, delta: float, bits: int) -> int:
    return math.ceil((math.log(2 ** (bits * p + 1)) - math.log(delta)) / (2 * gamma**2))


@alternative("float_sample_complexity")
def bits_in_decimals(p: int, gamma: float, delta: float, bits: int) -> int:
    ratio = 2 * Decimal(2) ** (bits * p) / Decimal(delta)
    return math.ceil(ratio.ln() / (2 * Decimal(gamma) ** 2))


@alternative("halfplane_labelings")
def between_critical_angles(points: np.ndarray) -> list[tuple[bool, ...]]:
    steps = [b - a for a, b in itertools.permutations(points, 2)]
    critical = sorted({round(math.atan2(dx, -dy), 11) for dx, dy in steps}) or [0.0]
    found = {(False,) * len(points)}
    for low, high in zip(critical, [*critical[1:], critical[0] + 2 * math.pi]):
        heights = points @ [math.cos((low + high) / 2), math.sin((low + high) / 2)]
        found |= {tuple(heights >= height) for height in heights}
    return list(found)


@alternative("halfplane_labelings")
def each_labeling_in_turn(points: np.ndarray) -> np.ndarray:
    """Disjoint convex hulls are told apart along a difference of points, or its normal."""
    steps = (points[:, None] - points[None]).reshape(-1, 2)
    heights = points @ np.vstack([steps, steps[:, ::-1] * [1, -1]]).T
    masks = np.array(list(itertools.product([False, True], repeat=len(points))))
    keep = [m.all() or not m.any() or (heights[m].min(0) > heights[~m].max(0)).any() for m in masks]
    return np.asarray(masks[keep].astype(int))


@alternative("is_shattered")
def shattered_by_area(points: np.ndarray) -> bool | np.bool_:
    if len(points) != 3:
        return len(points) < 3
    (a, b), (c, d) = points[1:] - points[0]
    return np.bool_(a * d != b * c)


@alternative("is_shattered")
def shattered_by_listing(points: np.ndarray) -> bool:
    found = halfplane_labelings(points)
    return all(labeling in found for labeling in itertools.product((0, 1), repeat=len(points)))


@alternative("vc_dimension")
def vc_with_bit_masks(labelings: np.ndarray) -> int:
    n = labelings.shape[1]
    rows = [int("".join(map(str, row)), 2) for row in labelings]
    return max(
        m.bit_count() for m in range(2**n) if len({r & m for r in rows}) == 2 ** m.bit_count()
    )


@alternative("vc_dimension")
def vc_from_below(labelings: np.ndarray) -> np.int64:
    size, columns = 0, range(labelings.shape[1])
    while any(
        len(np.unique(labelings[:, list(chosen)], axis=0)) == 2 ** (size + 1)
        for chosen in itertools.combinations(columns, size + 1)
    ):
        size += 1
    return np.int64(size)


@alternative("sauer_bound")
def sauer_by_recurrence(n: int, d: int) -> int:
    row = [1] * (d + 1)
    for _ in range(n):
        row = [1] + [row[i] + row[i - 1] for i in range(1, d + 1)]
    return row[d]


@alternative("sauer_bound")
def sauer_with_factorials(n: int, d: int) -> int:
    f = math.factorial
    return sum(f(n) // (f(i) * f(n - i)) for i in range(min(n, d) + 1))


@alternative("cover_count")
def cover_term_by_term(n: int, d: int) -> int:
    total, term = 0, 1
    for i in range(d + 1):
        total, term = total + term, term * (n - 1 - i) // (i + 1)
    return total + total


@alternative("cover_count")
def cover_by_alternate_terms(n: int, d: int) -> int:
    return 2 * sum(math.comb(n, i) for i in range(d, -1, -2))


@alternative("interval_labelings")
def intervals_by_rank(x: np.ndarray) -> frozenset[tuple[np.int64, ...]]:
    rank, ends = np.argsort(np.argsort(x)), range(len(x) + 1)
    return frozenset(tuple(((a <= rank) & (rank < b)).astype(int)) for a in ends for b in ends)


@alternative("interval_labelings")
def intervals_by_filtering(x: np.ndarray) -> list[list[int]]:
    order = np.argsort(x)
    every = itertools.product((0, 1), repeat=len(x))
    return [list(y) for y in every if "0" not in "".join(str(y[i]) for i in order).strip("0")]
