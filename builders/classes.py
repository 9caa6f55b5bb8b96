"""Distinct model-written submissions, and the least that grading them could cost."""

import json
import random
import time
import warnings
from pathlib import Path
from typing import Any

from heldout.authoring.notebook import make_notebook
from heldout.authoring.samples import reference_fill, variant_code
from heldout.course.modules import AuthorModules
from heldout.course.source import PRELUDE
from heldout.grading.assignment import FrozenAssignment
from heldout.values.call import perform

# The chance that a function is one of the known mistakes, or one of the alternatives.
MISTAKE, ALTERNATIVE = 0.1, 0.3

# These make hw4's lasso loop for ever, which would time each grader's limit and not its speed.
ENDLESS = ("hard_threshold", "shrinks_past_zero")

Answers = dict[str, str]


def draw_class(frozen: FrozenAssignment, size: int) -> dict[str, Answers]:
    """The first students are the same whatever the size."""
    rng, modules = random.Random(0), AuthorModules(frozen.folder)
    right = reference_fill(frozen.folder, frozen.suite)
    codes: dict[tuple[str, str], list[str]] = {}
    for kind in ("mistakes", "alternatives"):
        for variant in (v for v in modules.variants(kind) if v.name not in ENDLESS):
            code = variant_code(frozen.folder, frozen.suite, variant)
            codes.setdefault((kind, variant.task), []).append(code)

    def answer(task: str, number: int) -> str:
        kinds = ["mistakes", "alternatives", "reference"]
        (kind,) = rng.choices(kinds, [MISTAKE, ALTERNATIVE, 1 - MISTAKE - ALTERNATIVE])
        return f"{rng.choice(codes.get((kind, task), [right[task]]))}\n\nVERSION = {number}"

    return {f"s{n:04}": right | {t: answer(t, n) for t in frozen.tasks} for n in range(size)}


def write_class(frozen: FrozenAssignment, students: dict[str, Answers], folder: Path) -> Path:
    """Whole notebooks, experiment cells and all."""
    folder.mkdir()
    notebook = make_notebook(frozen.folder, frozen.suite, next(iter(students.values())))
    for student, answers in students.items():
        for cell in notebook["cells"]:
            if cell["metadata"]["heldout"]["role"] == "task":
                cell["source"] = answers[cell["metadata"]["heldout"]["name"]]
        (folder / f"{student}.ipynb").write_text(json.dumps(notebook, indent=1))
    return folder


def write_large_class(frozen: FrozenAssignment, size: int, programs: int, folder: Path) -> None:
    """Write `size` notebooks that share `programs` different sets of functions.

    Every written answer differs, and has formulas, so that no cache helps to show it.
    """
    folder.mkdir()
    words = {
        item.name: f"Answer {item.name} of NUMBER. " + frozen.texts.answers[item.name].text
        for item in frozen.suite.written
    }
    kinds = [
        json.dumps(make_notebook(frozen.folder, frozen.suite, code | words), indent=1)
        for code in draw_class(frozen, programs).values()
    ]
    for number in range(size):
        text = kinds[number % len(kinds)].replace("of NUMBER.", f"of $x_{{{number}}}$.")
        (folder / f"s{number:04}.ipynb").write_text(text)


def floor_seconds(frozen: FrozenAssignment, students: dict[str, Answers]) -> float:
    """CPU time a submission for calling the same functions on the same cases, in this process."""
    lab = AuthorModules(frozen.folder).lab
    calls = [case.call for task in frozen.suite.tasks for case in task.examples + task.hidden]
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for answers in students.values():
            namespace: dict[str, Any] = {}
            exec("\n".join([*PRELUDE, *(answers[task] for task in frozen.tasks)]), namespace)
            for call in calls:
                perform(call, namespace, lab)
    return (time.process_time() - start) / len(students)
