"""A total rests only on what is current, and one that moves after an export is listed."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.exports.platforms import rows_of
from tests.gradebook.test_deadlines import DUE, hand_in
from tests.support import submission
from tests.term import Class, command, edit_tasks, refusal, roster, work

FULL, LESS = work("Same words."), work("Same words.", "one_sided_bound")


def held(results, student):
    """The student's flags, once every view has been seen to show no total."""
    command("feedback", results.out)
    Path("all.csv").write_text(f"id\n{student}\n")
    assert results.column("total")[student] == "" and results.result(student)["total"] is None
    assert student not in results.feedback()
    assert ", total " not in command("show", results.out, student).splitlines()[0]
    assert student in refusal("export", results.out, "all.csv", "--out", "up.csv")
    assert student in refusal("term", results.out, "--out", "term.csv")
    return results.flags(student)


def test_a_changed_answer_holds_the_total(hw3):
    hw3.hand_in_file("s01.ipynb", FULL)
    hw3.mark_all("s01", 3)
    assert "total 59 -> none" in hw3.hand_in_file("s01.ipynb", work("I do not know."))
    assert held(hw3, "s01") == ["changed"] and hw3.column("tweak")["s01"] == ""
    hw3.decide("adjust", "s01", "tweak", 0)
    assert hw3.column("total")["s01"] == "56"


def test_partial_credit_does_not_cancel_a_better_upload(hw3):
    hand_in(hw3, "s01", work("Same.", "one_sided_bound", "rounded_down"), "01 20:00")
    hw3.mark_all("s01")
    for task in ("hoeffding_bound", "sample_complexity"):
        hw3.decide("adjust", "s01", task, 0.5)
    command("deadline", "out", DUE, "--penalty", 10)
    command("slip-days", "out", 1)
    hand_in(hw3, "s01", work("Same."), "02 09:00")
    assert (hw3.column("total")["s01"], hw3.flags("s01")) == ("56", [])


def test_a_deduction_from_right_code_gets_a_second_look_when_the_code_changes(hw3):
    hw3.hand_in_file("s01.ipynb", FULL)
    hw3.mark_all("s01")
    hw3.decide("adjust", "s01", "hoeffding_bound", 0, reason="It uses a table of the answers.")
    hw3.hand_in_file("s01.ipynb", submission(tweak="Same words.", after=["x = 1"]))
    assert held(hw3, "s01") == ["changed"]


def test_a_mark_above_a_new_maximum_is_held_until_it_is_given_again(hw3, course):
    hw3.hand_in("class", {"s01.ipynb": LESS, "s02.ipynb": work("Two.")}, "--course", course)
    hw3.mark_all("s01")
    hw3.decide("adjust", "s01", "hoeffding_bound", 9)
    hw3.decide("adjust", "s02", "total", 69)
    edit_tasks(course, "points=12", "points=5")
    hw3.grade()
    for student in ("s01", "s02"):
        assert held(hw3, student) == ["changed"]
        assert "is now out of" in refusal("confirm", "out", student, "--reason=So.")


def test_a_zero_for_missing_work_is_held_when_work_comes(hw3):
    hw3.grade(*roster("s01"))
    hw3.decide("adjust", "s01", "total", 0)
    hw3.hand_in_file("s01.ipynb", FULL)
    assert held(hw3, "s01") == ["changed"] and hw3.column("written")["s01"] == "awaiting marks"
    assert "before their work came" in refusal("confirm", "out", "s01", "--reason=So.")
    hw3.decide("adjust", "s01", "total", "none")
    hw3.mark_all("s01")
    assert hw3.column("total")["s01"] == "56"


def test_a_team_has_one_counted_attempt_and_grows_by_any_member(hw3):
    hw3.hand_in("class", {"s01.ipynb": FULL, "s02.ipynb": LESS}, *roster("s01", "s02", "s03"))
    hw3.decide("team", "s01", "s02")
    hw3.mark_all("s01")
    assert held(hw3, "s02") == ["tie"]
    hw3.decide("choose", "s01", 1)
    hw3.decide("team", "s01", "s03")
    assert set(hw3.column("total").values()) == {"56"}


def test_one_members_extension_does_not_split_the_team(hw3):
    hw3.grade(*roster("s01", "s02"))
    hw3.decide("team", "s01", "s02")
    hand_in(hw3, "s01", LESS, "01 20:00")
    hand_in(hw3, "s02", FULL, "02 09:00")
    hw3.mark_all("s01")
    command("deadline", "out", DUE, "--penalty", 5)
    command("extend", "out", "s01", "2020-03-04 12:00 Asia/Shanghai")
    assert hw3.column("total") == {"s01": "56", "s02": "53"}


def test_a_partner_who_hands_in_again_alone_needs_a_look(hw3):
    hw3.hand_in_file("pair.ipynb", LESS, *roster("s01", "s02"))
    hw3.decide("assign", "pair", "s01", "s02")
    hw3.mark_all("s01")
    hw3.hand_in_file("s01.ipynb", FULL)
    assert held(hw3, "s02") == ["tie"]
    hw3.decide("team", "s01", "s02")
    assert hw3.column("total") == {"s01": "56", "s02": "56"}


@pytest.mark.parametrize("platform", ["nbgrader", "canvas"])
def test_an_undated_file_over_dated_work_is_held(hw3, platform):
    if platform == "canvas":
        hw3.hand_in_file("a_1001_501_hw3.ipynb", LESS)
    else:
        hand_in(hw3, "1001", LESS, "01 20:00")
    hw3.mark_all("1001")
    command("deadline", "out", DUE, "--penalty", 10)
    hw3.hand_in_file("1001.ipynb", FULL)
    assert held(hw3, "1001") == ["untimed"]
    command("received", "out", "1001", "2020-03-12 10:00 Asia/Shanghai")
    assert hw3.column("total")["1001"] == "54"


def test_times_stay_with_their_attempts(hw3):
    hw3.hand_in_file("s01.ipynb", LESS)
    hw3.mark_all("s01")
    command("deadline", "out", DUE, "--penalty", 10)
    Path("times.csv").write_text(f"id,time\ns01,{DUE}\n")
    command("received", "out", "--sheet", "times.csv")
    hw3.hand_in_file("s01.ipynb", FULL)
    command("received", "out", "s01", "2020-03-03 10:00 Asia/Shanghai")
    assert "Nothing new" in command("received", "out", "--sheet", "times.csv")
    assert hw3.column("total")["s01"] == "54"


def test_a_time_goes_to_the_work_that_counts_and_is_never_in_the_future(hw3):
    hw3.hand_in_file("s01.ipynb", FULL)
    hw3.hand_in_file("s01.ipynb", submission("hw1"))
    assert "attempt 1, by s01," in command("received", "out", "s01", DUE)
    next_year = f"{datetime.now() + timedelta(days=365):%Y-%m-%d} 12:00 UTC"
    assert "has not come yet" in refusal("received", "out", "s01", next_year)


def test_a_later_total_waits_for_an_earlier_time_and_its_moves_are_reported(ran):
    one, three = Class("heldout-results/one", "hw1"), Class("heldout-results/three")
    one.hand_in_file("a_LATE_1001_501_hw1.ipynb", submission("hw1"))
    hand_in(three, "1001", FULL, "12 09:00")
    three.mark_all("1001")
    command("deadline", one.out, DUE, "--penalty", 10)
    command("deadline", three.out, "2020-03-10 23:59 Asia/Shanghai", "--penalty", 10)
    command("slip-days", one.out, 2)
    assert held(three, "1001") == ["untimed"] and "hw1" in three.column("reason")["1001"]
    assert "hw3  1001  total none -> 56" in command("received", one.out, "1001", DUE)
    command("export", three.out, "all.csv", "--out", "up.csv")
    said = command("received", one.out, "1001", "2020-03-03 10:00 Asia/Shanghai")
    assert "hw3  1001  total 56 -> 44" in said and "exported as 56, and now 44" in said


def test_a_moved_total_is_listed_until_the_next_export(hw3):
    hw3.hand_in("class", {"s01.ipynb": FULL, "s02.ipynb": LESS}, *roster("s01", "s02", "s03"))
    for student in ("s01", "s02"):
        hw3.mark_all(student)
    export = ("export", "out", "roster.csv", "--zero-missing")
    command(*export, "--out", "up.csv")
    hw3.decide("adjust", "s01", "tweak", 3)
    hw3.hand_in_file("s03.ipynb", work("Three."))
    command(*export)  # a preview gives nothing out
    command("term", "out", "--leave-out", "--out", "term.csv")  # and this is not the platform's
    shown = command("show", "out")
    assert "exported as 56, and now 57" in shown and "exported as missing" in shown
    assert "exported as 56" in (hw3.out / "report/index.html").read_text()
    command(*export, "--out", "up.csv", "--leave-out")
    assert command("show", "out").count("exported as") == 1


def test_a_cell_whose_work_went_to_another_student_is_reported(hw3):
    hw3.hand_in_file("s01.ipynb", FULL, *roster("s01", "s02"))
    hw3.mark_all("s01")
    command("export", "out", "roster.csv", "--out", "up.csv", "--leave-out")
    hw3.decide("assign", "s01", "s02")
    said = command("export", "out", "up.csv", "--out", "next.csv", "--leave-out")
    assert "which is left: s01 (56)" in said
    command("export", "out", "up.csv", "--out", "next.csv", "--zero-missing")
    assert [row[-1] for row in rows_of("next.csv")[1:]] == ["0", "56"]


def test_an_export_names_late_members_of_a_credited_group(hw3):
    hw3.hand_in_file("s01.ipynb", LESS, *roster("s01", "s02"))
    hw3.decide("credit", "s01", "hoeffding_bound", 1)
    hw3.hand_in_file("s02.ipynb", work("Two.", "one_sided_bound"))
    for arguments in (("export", "out", "roster.csv"), ("term", "out")):
        assert "given credit, and has none: s02 (hoeffding_bound)" in command(*arguments)


def test_the_terms_sheet_replaces_only_an_earlier_one(hw3):
    hw3.hand_in_file("s01.ipynb", FULL, *roster("s01"))
    hw3.mark_all("s01")
    listed = Path("roster.csv").read_bytes()
    assert "another name" in refusal("term", "out", "--out", "roster.csv")
    Path("sheet.csv").write_text("id\ns01\n")
    assert "is a roster" in refusal("export", "out", "sheet.csv", "--out", "roster.csv")
    assert Path("roster.csv").read_bytes() == listed
    for name in ("term.csv", "term.csv", "term.xlsx", "term.xlsx"):
        assert "Wrote" in command("term", "out", "--out", name)
