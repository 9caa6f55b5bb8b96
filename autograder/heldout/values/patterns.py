"""Noticing that wrong numbers are the right ones rescaled, shifted or rearranged."""

from collections.abc import Sequence

import numpy as np

from heldout.messages import say
from heldout.values.compare import Mismatch, Tolerance

# An entry is close within the first share of its own size plus the second of the largest entry's.
_NEAR = Tolerance(rtol=0.01, atol=0, scale=0.001)

NEAR_MISS = say(
    "The result is close, but not within the tolerance. Look for rounding, a small term that is "
    "wrong, or a loop that stops before it has converged."
)


def find_pattern(shown: Mismatch, others: Sequence[Mismatch]) -> str:
    """Return a sentence on how the numbers in `shown` relate to the right ones, or "".

    The `others` are the mismatches of other cases. A lone number needs them to show a constant
    offset or factor.
    """
    with np.errstate(all="ignore"):
        pattern = (
            _describe_rearranging(shown)
            or _describe_rescaling([shown, *others])
            or _describe_rescaling([shown])
        )
    return pattern or (NEAR_MISS if is_near_miss(shown) else "")


def is_near_miss(mismatch: Mismatch) -> bool:
    """Return whether numbers that are not compared exactly are all about right."""
    if mismatch.wrong is None:
        return False
    with np.errstate(all="ignore"):
        errors = np.abs(mismatch.got.astype(float) - mismatch.expected)
    return bool(np.all((errors <= _NEAR.allowed(mismatch.expected))[mismatch.wrong]))


def _arrays_close(a: np.ndarray, b: np.ndarray) -> bool:
    """Return whether two arrays have one shape, and are equal but for rounding."""
    size = np.abs(b[np.isfinite(b)]).max(initial=0.0)
    return a.shape == b.shape and bool(np.allclose(a, b, rtol=1e-5, atol=1e-12 * size))


def _describe_rearranging(mismatch: Mismatch) -> str:
    """Return a sentence if the result is the right one transposed, reshaped or reversed."""
    if not isinstance(mismatch.got, np.ndarray) or mismatch.kind not in ("shape", "value"):
        return ""
    got, expected = mismatch.got.astype(float), mismatch.expected.astype(float)
    if expected.ndim == 2 and _arrays_close(got.T, expected):
        return say("The result is the transpose of the expected one.")
    if got.shape != expected.shape and _arrays_close(got.ravel(), expected.ravel()):
        return say("The numbers are right, but their shape is not.")
    if got.ndim == 1 and got.size > 1 and _arrays_close(got[::-1], expected):
        return say("The entries are right, but in reverse order.")
    return ""


def _describe_rescaling(mismatches: Sequence[Mismatch]) -> str:
    """Return a sentence if the results are all off by their sign, one offset or one factor."""
    if any(m.kind != "value" or isinstance(m.expected, (str, bool)) for m in mismatches[:1]):
        return ""
    try:
        pairs = [
            np.array([np.ravel(m.got), np.ravel(m.expected)], dtype=float)
            for m in mismatches
            if m.kind == "value"
        ]
    except (OverflowError, ValueError):
        return ""
    got, expected = np.hstack(pairs)
    if not np.isfinite([got, expected]).all() or not expected.any():
        return ""
    # Each case is compared alone, or one huge answer would make all the others look alike.
    if all(_arrays_close(g, -e) for g, e in pairs):
        return say("The result has the wrong sign.")
    if len(set(expected[expected != 0].tolist())) < 2:
        return ""
    smallest, largest = np.argmin(np.abs(expected)), np.argmax(np.abs(expected))
    factor, offset = got[largest] / expected[largest], got[smallest] - expected[smallest]
    if offset and all(_arrays_close(g - e, np.full(e.shape, offset)) for g, e in pairs):
        return say("The result is off by a constant: {offset:+.6g}.", offset=offset)
    if factor and abs(factor - 1) > 1e-4 and all(_arrays_close(g, factor * e) for g, e in pairs):
        return say(
            "The result is off by a constant factor: {factor:.6g} times the expected one.",
            factor=factor,
        )
    return ""
