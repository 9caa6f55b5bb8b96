"""Model-written wrong solutions for assignment 3, each with the hint that it earns."""

import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np

from heldout.course import mistake
from solutions.hw3_learning_theory import halfplane_labelings, sauer_bound

Labelings = set[tuple[int, ...]]

BOTH_SIDES = "The sample mean can miss on either side of the truth. Are both sides counted?"
NOT_CAPPED = "A bound may be useless and still be the bound. Read what the docstring says about 1."
ROUND_UP = "Put your m back into the inequality. Does it hold?"
NATURAL_LOG = "Which logarithm is the inverse of exp?"
IN_PLACE = "Sorting in place reorders the caller's array. Work on a copy."
EXACT = "Floats hold about 16 digits. Keep every step in Python's whole numbers."
WRAPS = "numpy's integers overflow at 2^63, with no error. Python's own never do."


@mistake("hoeffding_bound", BOTH_SIDES)
def one_sided_bound(m: int, gamma: float) -> float:
    return math.exp(-2 * gamma**2 * m)


@mistake("hoeffding_bound", NOT_CAPPED)
def capped_bound(m: int, gamma: float) -> float:
    return min(1.0, 2 * math.exp(-2 * gamma**2 * m))


@mistake("hoeffding_bound", "Halving gamma should take four times the data. Does it in yours?")
def gamma_not_squared(m: int, gamma: float) -> float:
    return 2 * math.exp(-2 * gamma * m)


def _chance(m: int, phi: float, counted: Callable[[float], bool]) -> float:
    return sum(
        math.exp(math.log(math.comb(m, k)) + k * math.log(phi) + (m - k) * math.log1p(-phi))
        for k in range(m + 1)
        if counted(k / m - phi)
    )


@mistake("binomial_tail", "A deviation of exactly gamma is not greater than gamma.")
def inclusive_tail(m: int, phi: float, gamma: float) -> float:
    return _chance(m, phi, lambda gap: abs(gap) >= gamma - 1e-9)


@mistake("binomial_tail", "Try 0.4 - 0.3 > 0.1 in Python, then reread the docstring on ties.")
def ties_left_to_rounding(m: int, phi: float, gamma: float) -> float:
    return _chance(m, phi, lambda gap: abs(gap) > gamma)


@mistake("binomial_tail", BOTH_SIDES)
def upper_tail_only(m: int, phi: float, gamma: float) -> float:
    return _chance(m, phi, lambda gap: gap > gamma + 1e-9)


@mistake("binomial_tail", "For large m the coefficient alone is too big for a float. Use logs.")
def coefficient_overflows(m: int, phi: float, gamma: float) -> float:
    far = [k for k in range(m + 1) if abs(k / m - phi) > gamma + 1e-9]
    return sum(math.comb(m, k) * phi**k * (1 - phi) ** (m - k) for k in far)


@mistake(
    "binomial_tail", "This is the right sum. Now handle the floating-point problems in the task."
)
def plain_sum(m: int, phi: float, gamma: float) -> float:
    far = [k for k in range(m + 1) if abs(k / m - phi) > gamma]
    return sum(math.comb(m, k) * phi**k * (1 - phi) ** (m - k) for k in far)


@mistake(
    "binomial_tail", "One minus a number close to one keeps no digits. Add up the tail itself."
)
def one_minus_the_middle(m: int, phi: float, gamma: float) -> float:
    middle = 1 - _chance(m, phi, lambda gap: abs(gap) > gamma + 1e-9)  # as exact as a float can be
    return 1 - middle


@mistake("binomial_tail", "The two tails are equally heavy only for a fair coin.")
def upper_tail_doubled(m: int, phi: float, gamma: float) -> float:
    return 2 * _chance(m, phi, lambda gap: gap > gamma + 1e-9)


@mistake("sample_complexity", ROUND_UP)
def rounded_to_nearest(k: int, gamma: float, delta: float) -> int:
    return round(math.log(2 * k / delta) / (2 * gamma**2))


@mistake("sample_complexity", ROUND_UP)
def rounded_down(k: int, gamma: float, delta: float) -> int:
    return int(math.log(2 * k / delta) / (2 * gamma**2))


@mistake("sample_complexity", "A sample has a whole number of examples.")
def not_rounded(k: int, gamma: float, delta: float) -> float:
    return math.log(2 * k / delta) / (2 * gamma**2)


@mistake("sample_complexity", BOTH_SIDES)
def one_sided_sample_size(k: int, gamma: float, delta: float) -> int:
    return math.ceil(math.log(k / delta) / (2 * gamma**2))


@mistake("uniform_deviation_bound", "The equation holds a power of gamma, not gamma itself.")
def root_forgotten(k: int, m: int, delta: float) -> float:
    return math.log(2 * k / delta) / (2 * m)


@mistake("uniform_deviation_bound", BOTH_SIDES)
def one_sided_deviation(k: int, m: int, delta: float) -> float:
    return math.sqrt(math.log(k / delta) / (2 * m))


@mistake("uniform_deviation_bound", NATURAL_LOG)
def decimal_logarithm(k: int, m: int, delta: float) -> float:
    return math.sqrt(math.log10(2 * k / delta) / (2 * m))


@mistake("uniform_deviation_bound", NOT_CAPPED)
def capped_deviation(k: int, m: int, delta: float) -> float:
    return min(1.0, math.sqrt(math.log(2 * k / delta) / (2 * m)))


@mistake("erm_threshold", "What does the rule predict for a point exactly on the threshold?")
def threshold_inclusive(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    return int(np.argmin([np.sum((x >= t) != y) for t in thresholds]))


@mistake("erm_threshold", "What does the rule predict for a point exactly on the threshold?")
def threshold_left_out(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    return int(np.argmin([np.sum(((x > t) != y) & (x != t)) for t in thresholds]))


@mistake(
    "erm_threshold", "Several thresholds can be equally good. Which does the docstring ask for?"
)
def last_of_ties(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    errors = np.array([np.sum((x > t) != y) for t in thresholds])
    return int(np.flatnonzero(errors == errors.min())[-1])


@mistake("erm_threshold", "The answer is a position in `thresholds`, not one of its values.")
def value_for_index(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> float:
    return float(thresholds[np.argmin([np.sum((x > t) != y) for t in thresholds])])


@mistake("erm_threshold", "A tie goes to the lowest index, which need not be the lowest threshold.")
def lowest_threshold_of_ties(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    return int(np.lexsort((thresholds, [np.sum((x > t) != y) for t in thresholds]))[0])


@mistake("erm_threshold", "A 1 predicted as 0 is an error, and so is a 0 predicted as 1.")
def errors_cancel(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    return int(np.argmin([abs(np.sum((x > t) - y)) for t in thresholds]))


@mistake("float_sample_complexity", ROUND_UP)
def bits_rounded_to_nearest(p: int, gamma: float, delta: float, bits: int) -> int:
    return round((bits * p * math.log(2) + math.log(2 / delta)) / (2 * gamma**2))


@mistake("float_sample_complexity", "k is too big for a float, but its logarithm is not.")
def k_overflows(p: int, gamma: float, delta: float, bits: int) -> int:
    return math.ceil(math.log(2 * 2 ** (bits * p) / delta) / (2 * gamma**2))


@mistake("float_sample_complexity", "bits times p is the logarithm of k, but to which base?")
def bits_taken_as_nats(p: int, gamma: float, delta: float, bits: int) -> int:
    return math.ceil((bits * p + math.log(2 / delta)) / (2 * gamma**2))


@mistake("float_sample_complexity", "The width of a parameter is an argument, not always 64.")
def always_64_bits(p: int, gamma: float, delta: float, bits: int) -> int:
    return math.ceil((64 * p * math.log(2) + math.log(2 / delta)) / (2 * gamma**2))


def _sweeps(points: np.ndarray, normals: Iterable[np.ndarray]) -> Labelings:
    found = {(0,) * len(points), (1,) * len(points)}
    for normal in normals:
        heights = points @ normal
        found |= {tuple((heights > height).astype(int).tolist()) for height in heights}
    return found


def _pair_normals(points: np.ndarray, tilts: Iterable[float]) -> list[np.ndarray]:
    steps = [b - a for a, b in itertools.permutations(points, 2)]
    return [np.array([-step[1], step[0]]) + tilt * step for tilt in tilts for step in steps]


@mistake("halfplane_labelings", "A grid of angles misses narrow ranges. Let the points pick them.")
def sampled_angles(points: np.ndarray) -> Labelings:
    angles = (np.arange(720) + 0.37) * np.pi / 360
    return _sweeps(points, np.column_stack([np.cos(angles), np.sin(angles)]))


@mistake(
    "halfplane_labelings", "Points on a line through two of them can be split by a small tilt."
)
def lines_never_tilted(points: np.ndarray) -> Labelings:
    return _sweeps(points, _pair_normals(points, [0.0]))


@mistake("halfplane_labelings", "A line may also pass beside all of the points.")
def constants_left_out(points: np.ndarray) -> Labelings:
    found = _sweeps(points, _pair_normals(points, [1e-7]))
    return {labeling for labeling in found if len(set(labeling)) > 1}


@mistake("halfplane_labelings", "A line can't split three points in a row in every way.")
def collinear_points_free(points: np.ndarray) -> Labelings:
    found = {(0,) * len(points), (1,) * len(points)}
    for a, b in itertools.permutations(points, 2):
        sides = (points - a) @ [a[1] - b[1], b[0] - a[0]]
        found |= set(itertools.product(*[(0, 1) if s == 0 else (int(s > 0),) for s in sides]))
    return found


@mistake("is_shattered", "VC dimension 3 says that some three points are shattered, not all.")
def any_three_points(points: np.ndarray) -> bool:
    return len(points) <= 3


@mistake("is_shattered", "Sets smaller than the VC dimension can be shattered too.")
def only_three_points(points: np.ndarray) -> bool:
    return len(halfplane_labelings(points)) == 8 and len(points) == 3


@mistake("is_shattered", "How many labelings do n points have in all? Check n = 3 by hand.")
def twice_n_labelings(points: np.ndarray) -> bool:
    return len(halfplane_labelings(points)) >= 2 * len(points)


def _largest(labelings: np.ndarray, column_sets: Iterable[Iterable[int]]) -> int:
    parts = (labelings[:, list(columns)] for columns in column_sets)
    return max(
        (p.shape[1] for p in parts if len(np.unique(p, axis=0)) == 2 ** p.shape[1]), default=0
    )


@mistake("vc_dimension", "2^d different rows are needed to shatter d columns, but are not enough.")
def counted_rows(labelings: np.ndarray) -> int:
    return int(math.log2(len(np.unique(labelings, axis=0))))


@mistake("vc_dimension", "The shattered columns need not be neighbours.")
def adjacent_columns_only(labelings: np.ndarray) -> int:
    ends = itertools.combinations(range(labelings.shape[1] + 1), 2)
    return _largest(labelings, (range(a, b) for a, b in ends))


@mistake("vc_dimension", "The set of all n columns is a candidate too.")
def whole_set_skipped(labelings: np.ndarray) -> int:
    n = labelings.shape[1]
    return _largest(
        labelings, (c for d in range(1, n) for c in itertools.combinations(range(n), d))
    )


@mistake("vc_dimension", "A column that is shattered need not belong to the largest such set.")
def columns_added_greedily(labelings: np.ndarray) -> int:
    chosen: list[int] = []
    for column in range(labelings.shape[1]):
        if _largest(labelings, [[*chosen, column]]):
            chosen.append(column)
    return len(chosen)


@mistake("sauer_bound", "The sum includes its upper limit, and range() does not.")
def last_term_missing(n: int, d: int) -> int:
    return sum(math.comb(n, i) for i in range(d))


@mistake("sauer_bound", "Where does the sum start?")
def first_term_missing(n: int, d: int) -> int:
    return sum(math.comb(n, i) for i in range(1, d + 1))


@mistake("sauer_bound", EXACT)
def summed_as_floats(n: int, d: int) -> int:
    return int(float(sum(math.comb(n, i) for i in range(d + 1))))


@mistake(
    "sauer_bound", "d may exceed n. In how many ways can you choose more items than there are?"
)
def negative_factorial(n: int, d: int) -> int:
    f = math.factorial
    return sum(f(n) // (f(i) * f(n - i)) for i in range(d + 1))


@mistake("sauer_bound", WRAPS)
def summed_in_64_bits(n: int, d: int) -> int:
    return int(np.sum([math.comb(n, i) for i in range(d + 1)]))


@mistake("cover_count", WRAPS)
def cover_in_64_bits(n: int, d: int) -> int:
    return 2 * int(np.sum([math.comb(n - 1, i) for i in range(d + 1)]))


@mistake("cover_count", EXACT)
def cover_as_a_float(n: int, d: int) -> int:
    return int(2.0 * sauer_bound(n - 1, d))


@mistake("cover_count", "Check the top of the binomial coefficient: 4 points in a plane give 14.")
def n_for_n_minus_one(n: int, d: int) -> int:
    return 2 * sauer_bound(n, d)


@mistake(
    "cover_count", "That is the count for boundaries through the origin. These have an intercept."
)
def no_intercept(n: int, d: int) -> int:
    return 2 * sauer_bound(n - 1, d - 1)


@mistake("cover_count", "Each way of splitting the points gives two labelings.")
def splits_counted(n: int, d: int) -> int:
    return sauer_bound(n - 1, d)


@mistake("interval_labelings", "An interval may hold none of the points.")
def empty_interval_missing(x: np.ndarray) -> Labelings:
    return {tuple(int(a <= v <= b) for v in x) for a in x for b in x if a <= b}


@mistake("interval_labelings", "Entry i labels x[i] as it was given, and x is not sorted.")
def labels_in_sorted_order(x: np.ndarray) -> Labelings:
    n = len(x)
    return {tuple(int(a <= i < b) for i in range(n)) for a in range(n) for b in range(n + 1)}


@mistake("interval_labelings", IN_PLACE)
def points_sorted_in_place(x: np.ndarray) -> Labelings:
    given = x.copy()
    x.sort()
    return {(0,) * len(x)} | {tuple(int(a <= v <= b) for v in given) for a in x for b in x}


@mistake("interval_labelings", "An interval may hold exactly one point.")
def single_points_missing(x: np.ndarray) -> Labelings:
    pairs = itertools.combinations(sorted(x), 2)
    return {(0,) * len(x)} | {tuple(int(a <= v <= b) for v in x) for a, b in pairs}
