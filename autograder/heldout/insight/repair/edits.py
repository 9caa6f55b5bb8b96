"""Every single edit of a function that is worth trying, the likeliest first."""

import ast
import heapq
import itertools
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from heldout.insight.repair.bench import has_arrays
from heldout.insight.repair.deletions import without_block
from heldout.insight.repair.differences import align, match_lines, size_of
from heldout.insight.repair.donor_pieces import (
    DonorPieces,
    Scope,
    least_secret,
    most_secret,
    token_pairs,
)
from heldout.insight.repair.donors import Solution, with_student_names
from heldout.insight.repair.lines import (
    EXITS,
    WORD,
    Lines,
    block_end,
    bound_by,
    function_indexes,
    header_indexes,
    is_header,
    line_tree,
    names_in,
    renamed,
    shifted,
    tokens_in,
    top_blocks,
    variables,
    without_empty_blocks,
)
from heldout.insight.repair.model import Origin
from heldout.insight.repair.price import removal_price
from heldout.insight.repair.rewrites import rewrites, with_other_defaults
from heldout.values.case import Case

_DECLARATIONS = ("def ", "class ", "@", "import ", "from ")
_CLAUSES = ("elif ", "else:", "except", "finally:")
_FURTHEST_MOVE = 8


class Edit(NamedTuple):
    """A replacement of the lines from `start` up to `stop` by `lines`."""

    penalty: float  # how unlikely it is
    cost: float  # about how many parts it changes
    start: int
    stop: int
    lines: Lines
    origin: Origin = "none"

    def applied(self, to: Lines) -> Lines:
        """Return the lines `to` with this edit made."""
        return to[: self.start] + self.lines + to[self.stop :]


class Editor:
    """A generator of edits for one student's function and for the versions made from it.

    The rewrites of each line are cached, since later versions share most of their lines.
    """

    def __init__(self, student: Solution, donors: Sequence[Solution], example: Case) -> None:
        self.edits_made = 0  # how many rewrites have been generated, as a measure of work
        self._student, self._donors = student, donors
        given = list(example.call.arguments.values())
        has_reals = any(isinstance(v, (float, np.ndarray)) for v in (example.expected, *given))
        self._kinds = has_arrays(example), has_reals
        self._matrices = [
            n for n, v in zip(student.parameters, given) if getattr(v, "ndim", 0) == 2
        ]
        kinds = {
            name: {fingerprint % 2 for fingerprint in fingerprints}
            for name, fingerprints in student.values.items()
        }
        self._scalars = frozenset(name for name in kinds if kinds[name] == {0})
        self._collections = frozenset(name for name in kinds if kinds[name] == {1})
        self._stocks: dict[str, DonorPieces] = {}
        for block in top_blocks(student.lines):
            self._scope(block)
        # The pairs of adjacent tokens in right solutions, and those in the student's version.
        self.usual_pairs = {pair for stock in self._stocks.values() for pair in stock.pairs}
        self._own_pairs = {pair for _, code in student.lines for pair in token_pairs(code)}
        self._rewrite_origins: dict[tuple[Scope, str], dict[tuple[str, ...], Origin]] = {}
        self._rewritten: dict[tuple[Scope, str], list[tuple[float, float, str, Origin]]] = {}

    def _scope(self, block: Lines) -> Scope:
        """Return the variables of one top-level block, with the pieces that it may borrow.

        A helper has variables of its own, so the donors are renamed afresh for each function.
        """
        name = next(iter(function_indexes(block)), "")
        if name not in self._stocks:
            own = replace(self._student, lines=block)
            helpers = [
                other for other in function_indexes(self._student.lines) if other != own.task
            ]
            donors = [with_student_names(own, donor) for donor in self._donors if name]
            self._stocks[name] = DonorPieces(own, donors, helpers)
        names = tuple(variables(block)[:16])
        matrices = tuple(name for name in self._matrices if name in names)[:2]
        return Scope(
            names, self._scalars, self._collections, matrices, *self._kinds, self._stocks[name]
        )

    def edits(self, lines: Lines, penalties: Mapping[int, float]) -> Iterator[Edit]:
        """Return the edits of `lines`, the likeliest first. Most are built only when they are due.

        Only a line that ran can change the outcome. `penalties` has the indexes of those lines,
        each with how unlikely it is to be at fault.
        """
        sources: list[Iterable[Edit]] = [_missing_imports(lines)]
        heads = header_indexes(lines)
        for start in (index for index, (depth, _) in enumerate(lines) if depth == 0):
            stop, is_function = block_end(lines, start), is_header(lines[start][1])
            scope = self._scope(lines[start:stop])
            indexes = [
                index
                for index in range(start, stop)
                # An `else:` is never seen to run, though the line under it is.
                if index + (lines[index][1] == "else:") in penalties or not is_function
            ]
            for index in indexes:
                sources += self._edits_at(lines, index, scope, penalties.get(index, 0))
            for index in range(start + 1, stop):
                # A line that did not run may be in the wrong block, so it may move too.
                if index in indexes or (heads[index] in indexes and heads[index] > start):
                    sources.append(_lazily(0.8, _moves(lines, index)))
            if is_function and indexes:
                insertions = self._insertions(lines, sorted({start, *indexes}), scope)
                sources += (
                    _lazily(1.3, insertions),
                    _lazily(1.3, _renamings(lines, start, stop)),
                )
                sources.append(_forgotten_updates(lines, start, stop))
        return heapq.merge(*sources, key=lambda edit: edit.penalty)

    def origin(self, old: Lines, new: Lines) -> Origin:
        """Return the least secret origin that could supply all that `new` adds to `old`.

        It does not matter where the search actually took the code from.
        """
        scopes = [scope for block in top_blocks(old) for scope in [self._scope(block)] * len(block)]
        origins: list[Origin] = ["none"]
        scope = scopes[0]
        for i, j in align(old, new)[1]:
            scope = scope if i is None else scopes[i]
            if j is not None and (i is None or old[i][1] != new[j][1]):
                code = new[j][1]
                own = [*(text for _, text in old), *dict(_common_statements(scope)), "else:"]
                whole = "none" if code in own else scope.stock.lines.get(code, "classmate")
                steps = whole if i is None else self._rewrite_origin(old[i][1], code, scope)
                origins.append(least_secret(whole, steps))
        return most_secret(*origins)

    def _rewrite_origin(self, old: str, new: str, scope: Scope) -> Origin:
        """Return the least secret origin whose rewrites turn line `old` into `new`.

        They may do so at once or step by step. If none does, the answer is "classmate", to be safe.
        """
        if (scope, old) not in self._rewrite_origins:
            found = self._rewrite_origins[scope, old] = {}
            for *_, text, origin in self._rewrites(old, scope):
                key = tuple(tokens_in(text))
                found[key] = least_secret(origin, found.get(key, origin))
        known, match = self._rewrite_origins[scope, old], match_lines(old, new)
        texts = [new, *(match.apply([step]) for step in match.steps())]
        whole, *steps = (known.get(tuple(tokens_in(text)), "classmate") for text in texts)
        return least_secret(whole, most_secret("none", *steps))

    def _edits_at(
        self, lines: Lines, index: int, scope: Scope, penalty: float
    ) -> list[Iterable[Edit]]:
        """Return a sorted stream for each kind of edit of one line, with `penalty` added."""
        depth, code = lines[index]
        if code.startswith(_DECLARATIONS):
            heads = with_other_defaults(code, scope) if code.startswith("def ") else ()
            return [(Edit(1.5, 1, index, index + 1, ((depth, head),)) for head in heads)]

        def rewritten() -> Iterator[Edit]:
            yield Edit(penalty, math.inf, 0, 0, ())
            for own, cost, text, origin in self._rewrites(code, scope):
                yield Edit(penalty + own, cost, index, index + 1, ((depth, text),), origin)

        def repeated() -> Iterator[Edit]:
            yield from _repeated_rewrites(
                lines, index, self._rewrites(code, scope)[:300], penalty + 0.8
            )

        others = [
            _lazily(penalty + 0.5, _removals(lines, index)),
            _lazily(penalty + 1.3, repeated()),
        ]
        return [rewritten(), *(others if depth else ())]

    def _rewrites(self, code: str, scope: Scope) -> list[tuple[float, float, str, Origin]]:
        """Return a line's rewrites as `(penalty, cost, text, origin)`, the likeliest first."""
        if (scope, code) not in self._rewritten:
            guesses = list(rewrites(code, scope))
            if is_header(code):
                guesses += [(head, 2.5, origin) for head, origin in scope.stock.heads.items()]
            else:
                blocks = scope.stock.blocks.items()
                guesses += [(block[0][1], 2.5, origin) for block, origin in blocks if not block[1:]]
            found: dict[str, tuple[float, float, str, Origin]] = {}
            old = token_pairs(code)
            for text, penalty, origin in guesses:
                cost, surprise = self._cost_and_penalty(old, token_pairs(text))
                best, *_, source = found.get(text, (math.inf, origin))
                found[text] = (
                    min(best, penalty + surprise),
                    cost,
                    text,
                    least_secret(source, origin),
                )
            self.edits_made += len(guesses)
            self._rewritten[scope, code] = sorted(found.values())
        return self._rewritten[scope, code]

    def _cost_and_penalty(
        self, old: set[tuple[str, str]], new: set[tuple[str, str]]
    ) -> tuple[float, float]:
        """Return an edit's cost and extra penalty, given its token pairs before and after.

        The penalty is lower if the edit makes the code read like right solutions.
        """
        added, removed, known = new - old, old - new, self.usual_pairs
        usual = added & known
        surprise = 0.35 * len(added - known) + 0.12 * len(usual) + 0.15 * len(removed & known)
        surprise -= min(0.8, 0.3 * len(usual - self._own_pairs))
        return max(len(added) - 1, 0.4 * len(removed), 1), surprise

    def _insertions(self, lines: Lines, indexes: list[int], scope: Scope) -> Iterator[Edit]:
        """Yield the edits that insert a common or borrowed statement near the lines at `indexes`.

        It goes after a line, or at the start or past the end of a header's block. A line may also
        be put under a borrowed header.
        """
        blocks: list[tuple[Lines, float, Origin]] = [
            (((0, code),), penalty, "none") for code, penalty in _common_statements(scope)
        ]
        for block, origin in scope.stock.blocks.items():
            new = {pair for _, code in block for pair in token_pairs(code)}
            blocks.append((block, 1.8 + self._cost_and_penalty(set(), new)[1], origin))
        weighed = [(b, penalty, sum(size_of(code) for _, code in b), o) for b, penalty, o in blocks]
        spots = {(p + 1, lines[p][0] + 1) for p in indexes if is_header(lines[p][1])}
        for index in indexes:
            if lines[index][0] and not lines[index][1].startswith(EXITS):
                spots.add((block_end(lines, index), lines[index][0]))
        for spot, depth in sorted(spots):
            below, following = lines[spot] if spot < len(lines) else (0, "")
            if below == depth and following.startswith(_CLAUSES):
                continue
            for block, penalty, cost, origin in weighed:
                # Nothing can follow an exit in its block.
                if below < depth or not block[0][1].startswith(EXITS):
                    yield Edit(
                        penalty + 0.2 * depth, cost, spot, spot, shifted(block, depth), origin
                    )
        for index in indexes[1:]:
            depth, code = lines[index]
            if not code.startswith(_CLAUSES + _DECLARATIONS):
                stop = block_end(lines, index)
                for head, origin in scope.stock.heads.items():
                    if not head.startswith(_CLAUSES):
                        inside = ((depth, head), *shifted(lines[index:stop], 1))
                        yield Edit(3.5, size_of(head), index, stop, inside, origin)


def _lazily(penalty: float, edits: Iterator[Edit]) -> Iterator[Edit]:
    """Yield a placeholder with `penalty`, and only then build `edits` and yield them in order.

    The placeholder is too costly to be tried. It lets `heapq.merge` put off the building.
    """
    yield Edit(penalty, math.inf, 0, 0, ())
    yield from sorted(edits, key=lambda edit: edit.penalty)


def _common_statements(scope: Scope) -> Iterator[tuple[str, float]]:
    """Yield the statements that students often leave out, in the scope's names, with penalties."""
    yield from [("break", 1.5), ("continue", 3), ("return 0", 2), ("return False", 2.5)]
    for name, other in itertools.permutations(scope.names[-6:], 2):  # a forgotten update
        if (name in scope.collections) == (other in scope.collections):
            yield f"{name} = {other}", 2.6
    for name in scope.names:
        yield from [(f"return {name}", 0.7), (f"{name} = 0", 2.5), (f"{name} = []", 2.5)]
        if name not in scope.collections:
            yield from [(f"{name} += 1", 2), (f"{name} -= 1", 2.5)]
        if name not in scope.scalars:
            copied = f"np.array({name}, dtype=float)" if scope.has_arrays else f"list({name})"
            yield from [(f"{name} = {name}.copy()", 2), (f"{name} = {copied}", 2.2)]
            yield from [(f"return len({name})", 2), (f"{name}.reverse()", 3)]


def _forgotten_updates(lines: Lines, start: int, stop: int) -> Iterator[Edit]:
    """Yield the edits that add an assignment such as `previous = current` at the end of a loop.

    A variable that is set before a loop and only read in it may be meant to follow another.
    """
    for index in range(start + 1, stop):
        if lines[index][1].startswith(("for ", "while ")):
            end = block_end(lines, index)
            inner = variables(lines[index:end])
            read = {name for _, code in lines[index:end] for name in names_in(code)}
            for name in variables(lines[start + 1 : index]):
                for other in inner if name in read and name not in inner else ():
                    yield Edit(1, 3, end, end, ((lines[index][0] + 1, f"{name} = {other}"),))


def _removals(lines: Lines, index: int) -> Iterator[Edit]:
    """Yield the edits that remove a statement with its block, or only the block's header."""
    (depth, code), stop = lines[index], block_end(lines, index)
    cost = sum(removal_price(text) for _, text in lines[index:stop])
    yield Edit(0.5 + cost / 10, cost, 0, len(lines), without_block(lines, index))
    if is_header(code):
        body = shifted(lines[index + 1 : stop], -1)
        yield Edit(1.2, removal_price(code), index, stop, body)
        for out in range(1, depth) if code == "else:" else ():  # what comes after the loop
            yield Edit(0.8, 2, index, stop, shifted(body, -out))


def _moves(lines: Lines, index: int) -> Iterator[Edit]:
    """Yield the edits that indent, dedent or move a statement, or repeat an assignment elsewhere.

    A statement goes in or out of a block either alone or with those after it.
    """
    (depth, code), stop = lines[index], block_end(lines, index)
    last = block_end(lines, header_indexes(lines)[index])
    for end in {stop, last}:
        for by in (1, 2, *range(-1, -depth, -1)):
            moved = without_empty_blocks(
                lines[:index] + shifted(lines[index:end], by) + lines[end:]
            )
            yield Edit(0.3 * abs(by), 1, 0, len(lines), moved)
    if code.startswith(("if ", "elif ")) and stop < len(lines) and lines[stop][0] == depth:
        yield from _swapped_branches(lines, index, stop)
    if code.startswith(_CLAUSES):
        return
    while stop < len(lines) and lines[stop][0] == depth and lines[stop][1].startswith(_CLAUSES):
        stop = block_end(lines, stop)
    block, rest = lines[index:stop], lines[:index] + lines[stop:]
    cost = sum(removal_price(text) for _, text in block)
    for spot in range(max(1, index - _FURTHEST_MOVE), min(len(rest), index + _FURTHEST_MOVE) + 1):
        deepest = rest[spot - 1][0] + is_header(rest[spot - 1][1])
        below = rest[spot][0] if spot < len(rest) else 0
        for new in range(max(below, 1), deepest + 1) if spot != index else ():
            moved = without_empty_blocks(rest[:spot] + shifted(block, new - depth) + rest[spot:])
            yield Edit(1 + abs(spot - index) / 5, cost, 0, len(lines), moved)
            if len(block) == 1 and isinstance(line_tree(code).node, ast.Assign):  # to set it again
                at = spot if spot < index else spot + 1
                yield Edit(1.5 if new > depth else 3, size_of(code), at, at, ((new, code),))


def _swapped_branches(lines: Lines, index: int, second: int) -> Iterator[Edit]:
    """Yield the edit that swaps a branch with the `elif` at index `second`, if that is one."""
    (depth, code), stop = lines[index], block_end(lines, second)
    if lines[second][1].startswith("elif "):
        word, test = code.split(" ", 1)
        first = (depth, word + lines[second][1][4:]), *lines[second + 1 : stop]
        then = (depth, f"elif {test}"), *lines[index + 1 : second]
        yield Edit(0.8, 3, index, stop, first + then)


def _repeated_rewrites(
    lines: Lines, index: int, rewritten: list[tuple[float, float, str, Origin]], penalty: float
) -> Iterator[Edit]:
    """Yield each rewrite of one line applied wherever else it fits, as a slip is often repeated."""
    old, whole = lines[index][1], "\n".join(code for _, code in lines)
    spans = [(part.start, part.end) for part in line_tree(old).walk() if part.children]
    spans += [(a.start(), b.end()) for a, b in itertools.pairwise(WORD.finditer(old))]
    for text, (start, end) in {old[a:b]: (a, b) for a, b in spans if b - a < len(old)}.items():
        first = r"(?<![\w.])" * text[0].isalnum()
        if whole.count(text) < 2:
            continue
        pattern = re.compile(first + re.escape(text) + r"(?!\w)")
        count, before, after = len(pattern.findall(whole)), old[:start], old[end:]
        for own, cost, new, origin in rewritten if count > 1 else ():
            if new.startswith(before) and new.endswith(after):
                middle = new[len(before) : len(new) - len(after)].replace("\\", r"\\")
                changed = tuple((depth, pattern.sub(middle, code)) for depth, code in lines)
                yield Edit(penalty + own, cost * count, 0, len(lines), changed, origin)


def _renamings(lines: Lines, start: int, stop: int) -> Iterator[Edit]:
    """Yield the edits that replace or swap a name throughout a function.

    They also rename a variable that hides a function, as `sum = sum(a)` does.
    """
    body = lines[start + 1 : stop]
    own = variables(lines[start:stop])
    used = [name for _, code in body for name in names_in(code)]
    values = {p.text for _, code in body for p in line_tree(code).walk() if p.text.isidentifier()}
    for name in (name for name in dict.fromkeys(used) if name in values and used.count(name) > 1):
        for other in own[:12]:
            for names in ({name: other}, {name: other, other: name}):
                changed = tuple((depth, renamed(code, names)) for depth, code in body)
                yield Edit(3 if name in own else 1.5, used.count(name), start + 1, stop, changed)
        if name in own and any(re.search(rf"(?<![\w.]){name}\(", code) for _, code in body):
            variable = re.compile(rf"(?<![\w.]){name}\b(?!\()")
            changed = tuple((d, variable.sub(f"{name}_", code)) for d, code in lines[start:stop])
            yield Edit(0, used.count(name), start, stop, changed)


def _missing_imports(lines: Lines) -> Iterator[Edit]:
    """Yield an edit that imports each standard module, or numpy, that is used but not imported."""
    bound = {name for _, code in lines for name in bound_by(code)}
    bound |= {
        word for _, code in lines if code.startswith(_DECLARATIONS) for word in tokens_in(code)
    }
    owners = {name for _, code in lines for name in re.findall(r"(?<![\w.])(\w+)\.", code)}
    for name in sorted(owners & {"numpy", *sys.stdlib_module_names} - bound - {"math"}):
        yield Edit(0, 1, 0, 0, ((0, f"import {name}"),))
