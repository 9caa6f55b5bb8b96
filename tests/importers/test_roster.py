"""Reading rosters, and placing claims on them."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.errors import UserError
from heldout.importers.model import Claim
from heldout.students.names import folded, spellings
from tests.importers import samples
from tests.importers.samples import roster_of, workbook


def placed(roster, *claim):
    return samples.placed(roster, Claim(*claim))


SAVED = {
    "plain": "id,name\n0012,学生甲\n13,学生乙\n",
    "excel": "\ufeffsep=;\r\nList;\r\n\r\nName ; Student ID\r\n学生甲;12\r\n;\r\n学生乙;13.0\r\n",
    "gbk": "机器学习名单\n学号,姓名\n12,学生甲\n13,学生乙\n".encode("gbk"),
    "utf-16": "學號,姓名\n12,学生甲\n13,学生乙\n".encode("utf-16"),
    "tabs": 'SID\tName\n="0012"\t学生甲\n13\t学生乙\n13\t学生乙\n',
    "canvas": "Student,ID,SIS User ID,SIS Login ID\n    Points Possible,,,\n学生甲,12,a,a\n"
    f'学生乙,13,,b\n"Student, Test",14,,\n"学生, 测试",15,,{"5e" * 20}\n',
    "canvas, reordered": "HW,SIS Login ID,ID,Student\n9,,,Punkte\n,a,12,学生甲\n,b,13,学生乙\n",
    "gradescope": "Name,SID,Role\n学生甲,12,Student\nTA A,,TA\n学生乙,13,Student\nB,9,Instructor",
    "brightspace": "OrgDefinedId,Name,End-of-Line Indicator\n#12,学生甲,#\n#13,学生乙,#\n",
    "workbook": workbook(
        [["名单"], [], [None, "学号", "姓名"], [None, 12, "学生甲"], [1, 13.0, "学生乙"]]
    ),
    "xls": Path(__file__).with_name("roster.xls").read_bytes(),
    "sections": workbook([["id", "name"], ["0012", "学生甲"]], [["name", "id"], ["学生乙", 13]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_rosters_as_they_are_saved(tmp_path, form):
    roster = roster_of(tmp_path, SAVED[form])
    first, second = roster.people.values()
    assert (first.name, second.name, second.id) == ("学生甲", "学生乙", "13")
    assert (placed(roster, "file", "0012"), placed(roster, "file", "0099")) == ([first.id], [])


@pytest.mark.parametrize(
    ("header", "word"),
    [
        ("Identifier,Full name,Email address,Status,Grade,Maximum Grade", "Participant "),
        ("标识符,全名,电子邮件地址,状态,成绩,最高分", "参与人"),
        ("ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung", "Teilnehmer/in"),
        ("Identificador,Nombre completo,Correo,Estado,Calificación,Máxima", "Participante"),
        ("ID,フルネーム,メールアドレス,ステータス,評点,最大評点", "参加者 "),
    ],
)
def test_moodles_worksheet_in_any_language(tmp_path, header, word):
    rows = [f"{word}{n},Student A,a{n}@example.edu,,,100.00" for n in (11, 12)]
    roster = roster_of(tmp_path, "\n".join([header, *rows]))
    assert [student.name for student in roster.people.values()] == ["Student A"] * 2
    assert placed(roster, "moodle", "12", "Student A") == ["a12@example.edu"]
    assert placed(roster, "moodle", "11", word.replace("/", "").strip()) == ["a11@example.edu"]
    assert placed(roster, "moodle", "13", "Student A") == placed(roster, "file", "11") == []


def test_ids_with_letters_are_not_participant_numbers(tmp_path):
    roster = roster_of(tmp_path, "ID,Name,a,b,c,d\nSTU001,A,1.00,,,\nSTU002,B,1.00,,,\n")
    assert [student.id for student in roster.people.values()] == ["STU001", "STU002"]


@pytest.mark.parametrize(
    ("name", "student"),
    [("hw3_2001", "2001"), ("2001-report", "2001"), ("B, Student", "2002"), ("SC", "2003")]
    + [("Student C hw3 final", "2003"), ("Student A B", None), ("Student A 777777", None)],
)
def test_ids_inside_file_names_and_whole_names(tmp_path, name, student):
    text = (
        "id,first_name,last_name,email\n2001,Student,A,\n2002,Student,B,\n2003,Student,C,sc@x.edu"
    )
    assert placed(roster_of(tmp_path, text), "file", name) == ([student] if student else [])


@pytest.mark.parametrize(
    "claim",
    [("file", "学生甲"), ("file", "2001_2002"), ("file", "2001_学生丙")]
    + [("moodle", "2001", "学生甲"), ("gradescope", "2001", "学生丙")],
)
def test_no_guess_between_two_students(tmp_path, claim):
    roster = roster_of(tmp_path, "id,name\n2001,学生甲\n2002,学生甲\n2003,学生丙")
    match = roster.match(Claim(*claim).person)
    assert (match.students, len(match.candidates)) == ((), 2)


def test_canvas_ids_match_only_the_canvas_column(tmp_path):
    roster = roster_of(tmp_path, 'Student,ID,SIS User ID\n"A, Student",11,12\n"B, Student",12,11')
    assert placed(roster, "canvas", "11", "astudent") == ["11"]
    assert placed(roster, "canvas", "13", "bstudent") == []


PEOPLE = """Student ID,name,email
2027001,David Smith,david@example.edu
2027002,Dawei Chen,dchen@example.edu
2027003,"Ames, Ann",ann.ames@example.edu
2027004,José Núñez,jn@example.edu
2027005,张三,zs@example.edu
2027006,My Tran,ames@example.edu
2027007,Le Tran,tran@example.edu
"""


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("ann.ames@example.edu_1_handin", "2027003"),
        ("hw3-ames@example.edu", "2027006"),
        ("Ann Ames - ann.ames@example.edu", "2027003"),
        ("AnnAmes_hw3 (1)", "2027003"),
        ("ames_ann_2027_03_01T12_00_00_123456", "2027003"),
        ("dchen_hw3_final", "2027002"),
        ("dchen_Dawei_Chen_v2", "2027002"),
        ("david", "2027001"),
        ("jose-nunez", "2027004"),
        ("张三作业3", "2027005"),
        ("2027005张三", "2027005"),
        ("Chen_2027002_report", "2027002"),
        ("My_Tran_hw3", "2027006"),
    ],
)
def test_a_file_that_carries_an_identifier_or_only_a_name_is_its_students(tmp_path, name, student):
    assert placed(roster_of(tmp_path, PEOPLE), "file", name) == [student]


@pytest.mark.parametrize(
    ("name", "suggested"),
    [
        ("David_Chen_hw3", ["2027001", "2027002"]),
        ("Dawei", ["2027002"]),
        ("Chen_2027001", ["2027001", "2027002"]),
        ("dchen_report", ["2027002"]),
        ("dchn", ["2027002"]),
        ("Ann_Marie_Ames", ["2027003"]),
        ("Ann_Ames_2027999", ["2027003"]),
        ("mary_ames@example.edu", ["2027006"]),
        ("david@example.edu.cn", ["2027001"]),
        ("david@example.org", ["2027001"]),
        ("stranger", []),
    ],
)
def test_anything_looser_is_a_suggestion(tmp_path, name, suggested):
    roster = roster_of(tmp_path, PEOPLE)
    assert placed(roster, "file", name) == []
    keys = roster.suggest(Claim("file", name).person)
    assert [roster.people[key].id for key in keys] == suggested


@given(st.text("annames david@exmpl.u_-2703张三()", max_size=40))
def test_a_match_rests_on_something_of_that_students(tmp_path_factory, name):
    roster = roster_of(tmp_path_factory.getbasetemp(), PEOPLE)
    for key in roster.match(Claim("file", name).person).students:
        person, letters = roster.people[key], folded(name)
        logins = [folded(id_.partition("@")[0]) for _, id_ in person.identifiers]
        assert any(text in letters for text in (*logins, *spellings(person.name)))


@pytest.mark.parametrize(
    ("roster", "reason"),
    [
        ("", "no header row"),
        ("id,name\n", "no students"),
        ("id,name\n1,A\n1,B", "line 2 and line 3"),
        ("id,name\n2.02E+11,A", "line 2: a spreadsheet rounded"),
        (workbook([["id"], [20230100310001234]]), "line 2: a spreadsheet rounded"),
        ('id,name\n1,"A\n2,B\n', "line 2: a quotation mark is never closed"),
        ("PK\x03\x04", "workbook is a damaged"),
        (b"\xd0\xcf\x11\xe0", "workbook is damaged, too large"),
        (workbook([["id"], {"XFD": "x"}, *[[]] * 400, [1]]), "the workbook is too large"),
    ],
    ids=range(9),
)
def test_a_doubtful_roster_is_refused(tmp_path, roster, reason):
    with pytest.raises(UserError, match=reason):
        roster_of(tmp_path, roster)


@settings(max_examples=100)
@given(st.binary(max_size=30) | st.text(',;"\n\r 0a=\0', max_size=30).map(str.encode))
def test_any_roster_gives_students_or_a_one_line_error(tmp_path_factory, rows):
    try:
        texts = [
            s.id
            for s in roster_of(tmp_path_factory.getbasetemp(), b"id,name\n" + rows).people.values()
        ]
    except UserError as error:
        texts = [str(error)]
    assert texts and all(text and text.isprintable() for text in texts)
