from tests.support import Written, heldout, lost, submission
from tests.term import refusal


def test_the_demo_grades_its_class_and_can_be_rerun(tmp_path):
    first = heldout("demo", cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    assert first.stdout.splitlines()[-1] == "Report: heldout-demo/report/index.html"
    assert "4 students  hoeffding_bound" in first.stdout and "0.5 times" in first.stdout
    assert "+ return math.sqrt(math.log(2 * k / delta) / (2 * m))" in first.stdout
    assert "2 students  uniform_deviation_bound  repaired by" in first.stdout
    store = Written(tmp_path / "heldout-demo")
    assert lost(store.find("s01")) == lost(store.find("s02")) == []
    assert "full-width" in store.find("s09").notes[0]
    assert lost(store.find("s10")) == ["cover_count"]
    assert (store.find("s11").score, store.find("s12").status) == (0, "unreadable")

    own = store.folder / "class" / "mine.ipynb"
    own.write_bytes(submission())
    assert "No score has changed" in heldout("demo", cwd=tmp_path).stdout
    assert own.read_bytes() == submission() and not list(store.folder.glob("results/mine*"))


def test_the_demo_refuses_a_folder_of_real_results(tmp_path):
    (tmp_path / "grades.csv").write_text("real")
    assert "choose another --out" in refusal("demo", "--out", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["real"]
