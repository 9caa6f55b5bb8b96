"""Files and folders that people named themselves."""

import pytest

from heldout.errors import UserError
from heldout.importers.model import Claim
from heldout.uploads import limits
from tests.importers.samples import claim, find, graded, ids, owners, roster_of
from tests.notebook.samples import GOOD, KIT, OTHER, SOLVED, WANTED, notebook, zipped
from tests.support import write_files

ROSTER = "id,name\ns01,Student A\ns02,Student B\ns03,Student C\n"
PLOTTING = "def plot(x):\n    pass\n"


def test_plain_class(download):
    files = {"s01.ipynb": GOOD, "s01.pdf": "%PDF-", "s.2/a/hw3.ipynb": GOOD, "s03.pdf": "%PDF-"}
    files |= {"学生甲.zip": zipped({"a.ipynb": GOOD}), ".DS_Store": "", "README.md": ""}
    found = download({**files, "roster.csv": ROSTER})
    assert ids(found) == ["s.2", "s01", "s03", "学生甲"]
    assert (graded(found[1]), found[1].handin.names) == ("s01.ipynb", ("s01.ipynb", "s01.pdf"))
    assert graded(found[3]) == "学生甲.zip/a.ipynb"


@pytest.mark.parametrize(
    "files",
    [
        {"hw3_theory.ipynb": OTHER, "attempt two.ipynb": GOOD, **KIT},
        {"hw3_theory/hw3_theory.ipynb": GOOD, "notes.pdf": ""},
        {"hw3 (1).ipynb": GOOD, "hw3_final.ipynb": OTHER},
        {"hw3.ipynb": GOOD, "old/hw3.ipynb": OTHER},
        {"hw3.ipynb": GOOD, "figures/a.png": "", "report.pdf": ""},
        {"hw3.ipynb": GOOD, "plotting.py": PLOTTING, "experiments.ipynb": notebook(["x = 1"])},
        {"hw3.ipynb": GOOD, "plots/a.py": PLOTTING, "bounds.ipynb": notebook(SOLVED[:1])},
        {"Homework 3.ipynb": GOOD, "plotting.py": PLOTTING, "data.zip": zipped({"a.csv": ""})},
    ],
)
def test_one_students_files_are_one_submission(download, files):
    assert ids(download(files)) == ["class"]


def test_a_zip_of_a_renamed_notebook_and_its_helpers_is_one_submission(tmp_path):
    write_files(tmp_path, {"s01.zip": zipped({"mine.ipynb": GOOD, "plotting.py": PLOTTING})})
    (found,) = find(tmp_path, "s01.zip")
    assert (claim(found).id, graded(found)) == ("s01", "s01.zip/mine.ipynb")


@pytest.mark.parametrize(
    "second", [GOOD[:200], b"", notebook(["def loocv(): 0", "def kfold(): 0"]), notebook(["x"])]
)
def test_a_classmate_whose_work_cannot_be_graded_is_still_a_classmate(download, second):
    assert ids(download({"s01.ipynb": GOOD, "s02.ipynb": second})) == ["s01", "s02"]


@pytest.mark.parametrize(("stems", "beside"), [(["solved", "starter"], {}), (["s01", "s02"], KIT)])
def test_a_small_class_is_not_taken_for_one_submission(tmp_path, stems, beside):
    write_files(tmp_path / "c", {f"{stem}.ipynb": GOOD for stem in stems} | beside)
    assert ids(find(tmp_path, "c")) == stems


def test_keeping_the_starters_folder_name_hides_nobodys_work(download):
    name = WANTED.assignment
    files = {f"s01/{name}/a.ipynb": GOOD, f"s02/{name}/a.txt": "", "s02/mine/b.ipynb": GOOD}
    assert graded(download(files)[1]).endswith("b.ipynb")


@pytest.mark.parametrize(
    "names",
    [
        ("secA/s01.ipynb", "secA/s02.ipynb", "secB/s03.ipynb"),
        ("1/s01/hw3.ipynb", "1/s02/hw3.ipynb", "s03/hw3.ipynb"),
        ("final/s01.ipynb", "final/s02.ipynb", "final/s03.ipynb"),
        ("mon/a/hw3_s01.ipynb", "mon/b/Student B.ipynb", "tue/a/s03.py"),
    ],
)
def test_the_roster_tells_sections_from_students(download, tmp_path, names):
    roster = roster_of(tmp_path, ROSTER)
    found = download(dict.fromkeys(names, GOOD), roster=roster)
    assert owners(roster, found) == ["s01", "s02", "s03"]


def test_a_classmates_name_inside_a_students_folder_moves_nothing(download, tmp_path):
    files = {"s01/s02.ipynb": GOOD, "s03/hw3.ipynb": GOOD}
    assert ids(download(files, roster=roster_of(tmp_path, ROSTER))) == ["s01", "s03"]


def test_unnamed_files_of_two_sections_are_not_one_student(download, tmp_path):
    names = ("a/s01.ipynb", "a/hw3.ipynb", "b/s02.ipynb", "b/hw3.ipynb")
    found = download(dict.fromkeys(names, GOOD), roster=roster_of(tmp_path, ROSTER))
    assert len(set(ids(found))) == 4


def test_files_that_bear_one_id_go_together(download, tmp_path):
    roster = roster_of(tmp_path, "id\n2001\n2002\n")
    files = {"2001-report.pdf": "%PDF-", "hw3_2001.ipynb": GOOD, "2002.ipynb": GOOD}
    found = download(files, roster=roster)
    assert (ids(found), len(found[0].paths)) == (["hw3_2001", "2002"], 2)


def test_heldouts_own_output_is_nobodys_work(tmp_path):
    files = {"s01/a.ipynb": GOOD, "s01/b.ipynb": OTHER, "out/hw3/x.json": ""}
    files |= {"results/gradebook.sqlite": "", "kept/hw3/.heldout-views.json": ""}
    write_files(tmp_path / "c", files | {"kept/hw3/s02.ipynb": GOOD})
    assert ids(find(tmp_path, "c", ignore=[tmp_path / "c/out/hw3"])) == ["s01"]
    write_files(tmp_path / "c/kept/hw3", {"results/s09.json": "", "report/students/s09.html": ""})
    assert ids(find(tmp_path, "c/kept/hw3")) == ["s02"]  # named itself, it is work less its views
    assert find(tmp_path, "c/results") == []
    write_files(tmp_path / "s02", {"hw3.ipynb": GOOD, "r/gradebook.sqlite": "", "r/a.ipynb": OTHER})
    assert graded(*find(tmp_path, "s02")) == "hw3.ipynb"


def test_equal_names_are_two_attempts_and_links_are_not_followed(tmp_path):
    write_files(tmp_path, {"a/s01.ipynb": GOOD, "b/s01.ipynb": OTHER})
    (tmp_path / "a/s02.ipynb").symlink_to(tmp_path / "b/s01.ipynb")
    found = find(tmp_path, "b/s01.ipynb", "a", "a")
    assert ids(found) == ["s01", "s01", "s02"]
    assert found[0].paths == (tmp_path / "b/s01.ipynb",)
    assert (found[2].paths, "symbolic link" in found[2].problem) == ((), True)


def test_a_file_named_after_the_assignment_is_known_by_its_folders(tmp_path):
    write_files(tmp_path, {f"mail/{s}/final/hw3_theory.ipynb": GOOD for s in ("s01", "s02")})
    found = find(tmp_path, "mail/s01/final/hw3_theory.ipynb", "mail/s02/final")
    assert claim(found[0]) == Claim("unnamed", "hw3_theory", folders=("s01", "mail"))
    assert owners(roster_of(tmp_path, ROSTER), found) == ["s01", "s02"]


def test_a_bad_member_stops_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    big = "0" * 20_000
    files = {"s01/a.ipynb": GOOD, "s01/data.csv": big, "s02.ipynb": big, "../../s03.ipynb": GOOD}
    write_files(tmp_path, {"c.zip": zipped({**files, "x" * 300 + ".ipynb": GOOD})})
    found = find(tmp_path, "c.zip")
    assert [bool(one.problem) for one in found] == [False, True, True, True]
    assert graded(found[0]) == "a.ipynb"
    assert "data.csv is over the limit" in found[0].handin.notes[0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.zip", "u"]


def test_from_folder_makes_every_name_a_student(download):
    stems = ["a_11_900_hw3", "b_12_901_hw3", "hw3"]
    assert ids(download({f"{stem}.ipynb": GOOD for stem in stems}, platform="folder")) == stems


def test_one_student_makes_all_paths_one_submission(tmp_path):
    write_files(tmp_path, {"a.zip": zipped({"x1.ipynb": GOOD, "x2.ipynb": GOOD}), "b.pdf": "%PDF-"})
    (found,) = find(tmp_path, "a.zip", "b.pdf", one_student=True)
    assert found.paths == (tmp_path / "a.zip", tmp_path / "b.pdf")


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("clas", {}, r"clas'; choose from: .*class$"),
        ("class", {"platform": "canvass"}, "choose from: blackboard, brightspace, canvas"),
        ("class", {"platform": "moodle"}, "named as in a download from moodle"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(tmp_path, path, options, message):
    write_files(tmp_path, {"class/s01.ipynb": GOOD})
    with pytest.raises(UserError, match=message):
        find(tmp_path, path, **options)


def test_a_students_own_files_may_fit_canvass_pattern(download):
    files = {"hw3.ipynb": GOOD, "fit_10_100_a.png": "", "loss_20_200_b.png": ""}
    assert ids(download(files | {"run_30_300_c.py": PLOTTING})) == ["class"]


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("s01", {"s01/mine.ipynb": GOOD}),
        ("s01", {"s01/mine.ipynb": GOOD, "s01/plotting.py": PLOTTING}),
        ("s01.zip", {"s01.zip": zipped({"s02.ipynb": GOOD})}),
        ("hw3.zip", {"hw3.zip": zipped({"s01.ipynb": GOOD})}),
        ("downloads.zip", {"downloads.zip": zipped({"class/s01/hw3.ipynb": GOOD})}),
    ],
)
def test_the_roster_tells_which_name_is_the_students(tmp_path, path, files):
    roster = roster_of(tmp_path, ROSTER)
    assert owners(roster, find(write_files(tmp_path, files), path, roster=roster)) == ["s01"]


def test_a_folder_with_one_draft_is_its_students(tmp_path):
    write_files(tmp_path, {"s01/final.ipynb": GOOD, "s02/final.ipynb": OTHER})
    assert ids(find(tmp_path, "s01", "s02")) == ["s01", "s02"]


def test_a_shell_may_list_what_is_nobodys_work(tmp_path):
    files = {"s01.ipynb": GOOD, "list.csv": ROSTER, "README.md": "", **KIT}
    write_files(tmp_path, files | {"results/gradebook.sqlite": "", "results/hw3/grades.csv": ""})
    assert ids(find(tmp_path, *files, "results", ignore=[tmp_path / "list.csv"])) == ["s01"]
