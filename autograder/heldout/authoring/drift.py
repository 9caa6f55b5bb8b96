"""Do the stored tables still say what the reference says?"""

from collections.abc import Iterator

from heldout.course.suite import FrozenTask, Suite
from heldout.values.case import Case
from heldout.values.compare import Tolerance, compare
from heldout.values.objects import Code
from heldout.values.wire import dumps

# Inputs may differ by this much between machines, whose linear algebra rounds differently.
_SAME_INPUT = Tolerance(rtol=1e-9, atol=1e-12)


def drift(stored: Suite, fresh: Suite) -> Iterator[str]:
    """A line for each difference that is more than rounding."""
    if _settings(stored) != _settings(fresh):
        yield f"{stored.assignment}: tasks, points, groups or mistakes differ"
        return
    for old, new in zip(stored.tasks, fresh.tasks):
        pairs = zip(old.examples + old.hidden, new.examples + new.hidden)
        changed = sum(not _same_case(a, b) for a, b in pairs)
        if changed:
            yield f"{stored.assignment}: {changed} stored case(s) of {old.name} have drifted"


def _settings(suite: Suite) -> object:
    return [*map(_task_settings, suite.tasks)], suite.questions, suite.written, _needs(suite)


def _needs(suite: Suite) -> object:
    """Without the packages' versions, which the grader checks for itself."""
    return list(suite.needs.packages), suite.needs.data, suite.needs.limits


def _task_settings(task: FrozenTask) -> object:
    groups = [(group.behaviour, group.weight, len(group.cases)) for group in task.groups]
    mistakes = [(mistake.name, mistake.hint) for mistake in task.mistakes]
    return task.name, task.points, task.void, len(task.examples), groups, mistakes


def _same_case(old: Case, new: Case) -> bool:
    return (
        (old.call.name, old.tolerance, old.labels) == (new.call.name, new.tolerance, new.labels)
        and _same_input(old.call.arguments, new.call.arguments)
        and old.raises == new.raises
        and (bool(old.raises) or not old.mismatches(new.expected))
    )


def _same_input(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return _same_input(list(old.items()), list(new.items()))
    if isinstance(old, (list, tuple)) and isinstance(new, (list, tuple)):
        return len(old) == len(new) and all(map(_same_input, old, new))
    if isinstance(old, Code) or isinstance(new, Code):
        return type(old) is type(new)  # the digest of the sources covers its text
    return dumps(old) == dumps(new) or not compare(old, new, _SAME_INPUT)
