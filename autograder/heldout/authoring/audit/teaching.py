"""Check that points follow understanding: corner cases are few and fair, and no key stands out."""

import re
from collections.abc import Iterator

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.findings import Findings
from heldout.authoring.hints import read_hints
from heldout.course.answers import read_answer
from heldout.course.folder import AssignmentFolder
from heldout.course.spec import Task
from heldout.course.suite import FrozenTask, Suite
from heldout.course.texts import Prompt, read_prompts
from heldout.errors import UserError

CHECK = "corners"
MAX_CORNER_SHARE = 0.12

# A key stands out when it is beyond every other option by both of these.
LENGTH_RATIO = 1.2
LENGTH_CHARACTERS = 8


def check_corners(audited: Audited, findings: Findings) -> None:
    """Report programming corners that carry too many points, or that no public case shows."""
    points = 0.0
    for spec, task in zip(audited.modules.spec.tasks, audited.suite.tasks):
        weight = sum(group.weight for group in spec.groups if group.corner)
        points += task.points * weight / sum(group.weight for group in spec.groups)
        for problem in _unfair_corners(spec, task) if task.points else ():
            findings.fail(CHECK, f"{task.name}: {problem}")
    findings.corners = points / audited.suite.max_score if points else 0.0
    if round(findings.corners, 9) > MAX_CORNER_SHARE:
        findings.fail(
            CHECK,
            f"corners carry {points:.2f} points, which is {findings.corners:.1%} of the automatic "
            f"ones; the most allowed is {MAX_CORNER_SHARE:.0%}",
        )


def _unfair_corners(spec: Task, task: FrozenTask) -> Iterator[str]:
    """Yield a line for each corner case that can cost points with no warning from a public case."""
    for corner in sorted({group.corner for group in spec.groups} - {"", *spec.example_corners}):
        yield f"the corner {corner!r} needs a public case: example(..., corner={corner!r})"
    corners = [own.corner for own, group in zip(spec.groups, task.groups) for _ in group.cases]
    public = len(task.examples)
    for mistake in task.mistakes:
        failed = [bool(label) for label, _ in mistake.marks]
        lost = {corner for corner, fails in zip(corners, failed[public:]) if fails}
        if lost and all(lost) and not any(failed[:public]):
            yield f"{mistake.name} loses only the corner {min(lost)!r}, yet passes the public cases"


def add_teaching_advice(audited: Audited, findings: Findings) -> None:
    """Add advice about tasks with no hints, and about keys that can be guessed."""
    folder, suite = audited.modules.folder, audited.suite
    try:
        findings.advice += [*missing_hints(folder, suite), *guessable_keys(folder, suite)]
    except UserError:  # a key is missing, which the check of the sources reports
        return


def missing_hints(folder: AssignmentFolder, suite: Suite) -> Iterator[str]:
    """Yield one line of advice if any task that is worth points has no hints."""
    hints = read_hints(folder, suite).tasks
    bare = [task.name for task in suite.tasks if task.points and task.name not in hints]
    if bare:
        yield f"there are no hints for {', '.join(bare)}"


def guessable_keys(folder: AssignmentFolder, suite: Suite) -> Iterator[str]:
    """Yield advice wherever picking the longest or the shortest option would do well."""
    prompts, selfchecks = read_prompts(folder), read_hints(folder, suite).selfchecks
    questions = [question.name for question in suite.questions if not question.prediction]
    graded = {n: _lengths(prompts.get(n), read_answer(folder, n).letter) for n in questions}
    ungraded = {n: _lengths(prompts.get(n), str(asked.key)) for n, asked in selfchecks.items()}
    for name, (key, others) in (graded | ungraded).items():
        if others and _far_longer(key, max(others)):
            yield f"{name}: the key is by far the longest option, {key} letters to {max(others)}"
        if others and _far_longer(min(others), key):
            yield f"{name}: the key is by far the shortest option, {key} letters to {min(others)}"
    for word, sign in (("longest", 1), ("shortest", -1)):
        won = [
            name
            for name, (key, others) in graded.items()
            if others and all(sign * (key - other) > 0 for other in others)
        ]
        if len(won) > max(1, len(graded) / 2):
            yield f"the key is the {word} option in most questions: {', '.join(won)}"


def _lengths(prompt: Prompt | None, key: str) -> tuple[int, list[int]]:
    """Return the lengths of the key's option and of the others. A TeX command counts as one."""
    sizes = {
        letter: len(re.sub(r"[$`*{}^_]", "", re.sub(r"\\[A-Za-z]+ ?|\s+", " ", text)))
        for letter, text in (prompt.options if prompt else {}).items()
    }
    return (sizes.pop(key), list(sizes.values())) if key in sizes else (0, [])


def _far_longer(long: int, short: int) -> bool:
    """Return whether one option's length exceeds another's by enough to stand out."""
    return long > LENGTH_RATIO * short and long - short > LENGTH_CHARACTERS
