"""Learning theory: concentration, the union bound, and counting what a class can do."""

import itertools
import math

import numpy as np


def hoeffding_bound(m: int, gamma: float) -> float:
    """Hoeffding's bound on P(|sample mean - true mean| > gamma), for draws in [0, 1].

    Args:
        m: the number of independent draws, 1 or more.
        gamma: the largest gap that we accept, above 0.

    Returns:
        One number, the bound.

    Example:
        >>> hoeffding_bound(100, 0.1)
        0.27067...

    Details:
        - Return the bound as it is, even if it is above 1.
        - gamma^2 m is at most 300.
    """
    return 2 * math.exp(-2 * gamma**2 * m)


def binomial_tail(m: int, phi: float, gamma: float) -> float:
    """The exact probability P(|K/m - phi| > gamma), where K ~ Binomial(m, phi).

    Args:
        m: the number of examples, from 1 to 2000.
        phi: the true error, with 0 < phi < 1.
        gamma: the largest gap that we accept, above 0.

    Returns:
        One number, the probability. It is 0 if no count deviates that far.

    Example:
        >>> binomial_tail(4, 0.5, 0.25)  # only K = 0 and K = 4
        0.125

    Details:
        - The inequality is strict. A deviation within 1e-9 of gamma counts as equal to
          gamma, so leave it out.
        - A probability as small as 1e-200 must still have six correct digits.
    """
    total = 0.0
    for count in range(m + 1):
        if abs(count / m - phi) > gamma + 1e-9:
            # In logarithms, because the coefficient overflows and the powers underflow.
            log_ways = math.lgamma(m + 1) - math.lgamma(count + 1) - math.lgamma(m - count + 1)
            total += math.exp(log_ways + count * math.log(phi) + (m - count) * math.log(1 - phi))
    return total


def sample_complexity(k: int, gamma: float, delta: float) -> int:
    """The number of examples that makes all k gaps small with high probability.

    Args:
        k: the number of hypotheses, from 1 to 10^9.
        gamma: the largest gap that we accept, above 0.
        delta: the probability of failure that we accept, between 0 and 1.

    Returns:
        An int: the smallest m with 2 k exp(-2 gamma^2 m) <= delta.

    Example:
        >>> sample_complexity(1, 0.01, 0.05)
        18445

    Details:
        - In graded cases, the real number m that gives equality is never within 1e-6 of
          an integer.
    """
    return math.ceil(math.log(2 * k / delta) / (2 * gamma**2))


def uniform_deviation_bound(k: int, m: int, delta: float) -> float:
    """The gap that m examples guarantee for all k hypotheses, with high probability.

    Args:
        k: the number of hypotheses, from 1 to 10^9.
        m: the number of examples, 1 or more.
        delta: the probability of failure that we accept, between 0 and 1.

    Returns:
        One number: the gamma > 0 with 2 k exp(-2 gamma^2 m) = delta.

    Example:
        >>> uniform_deviation_bound(10, 100, 0.05)
        0.17308...

    Details:
        - Return it as it is, even if it is above 1.
    """
    return math.sqrt(math.log(2 * k / delta) / (2 * m))


def erm_threshold(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> int:
    """Find the best threshold t for the rule "predict 1 where x > t".

    Args:
        x: shape (m,), the inputs.
        y: shape (m,), their labels, each 0 or 1.
        thresholds: shape (k,), the candidates for t.

    Returns:
        An int: the index in thresholds of the t that makes the fewest errors.

    Example:
        >>> erm_threshold(np.array([1, 2, 3]), np.array([0, 0, 1]), np.array([0.5, 2.5, 3.5]))
        1

    Details:
        - A point with x equal to t is predicted 0.
        - If several thresholds are equally good, return the lowest index.
        - Neither x nor thresholds is sorted.
    """
    predictions = x[None, :] > thresholds[:, None]
    return int(np.argmin(np.sum(predictions != y, axis=1)))


def float_sample_complexity(p: int, gamma: float, delta: float, bits: int) -> int:
    """sample_complexity for the class of all models with p parameters of a given width.

    Args:
        p: the number of parameters, from 1 to 10,000.
        gamma: the largest gap that we accept, above 0.
        delta: the probability of failure that we accept, between 0 and 1.
        bits: the number of bits in each parameter, from 1 to 64.

    Returns:
        An int: the number of examples, rounded as in sample_complexity.

    Example:
        >>> float_sample_complexity(1, 0.1, 0.05, 8)
        462

    Details:
        - For k, use your bound from Exercise 3 (a), with `bits` in place of 64. Do not
          subtract anything for special values such as NaN.
        - k can be far too large for a float.
    """
    log_k = bits * p * math.log(2)
    return math.ceil((log_k + math.log(2 / delta)) / (2 * gamma**2))


def halfplane_labelings(points: np.ndarray) -> set[tuple[int, ...]]:
    """Every labeling that a straight line can give to some points in the plane.

    Args:
        points: shape (n, 2), one point in each row, with n from 1 to 10.

    Returns:
        A set of tuples of 0s and 1s. Entry i of a tuple is the label of points[i].

    Example:
        >>> halfplane_labelings(np.array([[0, 0], [1, 0]]))
        {(0, 0), (0, 1), (1, 0), (1, 1)}

    Details:
        - The line passes through none of the points. Either side may be labelled 1.
        - Include the labelings with all 0s and with all 1s.
        - The points are all different, with integer coordinates from -100 to 100. Three
          or more may lie on one line.
        - The set must be exact. Some labelings need a line in a very narrow range of
          directions, so trying many angles will miss them.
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
    """Whether half-planes can give every labeling to these points.

    Args:
        points: shape (n, 2), as in halfplane_labelings.

    Returns:
        True or False.

    Example:
        >>> is_shattered(np.array([[0, 0], [1, 0], [0, 1]]))
        True
    """
    return len(halfplane_labelings(points)) == 1 << len(points)


def vc_dimension(labelings: np.ndarray) -> int:
    """The VC dimension of a finite class, given as a matrix of labels.

    Args:
        labelings: shape (hypotheses, n), of 0s and 1s. Row r holds the labels that
            hypothesis r gives to the n points.

    Returns:
        An int: the size of the largest set of columns that is shattered, or 0 if no
        column is. A set of d columns is shattered if the rows show all 2^d patterns on
        it.

    Example:
        >>> vc_dimension(np.array([[0, 0], [0, 1], [1, 1]]))
        1

    Details:
        - The columns of a set need not be next to each other.
        - There is at least one row, and rows may repeat. n is from 1 to 10.
    """
    n = labelings.shape[1]
    for size in range(n, 0, -1):
        for columns in itertools.combinations(range(n), size):
            patterns = set(map(tuple, labelings[:, columns].tolist()))
            if len(patterns) == 2**size:
                return size
    return 0


def sauer_bound(n: int, d: int) -> int:
    """Sauer's bound on the number of labelings of n points.

    Args:
        n: the number of points, from 0 to 500.
        d: the VC dimension of the class, 0 or more.

    Returns:
        A Python int, the bound.

    Example:
        >>> sauer_bound(4, 3)
        15

    Details:
        - d may be larger than n.
        - The result must be exact, however large it is.
    """
    return sum(math.comb(n, i) for i in range(d + 1))


def cover_count(n: int, d: int) -> int:
    """The number of labelings that half-spaces give to n points in general position.

    Args:
        n: the number of points, from 1 to 500.
        d: the dimension of the space, 1 or more.

    Returns:
        A Python int, Cover's count.

    Example:
        >>> cover_count(4, 2)
        14

    Details:
        - The half-spaces have an intercept: a boundary need not pass through the
          origin.
        - d may be larger than n.
        - The result must be exact, however large it is.
    """
    return 2 * sauer_bound(n - 1, d)


def interval_labelings(x: np.ndarray) -> set[tuple[int, ...]]:
    """Every labeling that a rule "predict 1 where a <= x <= b" can give.

    Args:
        x: shape (n,), points on the number line, with n from 1 to 10.

    Returns:
        A set of tuples of 0s and 1s. Entry i of a tuple is the label of x[i].

    Example:
        >>> interval_labelings(np.array([2.0, 1.0]))
        {(0, 0), (0, 1), (1, 0), (1, 1)}

    Details:
        - Include the labeling of the empty interval.
        - The points are all different, but may be very close. They are not sorted.
    """
    # Ends at the points themselves are enough, and a > b gives the empty interval.
    return {tuple(int(a <= value <= b) for value in x) for a in x for b in [*x, -math.inf]}
