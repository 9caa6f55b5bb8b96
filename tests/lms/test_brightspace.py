from pathlib import Path

from tests.exports.platforms import rows_of
from tests.exports.test_sheets import export, refused
from tests.lms.stand_ins import Brightspace
from tests.term import work


def test_grades_reach_the_right_people(hw3):
    """Two students are namesakes, whom only the student number in the download tells apart."""
    names = {"N0000001": "Student A", "N0000002": "Student A", "N0000003": "Student C"}
    brightspace = Brightspace(names)
    Path("roster.csv").write_bytes(old := brightspace.sheet())
    files = {
        "71001-54321 - N0000001 - Student A- Mar 1, 2020 930 PM - hw3.ipynb": work("One."),
        "71002-54321 - N0000002 - Student A - 2 mars 2020 0905 - hw3 - 2020.ipynb": work("Two."),
    }
    hw3.hand_in("class", files, "--roster=roster.csv")
    times = [hw3.result(student)["submitted_at"] for student in ("N0000001", "N0000002")]
    assert times == ["2020-03-01T21:30:00", "2020-03-02T09:05:00"]
    hw3.decide("team", "N0000002", "N0000003")
    hw3.decide("adjust", "N0000001", "total", 46)
    hw3.decide("adjust", "N0000002", "total", 30.5)
    brightspace.grades = dict(newer := {("N0000001", "HW 2"): 58.0})
    assert "1. In Brightspace" in export(old)
    brightspace.upload("up.csv")
    sent = {(id_, "HW 3"): grade for id_, grade in zip(names, (46, 30.5, 30.5))}
    assert brightspace.grades == newer | sent

    hw3.decide("adjust", "N0000001", "total", 50)
    brightspace.most = 40
    said = export(brightspace.sheet(), "--no-scale")
    brightspace.can_exceed = "1. Turn on Can Exceed" in said
    brightspace.upload("up.csv")
    assert len(rows_of("up.csv")) == 2 and brightspace.grades["N0000001", "HW 3"] == 50
    assert "does not take points" in refused(old.replace(b"Numeric", b"PassFail"))
