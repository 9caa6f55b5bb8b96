"""Help that earns no points: hints for a task, and self-checks that answer at once."""

import sys
from collections import Counter
from typing import Any

from heldout.kit.display import card, show_block, show_markdown
from heldout.kit.support import meant_name, public_checks, unknown_name_message
from heldout.messages import say
from heldout.values.choice import choices_text, read_choice, read_number

_hints_shown: Counter[str] = Counter()


def hint(name: object) -> None:
    """Show a hint for one of the functions. Run it again for one more."""
    tasks = public_checks()["tasks"]
    task = meant_name(name, sys._getframe(1).f_globals)
    if task not in tasks:
        show_block(card("STOPPED", unknown_name_message(say("task"), task, list(tasks))))
        return
    hints = tasks[task].get("hints", [])
    if not hints:
        advice = say("{task} has no hints. Try the example in its docstring by hand.", task=task)
        show_block(card("HINT", advice))
        return
    _hints_shown[task] = shown = min(_hints_shown[task] + 1, len(hints))
    for number, text in enumerate(hints[:shown], 1):
        message = say("{number} of {total}: {hint}", number=number, total=len(hints), hint=text)
        if number == shown < len(hints):
            message += "\n\n" + say("Run this cell again for the next hint.")
        show_markdown("HINT", message)


def selfcheck(name: str, answer: object = None) -> None:
    """Find out at once whether you have understood. Nothing is recorded or graded."""
    known, name = public_checks().get("selfchecks", {}), meant_name(name, {})
    if name not in known:
        show_block(card("STOPPED", unknown_name_message(say("self-check"), name, list(known))))
        return
    asked = known[name]
    given = read_choice(answer, asked["choices"]) if asked["choices"] else read_number(answer)
    if given is None:
        show_block(card("WAITING", _how_to_answer(asked["choices"])))
    elif _matches(given, asked["key"], asked):
        show_markdown("RIGHT", asked["why"])
    else:
        replies = (text for wrong, text in asked["replies"] if _matches(given, wrong, asked))
        show_markdown("NOT YET", next(replies, say("Think again, and try another answer.")))


def _how_to_answer(choices: str) -> str:
    """Return a sentence that asks for one of the `choices`, or for a number if there are none."""
    if not choices:
        return say("Give a number as your answer, and run the cell. It is not graded.")
    return say(
        "Give {choices} as your answer, and run the cell. It is not graded.",
        choices=choices_text(choices),
    )


def _matches(given: str | float, wanted: Any, asked: dict[str, Any]) -> bool:
    """Return whether an answer is the `wanted` letter, or close enough to the `wanted` number."""
    if isinstance(given, str):
        return bool(given == wanted)
    # The slack lets in an answer that is, in decimals, exactly at the edge.
    return bool(abs(given - wanted) <= asked["within"] * (1 + 1e-9) + 1e-12 * abs(wanted))
