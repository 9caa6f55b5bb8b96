"""Answers as people type them, with a Chinese input method too."""

import random

import numpy as np
import pytest

from heldout.values.choice import read_choice, read_number

BRACKETS = ["", "", "()", "（）", "[]", "【】", "“”", "‘’", "「」", "''", '""']
SPACES = ["", "", " ", "\u3000", "\u00a0", "\n"]


def full_width(text):
    return "".join(chr(ord(character) + 0xFEE0) for character in text)


def dressed(rng, text):
    text = rng.choice([str.lower, str.upper])(rng.choice([text, full_width(text)]))
    brackets = rng.choice(BRACKETS)
    opening = rng.choice(["", "", "选", "我选", "选择", "选项", "答案：", "答案是", "答："])
    ending = rng.choice(["", "", "。", ".", "．", "，", "！", "选项"])
    return rng.choice(SPACES).join([opening, brackets[:1], text, brackets[1:], ending])


def test_one_letter_is_read_however_it_is_dressed_and_two_never_are():
    rng = random.Random(0)
    for _ in range(2000):
        letter, other = rng.sample("abcd", 2)
        typed = dressed(rng, letter)
        assert read_choice(typed, "abcd") == read_choice([typed], "abcd") == letter, typed
        assert read_choice(typed, "abcd".replace(letter, "")) is None, typed
        both = typed + rng.choice(["", "、", "或", "/", " or "]) + dressed(rng, other)
        assert read_choice(both, "abcd") is None, both


@pytest.mark.parametrize("typed", ["", "（）", "不选 b", "b 不对", "b？", "not b", "2", 2, b"b"])
def test_what_may_mean_something_else_is_no_letter(typed):
    assert read_choice(typed, "abcd") is None


def test_a_number_is_read_in_full_width_too():
    rng = random.Random(0)
    for _ in range(2000):
        text = f"{rng.uniform(-9, 9) * 10 ** rng.randint(-7, 7):.3g}"
        spellings = {"-": "-－−", ".": ".．。"}
        typed = "".join(rng.choice(spellings.get(c, c + full_width(c))) for c in text)
        brackets = rng.choice(["", "（）", "“”"])
        typed = rng.choice(SPACES) + brackets[:1] + typed + brackets[1:] + rng.choice(["", "。"])
        assert read_number(typed) == float(text), typed
    assert read_number(np.array([0.5])) == 0.5


@pytest.mark.parametrize("typed", ["", "。", "10²", "1，5", "1,000", "1 2", "１－２", None, [1, 2]])
def test_what_may_mean_something_else_is_no_number(typed):
    assert read_number(typed) is None
