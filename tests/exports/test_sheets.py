"""Filling in each kind of sheet."""

import contextlib
import csv
import json
import re
import shutil
from pathlib import Path

import nbformat
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from heldout.exports.columns import choose_columns
from heldout.exports.readiness import Undecided
from heldout.exports.saving import Edits, edited_csv
from heldout.students.sheets import sheets_in
from tests.exports import platforms
from tests.exports.platforms import as_csv, rows_of
from tests.importers.samples import workbook
from tests.lms.stand_ins import Moodle, Participant
from tests.notebook.samples import zipped
from tests.term import command, refusal, work

ROSTER = "Student ID,name,email\n0012,学生甲,a@example.edu\n13,学生乙,b@example.edu\n"
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,HW2 (72),HW3 (73),Current Score\r\n"
    ",,,,,Manual Posting,,\r\n"
    "    Points Possible,,,,,60.00,60.00,(read only)\r\n"
    "学生乙,12,13,b,A,7.00,{b},70.00\r\n"
    "学生甲,13,0012,a,A,,{a},\r\n"
    f'"Student, Test",14,,{"5e" * 20},A,,,\r\n'
)
_BLACKBOARD = (
    '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 60 Score] |8"\t'
    '"Homework 3 [Total Pts: 60 Score] |9"\n"学生"\t"甲"\t"a"\t"0012"\t""\t"{a}"\n'
    '"学生"\t"乙"\t"b"\t"13"\t""\t"{b}"\n'
)
_BRIGHTSPACE = (
    "OrgDefinedId,Username,HW 3 Points Grade <Numeric MaxPoints:60 Weight:10>,"
    "End-of-Line Indicator\n#13,#b,{b},#\n#0012,#a,{a},#"
)
_OWN = '名单\r\n\r\n学号;姓名;作业3;备注\r\n12;学生甲;{a};"两行\r\n=1+1"\r\n'
_OWN += ";;\r\n13 ; 学生乙;{b}\r\n合计;;\r\n"


# An instructor's own sheets: the text, its encoding, and how it writes the two totals.
SHEETS = {
    "a dash first": ("note,id,hw3\n-,0012,{a}\n#,13,{b}\n", "utf-8", "45.5", "30"),
    "big-endian": ('\ufeff"id"\t"HW 3"\n"0012"\t"{a}"\n"13"\t"{b}"', "utf-16-be", "45.5", "30"),
    "own": (_OWN, "gbk", "45,5", "30"),
}


@pytest.fixture
def graded(hw3):
    """Two students, whose totals are 45.5 and 30."""
    Path("roster.csv").write_text(ROSTER, encoding="utf-8")
    hw3.hand_in("class", {"0012.ipynb": work("A."), "13.ipynb": work("B.")}, "--roster=roster.csv")
    hw3.decide("adjust", "0012", "total", 45.5)
    hw3.decide("adjust", "13", "total", 30)
    return hw3


def export(sheet, *options, give=command):
    Path("sheet.csv").write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
    return give("export", "out", "sheet.csv", "--out", "up.csv", *options)


def refused(sheet, *options):
    Path("up.csv").unlink(missing_ok=True)
    message = export(sheet, *options, give=refusal)
    assert not Path("up.csv").exists()
    return message


def uploaded():
    return Path("up.csv").read_bytes().decode()


def sent():
    """The last cell of each row of an upload for Canvas, by the user's id."""
    return {row[1]: row[-1] for row in rows_of("up.csv")[1:]}


def test_only_the_grades_bytes_change(graded):
    for kind, (text, encoding, a, b) in SHEETS.items():
        said = export(text.format(a="", b="1").encode(encoding), "--no-feedback")
        assert Path("up.csv").read_bytes() == text.format(a=a, b=b).encode(encoding), kind
        assert "2 changes" in said and re.search(r"1 +-> +30", said) and "not in" not in said
        assert "0 changes" in export(Path("up.csv").read_bytes(), "--no-feedback")


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.text('a,;" \n甲=', max_size=4), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t"),
    st.integers(1, 4),
)
def test_an_edit_touches_one_cell(cells, delimiter, column):
    rows = [["id", "name", "x", "y"], *([f"s{n}", *row] for n, row in enumerate(cells))]
    data = as_csv(rows, delimiter=delimiter)
    (sheet,) = sheets_in(data, "sheet")
    edited = edited_csv(data, Edits(sheet, column, {1: "4,5"}))
    sheet.rows[1][column : column + 1] = ["4,5"]
    assert sheets_in(edited, "sheet")[0].rows == sheet.rows


def test_nobody_without_a_grade_is_passed_over_or_cleared(graded):
    Path("more.csv").write_text("Student ID,name\n14,Student C\n15,Student D\n16,Student E\n")
    graded.hand_in("more", {"14.ipynb": work("C."), "who.ipynb": work("?")}, "--roster=more.csv")
    rest = "Student C,24,14,c,A,,9.00,\r\nStudent Z,29,19,z,A,,8.00,\r\n"
    sheet = CANVAS.format(a="", b="") + rest + "Student D,25,15,d,A,,{d},\r\n"
    message = refused(sheet.format(d=""))
    assert re.search(r"14 +awaits 3 marks\n +15 +missing.*\n +16 .*\n +who +unmatched", message)
    said = export(sheet.format(d=""), "--leave-out", "--zero-missing")
    assert sent() == {"12": "30", "13": "45.5"}  # `who` may be Student D
    assert "left as they are: 29 (Student Z)." in said
    graded.decide("drop", "who")
    said = export(sheet.format(d=""), "--leave-out", "--zero-missing")
    assert sent()["25"] == "0" and "no row in the sheet: 16." in said
    export(sheet.format(d="5.00"), "--leave-out", "--zero-missing")
    assert "25" not in sent()


def test_a_platforms_sheet_as_a_spreadsheet_saves_it(graded):
    text = CANVAS.format(a="", b="30.00").replace("学生甲", "@学生甲")
    german = text.replace(",", ";").replace(".", ",")
    for sheet in (
        text.replace(",13,0012", ",13.0,0012"),
        german,
        text.encode("gbk"),
        workbook(csv.reader(text.splitlines())),
    ):
        export(sheet)
        assert rows_of("up.csv")[1:] == [["学生甲", "13", "", "45.5"]]
    assert "has no ID" in refused(text.replace(",13,0012", ",,0012"))


def test_excused_work(graded):
    assert "the sheet says EX" in refused(CANVAS.format(a="EX", b=""))
    graded.decide("excuse", "0012")
    export(CANVAS.format(a="", b=""))
    assert sent() == {"13": "EX", "12": "30"}
    assert "Brightspace by hand: 0012." in export(_BRIGHTSPACE.format(a="3", b=""))
    assert sent() == {"#b": "#"} and ",30," in uploaded()


def test_another_maximum_is_a_question(graded):
    moodle = Moodle({5: Participant("学生乙", "b@example.edu")}, "zh").sheet().decode()
    for text in (CANVAS, _BLACKBOARD, _BRIGHTSPACE, moodle, "id,hw3 (60)\n13,{b}"):
        sheet = text.replace("60", "30").format(a="", b="")
        assert "is out of 30, but hw3_learning_theory is out of 60" in refused(sheet)
        assert re.search(r"-> +15\n", export(sheet, "--scale", "--no-feedback"))
    assert "no maximum" in refused(ROSTER, "--scale")


def test_the_column_is_never_a_guess(graded):
    sheet = CANVAS.format(a="", b="").replace("HW2", "HW3 resit")
    assert "several columns fit" in refused(sheet.replace("HW3 resit", "Homework 3"))
    assert "there are 'HW3 resit (72)', 'HW3 (73)'" in refused(sheet, "--column", "Current Score")
    assert "no column is surely" in refused(sheet.replace("HW3 (", "HW13 ("))
    assert "not one for grades" in refused(ROSTER, "--column", "Email")
    assert "column 'HW3 (73)'" in export(sheet)
    assert "column 'HW3 resit (72)'" in export(sheet, "--column", "hw3 resit")
    assert "the new column" in export(ROSTER, "--column", "平时, 3")
    assert [row[3] for row in rows_of("up.csv")] == ["平时, 3", "45.5", "30"]
    assert "a new column, or in 'HW3 late days'" in refused("id,HW3 late days\n13,2\n")
    assert "may not be in points" in refused("id,HW3\n13,50%\n")
    export("id,HW3 late days,HW3\n13,2,\n")
    assert uploaded().endswith("13,2,30\n")


def test_headings_that_are_surely_an_assignments_grade():
    def is_chosen(heading, assignment="hw0_six_methods"):
        with contextlib.suppress(Undecided):
            sheets = sheets_in(as_csv([["id", heading]]), "sheet")
            return not choose_columns(sheets, assignment, "")[0][1].is_new

    sure = [
        "HW0",
        "hw 00",
        "Homework #0: Six methods",
        "Six Methods",
        "hw0_six_methods",
        "作业0成绩",
    ]
    sure += ["HW0 score", "HW0 (60 pts)", "HW0 /60", "HW0 (out of 60)"]
    others = ["HW", "hw01", "hw10", "HW0.5", "show0", "HW0 late days", "HW0 (%)", "HW0 (60%)"]
    others += ["HW0: resit", "HW0 comments", "HW0 (2 days late)", "HW0 bonus (5)", "作业0迟交"]
    assert [heading for heading in sure + others if is_chosen(heading)] == sure
    assert is_chosen("Ridge", "ridge") and not is_chosen("Bridge", "ridge")


def test_a_grade_never_reaches_another_students_row(graded):
    doubtful = [
        "name\n学生甲\n学生甲\n学生乙",
        "Student ID,name\n0012,学生甲\n0012,学生丙\n13,学生乙",
        "id,name\n12,学生丙\n13,学生乙",  # a row's number, it may be
    ]
    for sheet in doubtful:
        assert re.search("0012 +no row is surely theirs", refused(sheet))
        export(sheet, "--leave-out")
        assert "45.5" not in uploaded() and uploaded().endswith("学生乙,30")
    assert "it could be 99 (学生甲)" in refused("Student ID,name\n99,学生甲\n13,学生乙")
    assert "no row in the sheet: 0012." in export("Student ID,name\n99,学生丁\n13,学生乙")
    assert "by name alone: 0012, 13." in export("name\n学生乙\n学生甲")
    export("Student ID,name\n12,学生丙\n0012,学生甲\n13,学生乙\n13,学生乙\n")
    assert [row[2:] for row in rows_of("up.csv")[1:]] == [[""], ["45.5"], ["30"], ["30"]]
    assert "nobody in sheet.csv" in refused("id\n77\n")
    graded.decide("rename", "13", "--id", "31")
    export("Student ID\n31\n")
    assert uploaded().endswith("31,30\n")


def test_without_a_roster_the_downloads_ids_find_the_rows(hw3):
    hw3.hand_in_file("学生甲_13_501_hw3.ipynb", work("A."))
    hw3.hand_in_file("b.ipynb", work("B."))
    hw3.decide("adjust", "13", "total", 45.5)
    hw3.decide("adjust", "b", "total", 30)
    export(CANVAS.format(a="", b=""))
    assert sent() == {"13": "45.5", "12": "30"}


def test_only_one_side_takes_the_late_penalty(graded):
    graded.hand_in_file("13.ipynb", work("Again."))
    graded.decide("adjust", "13", "total", "none")
    graded.mark_all("13")
    graded.decide("choose", "13", 3)
    graded.decide("deadline", "2020-03-01 23:59 UTC", "--penalty", 60)
    graded.decide("received", "13", "2020-03-03 12:00 UTC", "--attempt", 3)
    sheet = CANVAS.format(a="", b="")
    assert "take them off again" in refused(sheet)
    assert "Canvas must take nothing off: 13." in export(sheet, "--late", "heldout")
    assert sent() == {"13": "45.5", "12": "0"}
    export(sheet, "--late", "platform")
    assert sent() == {"13": "45.5", "12": "56"}


def test_the_sheet_itself_is_never_written(graded):
    Path("link.csv").symlink_to("roster.csv")
    for out in ("roster.csv", "link.csv", "out/gradebook.sqlite", "up.xlsx"):
        assert "--out" in refusal("export", "out", "roster.csv", "--out", out)
    assert "Nothing was written" in command("export", "out", "roster.csv")
    assert Path("roster.csv").read_text(encoding="utf-8") == ROSTER
    for sheet, says in [("", "no header"), ("id\n", "no students"), ("id\n2.02E+11", "rounded")]:
        assert says in refused(sheet)


def test_a_workbook_keeps_its_formulas_styles_and_other_sheets(graded):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "=1+1"])
    for title, student in (("A", ["0012", "学生甲"]), ("B", [13, "学生乙"])):
        tab = book.create_sheet(title)
        for row in ([], [None, "学号", "姓名", "hw3", "总分"], [None, *student, None, "=D3*2"]):
            tab.append(row)
        tab["D3"].font = Font(bold=True)
    book.save("book.xlsx")
    command("export", "out", "book.xlsx", "--out", "up.xlsx")
    filled = openpyxl.load_workbook("up.xlsx")
    book["A"]["D3"], book["B"]["D3"] = 45.5, 30
    assert [list(tab.values) for tab in filled] == [list(tab.values) for tab in book]
    assert filled["A"]["D3"].font.bold
    assert "E3 of A holds a formula" in refusal("export", "out", "book.xlsx", "--column", "总分")
    shutil.copy(Path(__file__).parents[1] / "importers/roster.xls", "old.xls")
    command("export", "out", "old.xls", "--out", "up.xlsx")
    rows = openpyxl.load_workbook("up.xlsx").active.values
    assert [row[-1] for row in rows][-3:] == ["hw3_learning_theory", 45.5, 30]


def test_canvas_feedback_opens_as_the_file_whose_name_it_gets(hw3):
    words = "<script>alert(1)</script> and </main> and $x^2$"
    files = {
        "a_1_501_hw3_linked.ipynb": work(words, "one_sided_bound"),
        "b_2_502_hw3.zip": zipped({"hw3.ipynb": work("B.")}),
        "c_3_503_hw3.txt": work("C."),
        "d_4_504_hw3.ipynb": work("D."),
        "e_5_505_hw3.ipynb": work("E."),
    }
    rows = [[name, number, "A", ""] for number, name in enumerate("abcdefg", 1)]
    sheet = as_csv([["Student", "ID", "Section", "HW3 (73)"], *rows])
    Path("roster.csv").write_bytes(sheet)
    hw3.hand_in("class", files, "--roster=roster.csv", "--from=canvas")
    hw3.decide("team", 4, 6)
    hw3.decide("team", 5, 7)
    for student in range(1, 6):
        hw3.decide("adjust", student, "total", 40)
    hw3.decide("adjust", 5, "total", 10, "--alone", reason="For one pair of eyes.")
    assert "from 'heldout feedback': 5, 7" in export(sheet)
    comments = platforms.canvas_comments("up-feedback.zip")
    assert list(comments) == [(str(n), f"50{n}") for n in range(1, 5)]
    nbformat.validate(json.loads(comments["1", "501"]))
    page = json.loads(comments["1", "501"])["cells"][0]["outputs"][0]["data"]["text/html"]
    assert "40 / 60" in page and "<script" not in page and "SHA-256" in page
    assert "x^2" in page and "<math" not in page
    assert comments["2", "502"].startswith(b"PK") and b"# 40 / 60 in all" in comments["3", "503"]
    assert b"4, 6" in comments["4", "504"] and "Hidden case:" not in page
    command("feedback", "out", "--hidden")
    export(sheet)
    assert b"Hidden case:" in platforms.canvas_comments("up-feedback.zip")["1", "501"]
