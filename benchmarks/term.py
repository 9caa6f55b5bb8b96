"""The gradebook at the size of a large course's term. Run it on an idle machine.

Every notebook differs, in a written answer. Each assignment has only a few programs, which the
gradebook runs once each, so this measures keeping and showing a class and not running its code.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.speed import measure, row
from builders.classes import draw_class
from heldout.authoring.notebook import make_notebook
from heldout.course.folder import find_course
from heldout.gradebook import deciding
from heldout.gradebook.changes import NewChange
from heldout.grading.assignment import FrozenAssignment
from heldout.views.location import locate, open_results

PROGRAMS = 20
_OWN_WORDS = "@student@"


def write_class(frozen: FrozenAssignment, size: int, folder: Path) -> None:
    item = frozen.suite.written[0].name
    notebooks = [
        json.dumps(make_notebook(frozen.folder, frozen.suite, fill | {item: _OWN_WORDS}), indent=1)
        for fill in draw_class(frozen, PROGRAMS).values()
    ]
    folder.mkdir()
    for number in range(size):
        text = notebooks[number % PROGRAMS].replace(_OWN_WORDS, f"The answer of student {number}.")
        (folder / f"{2027000000 + number}.ipynb").write_text(text)


def mark_everyone(folder: Path) -> None:
    with open_results(locate(folder)) as results, results.term.book.transaction():
        records = results.records()
        marks = [
            (deciding.adjust(records, record, item.name, 1), record.id)
            for record in records
            for item in records.edition.points.written
        ]
        for mark, student in marks:  # each is a change of its own, as in the app
            change = NewChange(results.term, records.assignment, "benchmark", "Partly right.")
            change.decide(mark, [student])
        change.finish()


def term(work: Path, size: int, names: list[str]) -> None:
    ids = [str(2027000000 + number) for number in range(size)]
    (work / "roster.csv").write_text("id,name\n" + "".join(f"{i},Student {i}\n" for i in ids))
    costs = []
    for folder in find_course().assignments(names):
        frozen = FrozenAssignment(folder)
        write_class(frozen, size, work / folder.name)
        grade = ["heldout", "grade", folder.name, folder.name, "--roster", "roster.csv"]
        costs.append(measure(grade, work))
    out = work / "heldout-results" / folder.name
    mark_everyone(out)
    costs.append(measure(["heldout", "feedback", str(out)], work))
    adjust = ["heldout", "adjust", str(out)]
    item = [frozen.suite.written[0].name, "2", "--reason", "Right after all."]
    adjusts = [measure([*adjust, student, *item], work) for student in ids[:5]]
    what = f"{len(costs) - 1} assignments of {size:,} students"
    row(f"Memory for {what}", f"{max(cost.memory for cost in costs) / 2**20:.0f} MB")
    row("Time to take them in", f"{sum(cost.wall for cost in costs[:-1]):.0f} s")
    wall, cpu = (statistics.median(getattr(c, kind) for c in adjusts) for kind in ("wall", "cpu"))
    row("adjust, with everyone marked and feedback kept", f"{wall:.2f} s ({cpu:.2f} s of CPU)")
    size_on_disk = (out.parent / "gradebook.sqlite").stat().st_size
    row("Size of the gradebook", f"{size_on_disk / 2**20:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", help="All, if none is named.")
    parser.add_argument("--size", type=int, default=3000)
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave the term.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        place = options.keep or Path(temporary)
        place.mkdir(exist_ok=True)
        term(place, options.size, options.assignments)
