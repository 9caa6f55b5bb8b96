from hypothesis import example, given
from hypothesis import strategies as st

from heldout.text import decoded


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
@example("x='é'")
@example("# coding: gbk\nθ=1 # 作业")
def test_valid_utf_8_is_always_read_as_utf_8(text):
    assert decoded(text.encode()) == decoded(text.encode("utf-8-sig")) == text
