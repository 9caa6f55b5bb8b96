"""Checking that the stored tables still match the author's code, apart from wording."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from heldout.course.folder import AssignmentFolder
from heldout.course.freeze import freeze
from heldout.course.modules import AuthorModules
from heldout.course.suite import FrozenTask, Suite
from heldout.course.wordless import wordless_digest
from heldout.errors import UserError
from heldout.values.case import Case
from heldout.values.compare import Tolerance, compare
from heldout.values.objects import Code
from heldout.values.wire import dumps

# Inputs may differ by this much between machines, whose linear algebra rounds differently.
_SAME_INPUT = Tolerance(rtol=1e-9, atol=1e-12)


def update_wording(folder: AssignmentFolder, stored: Suite) -> Suite:
    """Update `stored` with the wording that its sources have now, and return it.

    Raises UserError if more than wording has changed. A string may be more than words, as a
    column's name is, so the cases are drawn again to check.
    """
    if stored.code in ({}, folder.code_digests()):
        try:
            fresh = _drawn_again(folder, stored.seed, folder.sources_digest())
        except UserError as error:  # nbgrader, for one, may lack the packages that `tables` gets
            raise UserError(f"first run: heldout tables {folder.name} ({error})") from error
        if not any(drift(stored, fresh)):
            stored.sources, stored.code, stored.written = fresh.sources, fresh.code, fresh.written
            for old, new in zip(stored.tasks, fresh.tasks):
                _take_words(old, new)
            return stored
    raise UserError(
        f"the code of {folder.name} has changed since its tables were frozen; "
        f"run: heldout tables {folder.name}"
    )


@lru_cache(maxsize=8)
def _drawn_again(folder: AssignmentFolder, seed: str, _sources: str) -> Suite:
    """Freeze the assignment afresh, without signatures. `_sources` serves as the cache's key."""
    return freeze(AuthorModules(folder), seed, signatures=False)


def _take_words(old: FrozenTask, new: FrozenTask) -> None:
    """Copy the hints, labels and other wording of `new` into `old`."""
    old.example_corners = new.example_corners
    old.mistakes = [replace(a, hint=b.hint) for a, b in zip(old.mistakes, new.mistakes)]
    for group, fresh_group in zip(old.groups, new.groups):
        group.behaviour, group.corner = fresh_group.behaviour, fresh_group.corner
    for case, fresh in zip(old.examples + old.hidden, new.examples + new.hidden):
        case.call = replace(case.call, using=fresh.call.using)
        case.labels = fresh.labels
        if case.judged_by and fresh.judged_by:
            case.judged_by = replace(fresh.judged_by, hidden=case.judged_by.hidden)


def drift(stored: Suite, fresh: Suite) -> Iterator[str]:
    """Yield a line for each difference that is more than rounding or wording."""
    if _settings(stored) != _settings(fresh):
        yield f"{stored.assignment}: tasks, points, groups or mistakes differ"
        return
    for old, new in zip(stored.tasks, fresh.tasks):
        pairs = zip(old.examples + old.hidden, new.examples + new.hidden)
        changed = sum(not _same_case(a, b) for a, b in pairs)
        if changed:
            yield f"{stored.assignment}: {changed} stored case(s) of {old.name} have drifted"


def same_cases(stored: Suite, fresh: Suite) -> bool:
    """Return whether two suites try the same cases, whatever their points and words."""
    old, new = (
        [case for task in suite.tasks for case in task.examples + task.hidden]
        for suite in (stored, fresh)
    )
    return stored.seed == fresh.seed and len(old) == len(new) and all(map(_same_case, old, new))


def _settings(suite: Suite) -> object:
    """Return what two suites must have exactly in common, apart from their cases."""
    written = [(item.name, item.points) for item in suite.written]
    return [*map(_task_settings, suite.tasks)], suite.questions, written, _needs(suite)


def _needs(suite: Suite) -> object:
    """Return a suite's needs without the packages' versions, which the grader checks itself."""
    return list(suite.needs.packages), suite.needs.data, suite.needs.limits


def _task_settings(task: FrozenTask) -> object:
    """Return a task's points and structure, without its cases or wording."""
    groups = [(group.weight, len(group.cases), group.uses) for group in task.groups]
    mistakes = [mistake.name for mistake in task.mistakes]
    return task.name, task.points, task.void, len(task.examples), groups, mistakes


def _same_case(old: Case, new: Case) -> bool:
    """Return whether two cases agree in call, inputs and expected result, up to rounding."""
    return (
        _how_tried(old) == _how_tried(new)
        and _same_input(_inputs(old), _inputs(new))
        and (bool(old.raises) or not old.mismatches(new.expected))
    )


def _how_tried(case: Case) -> object:
    """Return how a case is called and judged, without its inputs and expected result."""
    call, judge = case.call, case.judged_by
    code = [each and wordless_digest(each.source) for each in (call.using, judge and judge.code)]
    return call.name, call.in_place, call.forbid, case.tolerance, case.raises, code


def _inputs(case: Case) -> object:
    """Return a case's arguments, and the hidden values that its judge gets."""
    return case.call.arguments, case.judged_by.hidden if case.judged_by else {}


def _same_input(old: object, new: object) -> bool:
    """Return whether two inputs have the same types and values, up to rounding."""
    if isinstance(old, dict) and isinstance(new, dict):
        return _same_input(list(old.items()), list(new.items()))
    if isinstance(old, (list, tuple)) and isinstance(new, (list, tuple)):
        return len(old) == len(new) and all(map(_same_input, old, new))
    if type(old) is not type(new) or getattr(old, "dtype", "") != getattr(new, "dtype", ""):
        return False
    if isinstance(old, Code) and isinstance(new, Code):
        # What a function does shows in the expected value.
        return old.name.isidentifier() or old.name == new.name
    if isinstance(old, np.ndarray) and old.dtype.kind not in "bif":
        return dumps(old) == dumps(new)
    return dumps(old) == dumps(new) or not compare(old, new, _SAME_INPUT)
