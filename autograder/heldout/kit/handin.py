"""The hand-in list: which items are done, and whether the saved notebook matches the kernel."""

import re
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from heldout.kit.answers import (
    Passage,
    Starter,
    has_content,
    is_answered,
    passages_under,
    split_cells,
)
from heldout.kit.checks import Checker, names_reached
from heldout.kit.display import card, checklist, ipython_shell, paragraph, show_block
from heldout.kit.saved import SavedNotebook, find_saved, ran_once_in_order, stale_names
from heldout.kit.support import public_checks
from heldout.messages import joined, plural, say, sentences

_START_AFRESH = say("Save, restart the kernel and run all cells.")
# The address of a picture, or of a link to a file. `$E[f](x)$` is neither.
_ADDRESS = re.compile(
    r"""(?:!\[[^\]\n]{0,300}\]\(\s*<?|<img\s[^>]{0,300}?src=["']?)([^)>"'\n]{1,300})"""
    r"|\]\((?!https?:|mailto:)([^)\n]{1,300}\.[A-Za-z]{2,4})\)"
)
_ONLY_A_LINK = re.compile(r"\s*(?:\[[^\]\n]*\]\(|<)?https?://\S+\s*")


def summary() -> None:
    """List what is done and what is not, before you hand in."""
    namespace = sys._getframe(1).f_globals
    checker, saved = Checker(namespace), find_saved(namespace)
    states = {name: checker.status(name) for name in [*checker.tasks, *checker.questions]}
    rows = [(status.word, name, status.remark) for name, status in states.items()]
    rows += _written_rows(saved)
    words = [word for word, _, _ in rows]
    done = sum(word in ("PASSED", "RECORDED", "WRITTEN") for word in words)
    mismatches = _stale_kernel_warnings(list(states), namespace, saved)
    doubts = [] if mismatches else _uncertainty_warnings(saved)
    unsure = words.count("UNKNOWN") + words.count("CAUTION")
    if mismatches or done + unsure < len(rows):
        word = "NOT READY"
    else:
        word = "CAUTION" if doubts or unsure else "READY"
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
    show_block(card(word, say("{done} of {total} are done.", done=done, total=len(rows)), blocks))


def _written_rows(saved: SavedNotebook | None) -> list[tuple[str, str, str]]:
    """Return a verdict, a title and a remark for each written answer."""
    if "starter" not in public_checks():
        return [("UNKNOWN", say("Written answers"), say("checks.json is too old to list them"))]
    starter = Starter(**public_checks()["starter"], frames=public_checks().get("frames", ()))
    if not saved:
        return [("UNKNOWN", title, say("look at it yourself")) for _, title in starter.titles]
    passages = split_cells(saved.cells, starter)
    rows: list[tuple[str, str, str]] = []
    for name, title in starter.titles:
        under = passages_under(passages, name)
        if links := list(_outside_links(under, saved)):
            advice = say(
                "the marker can't see {names} in this notebook; paste it into the cell as PNG or "
                "JPEG, or hand the file in too",
                names=joined(links[:3]),
            )
            rows.append(("CAUTION", title, advice))
        elif is_answered(under):
            rows.append(("WRITTEN", title, ""))
        elif any(map(has_content, under)):
            advice = say("the marker would get only code; replace the placeholder with your answer")
            rows.append(("BLANK", title, advice))
        elif under:
            rows.append(("BLANK", title, say("nothing is saved under its prompt")))
        else:
            advice = say("its prompt is gone; put this title above your answer")
            rows.append(("UNKNOWN", title, advice))
    return rows


def _outside_links(under: list[Passage], saved: SavedNotebook) -> Iterator[str]:
    """Yield the addresses of an answer's pictures and files that the notebook does not hold."""
    prose = [passage for passage in under if passage.own and passage.kind == "markdown"]
    for passage in prose:
        pasted = {f"attachment:{name}" for name in saved.pictures[passage.cell]}
        for picture, file in _ADDRESS.findall(passage.text):
            address = (picture or file).strip()
            if not address.startswith("data:image/") and pasted.isdisjoint(
                [address, unquote(address)]
            ):
                yield address
    if len(prose) == 1 and _ONLY_A_LINK.fullmatch(prose[0].text):
        yield prose[0].text.strip()


def _stale_kernel_warnings(
    names: list[str], namespace: dict[str, Any], saved: SavedNotebook | None
) -> list[str]:
    """Return warnings if `names` depend on code in the kernel that the saved notebook lacks."""
    if not saved or not ipython_shell():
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


def _uncertainty_warnings(saved: SavedNotebook | None) -> list[str]:
    """Return a warning if the list can't be sure that the saved notebook works by itself."""
    if not saved:
        doubt = say(
            "This list can't tell which file is your notebook, so it can't see your written "
            "answers, or whether the kernel matches the file."
        )
    elif not ipython_shell():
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
