"""Check that nothing which a judge keeps hidden reaches students' code as an argument."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.findings import Findings
from heldout.values.compare import as_numbers
from heldout.values.objects import Frame, entries_of

CHECK = "hidden labels"

# A run of labels is taken for a copy if it has this many bits, since shorter ones recur by chance.
MIN_BITS = 24


def check_hidden_labels(audited: Audited, findings: Findings) -> None:
    """Report a judge's hidden values among any task's arguments, since tasks share a process."""
    tasks = audited.suite.tasks
    secrets = [
        (f"{task.name}: the hidden {name!r} of the group {group.behaviour!r}", _as_text(run))
        for task in tasks
        for group in task.groups
        for case in group.cases
        for name, value in (case.judged_by.hidden if case.judged_by else {}).items()
        for run in _sequences_in(value)
        if _entropy_bits(run) >= MIN_BITS
    ]
    for task in tasks if secrets else ():
        cases = task.examples + task.hidden
        given = "\n".join(
            _as_text(run) for case in cases for run in _sequences_in(case.call.arguments)
        )
        for what in dict.fromkeys(what for what, text in secrets if text in given):
            findings.fail(CHECK, f"{what} is among the arguments of a case of {task.name}")


def _sequences_in(value: Any) -> Iterator[list[Any]]:
    """Yield each array, column or flat list in a plain value, as a list of its entries."""
    if isinstance(value, Frame):
        yield from (list(entries_of(column)) for column in value.columns)
    elif isinstance(value, dict):
        yield from (run for item in value.values() for run in _sequences_in(item))
    elif isinstance(value, (list, tuple, np.ndarray)):
        array = value if isinstance(value, np.ndarray) else as_numbers(value)
        if array is not None:
            yield array.ravel().tolist()
            if array.ndim > 1 and array.size:
                yield from array.reshape(-1, array.shape[-1]).T.tolist()
        elif all(map(np.isscalar, value)):
            yield list(value)
        else:
            yield from (run for item in value for run in _sequences_in(item))


def _as_text(run: list[Any]) -> str:
    """Return the entries as text, in which 1, 1.0 and True are alike."""
    words = (repr(int(x) if isinstance(x, (bool, float)) and x % 1 == 0 else x) for x in run)
    return f" {' '.join(words)} "


def _entropy_bits(run: list[Any]) -> float:
    """Return the entropy of the whole run, judging by how often each entry occurs in it."""
    _, counts = np.unique([repr(entry) for entry in run], return_counts=True)
    return float(counts @ np.log2(len(run) / counts))
