import re
from datetime import datetime
from pathlib import Path

import pytest

from tests.exports.platforms import LANGUAGES, as_csv, rows_of
from tests.exports.test_sheets import export, refused
from tests.lms.stand_ins import Moodle, Participant
from tests.term import command, number_of, refusal, work

DUE = "2020-03-01 23:59 Asia/Shanghai"
ON_TIME, LATE = datetime(2020, 3, 1, 23, 59), datetime(2020, 3, 5, 1, 59)  # by 3 days 2 hours


def people(*groups):
    return {
        11 + n: Participant(f"Student {letter}", f"{letter.lower()}@example.edu", group)
        for n, (letter, group) in enumerate(zip("ABCDEFG", groups))
    }


def folders(*owners, words="By"):
    return {f"{o}_assignsubmission_file/hw3.ipynb": work(f"{words} {o[-2:]}.") for o in owners}


def worksheet(moodle):
    Path("worksheet.csv").write_bytes(moodle.sheet())
    return "--roster", "worksheet.csv"


def follow(moodle, said):
    """Take the steps that the export gave, in their order. Returns who was skipped."""
    steps = re.findall(r"(?m)^\d\. (.*)", said)
    assert "up.csv" in steps[0] and "up-feedback.zip" in steps[-1]
    skipped = moodle.upload("up.csv", override=steps[1].startswith("Tick 'Allow updating"))
    moodle.upload_feedback("up-feedback.zip")
    return skipped


def seen(moodle):
    return {n: re.findall(r"By (\d\d)\.", "".join(f.values())) for n, f in moodle.files.items()}


@pytest.mark.parametrize("language", LANGUAGES)
def test_times_locks_and_a_correction_in_any_language(hw3, language):
    moodle = Moodle(people("", "", ""), language)
    a, b, c = moodle.people.values()
    a.submitted, b.submitted, c.submitted, c.locked = ON_TIME, LATE, ON_TIME, True
    files = folders("Student A_11", "Student B_12", "Student C_13")
    hw3.hand_in("class", files, *worksheet(moodle))
    command("deadline", "out", DUE, "--penalty", 10)
    hw3.mark_all("b@example.edu")
    hw3.decide("adjust", "a@example.edu", "total", 45.5)
    hw3.decide("adjust", "c@example.edu", "total", 20)
    assert list(hw3.column("late").values()) == ["no", "yes", "no"]

    said = export(first := moodle.sheet(), "--leave-out")
    assert "2 changes" in said and re.search("c@example.edu +their grade is locked", said)
    a.comment = "Written in Moodle since the download."
    assert follow(moodle, said) == [] and (a.grade, b.grade, c.grade) == (45.5, 56 - 24, None)
    assert seen(moodle) == {11: ["11"], 12: ["12"]}

    for total, sheet in ((46, moodle.sheet()), (47, first)):
        hw3.decide("adjust", "a@example.edu", "total", total)
        assert follow(moodle, export(sheet, "--leave-out")) == []
        assert (a.grade, b.grade, seen(moodle)) == (total, 32, {11: ["11"], 12: ["12"]})
    hw3.decide("adjust", "c@example.edu", "total", 21)
    assert a.comment and "exported as" not in command("show", "out")


def test_the_box_is_named_for_whoever_uploads_the_feedback_first(hw3):
    moodle = Moodle(people(""))
    hw3.hand_in("class", folders("Student A_11"), *worksheet(moodle))
    hw3.decide("adjust", "a@example.edu", "total", 45)
    said = export(moodle.sheet())
    assert "upload again and tick 'Allow updating" in said and "Do this last" in said
    moodle.upload_feedback("up-feedback.zip")
    assert (moodle.upload("up.csv"), moodle.upload("up.csv", override=True)) == ([11], [])


@pytest.mark.parametrize("has_roster", [True, False])
def test_a_teams_feedback_reaches_that_team_or_nobody(hw3, has_roster):
    """Blue's id is the participant number of someone in Red, and Green's that of its own member."""
    groups = {"Red": 31, "Blue": 11, "Green": 15}
    teams = people("Red", "Red", "Blue", "Blue", "Green", "Green")
    newer, older = (Moodle(teams, groups=groups, reads_groups=each) for each in (True, False))
    files = folders(*(f"{group}_{id_}" for group, id_ in groups.items()))
    hw3.hand_in("class", files, *worksheet(newer) * has_roster)
    members = [f"{x}@example.edu" for x in "ace"] if has_roster else groups.values()
    for student, total in zip(members, (40, 41, 42)):
        hw3.decide("adjust", student, "total", total)
    said = export(newer.sheet())
    assert follow(newer, said) == [] and "No feedback can go through Moodle to" in said
    assert [person.grade for person in teams.values()] == [40, 40, 41, 41, 42, 42]
    assert seen(newer) == {11: ["31"], 12: ["31"], 15: ["15"], 16: ["15"]}
    older.upload_feedback("up-feedback.zip")
    assert seen(older) == {15: ["15"]}
    if has_roster:  # a page that is not true of the whole team is not written
        for student in ("a@example.edu", "e@example.edu"):
            hw3.decide("adjust", student, "total", 1, "--alone")
        assert "zip" not in export(newer.sheet()) and not Path("up-feedback.zip").exists()


def test_a_blind_worksheet_needs_no_roster(hw3):
    moodle = Moodle({11: Participant("", ""), 12: Participant("", "")}, "zh")
    hw3.hand_in("class", folders("参与人_12"))
    hw3.decide("adjust", 12, "total", 45.5)
    follow(moodle, export(moodle.sheet()))
    assert (moodle.people[12].grade, seen(moodle)) == (45.5, {12: ["12"]})


def test_a_worksheet_with_its_columns_in_another_order(hw3):
    moodle = Moodle(people("", ""))
    moodle.people[12].submitted = LATE
    Path("moved.csv").write_bytes(as_csv(row[::-1] for row in moodle.rows()))
    hw3.hand_in("class", folders("Student A_11", "Student B_12"), "--roster=moved.csv")
    assert hw3.result("b@example.edu")["submitted_at"] == LATE.isoformat()
    hw3.decide("adjust", "a@example.edu", "total", 45)
    for language in ("en", "de", "zh"):
        moodle = Moodle(people("", ""), language)
        export(as_csv(row[::-1] for row in moodle.rows()), "--leave-out")
        assert moodle.upload("up.csv") == [] and moodle.people[11].grade == 45
    assert "has been moved" in refused(as_csv(r[::-1] for r in Moodle(people(""), "fr").rows()))
    assert "is missing" in refused(as_csv(row[:-2] for row in moodle.rows()))
    assert "no column of points" in refused(moodle.sheet().replace(b"60.00", b'"Poor\nGood"'))
    assert "would skip 45" in refused(Moodle(people(""), most=40).sheet(), "--no-scale")


def test_a_title_or_a_comment_of_several_lines_is_not_the_header(hw3):
    hw3.hand_in("class", folders("Student A_11"))
    hw3.decide("adjust", 11, "total", 45)
    for language in LANGUAGES:
        moodle = Moodle(people("", ""), language)
        moodle.people[11].comment = "Good.\nBut, see, the, second, part, again."
        export(as_csv([["Week 3", *[""] * 9], [], *moodle.rows()]), "--no-feedback")
        assert moodle.upload("up.csv") == [] and moodle.people[11].grade == 45


def test_an_export_stops_for_lateness_that_only_its_worksheet_shows(hw3):
    moodle = Moodle(people("", ""))
    moodle.people[11].submitted, moodle.people[12].submitted = ON_TIME, LATE
    hw3.hand_in("class", folders("Student B_12"))
    hw3.mark_all("12")
    command("deadline", "out", DUE, "--penalty", 10)
    assert "heldout received --sheet" in refused(moodle.sheet())
    change = number_of(command("received", "out", "--sheet", "sheet.csv"))
    export(moodle.sheet())
    assert rows_of("up.csv")[1:] == [["Participant 12", "32", "-"]]
    hw3.undo(change)
    assert hw3.column("total") == {"12": "56"}


def test_each_attempt_keeps_its_time_whichever_comes_first(hw3):
    def times():
        return hw3.result("a@example.edu")["submitted_at"], hw3.flags("a@example.edu")

    moodle = Moodle(people(""))
    (student,) = moodle.people.values()
    hw3.grade(*worksheet(moodle))
    student.submitted = datetime(2020, 2, 1, 9)
    hw3.grade(*worksheet(moodle))
    hw3.hand_in("first", folders("Student A_11"))
    assert times() == ("2020-02-01T09:00:00", [])
    student.submitted = ON_TIME  # that worksheet was older than the download
    hw3.grade(*worksheet(moodle))
    command("deadline", "out", DUE, "--penalty", 10)
    assert times() == (ON_TIME.isoformat(), [])
    hw3.hand_in("second", folders("Student A_11", words="Again"), *worksheet(moodle))
    assert "untimed" in times()[1]
    student.submitted = datetime(2999, 3, 1)
    assert "line 2" in refusal("grade", "hw3", *worksheet(moodle), "--out", "out")
    student.submitted = LATE
    hw3.grade(*worksheet(moodle))
    assert "untimed" not in times()[1] and "2020-03-05 01:59" in command("show", "out", 11)
