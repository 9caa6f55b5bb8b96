"""A model-written class with markup in its names and output, and ways to make it larger."""

import msgspec

from heldout.gradebook.summaries import summarise
from heldout.views.index import index_page
from heldout.views.overview import Overview
from tests.support import frozen, mistaken, submission, task

MARKED_NAME = "<img src=x onerror=alert(1)> [red]学生甲 #1"
MARKUP = "</pre></script><script>alert(1)</script>[bold]$x$ \\(y\\)\x1b[2J"
RAISES = f"def sauer_bound(n, d):\n    raise ValueError({MARKUP!r} + f' n={{n}}')"


SUBMISSIONS = {
    "s01": submission,
    "s02": lambda: mistaken("one_sided_bound", tweak="My own words."),
    "s03": lambda: mistaken("one_sided_bound", "empty_interval_missing"),
    "s04": lambda: submission()[:999],
    MARKED_NAME: lambda: submission(sauer_bound=RAISES, tweak=MARKUP),
}


def failed(store, student, name):
    return task(store.find(student), name)


def class_report(grades, **changes):
    """The overview and front page of a class in which c0000, c0001, ... have `grades`."""
    named = {f"c{number:04}": grade for number, grade in enumerate(grades)}
    named = {s: msgspec.structs.replace(grade, student=s, **changes) for s, grade in named.items()}
    overview = Overview(frozen().points, list(map(summarise, named.values())))
    return overview, index_page(overview, named.get, frozen().texts).decode()
