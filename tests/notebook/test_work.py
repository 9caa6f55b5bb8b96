import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.errors import Unreadable
from heldout.notebook.program import parse_program
from heldout.notebook.work import read_work
from heldout.uploads import limits
from heldout.uploads.submission import read_submission
from tests.notebook.samples import (
    GOOD,
    KIT,
    OTHER,
    SOLVED,
    STARTER,
    WANTED,
    notebook,
    zipped,
)
from tests.support import write_files


def read(tmp_path, files):
    return read_work(read_submission([write_files(tmp_path, files)]), WANTED)


def code(work):
    return [cell.source for cell in work.cells if cell.kind == "code"]


@pytest.mark.parametrize(
    ("name", "data", "beside"),
    [
        ("作业三 (1).IPYNB.txt", GOOD, {}),
        ("noextension", b"\xef\xbb\xbf" + GOOD.replace(b"\\n", b"\\r\\n"), {}),
        ("a/b/mine.ipynb", GOOD, {"a/b/.ipynb_checkpoints/mine-checkpoint.ipynb": OTHER}),
        ("mine.ipynb", GOOD, {"hw3_theory.ipynb": notebook(STARTER, "long " * 99), **KIT}),
        ("mine.ipynb", GOOD, {"a.py": "\n".join(SOLVED), "z.ipynb": notebook(prose="")}),
        ("mine.ipynb", GOOD, {"a.md": "```python\n" + "\n".join(SOLVED) + "\n```"}),
        ("mine.ipynb", GOOD, {"Untitled.ipynb": notebook(["def bound(m): return 0"])}),
        ("mine.ipynb", GOOD, {"a.pdf": "%PDF-1.4", "b.ipynb": GOOD[:50], "c.png": b"\x89PNG"}),
        ("mine.ipynb", GOOD, {"hw2.ipynb": notebook(["def fit_ridge(): 0\ndef loocv(): 0"])}),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_work_is_found_by_content_in_a_folder_and_in_nested_zips(tmp_path, name, data, beside):
    files = {name: data, **beside}
    work = read(tmp_path / "folder", files)
    assert (work.file, code(work)) == (name, SOLVED)
    inner = zipped({**files, "__MACOSX/._mine.ipynb": OTHER, ".OTTER_LOG": b"\x80"})
    work = read(tmp_path / "zip", {"a.zip": zipped({"b.dat": inner})})
    assert (work.file, code(work)) == (f"a.zip/b.dat/{name}", SOLVED)


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [
        ("gbk", "计算误差的上界，乗以样本数量"),
        ("big5", "計算誤差的上界，許多功能都會成功"),
        ("shift_jis", "誤差の上界を計算して表示する機能"),
        ("cp1252", "la borne supérieure – très naïve"),
        ("utf-16", "计算误差"),
    ],
)
def test_legacy_encodings_keep_code_and_comments(tmp_path, encoding, comment):
    cells = [f"# {comment}\n{SOLVED[0]}", *SOLVED[1:]]
    assert code(read(tmp_path / "a", {"a.ipynb": notebook(cells, encoding=encoding)})) == cells
    script = "\n".join(cells)
    assert code(read(tmp_path / "b", {"a.py": script.encode(encoding)})) == [script]


@pytest.mark.parametrize(("encoding", "text"), [("gbk", "乗"), ("big5", "功"), ("shift_jis", "表")])
def test_a_trail_byte_equal_to_a_backslash_breaks_nothing(tmp_path, encoding, text):
    cells = [f"def bound(m):  # {text}\n    return '{text}'  # {text}"]
    work = read(tmp_path, {"a.ipynb": notebook(cells, text, encoding)})
    (statement,) = parse_program(work.cells).statements
    assert statement.node.end_lineno == 2


@pytest.mark.parametrize(
    "cells",
    [
        STARTER,
        SOLVED[2:3],
        ["  def tail(m):\n    return 1"],
        ["if 1:\n  def tail(m): 1"],
        ["def tail（m）："],
    ],
)
def test_a_starter_or_a_single_function_is_gradable(tmp_path, cells):
    assert code(read(tmp_path, {"a.ipynb": notebook(cells), **KIT})) == cells


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "holds no notebook"),
        (KIT, "holds no notebook"),
        ({"a.ipynb": ""}, "a.ipynb is empty"),
        ({"a.ipynb": GOOD[:200]}, "truncated"),
        ({"a.ipynb": GOOD[:200], "b.ipynb": notebook(STARTER)}, "truncated.*untouched starter"),
        ({"a.pdf": "%PDF-1.7", "b.ipynb": notebook(STARTER)}, "a PDF.*untouched starter"),
        ({"a.ipynb": "%PDF-1.7"}, "is a PDF"),
        ({"a.html": "<!DOCTYPE html>\ndef bound(m): 1"}, "HTML"),
        ({"a.rar": "Rar!"}, "other than zip or tar"),
        ({"a.ipynb": notebook(["def fit_ridge(): 0", "def loocv(): 0"])}, "work for hw2_ridge"),
        ({"a.ipynb": notebook(["# def bound(m): 1"])}, "defines none"),
        ({"a.ipynb": GOOD, "b.ipynb": OTHER}, r"two different notebooks.*a.ipynb, b.ipynb"),
        ({"a.zip": zipped({"a.ipynb": GOOD})[:-30]}, "truncated zip"),
        ({"a.zip": zipped({"a.ipynb": GOOD, "../x": ""})}, "leaves the archive"),
        ({"a.zip": zipped({"b": zipped({"c": zipped({"d": zipped({"e": GOOD})})})})}, "nested"),
        ({"a.zip": zipped({str(n): "" for n in range(2001)})}, "2,000 files"),
        ({"a.ipynb": '{"cells":' + "[" * 100_000}, "damaged"),
        ({"a.py": "def bound(): 1\n" * 40_000}, "500,000 characters"),
    ],
)
def test_what_cannot_be_graded_says_why(tmp_path, files, reason):
    with pytest.raises(Unreadable, match=reason):
        read(tmp_path, files)


def test_size_limits_count_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", 20_000)
    work = read(tmp_path / "a", {"a.zip": zipped({"a.ipynb": GOOD, "data": "0" * 99_999})})
    assert "data is over the limit" in work.notes[0]
    with pytest.raises(Unreadable, match="unpacked"):
        read(tmp_path / "b", {"a.zip": zipped(dict.fromkeys("abc", "0" * 9000))})


def test_links_are_not_followed_and_pipes_do_not_block(tmp_path):
    classmate = write_files(tmp_path / "s02", {"a.ipynb": GOOD})
    own = write_files(tmp_path / "s01", {})
    (own / "a.ipynb").symlink_to(classmate / "a.ipynb")
    (own / "b").symlink_to(classmate)
    os.mkfifo(own / "c.ipynb")
    with pytest.raises(Unreadable, match="symbolic link.*symbolic link.*not an ordinary file"):
        read_work(read_submission([own]), WANTED)


def outcome(path, data):
    """All that reading `data` gives, which must be storable as UTF-8."""
    path.write_bytes(data)
    try:
        work = read_work(read_submission([path]), WANTED)
        texts = [c.source for c in work.cells] + [
            p.message for p in parse_program(work.cells).problems
        ]
    except Unreadable as reason:
        texts = [str(reason)]
    return "".join(texts).encode()


@settings(max_examples=200)
@given(
    st.sampled_from([b"", GOOD, zipped({"d/a.ipynb": GOOD}), "\n# %%\n".join(SOLVED).encode()]),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 3), st.binary(max_size=4)), max_size=4),
)
def test_no_damage_crashes_the_reader(tmp_path_factory, data, edits):
    for place, length, new in edits:
        place %= len(data) + 1
        data = data[:place] + new + data[place + length :]
    result = outcome(tmp_path_factory.getbasetemp() / "damaged.ipynb", data)
    assert result and b"\0" not in result


SCALARS = st.sampled_from([None, 1, 1.5, "code", "def bound(): '\ud800\0'", "\udc80"])
KEYS = st.sampled_from(["source", "cell_type", "cells", "input"])


@settings(max_examples=80)
@given(st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(KEYS, v), max_leaves=6))
def test_no_json_in_a_cell_hides_the_other_cells(tmp_path_factory, value):
    data = json.dumps({"cells": [value, {"source": value}, {"source": SOLVED[1]}]}).encode()
    result = outcome(tmp_path_factory.getbasetemp() / "odd.ipynb", data)
    assert SOLVED[1].encode() in result and b"\0" not in result
