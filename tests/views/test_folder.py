"""The files of a results folder are never stale, and a person's edits are never erased."""

import shutil
from pathlib import Path

import pytest

from heldout.views.index import MAX_EXAMPLES
from tests.support import Written, task
from tests.term import command, refusal, roster, work
from tests.views.samples import class_report, failed


@pytest.fixture
def folder(hw3):
    files = {"s01.ipynb": work("Words of one.", "one_sided_bound"), "s02.ipynb": work("Two.")}
    hw3.hand_in(
        "class",
        files | {"s03.ipynb": b"", "who.ipynb": work("Who?")},
        *roster("s01", "s02", "s03", "s04"),
    )
    return hw3


def test_only_the_files_of_changed_students_are_rewritten(folder):
    pages = sorted(folder.out.glob("report/students/*"))
    before = [page.stat().st_ino for page in pages]
    (folder.out / "report/students/notes.html").write_text("a TA's own file")
    folder.decide("adjust", "s02", "tweak", 1, reason="Half is shown.")
    folder.decide("drop", "s03")
    assert pages[0].stat().st_ino == before[0]
    assert "Half is shown." in pages[1].read_text()
    assert not pages[2].exists()
    assert (folder.out / "report/students/notes.html").exists()


@pytest.mark.parametrize("name", ["grades.csv", "results/s01.json", "feedback/s01.html"])
def test_an_edited_view_is_set_aside_with_a_message(folder, name):
    command("feedback", "out")
    path = folder.out / name
    original = path.read_bytes()
    for number in (1, 2):
        path.write_bytes(original + b"typed %d" % number)
        kept = (folder.out / "set-aside" / name).with_stem(f"{path.stem}-{number}")
        assert str(kept) in folder.grade("class")
        assert (path.read_bytes(), kept.read_bytes()) == (original, original + b"typed %d" % number)


def test_deleted_views_come_back(folder):
    folder.hand_in_file("s01.ipynb", work("Again."))
    before = folder.files()
    for name in ("results", "history", "report"):
        shutil.rmtree(folder.out / name)
    (folder.out / "grades.csv").unlink()
    folder.grade()
    assert folder.files() == before


def test_feedback_follows_a_changed_written_answer_with_no_code_run(folder, ran):
    command("feedback", "out")
    ran.clear()
    folder.hand_in_file("s02.ipynb", work("Better words."))
    assert "Better words." in folder.feedback()["s02"] and ran == []


def test_feedback_holds_no_key_hidden_case_or_classmate(folder):
    hidden_value = failed(Written("out"), "s01", "hoeffding_bound").groups[0].diff.expected
    keys = ["Rubric", "Model answer", "index.html", "one sided bound", "TA 1"]
    command("adjust", "out", "s01", "tweak", 1, "--reason", "Say why.", "--by", "TA 1")
    staff = (folder.out / "report/students/s01.html").read_text()
    assert [text for text in [hidden_value, *keys] if text not in staff] == []
    for options in (["--hidden"], []):
        assert command("feedback", "out", *options).endswith("out/feedback\n")
        page = folder.feedback()["s01"]
        assert (hidden_value in page) == bool(options)
        assert "Words of one." in page and "either side" in page and "Say why." in page
        assert not [text for text in [*keys, "s02"] if text in page]


def test_no_feedback_until_staff_have_settled_whose_work_it_is(folder):
    assert "s04 (missing), who (unmatched)" in command("feedback", "out")
    assert sorted(folder.feedback()) == ["s01", "s02", "s03"]


def test_a_folder_without_its_gradebook_says_so(folder):
    Path("out/gradebook.sqlite").rename("elsewhere")
    assert "lost its gradebook.sqlite" in refusal("grade", "hw3", "class", "--out", "out")
    Path("out/gradebook.sqlite").write_bytes(b"not a database" * 99)
    assert "gradebook.sqlite: file is not a database" in refusal("show", "out")


def test_a_task_that_nearly_everyone_fails_is_flagged(store):
    grades = [store.find(s) for s in ("s01", "s02", "s02", "s03", "s03")]
    overview, page = class_report(grades)
    assert overview.suspect_tasks() == ["hoeffding_bound"] and "Nearly everyone fails" in page
    assert class_report([*grades, store.find("s01")])[0].suspect_tasks() == []


def test_a_class_with_nobody_graded_has_a_report(store):
    assert "truncated" in class_report([store.find("s04")])[1]


def test_every_group_is_listed_but_examples_are_bounded(store):
    grades = [store.find("s02") for _ in range(MAX_EXAMPLES + 3)]
    for number, grade in enumerate(grades):
        task(grade, "hoeffding_bound").group = f"unknown-{number}"
    page = class_report(grades)[1]
    assert page.count("Example: ") == MAX_EXAMPLES
    assert page.count(' id="hoeffding_bound--unknown-') == len(grades)
