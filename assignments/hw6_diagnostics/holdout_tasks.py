"""Points and cases for parts 3 and 4 of assignment 6, which score fits on held-out rows."""

import numpy as np
from numpy.random import RandomState

from assignments.hw6_diagnostics.draws import (
    SPLIT,
    TEST,
    TRAIN,
    Case,
    as_column,
    as_labels,
    distinct,
    fair_mail,
    fair_removals,
    fair_repairs,
    fair_seed,
    fair_split,
    labelled,
    optimum,
    until,
)
from assignments.hw6_diagnostics.lab import Data, columns_of, pipeline, sensors
from heldout.course import Cases, Settings, Task
from solutions.hw6_diagnostics import (
    ablation,
    error_analysis,
    holdout_accuracy,
    threshold_versus_weights,
)

accuracy = Task("holdout_accuracy", points=4)
accuracy.example(
    as_column(0, 0, 0, 1, 1, 1, 0, 1, 1, 1), as_labels("0011100110"), 6, corner="integers"
)
accuracy.example(np.empty((10, 0)), as_labels("1101100010"), 5)
accuracy.example(as_column(1, 2, 3, 4, 5, 6, 7, 0.5, 2, 5.5, 6, 9), as_labels("010010100001"), 7)


def _holdout_case(rng: RandomState, n: int, p: int, n_train: int, whole: bool = False) -> Case:
    def telling(data: Data) -> bool:
        """Fair, and a fit that has seen the other rows would score differently."""
        X, y = data
        leaked = optimum(X, y, np.ones(n))
        if leaked is None or not fair_split(X, y, n_train):
            return False
        peeked = np.mean((leaked[0] + X @ leaked[1:] > 0)[n_train:] == y[n_train:])
        return holdout_accuracy(X, y, n_train) not in (0, 0.5, 1, peeked)

    return *until(lambda: labelled(rng, n, p, whole), telling), n_train


@accuracy.cases(weight=3)
def accuracy_in_general(rng: RandomState) -> Cases:
    """fits the first n_train rows only, and scores the others"""
    for n, p, n_train in ((15, 1, 8), (73, 2, 20), (95, 3, 34)):
        yield _holdout_case(rng, n, p, n_train)


@accuracy.cases(weight=0.75)
def accuracy_on_no_columns(rng: RandomState) -> Cases:
    """handles X with no columns"""
    for train, test in (("10110", "0001001"), ("0100100", "00101")):
        yield (
            np.empty((12, 0)),
            np.append(rng.permutation(as_labels(train)), as_labels(test)),
            len(train),
        )


@accuracy.cases(weight=0.25, corner="integers")
def accuracy_on_integers(rng: RandomState) -> Cases:
    """handles integer arrays"""
    # 11 and 23 rows are scored, so the two accuracies differ.
    for n, p, n_train in ((21, 1, 10), (43, 2, 20)):
        yield _holdout_case(rng, n, p, n_train, whole=True)


def _repair_case(rng: RandomState, n: int, p: int, n_train: int, whole: str = "") -> Case:
    """`whole` names the array that holds integers. For "truth", some gain is below zero."""

    def draw() -> Case:
        truth, y = labelled(rng, n, p, whole == "truth")
        estimated = (truth + rng.normal(1, 1.2, size=(n, p))).round(1)
        return estimated.astype(int) if whole == "estimated" else estimated, truth, y, n_train

    def telling(case: Case) -> bool:
        if not fair_repairs(*case):
            return False
        estimated, truth, y, _ = case
        gains = error_analysis(*case)
        if whole == "estimated":  # cutting the truth down to whole numbers must show
            cut = estimated, truth.astype(int), y, n_train
            if not fair_repairs(*cut) or np.allclose(error_analysis(*cut), gains):
                return False
        return distinct(gains) and (whole != "truth" or gains.min() < 0)

    return tuple(until(draw, telling))


repair = Task("error_analysis", points=4)
_seen, _real = as_column(0, 0, 0, 1, 1, 1, 1, 1), as_column(0, 0, 0, 1, 1, 1, 0, 1)
repair.example(_seen, _real, as_labels("00111001"), 6)
repair.example(*_repair_case(RandomState(0), 22, 2, 12, "estimated"), corner="integers")
repair.example(*_repair_case(RandomState(1), 22, 2, 12, "truth"), corner="integers")


@repair.cases(weight=4)
def repair_in_general(rng: RandomState) -> Cases:
    """replaces one column at a time, in every row, and refits"""
    for n, p, n_train in ((19, 1, 9), (60, 2, 23), (80, 3, 30)):
        yield _repair_case(rng, n, p, n_train)


@repair.cases(weight=0.5)
def repair_that_hurts(rng: RandomState) -> Cases:
    """keeps the sign of a gain below zero"""
    for n in (44, 50):
        estimated, truth, y, n_train = _repair_case(rng, n, 2, 21, "truth")
        yield estimated, truth.astype(float), y, n_train


@repair.cases(weight=0.5, corner="integers")
def repair_of_whole_numbers(rng: RandomState) -> Cases:
    """handles an integer array beside one of fractions"""
    for n, whole in ((50, "estimated"), (52, "truth")):
        yield _repair_case(rng, n, 2, 21, whole)


@repair.table("what_to_improve")
def repair_table(rng: RandomState) -> Settings:
    """reproduces the table of error analysis"""
    noise = rng.uniform(0.6, 1.2, size=2).round(2).tolist()

    def fair(seed: int) -> bool:
        case: Case = (*pipeline(TRAIN + TEST, noise, seed), TRAIN)
        return fair_repairs(*case) and distinct(error_analysis(*case))

    return {"noise": noise, **SPLIT, "seed": fair_seed(rng, fair)}


def _removal_case(rng: RandomState, n: int, p: int, groups: list[list[int]], sign: int = 1) -> Case:
    """A case in which the two tables differ, and some entry has the given sign."""

    def telling(case: Case) -> bool:
        if not fair_removals(*case):
            return False
        alone, in_order = ablation(*case)
        return distinct([*alone, *in_order[1:]]) and all(
            (sign * a > 0).any() for a in (alone, in_order)
        )

    return tuple(until(lambda: (*labelled(rng, n, p), groups, n // 4 * 2 - 1), telling))


removal = Task("ablation", points=6)
removal.example(as_column(0, 0, 0, 1, 1, 1, 1, 0, 1), as_labels("001111001"), [[0]], 7)
removal.example(*_removal_case(RandomState(0), 24, 3, [[0], [1]], sign=-1))
removal.example(*_removal_case(RandomState(1), 24, 3, [[2, 0], [1]]))


@removal.cases(weight=3)
def removal_in_general(rng: RandomState) -> Cases:
    """removes each group alone, and one after another, refitting each time"""
    yield _removal_case(rng, 30, 2, [[1]])
    yield _removal_case(rng, 60, 3, [[2], [1]], sign=-1)
    yield _removal_case(rng, 80, 4, [[3], [2], [1]])


@removal.cases(weight=2)
def removal_of_any_groups(rng: RandomState) -> Cases:
    """takes groups of any size, in the order given, as column numbers of the original X"""
    yield _removal_case(rng, 60, 4, [[0], [2, 1]])
    yield _removal_case(rng, 80, 5, [[1], [4, 0], [2]])


@removal.cases()
def removal_of_everything(rng: RandomState) -> Cases:
    """uses the intercept alone when no column is left"""
    yield _removal_case(rng, 30, 2, [[0, 1]])
    yield _removal_case(rng, 50, 2, [[1], [0]])


@removal.table("what_to_keep")
def removal_table(rng: RandomState) -> Settings:
    """reproduces the table of ablations"""
    order = [["junk", "U1", "V", "U2"], ["V", "U1+U2", "junk"]][rng.randint(2)]
    groups = [columns_of(name) for name in order]
    seed = fair_seed(rng, lambda s: fair_removals(*sensors(TRAIN + TEST, s), groups, TRAIN))
    return {"order": order, **SPLIT, "seed": seed}


cutoff = Task("cost_threshold", points=2)
for _prices in ((6, 2), (1, 1), (0.5, 4.5)):
    cutoff.example(*_prices)


@cutoff.cases(weight=3)
def threshold_in_general(rng: RandomState) -> Cases:
    """balances the two expected costs, whichever error costs more"""
    yield rng.randint(11, 30), 2
    yield 3, rng.randint(4, 20)
    yield round(rng.uniform(0.3, 0.6), 2), 0.25


@cutoff.table("cost_by_threshold")
def threshold_table(rng: RandomState) -> Settings:
    """reproduces the table of cost by threshold"""
    ratio = int(rng.randint(4, 9))
    seed = fair_seed(rng, lambda s: fair_mail(s, ratio))
    return {"fp_cost": ratio, "thresholds": [0.5], **SPLIT, "seed": seed}


def _tweak_case(rng: RandomState, n: int, p: int, *costs: float, whole: bool = False) -> Case:
    def telling(case: Case) -> bool:
        X, y, n_train, fp_cost, fn_cost = case
        fair = fair_split(X, y, n_train, fp_cost / fn_cost)
        return fair and distinct(threshold_versus_weights(*case))

    return tuple(until(lambda: (*labelled(rng, n, p, whole), n * 2 // 5, *costs), telling))


tweak = Task("threshold_versus_weights", points=5)
tweak.example(as_column(0, 0, 0, 1, 1, 1, 0, 1, 1, 1), as_labels("0011100110"), 6, 3, 1)
tweak.example(*_tweak_case(RandomState(0), 25, 1, 5, 2))
tweak.example(*_tweak_case(RandomState(1), 25, 1, 0.5, 2.5, whole=True), corner="integers")


@tweak.cases(weight=3.5)
def tweak_in_general(rng: RandomState) -> Cases:
    """fits twice on the training rows, and scores three classifiers on the others"""
    yield _tweak_case(rng, 25, 1, 4, 1)
    yield _tweak_case(rng, 90, 2, 9, 2)
    yield _tweak_case(rng, 90, 3, 2, 7)


@tweak.cases(weight=0.5, corner="integers")
def tweak_with_fractions(rng: RandomState) -> Cases:
    """handles costs that are not whole numbers, beside integer arrays"""
    yield _tweak_case(rng, 60, 2, 0.75, 2.5, whole=True)
    yield _tweak_case(rng, 60, 2, 1.75, 0.25, whole=True)


@tweak.table("two_repairs")
def tweak_table(rng: RandomState) -> Settings:
    """reproduces the table of the tweak"""
    ratios = [3, int(rng.randint(6, 15))]
    seed = fair_seed(rng, lambda s: all(fair_mail(s, ratio, 0.1) for ratio in ratios))
    return {"newsletters": 0.1, "fp_costs": ratios, **SPLIT, "seed": seed}
