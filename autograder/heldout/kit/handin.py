"""The hand-in list: what is done, what is not, and what the kernel can't vouch for."""

import sys
from typing import Any

from heldout.kit.answers import Starter, is_answered, split_cells
from heldout.kit.checks import Checker, names_reached
from heldout.kit.display import card, checklist, paragraph, shell, tell
from heldout.kit.saved import Saved, find_saved, ran_once_in_order, stale_names
from heldout.kit.support import public_checks
from heldout.messages import joined, plural, say, sentences

_START_AFRESH = say("Save, restart the kernel and run all cells.")


def summary() -> None:
    """List what is done and what is not, before you hand in."""
    namespace = sys._getframe(1).f_globals
    checker, saved = Checker(namespace), find_saved(namespace)
    states = {name: checker.status(name) for name in [*checker.tasks, *checker.questions]}
    rows = [(status.word, name, status.remark) for name, status in states.items()]
    rows += _written_rows(saved)
    words = [word for word, _, _ in rows]
    done = sum(word in ("PASSED", "RECORDED", "WRITTEN") for word in words)
    mismatches = _mismatches(list(states), namespace, saved)
    doubts = [] if mismatches else _doubts(saved)
    if mismatches or done + words.count("UNKNOWN") < len(rows):
        word = "NOT READY"
    else:
        word = "CAUTION" if doubts or "UNKNOWN" in words else "READY"
    notes = [saved.origin] if saved else []
    if checker.printed:
        notes.append(
            plural(
                "Your functions printed {n:,} line, which is left out here.",
                "Your functions printed {n:,} lines, which are left out here.",
                checker.printed,
            )
        )
    notes.append(say("Hidden cases and a person's marking remain."))
    warned = [card("CAUTION", text) for text in mismatches + doubts]
    blocks = [*warned, checklist(rows), paragraph(sentences(notes))]
    tell(card(word, say("{done} of {total} are done.", done=done, total=len(rows)), blocks))


def _written_rows(saved: Saved | None) -> list[tuple[str, str, str]]:
    if "starter" not in public_checks():
        return [("UNKNOWN", say("Written answers"), say("checks.json is too old to list them"))]
    starter = Starter(**public_checks()["starter"], frames=public_checks().get("frames", ()))
    if not saved:
        return [("UNKNOWN", title, say("look at it yourself")) for _, title in starter.titles]
    passages = split_cells(saved.cells, starter)
    rows: list[tuple[str, str, str]] = []
    for name, title in starter.titles:
        if is_answered(passages, name):
            rows.append(("WRITTEN", title, ""))
        elif any(passage.answer == name for passage in passages):
            rows.append(("BLANK", title, say("nothing is saved under its prompt")))
        else:
            advice = say("its prompt is gone; put this title above your answer")
            rows.append(("UNKNOWN", title, advice))
    return rows


def _mismatches(names: list[str], namespace: dict[str, Any], saved: Saved | None) -> list[str]:
    """Where the results above come from code that would not be handed in."""
    if not saved or not shell():
        return []
    gone, changed = stale_names(names_reached(names, namespace), saved)
    problems = []
    if gone:
        problems.append(
            say(
                "The kernel still has {names}, but no cell of the saved notebook does.",
                names=joined(map(repr, gone)),
            )
        )
    if changed:
        problems.append(
            say(
                "The saved notebook's version of {names} is not the one that was last run.",
                names=joined(map(repr, changed)),
            )
        )
    graded = say("Only the saved notebook is graded.")
    return [sentences([problem, graded, _START_AFRESH]) for problem in problems]


def _doubts(saved: Saved | None) -> list[str]:
    """Why the list can't vouch for the file, if it can't."""
    if not saved:
        doubt = say(
            "This list can't tell which file is your notebook, so it can't see your written "
            "answers, or whether the kernel matches the file."
        )
    elif not shell():
        return [
            say("Outside Jupyter, this list can't tell whether it ran the saved notebook's code.")
        ]
    elif not ran_once_in_order(saved):
        doubt = say(
            "The kernel has not run exactly the saved cells, once each and in order, so this list "
            "can't be sure that the file works by itself."
        )
    else:
        return []
    return [sentences([doubt, _START_AFRESH])]
