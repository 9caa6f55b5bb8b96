import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.errors import UserError
from heldout.importers.classes import find_entries
from heldout.importers.roster import read_roster
from tests.notebook.samples import GOOD, WANTED, write


def place(tmp_path, roster, names):
    folder = write(tmp_path / "c", {"list.csv": roster, **dict.fromkeys(names, GOOD)})
    found = find_entries([folder], WANTED, tmp_path / "u", folder / "list.csv")
    assert sorted(path.name for entry in found for path in entry.paths) == sorted(names)
    return found


def statuses(entries):
    return {entry.student: entry.status for entry in entries}


@pytest.mark.parametrize(
    "roster",
    [
        "id,name\n0012,学生甲\n13,学生乙\n",
        "\ufeffsep=;\r\nClass list;\r\n\r\nName ; Student ID\r\n学生甲;12\r\n;\r\n学生乙;13.0\r\n",
        "机器学习名单\n学号,姓名\n12,学生甲\n13,学生乙\n".encode("gbk"),
        "學號,姓名\n12,学生甲\n13,学生乙\n".encode("utf-16"),
        'SID\tName\n="0012"\t学生甲\n13\t学生乙\n13\t学生乙\n',
        "Student,ID,SIS User ID\n    Points Possible,,\n学生甲,12,a\n学生乙,13,b\n",
    ],
)
def test_rosters_as_they_are_saved(tmp_path, roster):
    found = place(tmp_path, roster, ["0012.ipynb", "0099.ipynb"])
    assert [(e.student, e.name, e.status) for e in found] == [
        ("0012", "学生甲", "found"),
        ("0099", "", "unmatched"),
        ("13", "学生乙", "missing"),
    ]


def test_ids_inside_file_names_and_unique_names(tmp_path):
    roster = (
        "id,first_name,last_name,email\n2001,Student,A,\n2002,Student,B,\n2003,Student,C,sc@x.edu"
    )
    names = ["hw3_2001.ipynb", "2001-report.pdf", "B, Student.ipynb", "SC.ipynb"]
    assert statuses(place(tmp_path, roster, names)) == dict.fromkeys(
        ["2001", "2002", "2003"], "found"
    )


@pytest.mark.parametrize(
    "name",
    [
        "学生甲.ipynb",
        "2001_2002.ipynb",
        "2001_学生丙.ipynb",
        "学生甲_2001_assignsubmission_file_a.py",
    ],
)
def test_no_guess_between_two_students(tmp_path, name):
    found = place(tmp_path, "id,name\n2001,学生甲\n2002,学生甲\n2003,学生丙", [name])
    assert sorted(entry.status for entry in found) == ["missing"] * 3 + ["unmatched"]


def test_two_namesakes_do_not_share_one_row(tmp_path):
    names = [f"Student A_{n}_assignsubmission_file_a.py" for n in (5, 6)]
    found = place(tmp_path, "id,name\ns01,Student A", names)
    assert statuses(found) == {"5": "unmatched", "6": "unmatched", "s01": "missing"}


def test_moodle_worksheet_tells_namesakes_apart(tmp_path):
    roster = "Identifier,Full name,ID number\nParticipant 5,Student A,6\nParticipant 6,Student A,5"
    found = place(tmp_path, roster, ["Student A_5_assignsubmission_file_a.py"])
    assert statuses(found) == {"5": "missing", "6": "found"}


def test_canvas_ids_match_only_the_canvas_column(tmp_path):
    roster = 'Student,ID,SIS User ID\n"A, Student",11,12\n"B, Student",12,11'
    found = place(tmp_path, roster, ["astudent_11_90_a.py", "bstudent_13_91_a.py"])
    assert statuses(found) == {"11": "found", "12": "missing", "13": "unmatched"}


@pytest.mark.parametrize(
    ("roster", "reason"),
    [
        ("", "no header row"),
        ("id,name\n", "no students"),
        ("id,name\n1,A\n1,B", "lines 2 and 3"),
        ("id,name\n2.02E+11,A", "line 2: a spreadsheet rounded"),
        ('id,name\n1,"A\n2,B\n', "never closed"),
        ("PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_doubtful_roster_is_refused(tmp_path, roster, reason):
    with pytest.raises(UserError, match=reason):
        place(tmp_path, roster, ["s01.ipynb"])


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=30) | st.text(',;"\n\r 0a=\0', max_size=30).map(str.encode))
def test_any_roster_gives_students_or_a_one_line_error(tmp_path_factory, rows):
    path = write(tmp_path_factory.getbasetemp(), {"r.csv": b"id,name\n" + rows}) / "r.csv"
    try:
        texts = [student.id for student in read_roster(path)]
    except UserError as error:
        texts = [str(error)]
    assert texts and all(text and text.isprintable() for text in texts)
