"""Check that code that does not do the task earns no group of cases."""

import reprlib
from typing import Any

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.bounded import bounded_map
from heldout.authoring.audit.findings import Findings
from heldout.course.suite import FrozenTask, Group
from heldout.values.table import Function
from heldout.values.wire import dumps, plain, plain_typed

CHECK = "shortcuts"
_GUESSES: tuple[object, ...] = (None, 0, 1, -1, 0.5, True, False, "", [])


def check_shortcuts(audited: Audited, findings: Findings) -> None:
    """Report groups of cases that give points to code that dodges the task, such as a constant."""
    for task in audited.graded:
        _check_task(audited, task, findings)


def _check_task(audited: Audited, task: FrozenTask, findings: Findings) -> None:
    """Try every shortcut on a task, and report the first that earns a share of each group."""

    def earned(function: Function) -> list[Group]:
        """Return the groups of which `function` earns any share."""
        return [group for group, share in zip(task.groups, audited.shares(task, function)) if share]

    shortcuts = _shortcuts(task)
    findings.counts["shortcuts"] += len(shortcuts)
    results = bounded_map(
        lambda shortcut: [group.behaviour for group in earned(shortcut[1])],
        shortcuts,
        audited.seconds,
    )
    first: dict[str, str] = {}
    for (name, _), behaviours in zip(shortcuts, results):
        for behaviour in behaviours or []:
            first.setdefault(behaviour, name)
    for behaviour, name in first.items():
        findings.fail(CHECK, f"{task.name}: {name} earns the group {behaviour!r}")


def _shortcuts(task: FrozenTask) -> list[tuple[str, Function]]:
    """Return named functions that dodge the task: constants, echoes and public-case lookups."""
    answers = [case.expected for case in task.examples + task.hidden if not case.call.experiment]
    constants = {dumps(value): value for value in (*_GUESSES, *answers)}.values()
    blind = [(f"returning {_brief(value)}", _constant(value)) for value in constants]
    parameters = enumerate(task.examples[0].call.arguments)
    echoes = [(f"returning its argument {name}", _echo(i)) for i, name in parameters]
    blind += echoes
    for count in sorted({len(answer) for answer in answers if isinstance(answer, tuple)}):
        guesses = [*blind[: len(_GUESSES)], *echoes]
        blind += [(f"{name} as each result", _repeated(one, count)) for name, one in guesses]
    public = {dumps(list(case.call.arguments.values())): case.expected for case in task.examples}
    return blind + [
        (f"looking up the public answers, or else {name},", _look_up(public, otherwise))
        for name, otherwise in blind
    ]


def _constant(value: Any) -> Function:
    """Return a function that always returns a copy of `value`."""
    return lambda *_: plain(value)


def _echo(position: int) -> Function:
    """Return a function that returns its argument at `position`."""
    return lambda *arguments: arguments[position]


def _repeated(function: Function, count: int) -> Function:
    """Return a function that returns a tuple of `count` times the result of `function`."""
    return lambda *arguments: (function(*arguments),) * count


def _look_up(public: dict[bytes, Any], otherwise: Function) -> Function:
    """Return a function that looks up the public cases' answers, or else calls `otherwise`."""

    def look_up(*arguments: Any) -> Any:
        key = dumps(plain_typed(list(arguments)))
        return plain(public[key]) if key in public else otherwise(*arguments)

    return look_up


def _brief(value: Any) -> str:
    """Return a value's abbreviated repr, on one line."""
    return " ".join(reprlib.repr(value).split())
