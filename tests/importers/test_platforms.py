"""Each platform's download."""

import pytest

from heldout.errors import UserError
from heldout.importers.finding import find_submissions
from heldout.importers.model import Claim
from tests.importers.samples import BLANK, claim, find, graded, ids, owners, roster_of
from tests.notebook.samples import GOOD, OTHER, zipped
from tests.support import frozen, submission, untouched_starter, write_files

METADATA = """---
submission_1:
  :submitters:
  - :name: Student A
    :sid: '007'
    :email: a@example.edu
  :created_at: 2025-01-01 10:00:00.000000000 Z
submission_2:
  :submitters:
  - :name: Student A
    :sid: '007'
    :email: a@example.edu
  - :name: 学生乙
    :sid:
    :email: b@example.edu
  :created_at: 2025-01-02 10:00:00.000000000 -08:00
  :results:
    output: !binary |-
      AAAA
...
submission_3:
  :submitters:
  - :name: [broken
submission_4:
  :submitters:
  - :name: Student D
    :sid: 9
"""
WORKSHEET = """Identifier,Full name,Email address,Group
Participant 11,Student A,a@example.edu,Team A
Participant 12,Student B,b@example.edu,Team B
Participant 13,Student C,c@example.edu,Team A
Participant 14,Student D,d@example.edu,Default group
"""
GRADEBOOK = 'Student,ID,SIS User ID,Section\n"A, Student",1001,1002,1\n"B, Student",1002,1001,1\n'


def test_canvas(download):
    found = download(
        {
            "学生甲_11_900_hw3.ipynb": OTHER,
            "学生甲_11_1000_hw3-1.ipynb": GOOD,
            "学生甲_12_901_hw3.ipynb": OTHER,
            "学生甲_LATE_12_1001_final_1_2_.ipynb": GOOD,
            "studentc_13_902_hw3.ipynb": GOOD,
            "studentc_13_903_hw3.pdf": "%PDF-",
        }
    )
    assert sorted((claim(f).id, f.handin.order, f.handin.late, graded(f)) for f in found) == [
        ("11", 900, False, "学生甲_11_900_hw3.ipynb"),
        ("11", 1000, False, "学生甲_11_1000_hw3-1.ipynb"),
        ("12", 901, False, "学生甲_12_901_hw3.ipynb"),
        ("12", 1001, True, "学生甲_LATE_12_1001_final_1_2_.ipynb"),
        ("13", 903, False, "studentc_13_902_hw3.ipynb"),
    ]


@pytest.mark.parametrize(
    ("solved", "blank"), [("hw3 (1)", "hw3"), ("hw3", "hw3-1"), ("hw3", "hw3 (1)"), ("mine", "hw3")]
)
def test_canvas_files_that_came_together_are_decided_by_content(download, solved, blank):
    (found,) = download({f"a_1001_501_{solved}.ipynb": GOOD, f"a_1001_502_{blank}.ipynb": BLANK})
    assert graded(found) == f"a_1001_501_{solved}.ipynb"


def test_anonymous_canvas(download):
    files = {"anon_Ab3De_501_hw3.ipynb": GOOD, "anon_12345_504_hw3.ipynb": GOOD}
    files |= {"LATE_anon_Qw9Er_502_hw3.ipynb": GOOD, "LATE_anon_Qw9Er_503_a.pdf": "%PDF-"}
    assert [(claim(f), f.handin.late, len(f.paths)) for f in download(files)] == [
        (Claim("canvas anonymous", "Ab3De"), False, 1),
        (Claim("canvas anonymous", "Qw9Er"), True, 2),
        (Claim("canvas anonymous", "12345"), False, 1),
    ]


def test_a_canvas_teams_file_goes_to_the_member_whose_id_it_bears(download, tmp_path):
    roster = roster_of(tmp_path, GRADEBOOK)
    found = download({"team1_1001_501_hw3.ipynb": GOOD, "bstudent_1002_502_hw3.ipynb": GOOD})
    assert owners(roster, found) == ["1001", "1002"]


@pytest.mark.parametrize(
    "stems",
    [
        ("a_2025_10_01", "b_2025_11_01"),
        ("a_2025_10_11_hw3", "b_2026_11_12_hw3"),
        ("hw3_2025_11_a", "hw3_2025_12_b"),
        ("ml_25_11_a", "ml_25_12_b"),
        ("c_2021003_1_hw1", "hw_1_2021001_a", "hw_1_2021002_b"),
        ("ex_1_2021001_a", "ex_1_2021002_b"),
        ("ml_2026_1001_hw3", "ml_2026_1002_hw3", "ml_2026_1003_hw3"),
    ],
)
def test_typed_names_with_two_numbers_are_not_canvas(download, stems):
    assert tuple(ids(download({f"{stem}.ipynb": GOOD for stem in stems}))) == stems


def test_a_name_that_may_be_canvas_is_asked_about(tmp_path):
    name = "ml_2026_1001_hw3.ipynb"
    write_files(tmp_path, {name: GOOD})
    with pytest.raises(UserError, match="--from canvas, --from folder or --student ID"):
        find(tmp_path, name)
    assert ids(find(tmp_path, name, platform="canvas")) == ["2026"]
    assert ids(find(tmp_path, name, platform="folder")) == ["ml_2026_1001_hw3"]
    roster = roster_of(tmp_path, "id\n1001\n")
    assert owners(roster, find(tmp_path, name, roster=roster)) == ["1001"]


def test_one_student_keeps_the_late_flag_and_refuses_a_class(tmp_path):
    write_files(tmp_path / "c", {"a_LATE_1001_777_hw3-1.ipynb": GOOD, "b_1002_778_hw3.ipynb": GOOD})
    (found,) = find(tmp_path, "c/a_LATE_1001_777_hw3-1.ipynb", one_student=True)
    assert (found.handin.late, found.handin.order) == (True, 777)
    with pytest.raises(UserError, match="several students"):
        find(tmp_path, "c", one_student=True)


def test_a_folder_of_downloads_is_a_class_of_sections(download):
    names = [f"sec{n // 2}/s{n}_100{n}_50{n}_hw3.ipynb" for n in range(4)]
    assert ids(download(dict.fromkeys(names, GOOD))) == ["1000", "1001", "1002", "1003"]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(download, joint):
    found = download({f"Student A_{n}_assignsubmission_file{joint}a.ipynb": GOOD for n in (5, 6)})
    assert [claim(one) for one in found] == [Claim("moodle", n, "Student A") for n in "56"]
    assert graded(found[0]).endswith("a.ipynb")


def test_a_moodle_teams_number_is_not_a_participants(download, tmp_path):
    teams = ("Default group_", "Team A_12", "Team B_11", "Team Z_13")
    found = download({f"{team}_assignsubmission_file/a.ipynb": GOOD for team in teams})
    roster = roster_of(tmp_path, WORKSHEET.replace("@example.edu", ""))
    assert owners(roster, found) == ["d", "a+c", "b", ""]
    without_groups = roster_of(tmp_path, WORKSHEET.replace("Group", "Status"))
    assert owners(without_groups, found) == [""] * 4


def test_gradescope(download):
    files = {f"submission_{n}/v{n}.ipynb": GOOD for n in (1, 2, 3)}
    first, team, lacking, damaged = download({**files, "submission_metadata.yml": METADATA})
    assert claim(first) == Claim("gradescope", "007", "Student A", "a@example.edu")
    assert [member.id for member in team.handin.claims] == ["007", "b@example.edu"]
    assert (graded(team), team.handin.submitted_at) == ("v2.ipynb", "2025-01-02T10:00:00-08:00")
    assert (claim(lacking).id, lacking.problem) == ("9", "the download lacks submission_4")
    assert claim(damaged) == Claim("file", "submission_3")


def test_two_gradescope_users_who_typed_one_id_stay_two(download):
    metadata = METADATA.replace(":sid:\n", ":sid: '007'\n")
    team = download({"submission_2/a.ipynb": GOOD, "submission_metadata.yml": metadata})[1]
    assert [member.id for member in team.handin.claims] == ["a@example.edu", "b@example.edu"]


def test_nbgrader(download):
    found, absent = download(
        {
            "submitted/s01/hw3_theory/a.ipynb": GOOD,
            "submitted/s01/hw3_theory/timestamp.txt": "2025-01-02 10:00:00.123456 UTC",
            "submitted/s01/hw2_ridge/a.ipynb": OTHER,
            "submitted/s02/hw2_ridge/a.ipynb": OTHER,
            "source/hw3_theory/a.ipynb": OTHER,
        }
    )
    assert (graded(found), found.handin.submitted_at) == ("a.ipynb", "2025-01-02T10:00:00+00:00")
    assert (claim(absent), absent.paths, absent.problem) == (Claim("nbgrader", "s02"), (), "")


def test_work_beside_nbgraders_folder_is_not_dropped(download):
    with pytest.raises(UserError, match="and also late"):
        download({"submitted/s01/hw3/a.ipynb": GOOD, "late/s02.ipynb": GOOD})


@pytest.mark.parametrize("word", ["attempt", "Versuch"])
def test_blackboard(download, word):
    files = {}
    for user, day in (("st.a", 1), ("st.a", 2), ("st_a", 1)):
        attempt = f"My_HW 1_{user}_{word}_2026-10-0{day}-11-30-00"
        files[f"{attempt}.txt"] = f"Name: Student (A) ({user})\r\nAssignment: My_HW 1\r\n"
        files[f"{attempt}_hw3.ipynb"] = GOOD
    assert [(claim(f), f.handin.submitted_at, len(f.paths)) for f in download(files)] == [
        (Claim("blackboard", "st.a", "Student (A)"), "2026-10-01T11:30:00", 1),
        (Claim("blackboard", "st.a", "Student (A)"), "2026-10-02T11:30:00", 1),
        (Claim("blackboard", "st_a", "Student (A)"), "2026-10-01T11:30:00", 1),
    ]


def test_blackboard_without_a_receipt_does_not_guess_the_username(tmp_path):
    plain, doubtful = (f"HW_1_{u}_attempt_2026-10-01-11-30-00_a.ipynb" for u in ("st.a", "st_a"))
    write_files(tmp_path, {plain: GOOD, doubtful: GOOD})
    assert ids(find(tmp_path, plain)) == ["st.a"]
    with pytest.raises(UserError, match="--student ID"):
        find(tmp_path, doubtful)
    assert ids(find(tmp_path, doubtful, roster=roster_of(tmp_path, "username\nst_a"))) == ["st_a"]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace(download, tmp_path, joint):
    names = ["71-5 - Student A - Oct 1, 2026 1205 AM", "71-5 - Student A - Oct 2, 2026 930 PM"]
    names += ["72-5 - sb Student B - 3 October, 2026 11_30 AM"]
    found = download({f"{name}{joint}hw3.ipynb": GOOD for name in names} | {"index.html": ""})
    times = ["2026-10-01T00:05:00", "2026-10-02T21:30:00", "2026-10-03T11:30:00"]
    assert (ids(found), [one.handin.submitted_at for one in found]) == (["71", "71", "72"], times)
    sheet = "OrgDefinedId,Username,Last Name,First Name\n#900001,#sa,A,Student\n#71,#sb,B,Student"
    assert owners(roster_of(tmp_path, sheet), found) == ["900001", "900001", "71"]


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("a_LATE_1001_777_hw3-1.ipynb", {}),
        ("LATE_anon_Qw9Er_502_hw3.ipynb", {}),
        ("Student A_11_assignsubmission_file/hw3.ipynb", {}),
        ("submission_1/hw3.ipynb", {"submission_metadata.yml": METADATA}),
        ("submitted/s01/hw3/hw3.ipynb", {"submitted/s01/hw3/timestamp.txt": "2026-10-01 11:30:00"}),
        ("HW3_st.a_attempt_2026-10-01-11-30-00_hw3.ipynb", {}),
        ("71-5 - Student A - Oct 1, 2026 1130 AM/hw3.ipynb", {}),
    ],
)
def test_a_file_taken_alone_is_the_same_attempt_as_in_its_download(tmp_path, name, beside):
    write_files(tmp_path / "c", {name: GOOD, **beside})
    whole = find(tmp_path, "c")[0]
    assert claim(whole).scheme not in ("file", "unnamed")
    for path in (f"c/{name}", f"c/{name}".rpartition("/")[0]):
        alone = find(tmp_path, path)[0]
        assert (alone.handin, graded(alone)) == (whole.handin, graded(whole))


def test_files_that_a_shell_listed_one_by_one_go_together(tmp_path):
    files = {"a_1001_501_hw3.ipynb": GOOD, "a_1001_502_hw3.pdf": "", "b_1002_503_hw3.ipynb": GOOD}
    write_files(tmp_path / "c", files)
    assert find(tmp_path, *(f"c/{name}" for name in files)) == find(tmp_path, "c")


def test_the_real_starter_never_replaces_work_on_canvas(tmp_path):
    starter = untouched_starter()
    write_files(
        tmp_path / "c", {"a_11_501_hw3.ipynb": submission(), "a_11_502_hw3-1.ipynb": starter}
    )
    (found,) = find_submissions([tmp_path / "c"], frozen().wanted, tmp_path / "u")
    assert len(found.paths) == 2


def test_a_canvas_download_that_contradicts_itself_is_asked_about(download):
    names = ("a_11_501", "b_12_502", "c_13_503", "d_13_504")
    with pytest.raises(UserError, match="--from canvas"):
        download({f"{name}_hw3.ipynb": GOOD for name in names})


@pytest.mark.parametrize("platform", [None, "canvas"])
def test_a_zip_that_canvas_named_is_one_students(tmp_path, platform):
    name = "astudent_LATE_1001_501_work.zip"
    write_files(tmp_path, {name: zipped({"Student A.ipynb": GOOD, "tuesday.ipynb": GOOD})})
    (found,) = find(tmp_path, name, platform=platform, roster=roster_of(tmp_path, GRADEBOOK))
    assert (claim(found).id, found.handin.late) == ("1001", True)
