"""Time `nbgrader autograde` against `heldout grade`, on the same class. Use an idle machine."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import measure, row
from builders.classes import draw_class, write_class
from heldout.course.folder import find_course
from heldout.files import write_atomically
from heldout.grading.assignment import FrozenAssignment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300, help="students in the class")
    parser.add_argument("--assignment", default="hw3")
    options = parser.parse_args()
    frozen = FrozenAssignment(find_course().assignment(options.assignment))
    name, scripts = frozen.folder.name, Path(sys.executable).parent
    heldout, nbgrader = str(scripts / "heldout"), str(scripts / "nbgrader")
    with tempfile.TemporaryDirectory() as folder:
        work, root = Path(folder), Path(folder, "course")
        measure([heldout, "nbgrader", str(root), name], work)
        measure([nbgrader, "generate_assignment", name], root)
        for path in write_class(frozen, draw_class(frozen, options.size), work / "class").iterdir():
            target = root / "submitted" / path.stem / name
            write_atomically(target / f"{name}.ipynb", path.read_bytes())
            write_atomically(target / "timestamp.txt", b"2026-12-01 12:00:00.0 UTC")
        own = measure([heldout, "grade", name, str(root / "submitted")], work)
        first, again = (measure([nbgrader, "autograde", name], root) for _ in range(2))
        start = measure([nbgrader, "db", "assignment", "list"], root)
    print("| Measure | Result |\n|---|---|")
    for clock in ("wall", "cpu"):
        ours, one, two, up = (getattr(cost, clock) for cost in (own, first, again, start))
        row(f"nbgrader's start-up ({clock})", f"{up:.1f} s")
        against = f"{one - up:.1f} s against {ours:.1f} s: {(one - up) / ours:.2f} times"
        row(f"`nbgrader autograde` less that, against `heldout grade` ({clock})", against)
        row(f"The same again, with nothing changed ({clock})", f"{two - up:.1f} s")


if __name__ == "__main__":
    main()
