"""Describing pairs of similar work, in words and as JSON."""

import json

from heldout.insight.entries import Similarities
from heldout.insight.similar import Entry, Reason, SimilarPair
from heldout.text import how_many
from heldout.views.terminal import Block, table_block

CAUTION = "This is evidence for a person to weigh, not a finding. It changes no grade."

_SHOWN_REASONS = 3
# The words for each kind of reason: when the two are the same, and when they are only alike.
_WORDS = {
    "file": ("the same file, byte for byte", ""),
    "code": ("the same code", "similar code"),
    "program": ("the same code in every task", "the same code in most tasks"),
    "outputs": ("the same wrong outputs", ""),
    "written": ("the same words", "similar words"),
    "picture": ("the same picture", "a picture in common"),
    "names": ("the same names of variables", "similar names of variables"),
    "comments": ("the same comments", "similar comments"),
}


def likeness_text(reason: Reason) -> str:
    """Say what two submissions have in common, such as "similar code (80%)"."""
    same, alike = _WORDS[reason.kind]
    return same if reason.likeness == 1 else f"{alike} ({reason.likeness:.0%})"


def how_rare(reason: Reason) -> str:
    """Say how many others share what the two submissions have in common."""
    return f"shared with {how_many(reason.others, 'other')}" if reason.others else "only these two"


def pair_summary(pair: SimilarPair) -> str:
    """Return a pair's strongest reasons, on one line."""
    shown = pair.reasons[: 1 if pair.reasons[0].kind == "file" else _SHOWN_REASONS]
    words = [f"{r.part}{': ' * bool(r.part)}{likeness_text(r)}, {how_rare(r)}" for r in shown]
    rest = len(pair.reasons) - len(shown)
    return "; ".join(words + [f"{rest} more"] * bool(rest and pair.reasons[0].kind != "file"))


def _label(entry: Entry, students: list[str]) -> str:
    """Name one side of a pair, so that work from outside the class is not taken for this term's."""
    if entry.origin == "reference":
        return "(reference)"
    return " + ".join(students) + f" ({entry.term})" * (entry.origin == "earlier")


def pair_json_line(pair: SimilarPair) -> str:
    """Return a pair's students, score and reasons as one line of JSON."""
    sides = pair.first, pair.second
    line = {
        "students": [_label(side, side.students[:1]) for side in sides],
        "score": round(pair.score, 1),
        "with": pair.second.origin,
        "teammates": [side.students[1:] for side in sides],
        "attempts": [side.attempt or None for side in sides],
        "reasons": [vars(reason) | {"score": round(reason.score, 1)} for reason in pair.reasons],
    }
    return json.dumps(line)


def pair_blocks(findings: Similarities, most: int) -> list[Block]:
    """List the `most` pairs that are most alike, for the terminal."""
    rows = [
        [f"{pair.score:.0f}", *(_label(e, e.students) for e in (pair.first, pair.second))]
        + [pair_summary(pair)]
        for pair in findings.pairs[:most]
    ]
    among = how_many(findings.compared, "submission")
    if not rows:
        return [findings.notices, [f"No pair stands out among {among}."]]
    title = f"The {how_many(len(rows), 'pair')} most alike among {among}, with scores"
    advice = "'heldout serve' shows each pair side by side."
    return [findings.notices, table_block(title, rows), [CAUTION, advice]]
