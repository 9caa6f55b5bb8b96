"""The notebook's instant checks, which try a student's functions on the public cases."""

import dis
import functools
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import CodeType, FunctionType
from typing import Any

from heldout.kit.display import (
    Block,
    card,
    diff_block,
    folded_block,
    listing,
    paragraph,
    print_for_validator,
    show_block,
    validating,
)
from heldout.kit.guard import (
    CapturedOutput,
    OutOfTime,
    TimeLimit,
    captured,
    stop_interrupted,
    student_error_lines,
    student_frames,
)
from heldout.kit.imports import portability
from heldout.kit.support import meant_name, public_checks, unknown_name_message
from heldout.messages import authored, say, sentences
from heldout.values.call import Outcome, perform
from heldout.values.case import SHARES, Case, Verdict, group_outcome
from heldout.values.choice import choices_text, read_choice
from heldout.values.diff import as_code, make_diff, setup_code, smallest_failure
from heldout.values.signatures import KnownMistake, case_signature, recognise_mistake

# The time limit for all of a function's public cases, which right code answers in milliseconds.
CHECK_SECONDS = 3.0
# The shorter limit for a function that calls a failing one, or that is checked after another has
# hung. A likely endless loop is not worth the full wait.
HURRIED_SECONDS = 0.5


@dataclass(frozen=True)
class Status:
    """The result of checking one task or question, with what to show the student."""

    word: str  # PASSED, RECORDED, WAITING, BLOCKED or FAILED
    headline: str
    blocks: Sequence[Block] = ()
    remark: str = ""  # the gist, for the hand-in list
    hangs_in: str = ""  # if it ran out of time, the function that holds the loop

    @property
    def ready(self) -> bool:
        """Whether the function passed its check, or the question has a valid answer."""
        return self.word in ("PASSED", "RECORDED")


@dataclass
class _CaseRun:
    """One public case, with what the student's code printed and raised on it."""

    verdict: Verdict
    printed: CapturedOutput
    error_lines: list[Block] = field(default_factory=list)
    stopped_in: str = ""  # the student's function in which it raised or hung


def check(name: object) -> None:
    """Try one of your functions on its public cases, or check the form of an answer."""
    namespace = sys._getframe(1).f_globals
    status = Checker(namespace).status(meant_name(name, namespace))
    message = card(status.word, status.headline, status.blocks)
    if validating():
        print_for_validator(message, status.ready)
    else:
        show_block(message)


def public_cases(name: str) -> list[Case]:
    """Return the public cases of the task `name`, from checks.json."""
    return [Case.unpack(data) for data in public_checks()["tasks"][name]["examples"]]


class Checker:
    """A checker of the kernel's functions and answers. It runs each function's cases only once."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.tasks, self.questions = public_checks()["tasks"], public_checks()["questions"]
        self.printed = 0  # lines, by all the cases so far
        self._known: dict[str, Status] = {}

    def status(self, name: str) -> Status:
        """Check the task or question `name`, or return a task's result from an earlier call."""
        if name in self.questions:
            return self._check_question(name)
        if name not in self.tasks:
            names = [*self.tasks, *self.questions]
            return Status("FAILED", unknown_name_message(say("check"), name, names))
        if name not in self._known:
            self._known[name] = self._check_task(name)
        return self._known[name]

    def _check_question(self, name: str) -> Status:
        """Check that a question's variable is set to one of its letters, right or not."""
        value, choices = self.namespace.get(name), self.questions[name]
        letter = read_choice(value, choices)
        if not letter:
            word = "WAITING" if value is None else "FAILED"
            headline = say("Set {name} to {choices}.", name=name, choices=choices_text(choices))
            return Status(word, headline, remark=say("no letter is set"))
        if name in public_checks().get("predictions", ()):
            worth = say("Any prediction earns its point.")
        else:
            worth = say("Whether it is right shows after grading.")
        chosen = say("{name} is ({letter}).", name=name, letter=letter)
        return Status("RECORDED", sentences([chosen, worth]))

    def _check_task(self, name: str) -> Status:
        """Check that a function exists, could run on the grader, and passes its public cases."""
        if name not in self.namespace:
            headline = say("{name} is not defined: run the cell that defines it.", name=name)
            return Status("WAITING", headline, remark=say("not defined"))
        if not callable(self.namespace[name]):
            headline = say(
                "{name} is no longer a function: a cell has reused its name. Rename that variable, "
                "and run the function's cell again.",
                name=name,
            )
            return Status("FAILED", headline, remark=say("its name was reused"))
        checks = public_checks()
        declared = (checks.get(key, ()) for key in ("packages", "modules", "data"))
        needs = portability(name, self.namespace, *declared)
        if needs.problem:
            return Status("FAILED", needs.problem, remark=say("uses what the grader lacks"))
        broken = self._first_broken_call(name)
        expects_hang = broken or any(status.hangs_in for status in self._known.values())
        seconds = HURRIED_SECONDS if expects_hang else CHECK_SECONDS
        # An assignment with a time limit of its own has these in the same proportion.
        trials = self._run_cases(name, seconds * checks.get("time_scale", 1))
        status = self._status_of_runs(name, trials)
        if status.ready and needs.reminder:
            headline = sentences([status.headline, needs.reminder])
            return replace(status, headline=headline, remark=needs.reminder)
        return status if status.ready or not broken else self._blocked_status(name, broken, status)

    def _first_broken_call(self, name: str) -> str:
        """Return the first earlier task that `name` uses and that fails its own check, or ""."""
        order, used = list(self.tasks), names_reached([name], self.namespace)
        earlier = (task for task in order[: order.index(name)] if task in used)
        return next((task for task in earlier if not self.status(task).ready), "")

    def _blocked_status(self, name: str, broken: str, own: Status) -> Status:
        """Return the status that asks the student to write or mend `broken` before `name`.

        `own` is the result of `name`'s own check.
        """
        if self.status(broken).word == "WAITING":
            headline = say(
                "{name} calls {broken}: write {broken} first, and run its cell.",
                name=name,
                broken=broken,
            )
            return Status("WAITING", headline, remark=say("write {name} first", name=broken))
        headline = say(
            "Mend {broken} first: it fails its own check, and {name} calls it. If {name} itself "
            "is right, it keeps its points.",
            name=name,
            broken=broken,
        )
        details = folded_block(say("What happened meanwhile"), own.blocks)
        remark = say("mend {name} first", name=broken)
        return Status("BLOCKED", headline, [details], remark, own.hangs_in)

    def _run_cases(self, name: str, seconds: float) -> list[_CaseRun]:
        """Run a task's public cases within `seconds` in all, and stop at one that runs out."""
        limit, trials = TimeLimit(seconds), []
        for case in public_cases(name):
            trials.append(self._run_case(case, limit))
            self.printed += trials[-1].printed.count
            if trials[-1].verdict.outcome.kind == "out of time":
                break
        return trials

    def _run_case(self, case: Case, limit: TimeLimit) -> _CaseRun:
        """Run one case under the time limit, and capture its verdict, output and any error."""
        printed, errors = CapturedOutput(), list[BaseException]()
        try:
            with captured(printed):
                work = functools.partial(perform, case.call, self.namespace, {}, errors.append)
                outcome = limit.run(work)
        except OutOfTime as error:
            errors.append(error)
            message = say(
                "was still running after {seconds:g} s; look for an endless loop",
                seconds=limit.seconds,
            )
            outcome = Outcome("out of time", message=message)
        except KeyboardInterrupt as error:
            stop_interrupted(error, self.namespace)
        if not errors:
            return _CaseRun(case.judge(outcome), printed)
        function = next(iter(student_frames(errors[-1], self.namespace)), "")
        return _CaseRun(
            case.judge(outcome), printed, student_error_lines(errors[-1], self.namespace), function
        )

    def _status_of_runs(self, name: str, trials: list[_CaseRun]) -> Status:
        """Return a task's status from its cases' runs, with the smallest failure if any."""
        verdicts = [trial.verdict for trial in trials]
        endless = verdicts[-1].outcome.kind == "out of time"
        failure = verdicts[-1] if endless else smallest_failure(verdicts)
        if failure is None:
            headline = say(
                "{name}: all {count} public cases. Hidden cases remain: they try every sentence "
                "of the docstring.",
                name=name,
                count=len(trials),
            )
            return Status("PASSED", headline, _all_printed(trials))
        trial = next(trial for trial in trials if trial.verdict is failure)
        has_hints = self.tasks[name].get("hints")
        stuck = say('Stuck? Run kit.hint("{name}").', name=name) if has_hints else ""
        if (failure.outcome.kind, failure.outcome.cause) == ("raised", "NotImplementedError"):
            headline = say(
                "{name}, or a helper of it, still raises NotImplementedError.", name=name
            )
            return Status("WAITING", sentences([headline, stuck]), remark=say("not written yet"))
        if failure.outcome.kind == "forbidden":
            headline = say("{name} {fault}.", name=name, fault=failure.outcome.message)
            return Status("FAILED", headline, remark=say("uses a banned name"))
        blocks = _failure_blocks(trial, verdicts) + self._advice(name, verdicts, stuck)
        if endless:
            headline = say("{name} did not finish.", name=name)
            return Status(
                "FAILED", headline, blocks, say("did not finish"), trial.stopped_in or name
            )
        counts = {"failed": sum(not verdict.passed for verdict in verdicts), "total": len(trials)}
        headline = say("{failed} of {total} public cases. The smallest:", **counts)
        return Status(
            "FAILED", headline, blocks, say("fails {failed} of {total} public cases", **counts)
        )

    def _advice(self, name: str, verdicts: list[Verdict], stuck: str) -> list[Block]:
        """Return hints on a failure: a known mistake, a corner case or a wrong form.

        If none of those applies, the sentence `stuck` is used.
        """
        known = [KnownMistake(**mistake) for mistake in self.tasks[name]["mistakes"]]
        mistake = recognise_mistake([case_signature(verdict) for verdict in verdicts], known)
        lines: list[str] = [say("Hint: {hint}", hint=mistake.hint)] if mistake else []
        corner = _failing_corner(self.tasks[name].get("corners", []), verdicts)
        if corner:
            lines.append(
                say(
                    "Every case that fails is about one corner: {corner}. See the docstring.",
                    corner=authored(corner),
                )
            )
        if group_outcome(verdicts) == "wrong form":
            lines.append(
                say(
                    "Your numbers are right. Right numbers in the wrong form, or with an argument "
                    "changed, earn {share:.0%} of their points.",
                    share=SHARES["wrong form"],
                )
            )
        return [paragraph(line) for line in lines or [stuck] if line]


def _failing_corner(corners: list[str], verdicts: list[Verdict]) -> str:
    """Return the corner case that all the failures are about, if other cases pass, or ""."""
    failing = {corner for corner, verdict in zip(corners, verdicts) if not verdict.passed}
    alone = len(failing) == 1 and len(set(corners)) > 1 and len(verdicts) == len(corners)
    return failing.pop() if alone else ""


def _failure_blocks(trial: _CaseRun, verdicts: list[Verdict]) -> list[Block]:
    """Return the blocks that show one failed case: its diff, input, error lines and output."""
    diff = make_diff(trial.verdict, verdicts)
    whole = [(name, as_code(value)) for name, value in trial.verdict.case.call.arguments.items()]
    blocks = [diff_block(diff)]
    if whole != diff.inputs:  # a diff cuts a long input short
        lines = [f"{name} = {value}" for name, value in whole]
        if not diff.setup:
            lines.append(setup_code(trial.verdict.case.call))
        code = listing("", "\n".join(lines).rstrip())
        blocks.append(folded_block(say("The whole input, to paste into a cell"), [code]))
    return [*blocks, *trial.error_lines, *trial.printed.blocks(say("On this case it printed:"))]


def _all_printed(trials: list[_CaseRun]) -> list[Block]:
    """Return a listing of what the student's code printed on all these cases together."""
    together = CapturedOutput()
    for trial in trials:
        together.write("".join(f"{line}\n" for line in trial.printed.lines))
        together.count += trial.printed.count - len(trial.printed.lines)
    return together.blocks()


def names_reached(names: Sequence[str], namespace: Mapping[str, Any]) -> set[str]:
    """Return `names`, and every global that their code may use, through helpers and classes too."""
    reached, pending = set(), list(names)
    while pending:
        name = pending.pop()
        if name not in reached:
            reached.add(name)
            for code in _own_code(namespace.get(name), namespace):
                pending += _globals_read(code)
    return reached


def _own_code(value: object, namespace: Mapping[str, Any]) -> Iterator[CodeType]:
    """Yield the code objects of a function, or of a class's methods, defined in the notebook."""
    kind = value if isinstance(value, type) else type(value)
    own_class = kind.__module__ == namespace.get("__name__")
    for member in [value, *(vars(kind).values() if own_class else ())]:
        member = member.func if isinstance(member, functools.partial) else member
        for function in (member, inspect.getattr_static(member, "__wrapped__", None)):
            if isinstance(function, FunctionType) and function.__globals__ is namespace:
                yield function.__code__


def _globals_read(code: CodeType) -> Iterator[str]:
    """Yield the name of each global that compiled code reads, in nested functions too."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _globals_read(instruction.argval)
