import pytest

from heldout.errors import UserError
from heldout.importers.classes import find_entries
from heldout.notebook.work import read_work
from heldout.uploads import limits
from heldout.uploads.submission import read_submission
from tests.notebook.samples import GOOD, KIT, OTHER, WANTED, write, zipped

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


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def entries(request, tmp_path):
    """The entries of a class, which must be the same however it is packed."""

    def find(files):
        path = tmp_path / "class"
        if request.param == "folder":
            write(path, files)
        else:
            wrap = "download/" if request.param == "wrapped zip" else ""
            path.write_bytes(zipped({wrap + name: data for name, data in files.items()}))
        return {entry.student: entry for entry in find_entries([path], WANTED, tmp_path / "u")}

    return find


def graded(entry):
    return read_work(read_submission(entry.paths), WANTED).file


def test_plain_class(entries):
    files = {"s01.ipynb": GOOD, "s01.pdf": "%PDF-", "s.2/a/hw3.ipynb": GOOD, "s03.pdf": "%PDF-"}
    found = entries(
        {**files, "学生甲.zip": zipped({"a.ipynb": GOOD}), ".DS_Store": "", "README.md": ""}
    )
    assert list(found) == ["s.2", "s01", "s03", "学生甲"]
    assert graded(found["s01"]) == "s01.ipynb"
    assert graded(found["学生甲"]) == "学生甲.zip/a.ipynb"


def test_canvas(entries):
    found = entries(
        {
            "学生甲_11_900_hw3.ipynb": OTHER,
            "学生甲_11_1000_hw3-1.ipynb": GOOD,
            "学生甲_12_901_hw3.ipynb": OTHER,
            "学生甲_LATE_12_1001_final_1_2_.ipynb": GOOD,
            "studentc_13_902_hw3.ipynb": GOOD,
            "studentc_13_903_hw3.pdf": "%PDF-",
        }
    )
    assert [(e.student, e.name, e.late, graded(e)) for e in found.values()] == [
        ("11", "学生甲", False, "学生甲_11_1000_hw3-1.ipynb"),
        ("12", "学生甲", True, "学生甲_LATE_12_1001_final_1_2_.ipynb"),
        ("13", "studentc", False, "studentc_13_902_hw3.ipynb"),
    ]


@pytest.mark.parametrize(
    "stems",
    [
        ("a_2025_10_01", "b_2025_11_01"),
        ("hw3_2025_11_a", "hw3_2025_12_b"),
        ("ml_25_11_a", "ml_25_12_b"),
    ],
)
def test_dates_in_names_are_not_canvas_ids(entries, stems):
    assert tuple(entries({f"{stem}.ipynb": GOOD for stem in stems})) == stems


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(entries, joint):
    found = entries({f"Student A_{n}_assignsubmission_file{joint}a.ipynb": GOOD for n in (5, 6)})
    assert [(e.student, e.name) for e in found.values()] == [("5", "Student A"), ("6", "Student A")]
    assert graded(found["5"]).endswith("a.ipynb")


def test_gradescope(entries):
    files = {f"submission_{n}/v{n}.ipynb": GOOD for n in (1, 2, 3)}
    found = entries({**files, "submission_metadata.yml": METADATA})
    assert list(found) == ["007", "9", "b@example.edu", "submission_3"]
    assert graded(found["007"]) == graded(found["b@example.edu"]) == "v2.ipynb"
    assert found["007"].submitted_at == "2025-01-02T10:00:00-08:00"
    assert found["9"].status == "unreadable"


def test_nbgrader(entries):
    found = entries(
        {
            "submitted/s01/hw3_theory/a.ipynb": GOOD,
            "submitted/s01/hw3_theory/timestamp.txt": "2025-01-02 10:00:00.123456 UTC",
            "submitted/s01/hw2_ridge/a.ipynb": OTHER,
            "submitted/s02/hw2_ridge/a.ipynb": OTHER,
            "source/hw3_theory/a.ipynb": OTHER,
        }
    )
    assert {name: e.status for name, e in found.items()} == {"s01": "found", "s02": "missing"}
    assert (graded(found["s01"]), found["s01"].submitted_at) == (
        "a.ipynb",
        "2025-01-02T10:00:00+00:00",
    )


@pytest.mark.parametrize(
    "files",
    [
        {"hw3_theory.ipynb": OTHER, "attempt two.ipynb": GOOD, **KIT},
        {"hw3_theory/hw3_theory.ipynb": GOOD, "notes.pdf": ""},
        {"hw3 (1).ipynb": GOOD, "hw3_final.ipynb": OTHER},
        {"hw3.ipynb": GOOD, "old/hw3.ipynb": OTHER},
        {"hw3.ipynb": GOOD, "figures/a.png": "", "report.pdf": ""},
    ],
)
def test_one_students_files_are_one_submission(entries, files):
    assert list(entries(files)) == ["class"]


@pytest.mark.parametrize(("stems", "beside"), [(["solved", "starter"], {}), (["s01", "s02"], KIT)])
def test_a_small_class_is_not_taken_for_one_submission(tmp_path, stems, beside):
    folder = write(tmp_path / "c", {f"{stem}.ipynb": GOOD for stem in stems} | beside)
    assert [entry.student for entry in find_entries([folder], WANTED, tmp_path / "u")] == stems


def test_a_class_folder_may_hold_one_student_and_the_output(tmp_path):
    folder = write(
        tmp_path / "c", {"s01/a.ipynb": GOOD, "s01/b.ipynb": OTHER, "out/hw3/x.json": ""}
    )
    found = find_entries([folder], WANTED, tmp_path / "u", ignore=[folder / "out/hw3"])
    assert [entry.student for entry in found] == ["s01"]


def test_equal_names_stay_distinct_and_links_are_not_followed(tmp_path):
    write(tmp_path, {"a/s01.ipynb": GOOD, "b/s01.ipynb": OTHER})
    (tmp_path / "a/s02.ipynb").symlink_to(tmp_path / "b/s01.ipynb")
    found = find_entries([tmp_path / "a", tmp_path / "b/s01.ipynb"], WANTED, tmp_path / "u")
    assert [(e.student, e.status) for e in found] == [
        ("s01", "found"),
        ("s01 (2)", "found"),
        ("s02", "unreadable"),
    ]


def test_a_bad_member_stops_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    big = "0" * 20_000
    files = {"s01/a.ipynb": GOOD, "s01/data.csv": big, "s02.ipynb": big, "../../s03.ipynb": GOOD}
    write(tmp_path, {"c.zip": zipped({**files, "x" * 300 + ".ipynb": GOOD})})
    found = find_entries([tmp_path / "c.zip"], WANTED, tmp_path / "u")
    assert [entry.status for entry in found] == ["found", *["unreadable"] * 3]
    assert graded(found[0]) == "a.ipynb"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.zip", "u"]


def test_names_in_a_zip_from_chinese_windows(tmp_path):
    data = zipped({"AAAAAA.ipynb": GOOD, "BBBBBB.ipynb": GOOD})
    data = data.replace(b"AAAAAA", "学生甲".encode("gbk")).replace(
        b"BBBBBB", "学生乙".encode("gbk")
    )
    found = find_entries([write(tmp_path, {"c.zip": data}) / "c.zip"], WANTED, tmp_path / "u")
    assert [entry.student for entry in found] == ["学生乙", "学生甲"]


def test_a_mistyped_path_lists_its_neighbours(tmp_path):
    write(tmp_path, {"class/s01.ipynb": GOOD})
    with pytest.raises(UserError, match=r"clas'; choose from: .*class$"):
        find_entries([tmp_path / "clas"], WANTED, tmp_path / "u")


def test_keeping_the_starters_folder_name_hides_nobodys_work(entries):
    name = WANTED.assignment
    found = entries(
        {f"s01/{name}/a.ipynb": GOOD, f"s02/{name}/a.txt": "", "s02/mine/b.ipynb": GOOD}
    )
    assert graded(found["s02"]).endswith("b.ipynb")


def test_a_year_and_an_id_in_each_name_are_not_one_canvas_student(entries):
    assert len(entries({f"ml_2026_{n}_hw3.ipynb": GOOD for n in (1001, 1002, 1003)})) == 3


def test_work_beside_nbgraders_folder_is_not_dropped(tmp_path):
    write(tmp_path / "c", {"submitted/s01/hw3/a.ipynb": GOOD, "late/s02.ipynb": GOOD})
    with pytest.raises(UserError, match="and also late"):
        find_entries([tmp_path / "c"], WANTED, tmp_path / "u")


def test_a_longer_name_is_not_taken_for_one_that_it_contains(tmp_path):
    write(tmp_path / "c", {"Student A B.ipynb": GOOD, "Student C hw3 final.ipynb": GOOD})
    (tmp_path / "r.csv").write_text("id,name\n1,Student A\n2,Student C\n")
    found = find_entries([tmp_path / "c"], WANTED, tmp_path / "u", tmp_path / "r.csv")
    assert [entry.status for entry in found] == ["missing", "found", "unmatched"]
