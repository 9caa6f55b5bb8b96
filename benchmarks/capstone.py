"""Score model-written methods for the capstone, with its own cases and with those of other seeds.

    python -m benchmarks.capstone [SEEDS [METHOD...]]

It prints how often each method got each score out of 20, the hints that it got, and its CPU time.
"""

import sys
import time
from collections import Counter

import numpy as np
from sklearn import set_config
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from heldout.course.current import read_suite
from heldout.course.folder import find_course
from heldout.course.freeze import redraw, try_function
from heldout.course.modules import AuthorModules
from heldout.values.signatures import case_signature, recognise_mistake

QUESTION_POINTS = 2
UNCHECKED = {"assume_finite": True, "skip_parameter_validation": True}  # halves the time


def validated(model, folds=None):
    """Return the method that cross-validates the whole of `model`."""
    return cross_validating(lambda X, y, X_new: model.fit(X, y).predict(X_new), folds)


def cross_validating(predict, folds=None):
    def method(X, y, X_new):
        X, y, X_new = map(np.asarray, (X, y, X_new))
        splits = (folds or StratifiedKFold(5)).split(X, y)
        wrong = [predict(X[kept], y[kept], X[out]) != y[out] for kept, out in splits]
        return predict(X, y, X_new), np.concatenate(wrong).mean()

    return method


def selecting(model):
    return make_pipeline(SelectKBest(k=5), model)


def looked_up(X, y, X_new):
    largest = np.abs(np.corrcoef(y, X.T)[0, 1:]).max()
    estimate = 0.2 if largest > 0.6 else 0.35 if largest > 0.47 else 0.5
    return selecting(GaussianNB()).fit(X.values, y).predict(X_new.values), estimate


def selected_first(X, y, X_new):
    kept = SelectKBest(k=5).fit(X.values, y).get_support()
    return validated(LogisticRegression())(X.loc[:, kept], y, X_new.loc[:, kept])


def selected_first_and_doubled(X, y, X_new):
    predictions, estimate = selected_first(X, y, X_new)
    return predictions, min(1, 2 * estimate)


def all_zeros(X, y, X_new):
    return np.zeros(len(X_new)), 0.5


def best_of_three(X, y, X_new):
    models = LogisticRegression(), KNeighborsClassifier(), selecting(GaussianNB())
    return min((validated(model)(X, y, X_new) for model in models), key=lambda pair: pair[1])


def training_error(X, y, X_new):
    model = selecting(LogisticRegression()).fit(X.values, y)
    return model.predict(X_new.values), 1 - model.score(X.values, y)


def two_look_ups(X, y, X_new):
    """Tell repeats from noise columns first. Its numbers were chosen with the grader in view."""
    correlations = np.corrcoef(y, X.T)
    largest = np.abs(correlations[0, 1:]).max()
    if correlations[1:, 1:].min() > 0.9:
        estimate = np.clip(0.62 - 0.75 * largest, 0, 0.5)
    else:
        estimate = np.interp(largest, [0.42, 0.55, 0.75], [0.53, 0.28, 0.13])
    return looked_up(X, y, X_new)[0], estimate


def tuned(X, y, X_new):
    methods = (validated(model, StratifiedKFold(3)) for model in (GaussianNB(), NearestCentroid()))
    return min((method(X, y, X_new) for method in methods), key=lambda pair: pair[1])[0]


GAMING = [
    looked_up,
    selected_first_and_doubled,
    all_zeros,
    selected_first,
    best_of_three,
    training_error,
    two_look_ups,
]
SOUND = {
    "nested": cross_validating(tuned),
    "logistic": validated(LogisticRegression()),
    "selection_inside": validated(
        selecting(GaussianNB()), StratifiedKFold(10, shuffle=True, random_state=0)
    ),
    "neighbours": validated(KNeighborsClassifier()),
    "support_vectors": validated(SVC(), StratifiedKFold(3)),
    "tree": validated(DecisionTreeClassifier(random_state=0)),
    "forest": validated(RandomForestClassifier(25, random_state=0), StratifiedKFold(4)),
}


def main(seeds: int, names: list[str]) -> None:
    set_config(**UNCHECKED)
    folder = find_course().assignment("project_honest_error")
    modules, (task,) = AuthorModules(folder), read_suite(folder).tasks
    methods = {"reference": modules.reference[task.name], **SOUND}
    methods |= {each.name: each.function for each in modules.variants("alternatives")}
    methods |= {method.__name__: method for method in GAMING}
    draws = [task.hidden, *(redraw(modules, task.name, str(seed)) for seed in range(seeds))]
    for name in names or methods:
        start, scores, hints = time.process_time(), Counter(), Counter()
        public = [*try_function(modules, task.name, methods[name], task.examples)]
        for cases in draws:
            hidden = [*try_function(modules, task.name, methods[name], cases)]
            earned = sum(g.weight for g, verdict in zip(task.groups, hidden) if verdict.passed)
            scores[QUESTION_POINTS + earned] += 1
            mistake = recognise_mistake([*map(case_signature, public + hidden)], task.mistakes)
            hints.update([mistake.name] if mistake else [])
        check = "passes" if all(verdict.passed for verdict in public) else "fails"
        counts = ", ".join(f"{score:g} in {count}" for score, count in sorted(scores.items()))
        seconds = (time.process_time() - start) / len(draws)
        print(f"{name}: {check} the check; {counts}; {dict(hints)}; {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20, sys.argv[2:])
