"""Drawing the hidden cases and freezing the reference's answers to them."""

import contextlib
import hashlib
import inspect
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from heldout.course.folder import Folder
from heldout.course.modules import Modules
from heldout.course.spec import GroupSpec, Task, Variant
from heldout.course.suite import (
    SUITE_FORMAT,
    FrozenTask,
    Group,
    Suite,
    give_tables_their_forms,
    read_outline,
)
from heldout.errors import UserError
from heldout.values.call import Call, perform, tabulate
from heldout.values.case import Case, Verdict
from heldout.values.compare import Tolerance, compare
from heldout.values.signatures import KnownMistake, signature
from heldout.values.table import Experiment, Function
from heldout.values.wire import plain

DEFAULT_SEED = "0"


def course_seed(folder: Folder) -> str:
    """The seed of this assignment's tables; for a new one, that of its neighbours."""
    for other in (folder, *folder.course.assignments()):
        with contextlib.suppress(UserError):
            return read_outline(other.tables).seed
    return DEFAULT_SEED


def freeze(modules: Modules, seed: str) -> Suite:
    """Everything that grading needs, computed afresh from the author's code."""
    folder, spec = modules.folder, modules.spec
    with modules.blaming_author():
        tasks = [_freeze_task(modules, task, seed) for task in spec.tasks]
        give_tables_their_forms(tasks)
        variants = modules.variants("mistakes")
        for task in tasks:
            task.mistakes = [_mistake(modules, v, task) for v in variants if v.task == task.name]
    questions, written = list(spec.questions), list(spec.written)
    return Suite(
        SUITE_FORMAT, folder.name, seed, folder.sources_digest(), tasks, questions, written
    )


def try_function(
    modules: Modules, name: str, function: Function, cases: Sequence[Case]
) -> Iterator[Verdict]:
    """Judge an author's own version of one task, in this process, among the reference's others."""
    namespace = {**modules.reference, name: function}
    for case in cases:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            outcome = perform(case.call, namespace, modules.lab)
        yield case.judge(outcome)


def _freeze_task(modules: Modules, task: Task, seed: str) -> FrozenTask:
    if task.name not in modules.reference:
        raise UserError(f"{modules.folder.reference} has no function {task.name}")
    if not task.examples or not task.groups:
        raise UserError(f"{task.name} needs at least one example and one group of hidden cases")
    examples = [_case(modules, task.name, arguments, task.tolerance) for arguments in task.examples]
    groups = [_group(modules, task, group, seed) for group in task.groups]
    corners = task.example_corners
    return FrozenTask(task.name, float(task.points), task.void, examples, groups, [], corners)


def _mistake(modules: Modules, variant: Variant, task: FrozenTask) -> KnownMistake:
    verdicts = try_function(modules, variant.task, variant.function, task.examples + task.hidden)
    return KnownMistake(variant.name, variant.hint, [signature(verdict) for verdict in verdicts])


def _group(modules: Modules, task: Task, spec: GroupSpec, seed: str) -> Group:
    where = f"{task.name}: the group {spec.draw.__name__}"
    if not spec.behaviour:
        raise UserError(f"{where} needs a docstring that names the behaviour it tests")
    # A stream for each group, so that editing one leaves the others' cases alone.
    key = hashlib.sha256(f"{seed}/{task.name}/{spec.draw.__name__}".encode()).digest()
    drawn = spec.draw(np.random.RandomState(np.frombuffer(key, "<u4")))
    if spec.experiment:
        uses = _experiment_functions(modules, task, spec.experiment)
        case = _table_case(modules, Call(spec.experiment, plain(drawn), True), spec.tolerance)
        return Group(spec.behaviour, float(spec.weight), [case], uses)
    cases = [_case(modules, task.name, arguments, spec.tolerance) for arguments in drawn]
    if not any(compare(cases[0].expected, case.expected, spec.tolerance) for case in cases):
        raise UserError(f"{where} needs cases with different answers, or a constant would pass")
    return Group(spec.behaviour, float(spec.weight), cases)


def _experiment_functions(modules: Modules, task: Task, name: str) -> list[str]:
    experiment = modules.lab.get(name)
    if not isinstance(experiment, Experiment):
        raise UserError(f"{task.name}: lab.py has no function {name!r} under @plotted")
    order = [other.name for other in modules.spec.tasks]
    allowed = order[: order.index(task.name) + 1]
    if task.name not in experiment.functions or not set(experiment.functions) <= set(allowed):
        raise UserError(f"the table {name} can only count for the last task that it calls")
    return experiment.functions


def _case(modules: Modules, name: str, arguments: tuple[Any, ...], tolerance: Tolerance) -> Case:
    parameters = list(inspect.signature(modules.reference[name]).parameters)
    if not isinstance(arguments, tuple) or len(arguments) != len(parameters):
        raise UserError(f"each case of {name} must be a tuple ({', '.join(parameters)},)")
    return _answered(modules, Call(name, plain(dict(zip(parameters, arguments)))), tolerance)


def _table_case(modules: Modules, call: Call, tolerance: Tolerance) -> Case:
    table = tabulate(call, modules.reference, modules.lab)
    rows = [f"{table.index} = {row}" if not isinstance(row, str) else row for row in table.rows]
    return _comparable(Case(call, plain(table.values), tolerance, [rows, list(table.columns)]))


def _answered(modules: Modules, call: Call, tolerance: Tolerance) -> Case:
    outcome = perform(call, modules.reference, modules.lab)
    if outcome.kind != "returned":
        place = f" at line {outcome.line}" if outcome.line else ""
        raise UserError(f"the reference's {call.name} {outcome.message}{place}")
    return _comparable(Case(call, outcome.value, tolerance))


def _comparable(case: Case) -> Case:
    if compare(case.expected, case.expected, case.tolerance):
        raise UserError(
            f"the reference's {case.call.name} returned NaN, or something other than numbers, "
            "a string, a set or a tuple of those"
        )
    return case
