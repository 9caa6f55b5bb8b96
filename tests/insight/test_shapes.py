"""What a disguise can't change, and what a real difference does."""

import ast
import random

import pytest

from builders.disguises import disguise
from heldout.insight.pieces import code_pieces, shared_spans, written_piece
from tests.support import ASSIGNMENTS, frozen, right_answers

PLAIN = """
def f(xs, limit):
    total = 0
    seen = []
    for x in xs:
        if x > limit:
            total += np.exp(x) * 2
        else:
            seen.append(x)
    return total, [y + 1 for y in seen]
"""


def piece(source, task="f", tasks=("f",)):
    return code_pieces([source], tasks)["code", task]


@pytest.mark.parametrize(
    "old, new",
    [
        ("total", "合计"),
        ("y + 1 for y in", "1 + x for x in"),
        ("    total = 0\n    seen = []", "    seen = []  # so far\n    total: int = 0"),
        ("x > limit", "limit < x"),
        ("total += np.exp(x) * 2", "total = 2 * exp(x) + total"),
        ("np.exp", "numpy.exp"),
        ("if x > limit", "big = x > limit\n        if big"),
        ("    return", "    n = len(xs)\n    n += 1\n    print(n)\n    return"),
        (
            "    return",
            "    log = []\n    for x in xs:\n        log.append(x)\n        break\n    return",
        ),
        ("    return", "    if 1 > 2:\n        return None\n    total = total\n    return"),
        ("    return", "    def unused():\n        return 1\n    if True:\n        return"),
        ("seen]\n", "seen]\n    total = 5\n    raise NotImplementedError\n"),
        ("def f", "%matplotlib inline\ndef unused(): return 1\ndef f"),
        ("    total = 0", '    """Words."""\n    total = 0'),
    ],
)
def test_a_disguise_changes_nothing(old, new):
    assert old in PLAIN
    assert piece(PLAIN.replace(old, new)).features == piece(PLAIN).features


@pytest.mark.parametrize(
    "old, new",
    [("x > limit", "x < limit"), ("* 2", "* 3"), ("exp", "log"), ("(xs, limit)", "(limit, xs)")]
    + [("seen.append(x)", "seen.append(x); break"), ("seen.append(x)", "seen.append(limit)")],
)
def test_a_change_of_meaning_shows(old, new):
    ours, theirs = set(piece(PLAIN).features), set(piece(PLAIN.replace(old, new)).features)
    assert ours != theirs and len(ours & theirs) > len(ours) / 4


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_every_reference_function_keeps_its_shape_in_disguise(assignment):
    rng, tasks = random.Random(0), tuple(frozen(assignment).tasks)
    for task in tasks:
        source = right_answers(assignment)[task]
        hidden = disguise(source, tasks, rng)
        assert ast.dump(ast.parse(hidden)) != ast.dump(ast.parse(source))
        assert piece(hidden, task, tasks).features == piece(source, task, tasks).features, hidden


def test_code_moved_into_a_helper_is_still_there():
    moved = PLAIN.replace("def f", "def inner") + "f = lambda a, b: inner(a, b)"
    assert set(piece(PLAIN).features) < set(piece(moved).features)


@pytest.mark.parametrize(
    "body",
    [
        "return " + " + ".join(["x"] * 900),
        "return 0x" + "f" * 9000,
        "return x +* 1 and some more words",
        "return {**x}, f'{x!r:>{x}}', (y := x), x[::2, ...], [], lambda *a, k=1: k, 1 < x < 2",
        "match x:\n        case [a, *b]: (a, *b), c = x; del x[0], c; yield a",
    ],
    ids=["deep", "huge number", "not Python", "rare expressions", "rare statements"],
)
def test_odd_code_is_compared_too(body):
    assert piece(f"def f(x):\n    {body}").features


def test_shared_lines_and_words_are_marked():
    padded = piece(PLAIN.replace("    return", "    unused = 1\n    return"))
    unmarked = [text.strip() for text, on in shared_spans("code", padded, piece(PLAIN)) if not on]
    assert unmarked == ["def f(xs, limit):", "else:", "unused = 1"]
    ours = written_piece("我认为区间最多打散两个点。So THE bound, is loose here", ())
    theirs = written_piece("区间最\u200b多打散，Ｔhe bound is loose", ())
    spans = shared_spans("written", ours, theirs)
    assert [text for text, on in spans if on] == ["区间最多打散", "THE bound, is loose"]
    assert "".join(text for text, _ in spans) == ours.text
