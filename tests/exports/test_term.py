"""The sheet of a whole term."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from tests.exports.platforms import rows_of
from tests.support import submission, write_files
from tests.term import Class, command, refusal, work

HW3 = "hw3_learning_theory"


def with_totals(name, out, shares, *options):
    """An assignment in which each student's total is that share of its points."""
    results = Class(out, name)
    results.hand_in(name, {f"{s}.ipynb": submission(name) for s in shares}, *options)
    for student, row in zip(shares, results.rows().values()):
        results.decide("adjust", student, "total", shares[student] * float(row["max_total"]))
    return results


def percents(*options):
    command("term", *options, "--out", "term.csv")
    return {row[0]: row[-2] for row in rows_of("term.csv")[1:]}


@pytest.fixture
def term(ran):
    Path("roster.csv").write_text('id,name\n007,"=HYPERLINK(""x"")"\ns2,Student B\ns3,Student C\n')
    first = with_totals("hw1", "heldout-results/one", {"007": 1, "s2": 0.5}, "--roster=roster.csv")
    with_totals("hw3", "heldout-results/three", {"007": 0.5, "s2": 0.25, "s3": 0.75})
    return first


def test_weights_drops_and_excused_work(term):
    weights = ["--weight", "hw1=3", "--weight", f"{HW3}=1"]
    assert "s3  hw1: missing" in refusal("term", "--out", "term.csv")
    assert "hw1: missing" in command("term") and not Path("term.csv").exists()
    assert percents(*weights, "--leave-out") == {"007": "87.5", "s2": "43.75", "s3": ""}
    assert percents(*weights, "--zero-missing")["s3"] == "18.75"
    assert percents("--weight=hw1=0", "--weight=hw3=1") == {"007": "50", "s2": "25", "s3": "75"}
    term.decide("excuse", "s3")
    assert percents(*weights, "--drop", 1) == {"007": "100", "s2": "50", "s3": "75"}
    most = float(term.rows()["007"]["max_total"])
    shutil.rmtree(term.out)  # only views
    assert float(percents()["007"]) == round(100 * (most + 30) / (most + 60), 2)
    for options, says in [
        (["--weight=hw1=1"], f"give {HW3} a weight too"),
        (["--weight=hw9=1"], "no assignment 'hw9'"),
        (["--weight=hw1"], "write it as"),
        (["--weight=hw1=nan", "--weight=hw3=1"], "0 or more"),
        (["--weight=hw1=0", "--weight=hw3=0"], "above 0"),
        (["--drop=2"], "from 0 to 1"),
        (["nowhere"], "holds no results"),
    ]:
        assert says in refusal("term", *options)


def test_ids_and_names_stay_text(term):
    command("term", "--zero-missing", "--out", "term.xlsx")
    student, name, *_ = openpyxl.load_workbook("term.xlsx")["term"][2]
    assert (student.value, student.number_format) == ("007", "@")
    assert (name.value, name.data_type) == ('=HYPERLINK("x")', "s")
    percents("--zero-missing")
    assert rows_of("term.csv")[1][1].startswith("'=")


def test_a_folder_of_the_first_release_is_taken_in(ran):
    shutil.unpack_archive(Path(__file__).parents[1] / "gradebook/format1.tar.xz")
    with_totals("hw1", "heldout-results/one", {"s01": 0.5})
    assert "hw3: awaits 3 marks" in command("term", "heldout-results", "out")
    assert not list(Path("out").glob("*.sqlite"))
    shutil.copytree("out", "heldout-results/old")
    assert "each hold" in refusal("term", "heldout-results", "out")
    assert "hw3: awaits 3 marks" in command("term")
    Class("heldout-results/old").decide("adjust", "s01", "total", 60)
    assert percents("--leave-out", "--weight=hw1=1", "--weight=hw3=1")["s01"] == "75"


def test_moodles_numbers_do_not_join_assignments(ran):
    """With no roster, a name that only one student has does."""
    weeks = {"hw1": ["A", "B", "C", "C"], "hw3": ["B", "A", "C", "C"]}
    for name, students in weeks.items():
        data = work("Mine.") if name == "hw3" else submission(name)
        files = {f"{s}_{n}_assignsubmission_file/x.ipynb": data for n, s in enumerate(students, 1)}
        write_files(Path(name), files)
        command("grade", name, name, "--out", f"heldout-results/{name}")
        for number in range(1, 5):
            command("adjust", f"heldout-results/{name}", number, "total", number, "--reason=A.")
    percents("--leave-out", "--zero-missing")
    rows = rows_of("term.csv")[1:]
    assert [row[1:4] for row in rows if row[-2]] == [["A", "1", "2"], ["B", "2", "1"]]
    assert all("grade with a roster" in row[-1] for row in rows if row[1] == "C")
