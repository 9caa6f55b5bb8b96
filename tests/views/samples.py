"""A model-written class with markup in its names and output, and ways to make it larger."""

import msgspec

from heldout.gradebook.store import Store
from tests.support import submission, task, variants

MARKED_NAME = "<img src=x onerror=alert(1)> [red]学生甲 #1"
MARKUP = "</pre></script><script>alert(1)</script>[bold]$x$ \\(y\\)\x1b[2J"
RAISES = f"def sauer_bound(n, d):\n    raise ValueError({MARKUP!r} + f' n={{n}}')"


def mistaken(*names, **more):
    chosen = [variants("mistakes")[name] for name in names]
    return submission(**{variant.task: code for variant, code in chosen}, **more)


SUBMISSIONS = {
    "s01": submission,
    "s02": lambda: mistaken("one_sided_bound", tweak="My own words."),
    "s03": lambda: mistaken("one_sided_bound", "empty_interval_missing"),
    "s04": lambda: submission()[:999],
    MARKED_NAME: lambda: submission(sauer_bound=RAISES, tweak=MARKUP),
}


def failed(store, student, name):
    return task(store.find(student), name)


def copies(folder, results, **changes):
    """A store in which c0000, c0001, ... have `results`."""
    store = Store(folder)
    for number, result in enumerate(results):
        store.save(msgspec.structs.replace(result, student=f"c{number:04}", **changes))
    return store
