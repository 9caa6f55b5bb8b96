"""Making Python 3.10 to 3.13 look alike to student code, so that the grader's does not matter."""

import ctypes
import gc
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from types import ModuleType
from typing import Any

import numpy as np

from heldout.supported.rules import NEWER_KEYWORDS, missing_part


def _sumprod(first: Iterable[Any], second: Iterable[Any], /) -> Any:
    """Return the sum of the pairwise products, as `math.sumprod` does from Python 3.12."""
    products = [a * b for a, b in zip(first, second, strict=True)]
    exact = products and all(type(p) is float and math.isfinite(p) for p in products)
    return math.fsum(products) if exact else sum(products)


def _fma(x: float, y: float, z: float, /) -> float:
    """Return `x * y + z` with a single rounding, as `math.fma` does from Python 3.13."""
    finite = math.isfinite(x * y + z)
    return float(Fraction(float(x)) * Fraction(float(y)) + Fraction(z)) if finite else x * y + z


def _batched(items: Iterable[Any], n: int, *, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    """Yield tuples of `n` items, as `itertools.batched` does in Python 3.13."""
    if n < 1:
        raise ValueError("n must be at least one")
    rest = iter(items)
    while batch := tuple(itertools.islice(rest, n)):
        if strict and len(batch) < n:
            raise ValueError("batched(): incomplete batch")
        yield batch


# For a Python that does not have them yet.
_SUPPLIED: dict[str, dict[str, Any]] = {
    "math": {
        "cbrt": lambda x: float(np.cbrt(float(x))),
        "exp2": lambda x: math.pow(2, x),
        "fma": _fma,
        "sumprod": _sumprod,
    },
    "itertools": {"batched": _batched},
}


def portable_contents(module: ModuleType) -> dict[str, Any]:
    """Return a module's contents as they are on every supported version of Python."""
    names = _SUPPLIED.get(module.__name__, {}) | vars(module)
    even: dict[str, Any] = {}
    for name, value in names.items():
        dotted = f"{module.__name__}.{name}"
        if dotted in NEWER_KEYWORDS:
            even[name] = _refusing(value, NEWER_KEYWORDS[dotted])
        elif not missing_part(dotted):
            even[name] = value
    if "__all__" in even:
        even["__all__"] = [name for name in even["__all__"] if name in even]
    return even


def _refusing(function: Callable[..., Any], keyword: str) -> Callable[..., Any]:
    """Wrap `function` so that it rejects `keyword`, as an older Python does."""

    def older(*arguments: Any, **keywords: Any) -> Any:
        if keyword in keywords:
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {keyword!r}")
        return function(*arguments, **keywords)

    return older


def supply_is_integer() -> None:
    """Add `int.is_integer` before Python 3.12, since no check of the source could spot its use."""
    if not hasattr(int, "is_integer"):
        (methods,) = gc.get_referents(vars(int))  # the dict behind the read-only view
        methods["is_integer"] = lambda number: True
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(int))
