"""Help that earns no points: hints for a task, and self-checks that answer at once."""

import sys
from collections import Counter
from typing import Any

from heldout.kit.display import card, tell, tell_markdown
from heldout.kit.support import choose_from, meant_name, public_checks
from heldout.values.choice import choices_text, read_choice
from heldout.values.compare import as_numbers

_hints_shown: Counter[str] = Counter()


def hint(name: object) -> None:
    """Show a hint for one of the functions. Run it again for one more."""
    tasks = public_checks()["tasks"]
    task = meant_name(name, sys._getframe(1).f_globals)
    if task not in tasks:
        tell(card("STOPPED", choose_from("task", task, list(tasks))))
        return
    hints = tasks[task].get("hints", [])
    if not hints:
        tell(card("HINT", f"{task} has no hints. Try the example in its docstring by hand."))
        return
    _hints_shown[task] = shown = min(_hints_shown[task] + 1, len(hints))
    for number, text in enumerate(hints[:shown], 1):
        more = "\n\nRun this cell again for the next hint." * (number == shown < len(hints))
        tell_markdown("HINT", f"{number} of {len(hints)}: {text}{more}")


def selfcheck(name: str, answer: object = None) -> None:
    """Find out at once whether you have understood. Nothing is recorded or graded."""
    known, name = public_checks().get("selfchecks", {}), meant_name(name, {})
    if name not in known:
        tell(card("STOPPED", choose_from("self-check", name, list(known))))
        return
    asked = known[name]
    given = read_choice(answer, asked["choices"]) if asked["choices"] else _read_number(answer)
    if given is None:
        wanted = choices_text(asked["choices"]) if asked["choices"] else "a number"
        tell(card("WAITING", f"Give {wanted} as your answer, and run the cell. It is not graded."))
    elif _matches(given, asked["key"], asked):
        tell_markdown("RIGHT", asked["why"])
    else:
        replies = (text for wrong, text in asked["replies"] if _matches(given, wrong, asked))
        tell_markdown("NOT YET", next(replies, "Think again, and try another answer."))


def _read_number(answer: object) -> float | None:
    try:
        number = as_numbers(float(answer) if isinstance(answer, str) else answer)
    except ValueError:
        return None
    return float(number.item()) if number is not None and number.size == 1 else None


def _matches(given: str | float, wanted: Any, asked: dict[str, Any]) -> bool:
    if isinstance(given, str):
        return bool(given == wanted)
    # The slack lets in an answer that is, in decimals, exactly at the edge.
    return bool(abs(given - wanted) <= asked["within"] * (1 + 1e-9) + 1e-12 * abs(wanted))
