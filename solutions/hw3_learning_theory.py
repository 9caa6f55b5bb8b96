"""Learning theory: concentration, the union bound, and counting what a class can do."""

import itertools
import math

import numpy as np


def hoeffding_bound(m: int, gamma: float) -> float:
    """Hoeffding's bound on P(|sample mean - true mean| > gamma) for m draws in [0, 1].

    m >= 1, gamma > 0 and gamma^2 m <= 300. Return the bound as it is, even where it exceeds 1.

    >>> hoeffding_bound(100, 0.1)
    0.27067...
    """
    return 2 * math.exp(-2 * gamma**2 * m)


def binomial_tail(m: int, phi: float, gamma: float) -> float:
    """The exact P(|K/m - phi| > gamma) for K ~ Binomial(m, phi).

    1 <= m <= 2000, 0 < phi < 1 and gamma > 0. The inequality is strict, and a deviation
    within 1e-9 of gamma counts as equal to it, so it is left out. A tail as small as 1e-200
    must still have six correct digits. If no count deviates that far, the answer is 0.

    >>> binomial_tail(4, 0.5, 0.25)  # only K = 0 and K = 4
    0.125
    """
    total = 0.0
    for count in range(m + 1):
        if abs(count / m - phi) > gamma + 1e-9:
            # In logarithms, because the coefficient overflows and the powers underflow.
            log_ways = math.lgamma(m + 1) - math.lgamma(count + 1) - math.lgamma(m - count + 1)
            total += math.exp(log_ways + count * math.log(phi) + (m - count) * math.log(1 - phi))
    return total


def sample_complexity(k: int, gamma: float, delta: float) -> int:
    """The least whole m with 2 k exp(-2 gamma^2 m) <= delta.

    k is the number of hypotheses, from 1 to 10^9. gamma > 0 and 0 < delta < 1. In graded cases,
    the real m that gives equality is never within 1e-6 of a whole number.

    >>> sample_complexity(1, 0.01, 0.05)
    18445
    """
    return math.ceil(math.log(2 * k / delta) / (2 * gamma**2))


def uniform_deviation_bound(k: int, m: int, delta: float) -> float:
    """The gamma > 0 at which 2 k exp(-2 gamma^2 m) equals delta.

    1 <= k <= 10^9, m >= 1 and 0 < delta < 1. Return it as it is, even where it exceeds 1.

    >>> uniform_deviation_bound(10, 100, 0.05)
    0.17308...
    """
    return math.sqrt(math.log(2 * k / delta) / (2 * m))


def erm_threshold(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    """The index of the threshold t whose rule "predict 1 where x > t" makes the fewest errors.

    x: (m,) inputs. y: (m,) labels, each 0 or 1. thresholds: (k,). Neither x nor thresholds
    is sorted. A point with x equal to t is predicted 0. Ties go to the lowest index.

    >>> erm_threshold(np.array([1, 2, 3]), np.array([0, 0, 1]), np.array([0.5, 2.5, 3.5]))
    1
    """
    predictions = x[None, :] > thresholds[:, None]
    return int(np.argmin(np.sum(predictions != y, axis=1)))


def float_sample_complexity(p: int, gamma: float, delta: float, bits: int) -> int:
    """sample_complexity for a model of p parameters of `bits` bits each: k = 2^(bits p).

    1 <= p <= 10,000 and 1 <= bits <= 64, so k can be far too large for a float. gamma, delta
    and the rounding are as for sample_complexity.

    >>> float_sample_complexity(1, 0.1, 0.05, 8)
    462
    """
    log_k = bits * p * math.log(2)
    return math.ceil((log_k + math.log(2 / delta)) / (2 * gamma**2))


def halfplane_labelings(points: np.ndarray) -> set[tuple[int, ...]]:
    """Every labeling that a line through none of the points can produce.

    points: (n, 2), 1 <= n <= 10, distinct, with whole coordinates from -100 to 100. Three or
    more may lie on one line. Either side of the line may be the side labelled 1.

    Return a set of tuples of 0s and 1s, where entry i labels points[i]. The two constant
    labelings are included. The set must be exact: some labelings need a line in a very narrow
    range of directions, which trying many angles will miss.

    >>> halfplane_labelings(np.array([[0, 0], [1, 0]]))
    {(0, 0), (0, 1), (1, 0), (1, 1)}
    """
    n = len(points)
    labelings = {(0,) * n, (1,) * n}
    for first, second in itertools.permutations(points, 2):
        dx, dy = second - first
        across, along = points @ [-dy, dx], points @ [dx, dy]
        # A line tilted very slightly from this direction sweeps the points in this order.
        labels = [0] * n
        for index in np.lexsort((along, across)):
            labels[index] = 1
            labelings.add(tuple(labels))
    return labelings


def is_shattered(points: np.ndarray) -> bool:
    """Whether half-planes can produce every labeling of these points.

    points: (n, 2), as for halfplane_labelings.

    >>> is_shattered(np.array([[0, 0], [1, 0], [0, 1]]))
    True
    """
    return len(halfplane_labelings(points)) == 1 << len(points)


def vc_dimension(labelings: np.ndarray) -> int:
    """The size of the largest set of columns that the rows of a 0/1 matrix shatter.

    labelings: (hypotheses, n), with at least one row and 1 <= n <= 10. Rows may repeat. Any d
    columns, adjacent or not, are shattered if the rows show all 2^d patterns on them. Return 0
    if no column is shattered.

    >>> vc_dimension(np.array([[0, 0], [0, 1], [1, 1]]))
    1
    """
    n = labelings.shape[1]
    for size in range(n, 0, -1):
        for columns in itertools.combinations(range(n), size):
            patterns = set(map(tuple, labelings[:, columns].tolist()))
            if len(patterns) == 2**size:
                return size
    return 0


def sauer_bound(n: int, d: int) -> int:
    """Sauer's bound on the labelings of n points by a class of VC dimension d.

    0 <= n <= 500 and d >= 0; d may exceed n. Return an exact Python int, however large.

    >>> sauer_bound(4, 3)
    15
    """
    return sum(math.comb(n, i) for i in range(d + 1))


def cover_count(n: int, d: int) -> int:
    """Cover's count of the labelings of n points in general position in R^d by half-spaces.

    The half-spaces have an intercept. 1 <= n <= 500 and d >= 1; d may exceed n. Return an exact
    Python int, however large.

    >>> cover_count(4, 2)
    14
    """
    return 2 * sauer_bound(n - 1, d)


def interval_labelings(x: np.ndarray) -> set[tuple[int, ...]]:
    """Every labeling by a rule "predict 1 where a <= x <= b", the empty interval included.

    x: (n,), 1 <= n <= 10, distinct real numbers in any order. Return a set of tuples of 0s and
    1s, where entry i labels x[i].

    >>> interval_labelings(np.array([2.0, 1.0]))
    {(0, 0), (0, 1), (1, 0), (1, 1)}
    """
    # Ends at the points themselves are enough, and a > b gives the empty interval.
    return {tuple(int(a <= value <= b) for value in x) for a in x for b in [*x, -math.inf]}
