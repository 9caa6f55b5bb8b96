"""`stored/` is a model-written student's result in format 1. Never regenerate it."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from heldout.errors import UserError
from heldout.gradebook.store import Store

STORED = Path(__file__).with_name("stored")


def test_a_result_in_format_1_opens_whole():
    (result,) = Store(STORED).results()
    stored = json.loads(Store(STORED).path("s04").read_bytes())
    assert stored["format"] == 1 and any(g["diff"] for t in stored["tasks"] for g in t["groups"])
    assert msgspec.json.decode(json.dumps(stored), type=type(result)) == result


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    store = Store(tmp_path)
    store.path("s04").parent.mkdir()
    store.path("s04").write_text('{"format": 2}')
    with pytest.raises(UserError, match="newer heldout"), store.writing("hw3_learning_theory"):
        pass
    assert store.path("s04").read_text() == '{"format": 2}'


def test_another_assignment_does_not_overwrite_a_folder(tmp_path):
    store = Store(shutil.copytree(STORED, tmp_path / "out"))
    with pytest.raises(UserError, match="holds hw3"), store.writing("hw4_regularization"):
        pass
