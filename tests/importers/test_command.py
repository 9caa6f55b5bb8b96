"""Downloads and rosters through `heldout grade`, as far as the scores in grades.csv."""

import itertools
from pathlib import Path

import pytest

from tests.importers.samples import tarred, workbook, zipped_in
from tests.notebook.samples import notebook, zipped
from tests.support import untouched_starter, write_files
from tests.term import Class, work

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section
    Points Possible,,,,
"A, Student",1001,9001,sa,1
"B, Student",1002,9002,sb,1
"Student, Test",1003,,,1
"""
WORKSHEET = """Identifier,Full name,ID number,Group
Participant 11,Student A,9001,Team A
Participant 12,Student B,9002,Team B
Participant 13,Student C,9003,Team A
"""
PLAIN = "id,name\ns01,Student A\ns02,Student B\ns03,Student C\n"
ATTEMPT = "HW3_st.a_attempt_2026-10-0{}-11-30-00"


def full(words="A"):
    return work(words)


def less(words="B"):
    """It scores 48."""
    return work(words, "one_sided_bound")


def gradescope(*submissions):
    """An export of (number, day, student id, file)."""
    records = "".join(
        f"submission_{number}:\n  :submitters:\n  - :sid: '{sid}'\n"
        f"  :created_at: 2026-10-0{day} 10:00:00 Z\n"
        for number, day, sid, _ in submissions
    )
    files = {f"submission_{number}/hw3.ipynb": data for number, _, _, data in submissions}
    return files | {"submission_metadata.yml": records}


def moodle_in(header, word):
    rows = "".join(f"{word}{n},Student A,{sid}\n" for n, sid in ((11, 9001), (12, 9002)))
    files = {"Student A_12_assignsubmission_file/a.ipynb": full()}
    return files, f"{header}\n{rows}", {"9001": "missing", "9002": "50"}


# Each gives a class's files, its roster, and every row's score or status.
CLASSES = {
    "moodle teams": lambda: (
        {"Team A_12_assignsubmission_file/hw3.ipynb": full()},
        WORKSHEET,
        {"9001": "50", "9002": "missing", "9003": "50"},
    ),
    "canvas, a blank file beside the work": lambda: (
        {
            "astudent_1001_501_hw3 (1).ipynb": full(),
            "astudent_1001_502_hw3.ipynb": untouched_starter(),
        },
        CANVAS,
        {"1001": "50", "1002": "missing"},
    ),
    "anonymous canvas": lambda: (
        {"LATE_anon_Qw9Er_502_hw3.ipynb": full(), "LATE_anon_Qw9Er_503_a.pdf": "%PDF-"}
        | {"anon_qW9eR_501_hw3.ipynb": less()},
        None,
        {"Qw9Er": "50", "qW9eR": "48"},
    ),
    "chinese worksheet": lambda: moodle_in("标识符,全名,学号", "参与人"),
    "german worksheet": lambda: moodle_in("ID,Vollständiger Name,ID-Nummer", "Teilnehmer/in"),
    "blackboard": lambda: (
        {ATTEMPT.format(day) + ".txt": "Name: Student A (st.a)\n" for day in (1, 2)}
        | {ATTEMPT.format(1) + "_hw3.ipynb": full(), ATTEMPT.format(2) + "_hw3.ipynb": less()},
        None,
        {"st.a": "48"},
    ),
    "brightspace": lambda: (
        {"71-5 - Student A - Oct 1, 2026 1130 AM/hw3.ipynb": full(), "900002.ipynb": less()},
        "OrgDefinedId,Last Name,First Name\n#900001,A,Student\n#900002,B,Student\n",
        {"900001": "50", "900002": "48"},
    ),
    "gradescope": lambda: (
        gradescope((1, 1, "9001", full())),
        "Name,SID,Email,Role\nStudent A,9001,a@example.edu,Student\nTA A,,t@example.edu,TA\n",
        {"9001": "50"},
    ),
    "sections": lambda: (
        {"secA/s01.ipynb": full(), "secA/s02.ipynb": less(), "secB/s03.ipynb": full("C")},
        PLAIN,
        {"s01": "50", "s02": "48", "s03": "50"},
    ),
    "typed names": lambda: (
        {"hw_1_2021001_a.ipynb": full(), "hw_1_2021002_b.ipynb": less()}
        | {"c_2021003_1_hw3.ipynb": full("C")},
        None,
        {"hw_1_2021001_a": "50", "hw_1_2021002_b": "48", "c_2021003_1_hw3": "50"},
    ),
    "a workbook, and tars": lambda: (
        {"12.tar.gz": tarred({"a.ipynb": full()}), "13.tar.xz": tarred({"a.ipynb": less()}, "xz")},
        workbook([["Class list"], [], ["id", "name"], [12, "学生甲"], [13, "学生乙"]]),
        {"12": "50", "13": "48"},
    ),
}


def scores(results):
    return {key: row["score"] or row["status"] for key, row in results.rows().items()}


@pytest.mark.parametrize("kind", CLASSES)
def test_a_download_gives_the_same_rows_however_often_and_however_packed(hw3, kind):
    files, roster, expected = CLASSES[kind]()
    write_files(Path(), {"class.zip": zipped(files), "roster": roster or ""})
    hw3.grade("class.zip", *(["--roster", "roster"] if roster else []))
    assert scores(hw3) == expected
    before = hw3.files()
    hw3.grade(write_files(Path("unpacked"), files))
    hw3.grade(*sorted(Path("unpacked").iterdir()))
    assert hw3.files() == before


@pytest.mark.parametrize("kind", ["moodle teams", "brightspace", "german worksheet", "sections"])
def test_the_roster_may_come_after_the_download(hw3, kind):
    files, roster, expected = CLASSES[kind]()
    write_files(Path(), {"class.zip": zipped(files), "roster": roster})
    hw3.grade("class.zip")
    hw3.grade("class.zip", "--roster", "roster")
    assert scores(hw3) == expected


VERSIONS = {
    "canvas": lambda n, data: {f"astudent_1001_50{n}_hw3.ipynb": data},
    "gradescope": lambda n, data: gradescope((10 - n, n, "9001", data)),
    "blackboard": lambda n, data: {ATTEMPT.format(n) + "_hw3.ipynb": data},
    "brightspace": lambda n, data: {f"71-5 - Student A - Oct {n}, 2026 930 PM/hw3.ipynb": data},
    "nbgrader": lambda n, data: {
        "submitted/s01/hw3/a.ipynb": data,
        "submitted/s01/hw3/timestamp.txt": f"2026-10-0{n} 10:00:00 UTC",
    },
}


@pytest.mark.usefixtures("ran")
@pytest.mark.parametrize("platform", VERSIONS)
def test_the_latest_attempt_counts_in_whatever_order_the_downloads_come(platform):
    for n, data in ((1, full()), (2, less())):
        write_files(Path(), {f"{n}.zip": zipped(VERSIONS[platform](n, data))})
    for first, second in itertools.permutations(("1.zip", "2.zip")):
        results = Class(f"out{first[0]}")
        for path in (first, second, first):
            results.grade(path)
        assert list(scores(results).values()) == ["48"]


def test_an_anonymous_download_is_late_and_later_finds_its_student(hw3):
    write_files(Path(), {"roster": CANVAS})
    hw3.hand_in("blind", {"LATE_anon_Qw9Er_502_hw3.ipynb": full()})
    assert hw3.column("late") == {"Qw9Er": "yes"}
    hw3.hand_in("named", {"astudent_LATE_1001_502_hw3.ipynb": full()}, "--roster", "roster")
    assert scores(hw3) == {"1001": "50", "1002": "missing"}


def test_one_students_zip_with_helpers_is_one_row(hw3):
    files = {
        "hw3.ipynb": full(),
        "plotting.py": "def plot(): 0",
        "experiments.ipynb": notebook(["x"]),
    }
    hw3.hand_in_file("s01.zip", zipped(files))
    assert scores(hw3) == {"s01": "50"}


def test_a_gbk_zip_meets_a_gbk_roster(hw3):
    write_files(Path(), {"roster": "学号,姓名\n1,学生甲\n2,学生乙\n".encode("gbk")})
    hw3.hand_in_file("c.zip", zipped_in("gbk", ["学生甲", "学生乙"], full()), "--roster", "roster")
    assert scores(hw3) == {"1": "50", "2": "50"}


def test_a_merge_conflict_is_the_reason_in_the_table(hw3):
    hw3.hand_in_file("s01.ipynb", full().replace(b"\n", b"\n<<<<<<< HEAD\n", 1))
    assert "merge conflict" in hw3.column("reason")["s01"]
