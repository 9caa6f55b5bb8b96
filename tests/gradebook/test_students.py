"""Who gets the grade: exact matches, suggestions, merged rows, and rosters that are refused."""

from pathlib import Path

import pytest

from tests.exports.platforms import worksheet
from tests.notebook.samples import zipped
from tests.support import submission, write_files
from tests.term import Class, command, refusal, roster, sheet, work

A, B, C = work("Words of A"), work("Words of B", "one_sided_bound"), work("C", "rounded_down")
CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section"
PEOPLE = ("id,name,email", "1,Ann Ames,ann@example.edu", "2,Bob Bell,bob@example.edu")


def scores(results):
    return {key: row["score"] or row["status"] for key, row in results.rows().items()}


def refused(results, *arguments):
    """The refusal of `grade`, which must leave everything as it was."""
    before = results.files(), command("show", results.out)
    message = refusal("grade", results.assignment, *arguments, "--out", results.out)
    assert (results.files(), command("show", results.out)) == before
    return message


def test_a_first_name_that_is_anothers_login_gives_only_suggestions(hw3):
    people = sheet("name,email", "David Smith,david@example.edu", "Dawei Chen,dchen@example.edu")
    hw3.hand_in_file("David_Chen_hw3.ipynb", A, *people)
    command("feedback", "out")
    assert set(scores(hw3).values()) == {"unmatched", "missing"} and not hw3.feedback()
    assert "david@example.edu, dchen@example.edu" in hw3.column("reason")["David_Chen_hw3"]
    assert "could be david" in refusal("accept", "out", "David_Chen_hw3")
    assert "no row has just one" in refusal("accept", "out")


def test_suggestions_are_accepted_singly_or_all_at_once(hw3):
    files = {"Ames_report.ipynb": A, "Bobby Bell.ipynb": B, "Cy.ipynb": C, "who.ipynb": work("?")}
    hw3.hand_in("class", files, *sheet(*PEOPLE, "3,Cy Cole,cc@example.edu"))
    command("accept", "out", "Cy")
    assert scores(hw3)["3"] == "47" and scores(hw3)["1"] == "missing"
    before = hw3.files()
    command("accept", "out")
    assert scores(hw3) == {"1": "50", "2": "48", "3": "47", "who": "unmatched"}
    hw3.undo()
    assert hw3.files() == before


def test_a_file_that_carries_an_address_is_that_students(hw3):
    people = sheet("email", "ann.ames@example.edu", "ames@example.edu")
    hw3.hand_in_file("ann.ames@example.edu_1_handin.ipynb", A, *people)
    assert scores(hw3) == {"ames@example.edu": "missing", "ann.ames@example.edu": "50"}


def test_student_numbers_that_begin_with_v_are_no_versions(hw3):
    files = {f"V0091234{n}.ipynb": data for n, data in enumerate((A, B, C))}
    hw3.hand_in_file("class.zip", zipped(files))
    assert scores(hw3) == {"V00912340": "50", "V00912341": "48", "V00912342": "47"}


@pytest.mark.parametrize(
    "rows",
    [
        ("id,name,email", "1,Zed Young,zed@example.edu", "2,Yan Wu,yan@example.edu"),
        ("id,name", "1,Zed Young", "2,Yan Wu"),
        ("id,name", "1,Bob Bell", "2,Ann Ames"),
        ("id,name,email", "1,Bob Bell,bob@example.edu", "2,Ann Ames,ann@example.edu"),
    ],
    ids=["strangers", "no addresses", "sorted names", "swapped numbers"],
)
def test_a_roster_that_would_give_work_to_others_is_refused(hw3, rows):
    hw3.hand_in("class", {"1.ipynb": A, "2.ipynb": B}, *sheet(*PEOPLE))
    message = refused(hw3, *sheet(*rows))
    assert "other people" in message and "Ann Ames" in message and "Bob Bell" in message


def test_a_wrong_roster_is_undone_and_its_work_finds_the_right_one(hw3):
    hw3.grade(*sheet("id,name,email", "1,Zed Young,zed@example.edu", "9,Yan Wu,yan@example.edu"))
    hw3.hand_in("class", {"1.ipynb": A, "2.ipynb": B})
    hw3.decide("adjust", 1, "total", 55)
    hw3.undo(1)
    hw3.grade(*sheet(*PEOPLE))
    command("accept", "out")
    assert (scores(hw3), hw3.column("total")["1"]) == ({"1": "50", "2": "48"}, "55")
    assert hw3.column("name") == {"1": "Ann Ames", "2": "Bob Bell"}


@pytest.mark.parametrize("heading", ["Student ID", "id"])
def test_a_corrected_number_is_one_student_with_all_her_work(ran, heading):
    one, three = Class("heldout-results/hw1", "hw1"), Class("heldout-results/hw3")
    rows = [f"{heading},name,email", "2021010,Ann Ames,ann@example.edu", "7,Bob,bob@example.edu"]
    one.hand_in_file("2021010.ipynb", submission("hw1"), *sheet(*rows))
    one.decide("adjust", 2021010, "total", 40)
    rows[1] = rows[1].replace("2021010", "2021001")
    assert "was 2021010" in three.hand_in_file("2021001.ipynb", A, *sheet(*rows))
    assert one.column("total") == {"2021001": "40", "7": ""} and scores(three)["2021001"] == "50"
    three.hand_in_file("2021010_again.ipynb", B)
    assert scores(three) == {"2021001": "48", "7": "missing"}


def test_two_rows_that_are_one_student_are_merged_for_the_term(ran):
    one, three = Class("heldout-results/hw1", "hw1"), Class("heldout-results/hw3")
    one.hand_in_file("2021010.ipynb", submission("hw1"), *sheet("id,name", "2021010,Ann Ames"))
    one.decide("adjust", 2021010, "total", 40)
    three.hand_in_file("2021001.ipynb", A, *sheet("id,name", "2021001,Ann Ames"))
    assert scores(three) == {"2021001": "50", "2021010": "missing"}
    before = one.files(), three.files()
    assert "hw1  2021001  total none -> 40" in command("merge", three.out, 2021010, 2021001)
    assert (one.column("total"), scores(three)) == ({"2021001": "40"}, {"2021001": "50"})
    three.undo()
    assert (one.files(), three.files()) == before


def test_a_new_surname_leaves_earlier_work_settled(hw3):
    hw3.hand_in_file("amesann_1001_501_hw3.ipynb", A, *sheet(CANVAS, '"Ames, Ann",1001,9,aa,A'))
    hw3.grade(*sheet(CANVAS, '"Zhou, Annie",1001,9,aa,A'))
    assert (hw3.column("name"), hw3.flags("1001")) == ({"1001": "Zhou, Annie"}, [])


def test_a_copy_that_comes_later_flags_both(hw3):
    hw3.hand_in_file("s01.ipynb", A)
    hw3.mark_all("s01")
    hw3.hand_in_file("s02.ipynb", A)
    assert hw3.flags("s01") == hw3.flags("s02") == ["duplicate_file"]
    hw3.decide("confirm", "s01")
    assert (hw3.column("total")["s01"], hw3.flags("s02")) == ("56", ["duplicate_file"])


def test_a_trial_inside_the_term_is_refused(ran):
    write_files(Path(), {"s01.ipynb": A, "trial/s01.ipynb": B})
    command("grade", "hw3", "s01.ipynb")
    trial = ("grade", "hw3", "trial/s01.ipynb", "--out", "heldout-results/trial")
    assert "a folder outside" in refusal(*trial) and not Path("heldout-results/trial").exists()
    assert scores(Class("heldout-results/hw3_learning_theory")) == {"s01": "50"}


def test_a_new_terms_roster_is_refused_and_another_sections_is_not(hw3):
    hw3.hand_in("class", {"s01.ipynb": A, "s02.ipynb": B}, *roster("s01", "s02", "s03"))
    write_files(Path("new"), {"t01.ipynb": C})
    assert "--term DIR" in refused(hw3, "new", *roster("s01", "t01", "t02"))
    hw3.grade("new", *roster("t01", "t02"))
    hw3.grade(*roster("s01", "s02", "t01", "t02", "t03"))  # one has left, and one has come
    assert list(hw3.rows()) == ["s01", "s02", "s03", "t01", "t02", "t03"]


def test_with_no_roster_a_mistyped_name_makes_no_student(hw3):
    hw3.hand_in("class", {"s01.ipynb": A, "s02.ipynb": B})
    for arguments in (("team", "s01", "so2"), ("assign", "s01", "so2"), ("merge", "s01", "so2")):
        assert "no student 'so2'" in refusal(arguments[0], "out", *arguments[1:], "--reason=So.")
    assert list(hw3.rows()) == ["s01", "s02"]


def test_a_stray_file_that_would_replace_work_is_shown_first(hw3, monkeypatch):
    hw3.hand_in_file("s01.ipynb", A, *roster("s01"))
    hw3.mark_all("s01")
    hw3.hand_in_file("stray.ipynb", work("Words of A", "one_sided_bound"))
    before, assign = hw3.files(), ("assign", "out", "stray", "s01", "--reason=Hers.")
    assert "total 56 -> 54" in command(*assign, "--dry-run") and hw3.files() == before
    asked = []
    monkeypatch.setattr("sys.stdin.isatty", lambda: True, raising=False)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: asked.append(hw3.files() == before))
    assert command(*assign).count("total 56 -> 54") == 2 and asked == [True]


def test_a_terms_rosters_join_by_whatever_they_share(hw3):
    hw3.grade(*sheet("id,name", "0901,Ann Ames", "902,张三"))
    hw3.grade(*sheet("id,name", "903,Ann Ames"))
    hw3.grade(*sheet(CANVAS, '"Ames, Ann",902,901,aa,A', '"Zhang, San",77,902,zs,A', "Di,78,4,d,A"))
    files = {"amesann_902_501_hw3.ipynb": A, "zhangsan_77_502_hw3.ipynb": B}
    hw3.hand_in("canvas", files)
    assert scores(hw3) == {"0901": "50", "902": "48", "903": "missing", "78": "missing"}


def test_namesakes_on_a_roster_of_names_stay_two_however_often_it_is_given(hw3):
    for _ in range(2):
        hw3.hand_in_file("Wei Wang.ipynb", A, *sheet("name", "Wei Wang", "Wei Wang", "Li Na"))
        assert sorted(scores(hw3).values()) == ["missing"] * 3 + ["unmatched"]


def test_a_blind_worksheets_rows_join_the_class_once_they_are_revealed(hw3):
    hw3.grade(*sheet("email,name", "a@example.edu,Ann Ames"))
    Path("blind.csv").write_bytes(worksheet("en", [(5, "", "", "", "")]))
    files = {"Participant_5_assignsubmission_file/hw3.ipynb": A}
    hw3.hand_in("blind", files, "--roster=blind.csv")
    hw3.decide("adjust", 5, "total", 55)
    Path("named.csv").write_bytes(worksheet("en", [(5, "Ann Ames", "a@example.edu", "", "")]))
    hw3.grade("--roster=named.csv")
    assert hw3.column("total") == {"a@example.edu": "55"}


@pytest.mark.parametrize("platform", ["canvas", "moodle", "nbgrader"])
def test_an_ordinary_week_needs_no_confirmation(ran, platform):
    people = [("Ann Ames", "ann"), ("Wei Wang", "ww1"), ("Wei Wang", "ww2"), ("张三", "zs")]
    for week, name in enumerate(["hw1", "hw3"]):
        results, files, rows = Class(f"heldout-results/{name}", name), {}, []
        for n, (person, login) in enumerate(people):
            data, number = submission(name, after=[f"# {login}"]), 10 + (n + week) % 4
            if platform == "canvas":
                run_together = "".join(reversed(person.lower().split()))
                files[f"{run_together}_100{n}_5{week}{n}_{name}.ipynb"] = data
                rows.append(f"{person},100{n},9{n},{login},A")
            elif platform == "moodle":
                files[f"{person}_{number}_assignsubmission_file/{name}.ipynb"] = data
                rows.append(f"Participant {number},{person},{login}@example.edu")
            else:
                files[f"submitted/{login}/{name}/a.ipynb"] = data
                files[f"submitted/{login}/{name}/timestamp.txt"] = "2020-03-01 10:00:00 UTC"
                rows.append(f"{person},{login}@example.edu")
        heads = {"canvas": CANVAS, "moodle": "Identifier,Full name,Email address"}
        results.hand_in(name, files, *sheet(heads.get(platform, "name,email"), *rows))
        command("deadline", results.out, "2020-03-01 23:59 UTC", "--penalty", 10)
        said = results.grade(name, "--roster=roster.csv")
        assert "4 graded" in said and "Needs a person" not in said and "Nothing new" in said
