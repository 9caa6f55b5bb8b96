"""Reducing how a function fails to a signature, a label and a number, for each case.

Two programs with one misunderstanding leave the same signatures however they are written.
Signatures can be shipped to students, because neither code nor answers can be read from them.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from heldout.values.case import Verdict
from heldout.values.compare import Mismatch, as_numbers, describe_type
from heldout.values.diff import show

Signature = tuple[str, float]

# The number sums logarithms of errors, so this is roughly a relative difference.
RESOLUTION = 2e-3

# Among a known mistake's signatures, this matches whatever happens on the case.
ANY_SIGNATURE: Signature = ("*", 0.0)


@dataclass(frozen=True)
class KnownMistake:
    """A mistake that the author foresaw, with its hint and its signature on each case."""

    name: str
    hint: str
    marks: list[Signature]  # its signatures, under the name that stored tables use


def case_signature(verdict: Verdict) -> Signature:
    """Return a label and a number that sum up how a case failed. The label is "" if it passed."""
    outcome = verdict.outcome
    if outcome.kind == "raised":
        return f"raised {outcome.cause}", 0.0
    if outcome.kind != "returned":
        return outcome.kind, 0.0
    parts = [_mismatch_signature(mismatch) for mismatch in verdict.mismatches]
    number = sum(i * number for i, (_, number) in enumerate(parts, 1))
    paths = [_digest(mismatch.path) for mismatch in verdict.mismatches if mismatch.path]
    return " ".join([*(label for label, _ in parts), *paths]), round(float(number), 6)


def _mismatch_signature(mismatch: Mismatch) -> Signature:
    """Return the signature of one mismatch, by the method that suits its kind."""
    if mismatch.symptom:
        return f"symptom {mismatch.symptom}", 0.0
    if mismatch.wrong is not None:
        with np.errstate(all="ignore"):
            errors = np.where(mismatch.wrong, mismatch.got.astype(float) - mismatch.expected, 0.0)
        return _numbers_signature("value", errors)
    if mismatch.kind == "shape":
        # Rounding noise around zero would otherwise dominate the logarithms.
        got = np.where(np.abs(mismatch.got.astype(float)) < 1e-7, 0.0, mismatch.got)
        return _numbers_signature(f"shape {got.shape}", got)
    if mismatch.kind in ("content", "judged"):
        # Numbers are rounded to four digits, since the last ones differ between machines.
        text = re.sub(r"\d+\.\d+", lambda m: f"{float(m[0]):.4g}", show(mismatch.got))
        return f"{mismatch.kind} {_digest(text)}", 0.0
    if mismatch.kind == "set":
        return "set " + _digest(sorted(map(repr, mismatch.got))), 0.0
    if mismatch.kind == "value":
        return _exact_signature(mismatch.expected, mismatch.got)
    numbers = as_numbers(mismatch.got)
    return f"type {describe_type(mismatch.got) if numbers is None else numbers.shape}", 0.0


def _exact_signature(expected: int | str, got: int | float | str) -> Signature:
    """Return the signature of a wrong integer or string, which is compared exactly."""
    if isinstance(got, str) or isinstance(expected, str):
        return "value " + _digest(got), 0.0
    try:
        return _numbers_signature("value", np.array(float(got - expected)))
    except OverflowError:
        return "value huge", 0.0


def _numbers_signature(label: str, numbers: np.ndarray) -> Signature:
    """Return `label` with a digest of the numbers' signs, and a weighted sum of their logs."""
    flat = numbers.ravel()
    finite = np.isfinite(flat)
    signs = np.where(finite, np.sign(np.where(finite, flat, 0.0)), 2).astype(np.int8)
    sizes = np.log(np.abs(flat[finite & (flat != 0)]))
    weights = 1.3 + 0.3 * np.sin(np.arange(1, sizes.size + 1))
    return f"{label} {_digest(signs.tobytes())}", float(weights @ sizes)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def same_signatures(ours: Sequence[Signature], theirs: Sequence[Signature]) -> bool:
    """Return whether the signatures agree on every case. `theirs` may hold ANY_SIGNATURE."""
    return len(ours) == len(theirs) and all(
        (b, y) == ANY_SIGNATURE or (a == b and abs(x - y) <= RESOLUTION)
        for (a, x), (b, y) in zip(ours, theirs)
    )


def recognise_mistake(
    signatures: Sequence[Signature], known: Iterable[KnownMistake]
) -> KnownMistake | None:
    """Return the known mistake that leaves these signatures, or None unless exactly one does.

    If a judge named a symptom, the first symptom alone is compared.
    """
    labels = [label for label, _ in signatures]
    # Passing says nothing, and any typo can raise on every case.
    if not any(labels) or all(label.startswith("raised") for label in labels):
        return None
    if symptom := _first_symptom(signatures):
        matches = {m.name: m for m in known if _first_symptom(m.marks) == symptom}
    else:
        matches = {m.name: m for m in known if same_signatures(signatures, m.marks)}
    return matches.popitem()[1] if len(matches) == 1 else None


def _first_symptom(signatures: Sequence[Signature]) -> str:
    """Return the first label that is a symptom named by a judge, or ""."""
    return next((label for label, _ in signatures if label.startswith("symptom ")), "")


def signatures_digest(signatures: Sequence[Signature]) -> str:
    """Return a short digest that is the same for functions that fail in the same way."""
    return _digest([(label, round(number / RESOLUTION)) for label, number in signatures])
