"""Drawing the hidden cases and freezing the reference's answers to them."""

import contextlib
import dis
import hashlib
import inspect
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from heldout.course.folder import AssignmentFolder, place
from heldout.course.modules import AuthorModules
from heldout.course.needs import freeze_needs, require_packages
from heldout.course.portable import portable_source, portable_value
from heldout.course.spec import GroupSpec, Hidden, Method, Task, Variant
from heldout.course.suite import (
    LATEST_RULES,
    SUITE_FORMAT,
    FrozenTask,
    Group,
    Suite,
    give_tables_their_forms,
    read_outline,
)
from heldout.errors import UserError
from heldout.messages import authored
from heldout.values.call import Call, perform, run_experiment
from heldout.values.case import Case, Judge, Verdict
from heldout.values.compare import Tolerance, compare
from heldout.values.signatures import KnownMistake, case_signature
from heldout.values.table import Experiment, Function, lab_message
from heldout.values.wire import NotPlain, live_arguments, plain

DEFAULT_SEED = "0"

_ADVICE = {
    "changed arguments": "; if students may too, declare Task(..., in_place=True)",
    "not plain": "; to test an object, give the task a function `using` it",
}
_NOT_STORED = (
    " or would not be stored as it is. Pass lists, dicts or arrays, or tables of numbers, text, "
    "dates and categories, and make the object from them in a function `using` the task"
)


def course_seed(folder: AssignmentFolder) -> str:
    """Return the seed of this assignment's tables or, for a new one, another assignment's."""
    for other in (folder, *folder.course.assignments()):
        with contextlib.suppress(UserError):
            return read_outline(other.tables).seed
    return DEFAULT_SEED


def freeze(modules: AuthorModules, seed: str, *, signatures: bool = True) -> Suite:
    """Return all that grading needs, computed afresh from the author's code.

    Most of the time goes on the known mistakes' `signatures`.
    """
    folder, spec = modules.folder, modules.spec
    needs = freeze_needs(folder, spec)
    with modules.blaming_author(), modules.at_home():
        tasks = [_freeze_task(modules, task, seed) for task in spec.tasks]
        require_packages([case for task in tasks for case in task.examples + task.hidden], needs)
        give_tables_their_forms(tasks)
        variants = modules.variants("mistakes")
        for task in tasks:
            cases = task.examples + task.hidden if signatures else []
            task.mistakes = [
                _freeze_mistake(modules, v, cases) for v in variants if v.task == task.name
            ]
    questions, written = list(spec.questions), list(spec.written)
    sources, code = folder.sources_digest(), folder.code_digests()
    suite = Suite(SUITE_FORMAT, folder.name, seed, sources, tasks, questions, written, needs, code)
    suite.rules = LATEST_RULES
    return suite


def redraw(modules: AuthorModules, task: str, seed: str) -> list[Case]:
    """Return a task's hidden cases under another seed.

    Experiment tables are left out, and so is a group that can't be drawn.
    """
    cases: list[Case] = []
    for spec in (spec for spec in modules.spec.tasks if spec.name == task):
        for group in (group for group in spec.groups if not group.experiment):
            with contextlib.suppress(UserError), modules.blaming_author(), modules.at_home():
                cases += _freeze_group(modules, spec, group, seed).cases
    return cases


def try_function(
    modules: AuthorModules, name: str, function: Function, cases: Sequence[Case]
) -> Iterator[Verdict]:
    """Judge an author's own version of one task, in this process, among the reference's others."""
    namespace = {**modules.reference, name: function}
    for case in cases:
        with warnings.catch_warnings(), modules.at_home():
            warnings.simplefilter("ignore")
            outcome = perform(case.call, namespace, modules.lab)
        yield case.judge(outcome)


def _freeze_task(modules: AuthorModules, task: Task, seed: str) -> FrozenTask:
    """Check a task's declaration, and return it with its public and hidden cases frozen."""
    if task.name not in modules.reference:
        raise UserError(f"{place(modules.folder.reference)} has no function {task.name}")
    if not task.examples or not task.groups:
        raise UserError(f"{task.name} needs at least one example and one group of hidden cases")
    _check_options(task)
    examples = [
        _freeze_case(modules, task, arguments, task.tolerance, method, public=True)
        for arguments, method in zip(task.examples, task.example_methods, strict=True)
    ]
    groups = [_freeze_group(modules, task, group, seed) for group in task.groups]
    corners = task.example_corners
    return FrozenTask(task.name, float(task.points), task.void, examples, groups, [], corners)


def _check_options(task: Task) -> None:
    """Raise UserError if a task's `forbid` or `raises` is malformed."""
    if isinstance(task.forbid, str) or not all(str(name).isidentifier() for name in task.forbid):
        raise UserError(f'{task.name}: forbid must be a list of plain names, such as ["sorted"]')
    if not isinstance(task.raises, (list, tuple)) or not all(map(inspect.isclass, task.raises)):
        raise UserError(f"{task.name}: raises must be a list of classes, such as [ValueError]")


def _freeze_mistake(modules: AuthorModules, variant: Variant, cases: list[Case]) -> KnownMistake:
    """Run a known mistake on `cases`, and return it with its signature on each."""
    verdicts = try_function(modules, variant.task, variant.function, cases)
    return KnownMistake(
        variant.name, variant.hint, [case_signature(verdict) for verdict in verdicts]
    )


def _freeze_group(modules: AuthorModules, task: Task, spec: GroupSpec, seed: str) -> Group:
    """Draw one behaviour's hidden cases, and freeze the reference's answers to them."""
    where = f"{task.name}: the group {spec.draw.__name__}"
    if not spec.behaviour:
        raise UserError(f"{where} needs a docstring that names the behaviour it tests")
    # A stream for each group, so that editing one leaves the others' cases alone.
    key = hashlib.sha256(f"{seed}/{task.name}/{spec.draw.__name__}".encode()).digest()
    drawn = spec.draw(np.random.RandomState(np.frombuffer(key, "<u4")))
    if spec.experiment:
        uses = _experiment_functions(modules, task, spec.experiment)
        settings = _storable_values(drawn, _secret_files(modules), task)
        call = Call(spec.experiment, settings, True, forbid=_forbidden(task))
        case = _table_case(modules, call, spec.tolerance)
        return Group(spec.behaviour, float(spec.weight), [case], uses)
    cases = [
        _freeze_case(modules, task, given, spec.tolerance, spec.method, False) for given in drawn
    ]
    if not cases:
        raise UserError(f"{where} yields no case")
    differ = any(compare(cases[0].expected, case.expected, spec.tolerance) for case in cases)
    if not differ and not spec.method.judge:
        raise UserError(
            f"{where} needs cases with different answers, or a constant would pass. "
            "To test a threshold, give the group a judge"
        )
    return Group(spec.behaviour, float(spec.weight), cases, corner=spec.corner)


def _experiment_functions(modules: AuthorModules, task: Task, name: str) -> list[str]:
    """Return the tasks that an experiment calls. Raise UserError unless `task` is their last."""
    experiment = modules.lab.get(name)
    if not isinstance(experiment, Experiment):
        raise UserError(f"{task.name}: lab.py has no function {name!r} under @plotted")
    order = [other.name for other in modules.spec.tasks]
    allowed = order[: order.index(task.name) + 1]
    if task.name not in experiment.functions or not set(experiment.functions) <= set(allowed):
        raise UserError(f"the table {name} can only count for the last task that it calls")
    return experiment.functions


def _table_case(modules: AuthorModules, call: Call, tolerance: Tolerance) -> Case:
    """Return the case whose expected result is the reference's experiment table."""
    table = run_experiment(call, modules.reference, modules.lab)
    index = authored(lab_message(table.index))
    rows = [lab_message(row) if isinstance(row, str) else index + f" = {row}" for row in table.rows]
    labels = [rows, list(map(lab_message, table.columns))]
    return _require_passable(Case(call, plain(table.values), tolerance, labels))


def _freeze_case(
    modules: AuthorModules,
    task: Task,
    given: Any,
    tolerance: Tolerance,
    method: Method,
    public: bool,
) -> Case:
    """Turn an author's tuple of arguments into a case that expects the reference's result."""
    hidden = Hidden()
    if isinstance(given, tuple) and given and isinstance(given[-1], Hidden):
        given, hidden = given[:-1], given[-1]
        if not method.judge:
            raise UserError(f"a case of {task.name} has Hidden(...), but no judge to give it to")
    secret = _secret_files(modules)
    call = Call(
        task.name,
        _storable_values(_named_arguments(modules, task, given, method), secret, task),
        using=portable_source(method.using, "use", secret) if method.using else None,
        in_place="allowed" if task.in_place else "",
        forbid=_forbidden(task),
    )
    case = _case_from_reference(modules, task, call, tolerance)
    if method.judge and not case.raises:
        secret = secret if public else []  # only a public case's judge leaves the grader
        text = " ".join((inspect.getdoc(method.judge) or "").split())
        if not text:
            raise UserError(f"a judge of {task.name} needs a docstring that says what it asks for")
        code = portable_source(method.judge, "judge", secret)
        case.judged_by = Judge(code, text, _storable_values(hidden, secret, task))
    return _require_passable(case)


@lru_cache(maxsize=1)  # it is asked for each case
def _secret_files(modules: AuthorModules) -> list[str]:
    """Return the paths of the course's solutions, whose code must not reach a student."""
    course = modules.folder.course
    references = [folder.reference for folder in course.assignments()]
    return [str(path) for path in (*references, *course.root.glob("solutions/*.py"))]


def _forbidden(task: Task) -> dict[str, list[str]]:
    """Return the names that a task may not use, keyed by its name, as a Call takes them."""
    return {task.name: list(task.forbid)} if task.forbid else {}


def _named_arguments(
    modules: AuthorModules, task: Task, given: Any, method: Method
) -> dict[str, Any]:
    """Return a case's arguments by name. Trailing parameters with defaults may be left out."""
    function = method.using or modules.reference[task.name]
    if not method.using and isinstance(function, type):
        raise UserError(
            f"{task.name} is a class, so its cases need a function that tries it: "
            f'Task("{task.name}", ..., using=f), where f takes the class and then the arguments'
        )
    parameters = list(inspect.signature(function).parameters.values())[bool(method.using) :]
    names = [parameter.name for parameter in parameters]
    least = sum(parameter.default is parameter.empty for parameter in parameters)
    if not isinstance(given, tuple) or not least <= len(given) <= len(names):
        raise UserError(f"each case of {task.name} must be a tuple ({', '.join(names)},)")
    return dict(zip(names, given))


def _storable_values(values: dict[str, Any], secret: list[str], task: Task) -> dict[str, Any]:
    """Return storable copies of a case's values. Raise UserError for one that can't be stored."""
    try:
        copies = {name: portable_value(value, name, secret) for name, value in values.items()}
        live_arguments(copies)  # together they may be too large, or too deep
    except NotPlain as error:
        advice = _NOT_STORED if error.cause == "object" else ""
        raise UserError(f"a case of {task.name} holds {error}{advice}") from None
    return copies


def _case_from_reference(
    modules: AuthorModules, task: Task, call: Call, tolerance: Tolerance
) -> Case:
    """Run `call` on the reference, and return a case that expects the same result or error."""
    outcome = perform(call, modules.reference, modules.lab)
    if task.in_place and outcome.kind == "returned" and outcome.value is None:
        changing = replace(call, in_place="judged")
        if not _returns_values(modules, task):
            call, outcome = changing, perform(changing, modules.reference, modules.lab)
    for error in task.raises if outcome.kind == "raised" else ():
        if error.__name__ in outcome.value:
            return Case(call, f"raises {error.__name__}", tolerance, raises=error.__name__)
    if outcome.kind != "returned":
        where = f" at {place(modules.folder.reference, outcome.line)}" if outcome.line else ""
        advice = _ADVICE.get(outcome.kind, "")
        raise UserError(f"the reference's {call.name} {outcome.message}{where}{advice}")
    return Case(call, outcome.value, tolerance)


def _returns_values(modules: AuthorModules, task: Task) -> bool:
    """Return whether the reference can return more than None, as a search that may fail does."""
    code = getattr(inspect.unwrap(modules.reference[task.name]), "__code__", None)
    steps = list(dis.get_instructions(code)) if code else []
    return code is None or any(
        (step.opname == "RETURN_VALUE" and (before.opname, before.argval) != ("LOAD_CONST", None))
        or (step.opname == "RETURN_CONST" and step.argval is not None)
        for before, step in zip(steps, steps[1:])
    )


def _require_passable(case: Case) -> Case:
    """Return `case`, or raise UserError if its own expected result would not pass it."""
    for mismatch in [] if case.raises else case.mismatches(case.expected):
        if case.judged_by:
            judge = case.judged_by.code.name
            raise UserError(
                f"the reference's {case.call.name} does not pass the judge {judge}, which must "
                f"return True: {mismatch.message}"
            )
        raise UserError(f"the reference's {case.call.name} returned NaN, which equals nothing")
    return case
