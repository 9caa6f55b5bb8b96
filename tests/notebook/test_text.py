import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from heldout.text import decoded


@settings(max_examples=500)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
@example("x='é'")
@example("# coding: gbk\nθ=1 # 作业")
@example("$a~{bc~}$ +AGE-")
@example("\x1b$B\x1b[31m é")
def test_valid_utf_8_is_always_read_as_utf_8(text):
    assert decoded(text.encode()) == decoded(text.encode("utf-8-sig")) == text


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-32"])
def test_a_comment_after_a_large_picture_is_read(encoding):
    text = "iVBORw0K" * 40_000 + "\n# 计算误差的上界\n"
    assert decoded(text.encode(encoding)) == text
