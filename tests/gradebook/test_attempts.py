"""Who gets the grade, and which work counts, as files come again and out of order."""

import json
from pathlib import Path

import pytest

from tests.support import untouched_starter, write_files
from tests.term import command, refusal, roster, work


def first():
    return work("First try.", "one_sided_bound")


def second():
    return work("Second try.")


def test_newer_work_stands_when_the_class_is_graded_again(hw3):
    hw3.hand_in("class", {"s01.ipynb": first(), "s02.ipynb": work("Two.")})
    assert "gained 2: s01 (new file)" in hw3.hand_in_file("mail/s01.ipynb", second())
    before = hw3.files()
    assert "No score has changed" in hw3.grade("class")
    assert hw3.files() == before
    assert hw3.column("score") == {"s01": "50", "s02": "50"}
    (earlier,) = (hw3.out / "history/s01").iterdir()
    assert json.loads(earlier.read_bytes())["score"] == 48


def test_both_paths_at_once_are_one_student_with_two_attempts(hw3):
    write_files(Path(), {"class/s01.ipynb": first(), "class/s02.ipynb": work("Two.")})
    write_files(Path(), {"mail/S01.ipynb": second()})
    hw3.grade("class", "mail/S01.ipynb")
    assert hw3.column("score") == {"s01": "50", "s02": "50"}
    assert hw3.flags("s01") == ["tie"]
    hw3.decide("choose", "s01", 1)
    assert (hw3.column("score")["s01"], hw3.flags("s01")) == ("48", [])
    hw3.hand_in_file("again/s01.ipynb", work("Third try."))
    assert (hw3.column("score")["s01"], hw3.flags("s01")) == ("48", ["tie"])


def test_the_roster_is_remembered(hw3):
    hw3.hand_in_file("2023010031_学生.ipynb", first(), *roster("2023010031", "2023010032"))
    Path("roster.csv").unlink()
    hw3.hand_in_file("again/2023010031_学生 (1).ipynb", second())
    assert hw3.column("score") == {"2023010031": "50", "2023010032": ""}


def test_a_late_canvas_file_alone_joins_its_student_and_an_older_download_does_not_undo_it(hw3):
    download = {"ames_1001_501_hw3.ipynb": first(), "bell_1002_502_hw3.ipynb": work("Two.")}
    hw3.hand_in("canvas", download)
    hw3.hand_in_file("ames_LATE_1001_777_hw3-1.ipynb", second())
    hw3.hand_in("older", download | {"ames_1001_400_hw3-0.ipynb": work("Draft.", "rounded_down")})
    assert hw3.column("score") == {"1001": "50", "1002": "50"}
    assert hw3.column("late") == {"1001": "yes", "1002": "no"}


def submitted(hw3, folder, data, time):
    files = {"s01/hw3/hw3.ipynb": data, "s01/hw3/timestamp.txt": f"{time} UTC".encode()}
    hw3.hand_in(f"{folder}/submitted", files)


def test_the_submitted_time_decides_whatever_the_order_of_import(hw3):
    submitted(hw3, "b", second(), "2020-03-02 10:00:00")
    submitted(hw3, "a", first(), "2020-03-01 10:00:00")
    assert hw3.column("score") == {"s01": "50"}
    submitted(hw3, "c", second(), "2020-03-05 10:00:00")
    assert hw3.column("submitted_at")["s01"].startswith("2020-03-02")
    submitted(hw3, "d", first(), "2020-03-06 10:00:00")  # going back to earlier work
    assert hw3.column("score") == {"s01": "48"}


def test_files_named_after_the_assignment_are_never_taken_for_one_student(hw3):
    one, other = (f"mail/{student}/hw3_learning_theory.ipynb" for student in ("s07", "s08"))
    hw3.hand_in_file(one, first())
    hw3.hand_in_file(other, second())
    assert hw3.column("score") == {"hw3_learning_theory": "48", "hw3_learning_theory (2)": "50"}
    assert hw3.flags("hw3_learning_theory") == ["unlisted"]
    hw3.grade(other, "--student", "s08")
    hw3.grade(one, "--student", "s07")
    assert hw3.column("score") == {"s07": "48", "s08": "50"}


def test_a_mistyped_student_is_refused_where_there_is_a_roster(hw3):
    hw3.hand_in_file("s01.ipynb", first(), *roster("s01", "s02"))
    assert "s02" in refusal("grade", "hw3", "s01.ipynb", "--student", "s2", "--out", "out")
    assert list(hw3.rows()) == ["s01", "s02"]


@pytest.mark.parametrize("damage", [lambda data: data[:5000], lambda _: b"", lambda _: b"%PDF-1"])
def test_a_damaged_upload_never_displaces_a_score(hw3, damage):
    hw3.hand_in_file("s01.ipynb", first())
    assert "Needs a person" in hw3.hand_in_file("s01.ipynb", damage(second()))
    assert (hw3.column("score"), hw3.flags("s01")) == ({"s01": "48"}, ["damaged"])
    assert "A later upload can't be graded" in hw3.result("s01")["notes"][-1]
    hw3.decide("confirm", "s01")
    assert hw3.flags("s01") == []
    hw3.hand_in_file("s01.ipynb", second()[:777])
    assert hw3.flags("s01") == ["damaged"]
    hw3.hand_in_file("s01.ipynb", second())
    assert (hw3.column("score"), hw3.flags("s01")) == ({"s01": "50"}, [])


@pytest.fixture
def misnamed(hw3):
    """B's file bore A's id, was marked and had feedback made, and has been renamed."""
    hw3.hand_in("class", {"a.ipynb": work("Words of B."), "c.ipynb": first()}, *roster(*"abc"))
    hw3.mark_all("a")
    command("feedback", "out")
    Path("class/a.ipynb").rename("class/b.ipynb")
    hw3.grade("class")
    return hw3


def test_a_file_that_comes_as_two_students_is_sent_to_neither(misnamed, ran):
    assert (misnamed.flags("a"), misnamed.column("total")["a"]) == (["duplicate_file"], "")
    assert misnamed.flags("b") == ["duplicate_file"] and list(misnamed.feedback()) == ["c"]
    assert "a (duplicate_file)" in command("feedback", "out")
    misnamed.hand_in_file("old/a.ipynb", work("Words of B."))
    assert "a" not in misnamed.feedback()
    assert len(ran) == 2


def test_assigning_it_takes_its_marks_along(misnamed):
    misnamed.decide("assign", "a", "b")
    assert misnamed.column("status") == {"a": "missing", "b": "graded", "c": "graded"}
    assert misnamed.column("total") == {"a": "", "b": "56", "c": ""}
    assert (misnamed.result("b")["file"], misnamed.flags("b")) == ("b.ipynb", [])


def test_or_a_person_says_that_it_was_the_first_students_own(misnamed):
    misnamed.decide("assign", "a", "a")
    assert misnamed.column("total")["a"] == "56" and "a" in misnamed.feedback()


def test_the_same_starter_from_two_students_is_no_duplicate(hw3):
    for student in ("s01", "s02"):
        hw3.hand_in_file(f"{student}.ipynb", untouched_starter())
    assert hw3.flags("s01") == hw3.flags("s02") == ["blank"]


def test_mending_an_unmatched_name_leaves_one_row(hw3):
    hw3.hand_in("class", {"s01.ipynb": first(), "so2.ipynb": second()}, *roster("s01", "s02"))
    assert hw3.column("status") == {"s01": "graded", "s02": "missing", "so2": "unmatched"}
    Path("class/so2.ipynb").rename("class/s02.ipynb")
    hw3.grade("class")
    assert hw3.column("score") == {"s01": "48", "s02": "50"}
    assert sorted(path.stem for path in hw3.out.glob("re*/**/s*.*")) == ["s01", "s01", "s02", "s02"]


def test_an_assigned_name_holds_for_its_resubmission(hw3, ran):
    hw3.hand_in_file("nickname.ipynb", first(), *roster("s01"))
    hw3.decide("assign", "nickname", "s01")
    assert (hw3.column("score"), len(ran)) == ({"s01": "48"}, 1)
    hw3.hand_in_file("nickname.ipynb", second())
    assert hw3.column("score") == {"s01": "50"}


def test_a_later_roster_joins_rows_and_keeps_their_marks(hw3):
    hw3.hand_in("class", {"2023010031_甲.ipynb": first(), "2023010032_乙.ipynb": second()})
    hw3.mark_all("2023010031_甲")
    hw3.decide("excuse", "2023010032_乙")
    hw3.grade("class", *roster("2023010031", "2023010032"))
    assert hw3.column("total") == {"2023010031": "54", "2023010032": ""}
    assert hw3.column("status")["2023010032"] == "excused"


def test_one_sections_roster_loses_no_other_score(hw3):
    hw3.hand_in("class", {"s01.ipynb": first(), "s02.ipynb": second()})
    hw3.grade("class", *roster("s01"))
    assert (hw3.column("score"), hw3.flags("s02")) == ({"s01": "48", "s02": "50"}, ["unlisted"])
    hw3.grade(*roster("s02", "s03"))
    hw3.grade("class", *roster("s01"))
    assert hw3.column("score") == {"s01": "48", "s02": "50", "s03": ""}
    assert hw3.flags("s02") == []


def test_an_id_gets_back_the_zeros_that_a_spreadsheet_dropped(hw3):
    hw3.hand_in("class", {"0071.ipynb": first(), "0072.ipynb": second()}, *roster("71", "72"))
    hw3.mark_all("0071")
    assert hw3.column("total") == {"0071": "54", "0072": ""}


def test_a_failure_of_the_grader_keeps_the_earlier_score_and_is_tried_again(hw3, monkeypatch):
    hw3.hand_in_file("s01.ipynb", first())
    hw3.mark_all("s01")
    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="not finished"):
        patch.setattr("heldout.gradebook.running._encoded", lambda _: None)
        hw3.hand_in_file("s01.ipynb", work("First try."))
    assert (hw3.rows()["s01"]["score"], hw3.rows()["s01"]["total"]) == ("48", "")
    hw3.grade()
    assert hw3.column("total") == {"s01": "56"}


def test_trusting_one_file_runs_no_other_uncontained(hw3, ran, monkeypatch):
    hw3.hand_in_file("s01.ipynb", first())
    monkeypatch.setattr("heldout.gradebook.running.engine_version", lambda: "next")
    hw3.hand_in_file("mine.ipynb", second(), "--trust")
    assert [found.file for found in ran] == ["s01.ipynb", "mine.ipynb"]
    hw3.grade()
    assert [found.file for found in ran[2:]] == ["s01.ipynb", "mine.ipynb"]
