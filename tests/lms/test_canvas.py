from pathlib import Path

import pytest

from tests.exports.platforms import rows_of
from tests.exports.test_sheets import export, refused
from tests.importers.samples import find, ids, roster_of
from tests.lms.stand_ins import Canvas
from tests.notebook.samples import GOOD
from tests.support import write_files
from tests.term import command, work


def test_grades_and_feedback_reach_the_right_people(hw3):
    names = {str(1001 + n): f"{letter}, Student" for n, letter in enumerate("ABCDE")}
    canvas = Canvas(names, groups=[("1001", "1002")], unassigned=["1005"])
    canvas.attachments = {"501": "1001", "503": "1003", "504": "1004", "505": "1005"}
    owners = ["team_1_1001_501", "cstudent_1003_503", "dstudent_1004_504", "estudent_1005_505"]
    Path("roster.csv").write_bytes(old := canvas.sheet())
    files = {f"{owner}_hw3.ipynb": work(f"By {owner[-3:]}.") for owner in owners}
    hw3.hand_in("class", files, "--roster=roster.csv")
    hw3.decide("team", 1001, 1002)
    for student, total in ((1001, 45.5), (1003, 30), (1005, 20)):
        hw3.decide("adjust", student, "total", total)
    # Since the download, someone has given these grades and changed a maximum.
    newer = {("1003", "72"): 58.0, ("1004", "73"): 12.0}
    canvas.grades, canvas.points["73"] = dict(newer), 61

    assert "the sheet says N/A" in refused(old)
    said = export(old, "--leave-out")
    assert rows_of("up.csv")[0] == ["Student", "ID", "Section", "HW3 (73)"]
    assert "3 changes" in said and said.index("1. In Canvas") < said.index("3. On the assignment")
    canvas.upload("up.csv")
    canvas.upload_feedback("up-feedback.zip")
    sent = {("1001", "73"): 45.5, ("1002", "73"): 45.5, ("1003", "73"): 30}
    assert (canvas.grades, canvas.points["73"]) == (newer | sent, 61)
    seen = {u: [n for n in "1345" if f"By 50{n}." in c] for u, (c,) in canvas.comments.items()}
    assert seen == {"1001": ["1"], "1002": ["1"], "1003": ["3"]}

    canvas.points["73"], before = 60, canvas.sheet().replace(b",61,", b",60,")
    hw3.decide("adjust", 1005, "total", 21)
    assert "exported as" not in command("show", "out")  # since Canvas got nothing for 1005
    for total in (31, 30):  # the second time, the old sheet has that total but Canvas does not
        hw3.decide("adjust", 1003, "total", total)
        export(before, "--leave-out", "--no-feedback")
        assert [row[1] for row in rows_of("up.csv")[1:]] == ["1003"]
        canvas.upload("up.csv")
        assert canvas.grades == newer | sent | {("1003", "73"): total}
    assert "In Canvas" not in export(canvas.sheet(), "--leave-out", "--no-feedback")


@pytest.mark.parametrize(
    ("names", "roster", "users"),
    [
        (["team_1_1001_501_hw1.py"], "", ["1001"]),
        (["team_1_1001_501_hw1.py", "team_12_LATE_1002_502_hw1.py"], "", ["1001", "1002"]),
        (["team_2027_1001_501_hw1.py"], "A,1001", ["1001"]),
        (["team_1_1001_501_hw1.py"], "A,1,\nB,1001", ["1001"]),
        (["ann_1001_501_2027001_hw1.py"], "", ["1001"]),
        (["ann_12_501_2027001_hw1.py", "bo_13_502_hw1.py"], "", ["12", "13"]),
        (["team_1001_501_bo_LATE_1002_502_hw1.py"], "Ann,1001,\nBo,1002", ["1001"]),
        (["ann_12_501_1001_hw1.py"], "Ann,12,\nBo,501", ["12"]),
    ],
)
def test_a_number_in_a_teams_or_a_files_name_is_not_the_users(tmp_path, names, roster, users):
    listed = roster_of(tmp_path, f"Student,ID,SIS User ID\n{roster}") if roster else None
    write_files(tmp_path / "class", dict.fromkeys(names, GOOD))
    assert sorted(ids(find(tmp_path, "class", roster=listed))) == users
