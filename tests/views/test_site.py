import msgspec

from heldout.views.index import MAX_EXAMPLES
from heldout.views.site import feedback_folder, report_path, write_feedback, write_report
from tests.support import frozen, task
from tests.views.samples import copies, failed


def test_only_the_pages_of_changed_results_are_rewritten(store, tmp_path):
    mine = copies(tmp_path, [store.find("s02")] * 3)
    write_report(mine, frozen())
    pages = sorted(tmp_path.glob("report/students/*"))
    before = [page.stat().st_ino for page in pages]
    mine.save(msgspec.structs.replace(mine.find("c0001"), score=7))
    mine.path("c0002").unlink()
    (tmp_path / "report/students/notes.html").write_text("a TA's own file")
    write_report(mine, frozen())
    assert pages[0].stat().st_ino == before[0]
    assert "7 / 50" in pages[1].read_text()
    assert not pages[2].exists()
    assert (tmp_path / "report/students/notes.html").exists()


def test_feedback_holds_no_key_hidden_case_or_classmate(store, tmp_path):
    mine = copies(tmp_path, [store.find("s02"), store.find("s03")])
    write_report(mine, frozen())
    hidden_value = failed(store, "s02", "hoeffding_bound").groups[0].diff.expected
    keys = ["Rubric", "Model answer", "Sort the points", "index.html", "one sided bound"]
    staff = (tmp_path / "report/students/c0000.html").read_text()
    assert all(text in staff for text in [hidden_value, *keys])
    for hidden in (True, False):
        assert write_feedback(mine, hidden) == (2, [])
        page = (feedback_folder(mine) / "c0000.html").read_text()
        assert (hidden_value in page) == hidden
        assert "My own words." in page and "either side" in page
        assert not [text for text in [*keys, "c0001"] if text in page]


def test_no_feedback_until_staff_have_settled_whose_work_it_is(store, tmp_path):
    unreadable = store.find("s04")
    statuses = ["unreadable", "unmatched", "missing", "error"]
    mine = copies(tmp_path, [msgspec.structs.replace(unreadable, status=s) for s in statuses])
    count, held = write_feedback(mine, False)
    assert (count, held) == (1, ["c0001 (unmatched)", "c0002 (missing)", "c0003 (error)"])
    assert [path.name for path in feedback_folder(mine).iterdir()] == ["c0000.html"]


def test_a_task_that_nearly_everyone_fails_is_flagged(store, tmp_path):
    mine = copies(tmp_path, [store.find(s) for s in ("s01", "s02", "s02", "s03", "s03")])
    assert write_report(mine, frozen()).suspect_tasks() == ["hoeffding_bound"]
    assert "Nearly everyone fails" in report_path(mine).read_text()
    mine.save(msgspec.structs.replace(store.find("s01"), student="another"))
    assert write_report(mine, frozen()).suspect_tasks() == []


def test_a_class_with_nobody_graded_has_a_report(store, tmp_path):
    mine = copies(tmp_path, [store.find("s04")])
    write_report(mine, frozen())
    assert "truncated" in report_path(mine).read_text()


def test_every_group_is_listed_but_examples_are_bounded(store, tmp_path):
    results = [store.find("s02") for _ in range(MAX_EXAMPLES + 3)]
    for number, result in enumerate(results):
        task(result, "hoeffding_bound").group = f"unknown-{number}"
    mine = copies(tmp_path, results)
    write_report(mine, frozen())
    page = report_path(mine).read_text()
    assert page.count("Example: ") == MAX_EXAMPLES
    assert page.count(' id="hoeffding_bound--unknown-') == len(results)
