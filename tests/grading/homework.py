"""Two model-written assignments that use every declaration."""

from heldout.authoring.starter import starter_files
from heldout.course.folder import AssignmentFolder, Course
from heldout.course.freeze import freeze
from heldout.course.modules import AuthorModules
from heldout.course.suite import encode_suite
from heldout.grading.assignment import FrozenAssignment
from tests.support import write_files

HEAD = """
import numpy as np
from heldout.course import Assignment, Hidden, Limits, Task
"""

PLAIN = '''
import numpy as np

def group(words):
    """Words by their first letter."""
    return {w[0]: [x for x in words if x[0] == w[0]] for w in words}

def order(items):
    """Sort the list itself."""
    for end in range(len(items), 1, -1):
        for i in range(end - 1):
            if items[i] > items[i + 1]:
                items[i], items[i + 1] = items[i + 1], items[i]

def mean(xs):
    """Raises ValueError if there are none."""
    if not xs:
        raise ValueError("empty")
    return sum(xs) / len(xs)

def slope(f, x):
    """By central differences."""
    return (f(x + 1e-5) - f(x - 1e-5)) / 2e-5

def curvature(f, x):
    """The slope of the slope."""
    return round(slope(lambda t: slope(f, t), x), 2)

class Nearest:
    """One nearest neighbour."""

    def fit(self, x, y):
        # Only remember them.
        self.x, self.y = x, y
        return self

    def predict(self, new):
        """A label for each."""
        return self.y[self._nearest(new)]

    def _nearest(self, new):
        return np.abs(new[:, None] - self.x).argmin(axis=1)

class Contrary(Nearest):
    """The other label."""

    def predict(self, new):
        """A label for each."""
        return 1 - super().predict(new)

def score(x, y, new, labels):
    """The accuracy of Nearest."""
    return float(np.mean(Nearest().fit(x, y).predict(new) == labels))
'''

PLAIN_TASKS = '''
group = Task("group", 1)
group.example(["ant", "bee", "ape"])
@group.cases()
def words(rng):
    """Words."""
    yield (["cat", "cow", "dog"],)
    yield ([],)

order = Task("order", 1, in_place=True, forbid=["sorted", "sort", "heapq"])
order.example([2, 1])
@order.cases()
def lists(rng):
    """Lists."""
    return ((rng.permutation(n).tolist(),) for n in (4, 5))

mean = Task("mean", 1, raises=[ValueError])
mean.example([1, 2])
mean.example([])
@mean.cases()
def some_empty(rng):
    """Some are empty."""
    yield from [([],), ([3, 5],)]

def cubics(rng):
    """Cubics."""
    for a in rng.uniform(1, 2, 2):
        yield lambda x: a * x**3 + np.sin(x), 1.0
    yield from [(lambda x, k=k: k * x**2, 1.0) for k in (2, 3)]
    yield from [(lambda x: x**2 + x, 2.0), (lambda x: x**2 - x, 2.0), (np.exp, 0.0)]

slope, curvature = Task("slope", 1), Task("curvature", 1)
for each in (slope, curvature):
    each.example(lambda x: x**2, 3.0)
    each.cases()(cubics)

def fit_predict(Model, x, y, new):
    return Model().fit(x, y).predict(new)

def accurate(predictions, x, y, new, *, labels):
    """At least 90% are right."""
    share = np.mean(np.asarray(predictions) == labels)
    return share >= 0.9 or f"{share:.0%} are right"

def points(rng):
    x, new = rng.normal(size=(2, 40))
    return x, x > 0, new, np.where(new > 0, 1.0, 0.0)

nearest = Task("Nearest", 1, using=fit_predict, judge=accurate)
nearest.example(np.array([-1.0, 1]), np.array([0, 1]), np.array([2.0]), Hidden(labels=[1]))
@nearest.cases()
def new_points(rng):
    """New points."""
    *given, labels = points(rng)
    yield *given, Hidden(labels=labels)

contrary = Task("Contrary", 1, using=fit_predict)
contrary.example(np.array([-1.0, 1]), np.array([0, 1]), np.array([2.0]))
@contrary.cases()
def many_points(rng):
    """Many points."""
    yield points(rng)[:3]

score = Task("score", 1)
score.example(*points(np.random.RandomState(0)))
@score.cases()
def noisy(rng):
    """Any labels."""
    for n in (10, 20):
        x, y, new, labels = points(rng)
        yield x, y, new, np.r_[1 - labels[:n], labels[n:]]

ASSIGNMENT = Assignment([group, order, mean, slope, curvature, nearest, score])
'''

TABLES = '''
import pandas as pd
from sklearn.linear_model import LinearRegression

def means(table):
    """Of each kind."""
    return table.groupby("kind")[["size"]].mean()

def largest(table):
    """The kind with the largest mean."""
    return means(table)["size"].idxmax()

def predict(age):
    """From the data file."""
    known = pd.read_csv("data/trees.csv")
    return LinearRegression().fit(known[["age"]].values, known["size"]).predict([[age]])[0]
'''

TABLES_TASKS = '''
import pandas as pd
TREES = pd.read_csv("data/trees.csv")

def samples(rng):
    """Samples."""
    yield from [(TREES.iloc[:2],), (TREES.iloc[1:],)]

means, largest, predict = Task("means", 1), Task("largest", 1), Task("predict", 1)
for each in (means, largest):
    each.example(TREES)
    each.cases()(samples)
predict.example(1.0)
@predict.cases()
def ages(rng):
    """Ages."""
    yield from [(2.0,), (7.0,)]

ASSIGNMENT = Assignment(
    [means, largest, predict],
    packages=["pandas", "scikit-learn"],
    data=["data/trees.csv"],
    limits=Limits(task_seconds=20, memory_mb=700),
)
'''
TREES = b"kind,age,size\noak,1,2.0\nelm,2,3.5\noak,4,9.0\n"


def authored(root, reference, tasks):
    folder = AssignmentFolder(Course(root), "hw")
    write_files(root / "solutions", {"hw.py": reference.encode(), "hw.md": b""})
    files = {"tasks.py": (HEAD + tasks).encode(), "data/trees.csv": TREES, "unlisted.csv": b"1"}
    write_files(folder.path, files)
    suite = freeze(AuthorModules(folder), "0")
    names = "".join(f"{{{{task {each.name}}}}}\n\n" for each in suite.tasks)
    text = f"# Homework\n\n{{{{setup}}}}\n\n{names}{{{{hand_in}}}}\n"
    write_files(
        folder.path, {"notebook.md": text.encode(), "tables/suite.json": encode_suite(suite)}
    )
    write_files(folder.starter, starter_files(folder, suite))
    return FrozenAssignment(folder)
