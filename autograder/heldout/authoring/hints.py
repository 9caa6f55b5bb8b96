"""Reading `hints.md`: the hints for each task, and the answers to the self-checks."""

import re
import textwrap
from dataclasses import dataclass

from heldout.course.answers import KEY_CLOSING, KEY_OPENING
from heldout.course.folder import AssignmentFolder, read_source
from heldout.course.suite import Suite
from heldout.course.texts import Prompt, read_prompts
from heldout.errors import UserError

MAX_HINTS = 3
DEFAULT_PRECISION = 0.01  # of a self-check's number

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
KEY = re.compile(rf"{KEY_OPENING}(?:\(?([a-z])\)?|({_NUMBER})(?: *± *({_NUMBER}))?){KEY_CLOSING}")
REPLY = re.compile(r"^- \*\*\((.+?)\)\*\* *", re.MULTILINE)
NUMBERED = re.compile(r"^\d+\. +", re.MULTILINE)


@dataclass(frozen=True)
class SelfCheck:
    """An ungraded question that the notebook checks itself, with its key and explanations."""

    choices: str  # its letters; empty if the answer is a number
    key: str | float
    within: float
    why: str
    replies: list[tuple[str | float, str]]  # to particular wrong answers


@dataclass(frozen=True)
class Hints:
    """The contents of hints.md: each task's hints and each self-check, by name."""

    tasks: dict[str, list[str]]
    selfchecks: dict[str, SelfCheck]


def read_hints(folder: AssignmentFolder, suite: Suite) -> Hints:
    """Read hints.md, which is optional. A section that is named after no task is a self-check."""
    path, hints = folder.markdown("hints.md"), Hints({}, {})
    _, *sections = re.split(r"(?m)^## +(\S+) *$", read_source(path))
    for name, body in zip(sections[::2], sections[1::2]):
        where = f"{folder.name}/hints.md: '## {name}'"
        if name in hints.tasks or name in hints.selfchecks:
            raise UserError(f"{where} is there twice")
        if name in [task.name for task in suite.tasks]:
            hints.tasks[name] = _parse_hints(body, where)
        else:
            letters = "".join(read_prompts(folder).get(name, Prompt()).options)
            hints.selfchecks[name] = _parse_selfcheck(body.strip(), letters, where)
    return hints


def _parse_hints(body: str, where: str) -> list[str]:
    """Return the hints in a numbered list. Raises UserError, naming `where`, if it is malformed."""
    opening, *items = NUMBERED.split(body)
    if opening.strip() or not 1 <= len(items) <= MAX_HINTS:
        raise UserError(f"{where} must be a numbered list of 1 to {MAX_HINTS} hints")
    return [_unindented(item) for item in items]


def _parse_selfcheck(body: str, letters: str, where: str) -> SelfCheck:
    """Parse a self-check's key, explanation and replies. `letters` are its question's options."""
    match = KEY.match(body)
    if not match:
        raise UserError(
            f"{where} is no task, so it must be a self-check that opens with a key such as "
            "**Answer: b.** or **Answer: 0.25 ± 0.01.**"
        )
    why, *rest = REPLY.split(body[match.end() :])
    replies = list(zip(rest[::2], map(_unindented, rest[1::2])))
    letter, number, within = match.groups()
    if letter:
        for used in {letter, *dict(replies)} - set(letters):
            raise UserError(
                f"{where} names ({used}), which is not among its options in notebook.md"
            )
        return SelfCheck(letters, letter, 0.0, why.strip(), list(replies))
    if not all(re.fullmatch(_NUMBER, wrong) for wrong, _ in replies):
        raise UserError(f"{where} asks for a number, so its replies must be to numbers")
    precision = float(within) if within else DEFAULT_PRECISION * abs(float(number))
    return SelfCheck("", float(number), precision, why.strip(), [(float(w), r) for w, r in replies])


def _unindented(item: str) -> str:
    """Return a Markdown list item's text without the indent of its continuation lines."""
    first, _, rest = item.strip().partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".strip()
