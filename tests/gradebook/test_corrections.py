"""Things done twice, out of order or wrongly at first, and then put right."""

import shutil
from pathlib import Path

import pytest

from tests.support import write_files
from tests.term import Class, command, refusal, roster, work

A, B = work("Words of A"), work("Words of B", "one_sided_bound")
AGAIN = work("A again", "rounded_down")
DUE = "2020-03-01 23:59 UTC"


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/hw3.ipynb"


@pytest.mark.parametrize("first", ["studenta_12_501_hw3.ipynb", moodle("Team A", 12)])
def test_one_number_in_two_numberings_is_two_people(hw3, first):
    hw3.hand_in("one", {first: A})
    hw3.hand_in("two", {moodle("Student B", 12): B})
    assert hw3.column("score") == {"12": "50", "12 (Student B)": "48"}
    hw3.decide("excuse", "12 (Student B)")
    hw3.hand_in("three", {first.replace("501", "502"): AGAIN})
    assert hw3.column("score") == {"12": "47", "12 (Student B)": ""}


def test_a_name_that_blind_marking_hid_is_still_one_person(hw3):
    hw3.hand_in("blind", {moodle("Participant", 12): A})
    hw3.hand_in("revealed", {moodle("Student A", 12): A})
    assert (hw3.column("score"), hw3.flags("12")) == ({"12": "50"}, [])


def test_anonymous_marks_go_to_the_student_whom_a_later_download_reveals(hw3):
    hw3.hand_in("blind", {"anon_Qw9Er_501_hw3.ipynb": A})
    hw3.decide("adjust", "Qw9Er", "total", 55)
    hw3.hand_in("revealed", {"studenta_1001_501_hw3.ipynb": A})
    assert (hw3.column("total"), hw3.flags("1001")) == ({"1001": "55"}, [])


def test_a_section_leaves_no_row_once_its_students_have_theirs(hw3):
    hw3.hand_in("class", {"secA/s01.ipynb": A, "secA/s02.ipynb": B, "secB/s03.ipynb": AGAIN})
    assert hw3.column("status")["secA"] == "unreadable"
    hw3.grade("class", *roster("s01", "s02", "s03"))
    assert hw3.column("score") == {"s01": "50", "s02": "48", "s03": "47"}


def test_a_corrected_roster_takes_back_the_ids_that_it_swapped(hw3):
    Path("roster.csv").write_text("id,email\ns01,b@example.edu\ns02,a@example.edu\n")
    files = {"a@example.edu.ipynb": A, "b@example.edu.ipynb": B}
    hw3.hand_in("class", files, "--roster", "roster.csv")
    Path("roster.csv").write_text("id,email\ns01,a@example.edu\ns02,b@example.edu\n")
    hw3.grade("--roster", "roster.csv")
    assert hw3.column("score") == {"s01": "50", "s02": "48"}


def test_a_corrected_student_number_takes_its_account_along(hw3):
    for number in ("2021010", "2021001"):
        Path("roster.csv").write_text(f"Student ID,email\n{number},a@example.edu\n")
        hw3.hand_in_file("a@example.edu.ipynb", A, "--roster", "roster.csv")
    assert hw3.column("status") == {"2021001": "graded"}


def test_dropping_a_stray_row_never_hides_the_student_whom_a_roster_finds_in_it(hw3):
    hw3.hand_in("class", {"2021001_old.ipynb": B, "2021002.ipynb": AGAIN})
    hw3.hand_in_file("2021001.ipynb", A)
    hw3.decide("drop", "2021001_old")
    hw3.grade(*roster("2021001", "2021002"))
    assert (hw3.column("score")["2021001"], hw3.flags("2021001")) == ("50", [])
    hw3.decide("drop", "2021001")
    assert list(hw3.rows()) == ["2021002"]


def test_assigning_a_file_with_anyones_name_says_nothing_of_the_next(hw3):
    hw3.hand_in("monday", {"hw3.ipynb": A, "s03.ipynb": AGAIN}, *roster("s01", "s02", "s03"))
    hw3.decide("assign", "hw3", "s01")
    hw3.hand_in("tuesday", {"hw3.ipynb": B, "s03.ipynb": AGAIN})
    assert (hw3.column("score")["s01"], hw3.column("status")["hw3"]) == ("50", "unmatched")


def test_marks_on_swapped_files_do_not_stay_with_the_wrong_students(hw3):
    hw3.hand_in("class", {"s01.ipynb": B, "s02.ipynb": A})
    hw3.decide("adjust", "s01", "tweak", 1, reason="About the words of B.")
    hw3.hand_in("class", {"s01.ipynb": A, "s02.ipynb": B})
    hw3.decide("confirm", "s01")
    command("feedback", "out")
    assert "of B" not in hw3.feedback()["s01"] and hw3.result("s01")["written"][-1]["mark"] is None


def test_a_second_upload_with_no_time_does_not_cancel_a_penalty(hw3):
    hw3.hand_in_file("s01.ipynb", B)
    hw3.mark_all("s01")
    assert "s01" not in command("deadline", "out", DUE, "--penalty", 10)
    assert "total 54 -> 42" in command("received", "out", "s01", "2020-03-03 12:00 UTC")
    hw3.hand_in_file("s01.ipynb", work("Words of B"))
    assert (hw3.column("total")["s01"], hw3.flags("s01")) == ("", ["untimed"])
    command("received", "out", "s01", "2020-03-03 13:00 UTC")
    assert "has 1 slip day for" in command("slip-days", "out", 1)
    assert hw3.column("total")["s01"] == "50"


def test_giving_a_resubmission_its_time_does_not_quietly_bring_back_the_first(hw3):
    hw3.hand_in_file("s01.ipynb", A)
    hw3.hand_in_file("s01.ipynb", AGAIN)
    command("received", "out", "s01", DUE)
    assert hw3.flags("s01") == ["tie"]
    Path("times.csv").write_text(f"id,time\ns01,{DUE}\ns01,2020-03-04 10:00 UTC\n")
    assert "line 3: an earlier line" in refusal("received", "out", "--sheet", "times.csv")
    hw3.decide("choose", "s01", 2)
    assert (hw3.column("score")["s01"], hw3.flags("s01")) == ("47", [])


def test_what_is_imported_later_is_later_than_a_time_whose_zone_is_ahead(hw3):
    hw3.hand_in("download", {"HW3_s01_attempt_2099-10-01-11-30-00_hw3.ipynb": A})
    hw3.hand_in_file("s01.ipynb", AGAIN)
    assert hw3.column("score") == {"s01": "47"}


def test_the_class_folder_can_hold_its_own_results(ran):
    hw3 = Class("class")
    hw3.hand_in("class", {"s01.ipynb": A, "s02.ipynb": B})
    hw3.hand_in("class", {"s01.ipynb": AGAIN})
    hw3.grade(*Path("class").glob("[!.]*"))
    assert hw3.column("score") == {"s01": "47", "s02": "48"}


def test_a_copy_without_hidden_files_opens_and_an_empty_gradebook_erases_nothing(hw3):
    hw3.hand_in_file("s01.ipynb", A)
    command("feedback", "out")
    shutil.copytree("out", "copy", ignore=shutil.ignore_patterns(".*"))
    Class("copy").decide("adjust", "s01", "tweak", 1, reason="Half of it.")
    assert "Half of it." in Class("copy").feedback()["s01"]
    before = hw3.files()
    Path("out/gradebook.sqlite").write_bytes(b"")
    assert "lost its gradebook" in refusal("grade", "hw3", "s01.ipynb", "--out", "out")
    assert hw3.files() == before


def test_a_terms_own_folder_is_found_beside_a_copy_of_it(ran):
    write_files(Path(), {"s01.ipynb": A})
    command("grade", "hw3", "s01.ipynb")
    own = Path("heldout-results/hw3_learning_theory")
    shutil.copytree(own, "heldout-results/backup")
    assert f"Grades: {own}" in command("grade", "hw3")
    assert str(own) in refusal("show", "heldout-results/hw3")
    own.symlink_to(own.rename("elsewhere").resolve())
    assert "s01: 50" in command("show", own, "s01")
