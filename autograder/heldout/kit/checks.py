"""The instant checks of a notebook: public cases only."""

import contextlib
import functools
import io
import json
import linecache
import os
import sys
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from heldout.kit.imports import foreign_modules
from heldout.values.call import perform
from heldout.values.case import Case
from heldout.values.choice import choices_text, read_choice
from heldout.values.diff import make_diff, smallest_failure
from heldout.values.signatures import KnownMistake, recognise, signature
from heldout.values.text import diff_text


@dataclass(frozen=True)
class Status:
    state: str  # "passed", "waiting" or "failed"
    text: str


@functools.cache
def public_checks() -> dict[str, Any]:
    text = Path(__file__).with_name("checks.json").read_text(encoding="utf-8")
    checks: dict[str, Any] = json.loads(text)
    return checks


def start(assignment: str) -> None:
    """Make sure that the files beside the notebook belong to it."""
    found = public_checks()["assignment"]
    if found != assignment:
        sys.exit(
            f"These support files belong to {found}, not {assignment}. Keep each assignment in "
            "its own folder, then restart the kernel."
        )
    print(f"Ready: {assignment}")


def check(name: str) -> None:
    """Try one of your functions on its public cases, or check the form of an answer."""
    namespace = sys._getframe(1).f_globals
    if "NBGRADER_VALIDATING" not in os.environ:
        print(status(name, namespace).text)
        return
    # `nbgrader validate` fails a cell for any stderr, even a warning, and cuts long lines short.
    with contextlib.redirect_stderr(io.StringIO()):
        found = status(name, namespace)
    lines = [textwrap.fill(line, 82) for line in found.text.splitlines()]
    print(*lines, sep="\n", file=sys.stdout if found.state == "passed" else sys.stderr)


def status(name: str, namespace: Mapping[str, Any]) -> Status:
    checks = public_checks()
    if name in checks["questions"]:
        return _question_status(name, checks["questions"][name], namespace.get(name))
    if name not in checks["tasks"]:
        names = ", ".join([*checks["tasks"], *checks["questions"]])
        return Status("failed", f"There is no check named {name!r}. Choose from: {names}.")
    if name not in namespace:
        return Status("waiting", f"WAITING  {name} is not defined: run the cell that defines it.")
    return _task_status(name, checks["tasks"][name], namespace)


def _question_status(name: str, choices: str, value: object) -> Status:
    letter = read_choice(value, choices)
    if letter:
        text = f"RECORDED  {name} is ({letter}). Whether that is right shows after grading."
        return Status("passed", text)
    state = "waiting" if value is None else "failed"
    return Status(state, f"{state.upper()}  Set {name} to {choices_text(choices)}.")


def _task_status(name: str, task: dict[str, Any], namespace: Mapping[str, Any]) -> Status:
    cases = [Case.unpack(data) for data in task["examples"]]
    verdicts = [case.judge(perform(case.call, namespace, {})) for case in cases]
    failure = smallest_failure(verdicts)
    foreign = ", ".join(sorted(foreign_modules(namespace[name], namespace)))
    if foreign:
        advice = "Write it with numpy and the standard library only."
        return Status("failed", f"FAILED  {name} uses {foreign}, which the grader lacks. {advice}")
    if failure is None:
        rest = "Hidden cases remain: they try every sentence of the docstring."
        return Status("passed", f"PASSED  {name}: all {len(cases)} public cases. {rest}")
    outcome = failure.outcome
    line = linecache.getline(outcome.file, outcome.line).strip()
    if outcome.message.startswith("raised NotImplementedError"):
        what = "or a function that it calls still raises NotImplementedError"
        return Status("waiting", f"WAITING  {name} {what}.")
    diff = replace(make_diff(failure, verdicts), code=line, line=1)
    failed = sum(not verdict.passed for verdict in verdicts)
    lines = [f"FAILED  {failed} of {len(cases)} public cases. The smallest:", diff_text(diff)]
    known = [KnownMistake(**mistake) for mistake in task["mistakes"]]
    mistake = recognise([signature(verdict) for verdict in verdicts], known)
    if mistake:
        lines.append(f"Hint: {mistake.hint}")
    return Status("failed", "\n".join(lines))


def summary() -> None:
    """List what is done and what is not, before you hand in."""
    checks, namespace = public_checks(), sys._getframe(1).f_globals
    names = [*checks["tasks"], *checks["questions"]]
    states = [status(name, namespace).state for name in names]
    for name, state in zip(names, states):
        answered = state == "passed" and name in checks["questions"]
        print(f"{'RECORDED' if answered else state.upper():<10}{name}")
    print(f"\n{states.count('passed')} of {len(names)} ready. Hidden cases and marking remain.")
