"""The hand-in list: what is done, what is not, and what the kernel can't vouch for."""

import sys
from typing import Any

from heldout.kit.answers import Starter, is_answered, split_cells
from heldout.kit.checks import Checker, names_reached
from heldout.kit.display import card, checklist, paragraph, shell, tell
from heldout.kit.saved import Saved, find_saved, ran_once_in_order, stale_names
from heldout.kit.support import public_checks

_START_AFRESH = "Save, restart the kernel and run all cells."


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
    notes = [f"This list read {saved.origin}."] if saved else []
    if checker.printed:
        notes.append(f"Your functions printed {checker.printed:,} lines, which are left out here.")
    notes.append("Hidden cases and a person's marking remain.")
    warned = [card("CAUTION", text) for text in mismatches + doubts]
    blocks = [*warned, checklist(rows), paragraph(" ".join(notes))]
    tell(card(word, f"{done} of {len(rows)} are done.", blocks))


def _written_rows(saved: Saved | None) -> list[tuple[str, str, str]]:
    if "starter" not in public_checks():
        return [("UNKNOWN", "Written answers", "checks.json is too old to list them")]
    starter = Starter(**public_checks()["starter"])
    if not saved:
        return [("UNKNOWN", title, "look at it yourself") for _, title in starter.titles]
    passages, rows = split_cells(saved.cells, starter), []
    for name, title in starter.titles:
        if is_answered(passages, name):
            rows.append(("WRITTEN", title, ""))
        elif any(passage.answer == name for passage in passages):
            rows.append(("BLANK", title, "nothing is saved under its prompt"))
        else:
            rows.append(("UNKNOWN", title, "its prompt is gone; put this title above your answer"))
    return rows


def _mismatches(names: list[str], namespace: dict[str, Any], saved: Saved | None) -> list[str]:
    """Where the results above come from code that would not be handed in."""
    if not saved or not shell():
        return []
    gone, changed = stale_names(names_reached(names, namespace), saved)
    problems = {
        "The kernel still has {}, but no cell of the saved notebook does.": gone,
        "The saved notebook's version of {} is not the one that was last run.": changed,
    }
    advice = f"Only the saved notebook is graded. {_START_AFRESH}"
    return [
        f"{text.format(', '.join(map(repr, found)))} {advice}"
        for text, found in problems.items()
        if found
    ]


def _doubts(saved: Saved | None) -> list[str]:
    if not saved:
        return [
            "This list can't tell which file is your notebook, so it can't see your written "
            f"answers, or whether the kernel matches the file. {_START_AFRESH}"
        ]
    if not shell():
        return ["Outside Jupyter, this list can't tell whether it ran the saved notebook's code."]
    if not ran_once_in_order(saved):
        return [
            "The kernel has not run exactly the saved cells, once each and in order, so this list "
            f"can't be sure that the file works by itself. {_START_AFRESH}"
        ]
    return []
