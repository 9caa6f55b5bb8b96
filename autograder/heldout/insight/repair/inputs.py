"""Making new inputs by varying a task's own, for tasks whose cases are a fixed list.

Nobody has said which inputs the task allows. So each new one comes with its oddities: the traits
that no given input has, such as a repeated entry. `material.py` allows an oddity only if right
solutions agree on the inputs that have it.
"""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

Arguments = dict[str, Any]

# If every given input is in order, or has arguments of one length, that is no accident.
_NEVER_BROKEN = ("is not ascending", "is not descending", "differ in length")


def derived_inputs(
    given: Sequence[Arguments], count: int, seed: str
) -> list[tuple[Arguments, frozenset[str]]]:
    """Return up to `count` distinct variations of the `given` inputs, each with its oddities."""
    usual = {trait for arguments in given for trait in _traits(arguments)}
    mutator = _Mutator(given, usual, random.Random(seed))
    seen, found = set(map(repr, given)), []
    for _ in range(4 * count if given else 0):
        arguments = mutator.varied()
        oddities = frozenset(_traits(arguments)) - usual
        is_broken = any(oddity.endswith(_NEVER_BROKEN) for oddity in oddities)
        if not is_broken and (text := repr(arguments)) not in seen:
            seen.add(text)
            found.append((arguments, oddities))
            if len(found) == count:
                break
    return found


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (list, tuple))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _entries(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield `value` and every value nested in it, each with its path, such as `points[][0]`.

    The items of a list or dictionary share one path, and each field of a record has its own.
    """
    yield path, value
    if _is_sequence(value):
        for index, item in enumerate(value):
            yield from _entries(item, _item_path(value, path, index))
    elif isinstance(value, dict):
        for item in value.values():
            yield from _entries(item, f"{path}[]")


def _is_record(value: Any, path: str) -> bool:
    """Return whether `value` is a tuple of distinct fields: a nested one, or one of mixed types."""
    return isinstance(value, tuple) and (path.endswith("]") or len(set(map(type, value))) > 1)


def _item_path(sequence: Any, path: str, index: int) -> str:
    """Return the path of a sequence's item: `path[index]` in a record, and `path[]` otherwise."""
    return f"{path}[{index}]" if _is_record(sequence, path) else f"{path}[]"


def _traits(arguments: Arguments) -> Iterator[str]:
    """Yield the facts about an input that a task might rule out, such as "x is negative"."""
    plain = {n: v.tolist() if isinstance(v, np.ndarray) else v for n, v in arguments.items()}
    for name, argument in plain.items():
        for path, value in _entries(argument, name):
            if _is_number(value):
                yield f"{path} is {'negative' if value < 0 else 'positive' if value else 'zero'}"
            elif isinstance(value, str):
                yield from [] if value else [f"{path} is empty"]
            elif _is_sequence(value) and not _is_record(value, path):
                yield from _sequence_traits(value, path)
    for (a, first), (b, second) in itertools.permutations(plain.items(), 2):
        if _is_sequence(first) and _is_sequence(second) and len(first) != len(second):
            yield f"{a} and {b} differ in length"
        elif _is_number(first) and _is_number(second) and first >= second:
            yield f"{a} is {'above' if first > second else 'equal to'} {b}"
        elif _is_sequence(second) and not _is_sequence(first):
            if type(first) is int and first >= len(second):
                yield f"{a} is {'above' if first > len(second) else 'equal to'} the length of {b}"
            if all(repr(first) != repr(value) for _, value in _entries(second, b)):
                yield f"{a} is not in {b}"


def _sequence_traits(items: Sequence[Any], path: str) -> Iterator[str]:
    """Yield the traits of a sequence and its columns: empty, ragged, repeating or out of order."""
    if not items:
        yield f"{path} is empty"
    columns = {path: items}
    if all(map(_is_sequence, items)):
        columns |= {f"{path} column {n}": column for n, column in enumerate(zip(*items))}
        if len(set(map(len, items))) > 1:
            yield f"the rows of {path} differ in length"
    for name, column in columns.items():
        if len(set(map(repr, column))) < len(column):
            yield f"{name} has repeats"
        if all(map(_is_number, column)) or all(isinstance(item, str) for item in column):
            if any(a > b for a, b in itertools.pairwise(column)):
                yield f"{name} is not ascending"
            if any(a < b for a, b in itertools.pairwise(column)):
                yield f"{name} is not descending"


class _Mutator:
    """A maker of random inputs that resemble the `given` ones, whose traits are `usual`."""

    def __init__(self, given: Sequence[Arguments], usual: set[str], rng: random.Random) -> None:
        self._given, self._usual, self._rng = given, usual, rng
        self._seen: dict[str, list[Any]] = defaultdict(list)  # the given values at each path
        for name, argument in (item for arguments in given for item in arguments.items()):
            for path, value in _entries(argument, name):
                self._seen[path].append(value)

    def varied(self) -> Arguments:
        """Return one of the given inputs with most of its arguments changed at random."""
        rng = self._rng
        arguments = dict(rng.choice(self._given))
        # Sequences come first, so that a lone value can be one of their new entries.
        for name in sorted(arguments, key=lambda name: not _is_sequence(arguments[name])):
            if rng.random() < 0.85:
                others = [v for n in arguments if n != name for _, v in _entries(arguments[n], n)]
                arguments[name] = self._vary(arguments[name], name, others)
        return arguments

    def _vary(self, value: Any, path: str, others: Sequence[Any] = ()) -> Any:
        """Return a random value like those seen at `path`, or like the `others` in this input."""
        rng = self._rng
        if isinstance(value, np.ndarray):
            return self._vary_array(value)
        if isinstance(value, dict):
            return {k: self._vary(v, f"{path}[]") for k, v in value.items() if rng.random() < 0.9}
        if _is_record(value, path):
            return tuple(self._vary(item, f"{path}[{n}]") for n, item in enumerate(value))
        if _is_sequence(value):
            return type(value)(self._vary_sequence(list(value), path))
        alike = [seen for seen in self._seen[path] if type(seen) is type(value)] or [value]
        nearby = [other for other in others if type(other) is type(value)]
        if isinstance(value, str):  # use only strings that have been seen at a path with it
            related = [
                values for values in self._seen.values() if value in map(_string_or_none, values)
            ]
            nearby = [
                text
                for text in nearby
                if any(text in map(_string_or_none, values) for values in related)
            ]
        if nearby and rng.random() < 0.5:
            value = rng.choice(nearby)
            return value + rng.choice([-1, 0, 0, 1]) if type(value) is int else value
        if type(value) is int and rng.random() < 0.6:
            near = rng.choice(alike) + rng.randint(-2, 2)
            return rng.choice([near, near, rng.randint(min(alike), max(alike) + 3)])
        if type(value) is float:
            return rng.uniform(min(alike), max(alike))
        return rng.choice(alike)

    def _vary_sequence(self, items: list[Any], path: str) -> list[Any]:
        """Return the items redrawn or edited at random, and sorted if the given ones always are."""
        rng, item_path = self._rng, f"{path}[]"
        seen_items = self._seen[item_path]
        if not seen_items:
            return items
        if rng.random() < 0.5:
            longest = max(len(seen) for seen in self._seen[path] if _is_sequence(seen))
            length = rng.choice([len(items), rng.randint(0, 4), rng.randint(2, longest + 3)])
            items = [self._vary(rng.choice(seen_items), item_path) for _ in range(length)]
        for _ in range(rng.randint(0, 3)):
            item = rng.choice(items) if items and rng.random() < 0.3 else None
            item = self._vary(rng.choice(seen_items), item_path) if item is None else item
            index = rng.randint(0, len(items))
            items[index : index + rng.randint(0, 1)] = [item][: rng.randint(0, 3)]
        if all(map(_is_number, items)) or all(isinstance(item, str) for item in items):
            for order, reverse in (("ascending", False), ("descending", True)):
                if f"{path} is not {order}" not in self._usual:
                    return sorted(items, reverse=reverse)
        return items

    def _vary_array(self, array: np.ndarray) -> np.ndarray:
        """Return an array shuffled, or with its items scaled at random within its range.

        Its shape stays, since other arguments may have to fit it.
        """
        rng = np.random.RandomState(self._rng.getrandbits(32))
        if array.dtype.kind != "f" or not array.size or rng.rand() < 0.3:
            return rng.permutation(array) if array.ndim else array
        scaled = array * rng.uniform(0.7, 1.3, array.shape)
        return np.asarray(np.clip(scaled, array.min(), array.max()), array.dtype)


def _string_or_none(value: Any) -> str | None:
    """Return `value` if it is a string, and otherwise None."""
    return value if isinstance(value, str) else None
