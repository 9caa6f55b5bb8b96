"""Ranking pairs of work by what they share, weighted by how few others share it.

For each part of the work, such as one task's code, two students' pieces get a likeness from 0 to 1.
The evidence of copying grows with the likeness, and with how few of the class are as similar to
either piece. A pair's score is the sum of the evidence over its parts.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from heldout.errors import UserError
from heldout.insight.pieces import Kind, Piece, WorkPart
from heldout.progress import with_progress

MAX_ENTRIES = 12_000  # memory grows with the square of this
MIN_SCORE = 2.0

_LEVELS = 20  # likeness is rounded down to this many steps above 0
_ROWS = 256  # rows of the likeness matrix that are computed at a time
_ODDS = 8  # how much more often a copy matches in a part than differs
_EXPLAINED = 0.8  # the share of the wrong outputs' evidence that equally alike code explains
_SAME_FILE = 1000.0  # the score for handing in identical files
_LARGE_GROUP = 10  # past this many with one file, each is paired only with the first


class _Scale(NamedTuple):
    """How the likeness of one kind of piece is turned into evidence."""

    least: float  # likeness that counts for nothing
    most: float  # likeness that counts in full
    power: float  # of the curve between them
    size: int  # features that a piece needs to count in full
    weight: float


_SCALES: dict[Kind, _Scale] = {
    "code": _Scale(0.3, 1.0, 1.5, 12, 1.0),
    "program": _Scale(0.7, 1.0, 1.0, 3, 1.0),
    "outputs": _Scale(0.0, 1.0, 1.0, 1, 1.0),
    "names": _Scale(0.5, 1.0, 1.0, 10, 0.5),
    "comments": _Scale(0.4, 0.9, 1.0, 20, 1.0),
    # Unlike small functions, paragraphs don't coincide.
    "written": _Scale(0.15, 0.7, 1.0, 40, 5.0),
    "picture": _Scale(0.0, 0.5, 1.0, 1, 2.0),
}


@dataclass
class Entry:
    """One student's or team's work, or the reference."""

    key: str  # names it among those compared
    students: list[str]
    pieces: dict[WorkPart, Piece]
    origin: Literal["class", "earlier", "reference"] = "class"
    term: str = ""  # the folder of an earlier one
    attempt: int = 0
    file: str = ""  # a digest of the graded file
    partners: set[str] = field(default_factory=set)  # students whose work may rightly be the same


@dataclass
class Reason:
    """One part in which a pair is alike, with what it adds to the pair's score."""

    kind: Kind | Literal["file"]
    part: str
    likeness: float
    others: int  # how many more are at least as like one of the two
    score: float


@dataclass
class SimilarPair:
    """Two entries that are alike, with the reasons."""

    first: Entry  # always of the class
    second: Entry
    reasons: list[Reason]  # the strongest first

    @property
    def score(self) -> float:
        return sum(reason.score for reason in self.reasons)


def similar_pairs(entries: Sequence[Entry], most: int) -> list[SimilarPair]:
    """Return up to `most` pairs, the most alike first. The class must come first in `entries`."""
    if len(entries) > MAX_ENTRIES:
        raise UserError(f"at most {MAX_ENTRIES:,} submissions can be compared at once")
    parts = dict.fromkeys(part for entry in entries for part in entry.pieces)
    comparisons = {part: _Comparison(part, entries) for part in parts}
    ours = sum(entry.origin == "class" for entry in entries)
    scores = np.zeros((ours, len(entries)), np.float32)
    for (kind, name), comparison in with_progress(comparisons.items(), len(parts), "Comparing"):
        if kind != "outputs" or ("code", name) not in comparisons:
            scores += (evidence := comparison.evidence(ours))
        if kind == "code" and ("outputs", name) in comparisons:
            scores += _beyond_code(comparisons["outputs", name].evidence(ours), evidence)
    files = _same_files(entries)
    for group in files.values():
        members = [n for n in group if n < ours]
        scores[np.ix_(members, group)] += _SAME_FILE
        if len(group) > _LARGE_GROUP:
            scores[np.ix_(members[1:], members)] = 0
    _leave_out_partners(scores, entries[:ours])
    firsts, seconds = _best(scores, most)
    pairs = [SimilarPair(entries[a], entries[b], []) for a, b in zip(firsts, seconds)]
    for comparison in comparisons.values():
        for position, reason in comparison.reasons(firsts, seconds):
            pairs[position].reasons.append(reason)
    for pair in pairs:
        code = {reason.part: reason.score for reason in pair.reasons if reason.kind == "code"}
        for reason in (reason for reason in pair.reasons if reason.kind == "outputs"):
            reason.score = float(_beyond_code(reason.score, code.get(reason.part, 0)))
        if pair.first.file and pair.first.file == pair.second.file:
            pair.reasons.append(Reason("file", "", 1, len(files[pair.first.file]) - 2, _SAME_FILE))
        pair.reasons.sort(key=lambda reason: -reason.score)
    return sorted(pairs, key=lambda pair: -pair.score)


def _beyond_code(outputs: np.ndarray | float, code: np.ndarray | float) -> np.ndarray:
    """Return the evidence of equal outputs, less what alike code explains of it."""
    return np.asarray(outputs - _EXPLAINED * np.minimum(outputs, code))


def _same_files(entries: Sequence[Entry]) -> dict[str, list[int]]:
    """Return the positions of the entries that have identical files, by the file's digest."""
    files = defaultdict(list)
    for number, entry in enumerate(entries):
        files[entry.file].append(number)
    return {file: group for file, group in files.items() if file and len(group) > 1}


def _leave_out_partners(scores: np.ndarray, entries: Sequence[Entry]) -> None:
    """Zero the scores of partners, of each entry with itself, and of each pair's mirror image."""
    places = {student: n for n, entry in enumerate(entries) for student in entry.students}
    for number, entry in enumerate(entries):
        for other in (places[student] for student in entry.partners if student in places):
            scores[number, other] = scores[other, number] = 0
        scores[number, : number + 1] = 0  # each pair once


def _best(scores: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of up to `most` highest scores that reach MIN_SCORE."""
    flat, least = scores.ravel(), MIN_SCORE
    if most < flat.size:
        least = max(least, np.partition(flat, -most)[-most])
    found = np.flatnonzero(flat >= least)
    found = found[np.argsort(-flat[found], kind="stable")[:most]]
    return found // scores.shape[1], found % scores.shape[1]


class _Comparison:
    """The comparison of one part across everyone's work.

    A form is a distinct piece, so equal pieces are compared once. Form 0 is having no piece.
    """

    def __init__(self, part: WorkPart, entries: Sequence[Entry]) -> None:
        self._part, self._scale = part, _SCALES[part[0]]
        forms = {b"": 0}
        pieces = (entry.pieces.get(part) for entry in entries)
        keys = (piece.features.tobytes() if piece else b"" for piece in pieces)
        self._forms = np.array([forms.setdefault(key, len(forms)) for key in keys])
        self._holders = np.bincount(self._forms, minlength=len(forms))
        self._sizes = np.array([len(key) // 8 for key in forms])
        self._weigh_features(np.frombuffer(b"".join(forms), np.int64))
        # For each form and level: how many other entries are at least that like it.
        self._near = np.zeros((len(forms), _LEVELS + 1))
        # However many have the model answer's words, nobody has them by chance.
        is_reference = np.array([entry.origin == "reference" for entry in entries])
        self._is_model = is_reference & (part[0] == "written")

    def _weigh_features(self, features: np.ndarray) -> None:
        """Weight features by their rarity, in whole numbers so that sums agree in any order."""
        rows = np.repeat(np.arange(len(self._sizes)), self._sizes)
        distinct, columns = np.unique(features, return_inverse=True)
        holders = np.bincount(columns, self._holders[rows])
        weights = np.rint(4 * np.log2(1 + len(self._forms) / holders))[columns]
        shape = len(self._sizes), len(distinct)
        self._weighted = csr_array((weights, (rows, columns)), shape)
        self._present = csr_array((np.ones_like(weights), (rows, columns)), shape)
        self._norms = np.sqrt(np.maximum(self._weighted.sum(axis=1), 1))

    def _levels(self, shared: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Return the weighted cosine of pairs of forms, as a level from 0 to _LEVELS."""
        cosines = shared / self._norms[firsts] / self._norms[seconds]
        return np.asarray(cosines * _LEVELS + 1e-9, np.uint8)

    def _evidence_for(self, forms: np.ndarray, levels: np.ndarray, near: np.ndarray) -> np.ndarray:
        """Return the evidence that a likeness gives, when `near` other entries are as alike."""
        least, most, power, size, weight = self._scale
        strength = np.clip((levels / _LEVELS - least) / (most - least), 0, 1) ** power
        # Those with no such piece count as unlike only where that is the usual thing.
        everyone = len(self._forms) - self._holders[0] * (self._part[0] in ("code", "written"))
        # What half of the class has counts for nothing, unless it is prose.
        unlike = everyone - near - (near - 1) * (self._part[0] != "written")
        rarity = np.log2(1 + _ODDS * np.maximum(unlike, 0) / np.maximum(near, 1))
        return np.asarray(weight * np.minimum(self._sizes[forms] / size, 1) * strength * rarity)

    def evidence(self, ours: int) -> np.ndarray:
        """Return a matrix of the evidence between the first `ours` entries and every entry.

        Each entry of a pair gives its own figure, and the lesser counts.
        """
        forms, steps = np.arange(len(self._sizes)), np.arange(_LEVELS + 1)
        evidence = np.empty((len(forms), len(forms)), np.float32)
        transposed = self._present.T.tocsr()
        for start in range(0, len(forms), _ROWS):
            rows = forms[start : start + _ROWS]
            shared = (self._weighted[start : start + _ROWS] @ transposed).toarray()
            levels = self._levels(shared, rows[:, None], forms)
            at = np.array([np.bincount(row, self._holders, len(steps)) for row in levels])
            self._near[rows] = at[:, ::-1].cumsum(axis=1)[:, ::-1] - 1
            worth = self._evidence_for(rows[:, None], steps, self._near[rows]).astype(np.float32)
            evidence[rows] = [of_row.take(row) for of_row, row in zip(worth, levels)]
        evidence = np.minimum(evidence, evidence.T)
        scores = evidence.take(self._forms[:ours], axis=0).take(self._forms, axis=1)
        for model in np.flatnonzero(self._is_model):
            scores[:, model] = self._between(np.arange(ours), np.full(ours, model))[2]
        return scores

    def _between(self, firsts: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return each pair's level of likeness, how many entries are as alike, and its evidence."""
        a, b = self._forms[firsts], self._forms[seconds]
        levels = self._levels(self._weighted[a].multiply(self._present[b]).sum(axis=1), a, b)
        near = np.maximum(self._near[a, levels], self._near[b, levels])
        sides = [
            self._evidence_for(
                f, levels, np.where(self._is_model[seconds], 1, self._near[f, levels])
            )
            for f in (a, b)
        ]
        return levels, near, np.minimum(*sides)

    def reasons(self, firsts: np.ndarray, seconds: np.ndarray) -> Iterator[tuple[int, Reason]]:
        """Yield the position and Reason of each pair that has evidence. Call `evidence` first."""
        levels, near, evidence = self._between(firsts, seconds)
        for n in np.flatnonzero(evidence):
            likeness, others = int(levels[n]) / _LEVELS, int(near[n]) - 1
            yield int(n), Reason(*self._part, likeness, others, float(evidence[n]))
