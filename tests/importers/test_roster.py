"""Reading rosters, joining them, and placing claims on them."""

import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.errors import UserError
from heldout.importers.matching import Matcher, padded_id
from heldout.importers.model import Claim, Student
from heldout.importers.roster import for_other_assignments, merged
from tests.importers.samples import roster_of, workbook


def placed(roster, *claim):
    return [student.id for student in Matcher(roster, "hw3").fit(Claim(*claim)).students]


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
    first, second = roster = roster_of(tmp_path, SAVED[form])
    assert (first.name, second.name, second.id) == ("学生甲", "学生乙", "13")
    assert (placed(roster, "file", "0012"), placed(roster, "file", "0099")) == ([first.id], [])
    assert padded_id(first, Claim("file", "0012")) == "0012"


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
    assert [student.name for student in roster] == ["Student A"] * 2
    assert placed(roster, "moodle", "12", "Student A") == ["a12@example.edu"]
    assert placed(roster, "moodle", "11", word.replace("/", "").strip()) == ["a11@example.edu"]
    assert placed(roster, "moodle", "13", "Student A") == placed(roster, "file", "11") == []


def test_ids_with_letters_are_not_participant_numbers(tmp_path):
    roster = roster_of(tmp_path, "ID,Name,a,b,c,d\nSTU001,A,1.00,,,\nSTU002,B,1.00,,,\n")
    assert [student.id for student in roster] == ["STU001", "STU002"]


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
    fit = Matcher(roster, "hw3").fit(Claim(*claim))
    assert (fit.students, len(fit.candidates)) == ((), 2)


def test_canvas_ids_match_only_the_canvas_column(tmp_path):
    roster = roster_of(tmp_path, 'Student,ID,SIS User ID\n"A, Student",11,12\n"B, Student",12,11')
    assert placed(roster, "canvas", "11", "astudent") == ["11"]
    assert placed(roster, "canvas", "13", "bstudent") == []


def test_a_terms_rosters_are_joined(tmp_path):
    texts = [
        "id,name\n0901,Student A\n902,Student B\n",
        "id,name\n903,Student A\n",
        'Student,ID,SIS User ID\n"A, Student",902,901\n"B, Student",77,902\n"D, Student",78,904\n',
        "Identifier,Full name,ID number,Group\nParticipant 5,Student Z,902,T\nParticipant 903,,,",
    ]
    roster = merged([roster_of(tmp_path, text) for text in texts])
    assert [(student.id, student.name) for student in roster] == [
        *[("0901", "A, Student"), ("902", "Student Z"), ("903", "Student A")],
        *[("78", "D, Student"), ("903 (2)", "")],
    ]
    assert placed(roster, "canvas", "902", "astudent") == ["0901"]
    assert (
        placed(roster, "canvas", "77", "zstudent") == placed(roster, "moodle", "9", "T") == ["902"]
    )
    lasting = for_other_assignments(roster)
    assert (len(lasting), placed(lasting, "moodle", "9", "T")) == (4, [])


def test_a_blind_worksheets_rows_join_the_class_once_they_are_revealed(tmp_path):
    texts = ["email,name\na@x.edu,Student A", "Identifier,Grade\nParticipant 5,"]
    texts += ["Identifier,Full name,Email address\nParticipant 5,Student A,a@x.edu"]
    rosters = [roster_of(tmp_path, text) for text in texts]
    assert placed(merged(rosters[:2]), "moodle", "5", "Participant") == ["5"]
    assert placed(merged(rosters), "moodle", "5", "Participant") == ["a@x.edu"]
    assert len(merged(rosters)) == 1


def test_rows_that_disagree_on_the_strongest_id_are_two_students():
    first, second = (Student(n, "Student A", (("sid", n), ("email", "a@x.edu"))) for n in "12")
    corrected = Student("1", "Student A", (("sid", "1"),))
    assert merged([[first], [second]]) == [corrected, second]
    other = Student("2", "Student B", second.keys)
    assert merged([[first], [other]]) == [first, other]


@pytest.mark.parametrize("seed", range(20))
def test_joining_loses_nobody_and_a_repeated_roster_adds_nobody(seed):
    draw = random.Random(seed)

    def row(n, kinds):
        keys = tuple((kind, f"{kind}{n}") for kind in kinds)
        return Student(keys[0][1], f"Student {n % 3}", keys)

    kinds = [draw.sample(["sid", "canvas", "login", "email"], draw.randint(1, 3)) for _ in range(4)]
    rosters = [[row(n, some) for n in draw.sample(range(8), 5)] for some in kinds]
    joined = merged(rosters)
    assert all(len({id_[-1] for _, id_ in student.keys}) == 1 for student in joined)
    assert {k for s in joined for k in s.keys} == {k for r in rosters for s in r for k in s.keys}
    assert [s.id for s in merged([*rosters, *rosters])] == [s.id for s in joined]


@pytest.mark.parametrize(
    ("roster", "reason"),
    [
        ("", "no header row"),
        ("id,name\n", "no students"),
        ("id,name\n1,A\n1,B", "lines 2 and 3"),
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
        texts = [s.id for s in roster_of(tmp_path_factory.getbasetemp(), b"id,name\n" + rows)]
    except UserError as error:
        texts = [str(error)]
    assert texts and all(text and text.isprintable() for text in texts)
