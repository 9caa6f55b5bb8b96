"""Finding the notebooks of an imported assignment in a submission, by what they contain.

Such an assignment is known by its features, each of the form "FILE/FEATURE": a digest of each of
the starter's cells, and "=NAME" for each name that the answers define.
"""

import hashlib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from heldout.errors import Unreadable
from heldout.kit.answers import paragraph_digest
from heldout.kit.layout import notebook_label
from heldout.messages import say
from heldout.notebook.cells import with_pictures
from heldout.notebook.documents import OtherFormat, UngradableExport, read_document
from heldout.notebook.model import Cell, OtherFile, Work
from heldout.text import join_first_few, listed_reasons
from heldout.uploads.submission import Submission, files_of
from heldout.uploads.wanted import WantedWork

_DEFINITION = re.compile(r"(?m)^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))")


@dataclass(frozen=True)
class _Candidate:
    """A submitted file that was begun from one of the starter's notebooks."""

    label: str
    data: bytes
    cells: tuple[Cell, ...]
    is_notebook: bool
    is_changed: bool


def features_of(starter: Iterable[str], answers: Iterable[str]) -> set[str]:
    """Return the features of a notebook, from the text of its cells and the code that answers."""
    names = (a or b for code in answers for a, b in _DEFINITION.findall(code))
    return {paragraph_digest(text) for text in starter if text.strip()} | {f"={n}" for n in names}


def wants_imported_assignment(wanted: WantedWork) -> bool:
    """Return whether the wanted assignment was imported from nbgrader or Otter."""
    return any("/" in feature for feature in wanted.functions[wanted.assignment])


def read_imported_work(submission: Submission, wanted: WantedWork) -> Work:
    """Return the cells of all the assignment's notebooks in a submission, as one Work.

    Raises Unreadable if none is found, or if the work may be in a file that can't be read.
    """
    starters = {name: _by_file(features) for name, features in wanted.functions.items()}
    found: dict[str, list[_Candidate]] = {file: [] for file in starters[wanted.assignment]}
    files, problems, unrelated = list(files_of(submission)), list[str](), list[str]()
    cells_of: dict[str, tuple[Cell, ...]] = {}
    has_damage = False
    for label, data in files:
        try:
            if isinstance(data, Unreadable):
                raise data
            document = read_document(data, label)
        except Unreadable as error:
            may_hold_work = isinstance(error, UngradableExport) or not isinstance(
                error, OtherFormat
            )
            has_damage |= may_hold_work and label.endswith(".ipynb")
            (problems if may_hold_work else unrelated).append(error.reason)
            continue
        if not (document.is_notebook or label.lower().endswith(".py")):
            continue
        cells = cells_of[label] = document.cells
        texts = [cell.source for cell in cells]
        own = features_of(texts, (cell.source for cell in cells if cell.kind == "code"))
        owner, file = _closest_starter(own, starters, wanted.assignment, label)
        if owner == wanted.assignment:
            is_changed = not features_of(texts, ()) <= starters[owner][file]
            found[file].append(_Candidate(label, data, cells, document.is_notebook, is_changed))
        elif owner:
            reason = say(
                "{label} is work for {other}, not {assignment}",
                label=label,
                other=owner,
                assignment=wanted.assignment,
            )
            unrelated.insert(0, reason)
    notes: list[str] = []
    chosen = {file: _choose(file, each, notes) for file, each in found.items() if each}
    # The work may be in a file that can't be read, and then a zero would be the wrong grade.
    changed = sum(each.is_changed for each in chosen.values())
    if not chosen or (problems and not changed) or (has_damage and changed < len(found)):
        nothing = say(
            "no file was begun from {names}; hand in the filled-in notebook",
            names=join_first_few(sorted(found)),
        )
        raise Unreadable(listed_reasons(problems or unrelated) or nothing)
    notes += [say("{name} was not handed in.", name=file) for file in found if file not in chosen]
    readable = {label: data for label, data in files if isinstance(data, bytes)}
    cells = ()
    for file, each in chosen.items():
        title = Cell("markdown", f"# {file}", label=notebook_label(file))
        cells += (title,) * (len(found) > 1) + with_pictures(each.cells, each.label, readable)
    graded = [each.data for each in chosen.values()]
    others = (
        OtherFile(
            label, readable.get(label), with_pictures(cells_of.get(label, ()), label, readable)
        )
        for label, _ in files
        if readable.get(label) not in graded
    )
    name = ", ".join(each.label for each in chosen.values())
    return Work(
        name, hashlib.sha256(b"".join(graded)).hexdigest(), cells, (*notes,), (), (*others,)
    )


def _by_file(features: Collection[str]) -> dict[str, set[str]]:
    """Group features of the form "FILE/FEATURE" by their file."""
    files: dict[str, set[str]] = {}
    for file, _, feature in (each.rpartition("/") for each in sorted(features)):
        if file:
            files.setdefault(file, set()).add(feature)
    return files


def _closest_starter(
    own: set[str], starters: dict[str, dict[str, set[str]]], assignment: str, label: str
) -> tuple[str, str]:
    """Return the assignment and starter file that share most features with `own`, or ("", "").

    A starter must share a third of its cells, or half of the names that its answers define.
    """
    ranked = [((0, False, False), "", "")]
    for name, files in starters.items():
        for file, features in files.items():
            names = {feature for feature in features if feature[0] == "="}
            texts = features - names
            if 3 * len(own & texts) >= len(texts) or 2 * len(own & names) >= max(len(names), 1):
                rank = len(own & features), name == assignment, label.endswith(file)
                ranked.append((rank, name, file))
    return max(ranked)[1:]


def _choose(file: str, candidates: list[_Candidate], notes: list[str]) -> _Candidate:
    """Return the candidate to grade as the starter's `file`, and add a note on any left out.

    It prefers a changed file, then a notebook, then one with the starter's name. Raises Unreadable
    if equally good candidates have different code.
    """

    def rank(each: _Candidate) -> tuple[bool, bool, bool]:
        return each.is_changed, each.is_notebook, each.label.rpartition("/")[2] == file

    best = max(candidates, key=lambda each: (rank(each), sum(len(c.source) for c in each.cells)))
    rivals = [each for each in candidates if rank(each) == rank(best)]
    if len({tuple(c.source for c in each.cells if c.kind == "code") for each in rivals}) > 1:
        raise Unreadable(
            say(
                "{count} different notebooks fit this assignment ({names}); hand in only one",
                count=say("two") if len(rivals) == 2 else say("several"),
                names=join_first_few(sorted(each.label for each in rivals)),
            )
        )
    if others := [
        c.label for c in candidates if c.is_changed and c.is_notebook and c.data != best.data
    ]:
        notes.append(
            say(
                "Graded the code of {name}, not of {other}.",
                name=best.label,
                other=join_first_few(others),
            )
        )
    return best
