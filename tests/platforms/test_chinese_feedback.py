"""A notebook in Chinese gets feedback with no English in it, through every adapter."""

import html
import json
import re
from pathlib import Path

import pytest

from heldout.authoring.notebook import make_cell, make_notebook
from heldout.encoding import english_json, from_json
from heldout.gradebook.grade import Grade
from heldout.gradebook.scoring import score
from heldout.grading.run import Run
from heldout.grading.submission import read, run_work
from heldout.platforms.gradescope.results import grade_results
from heldout.platforms.pytest_plugin import item_results
from heldout.runner.protocol import ChildEnded, read_outcome
from heldout.uploads.submission import Submission
from heldout.values.wire import dumps
from heldout.views.language import speaking
from heldout.views.student import Audience, page_lines, student_page
from tests.exports import platforms
from tests.platforms.nbgrader_course import NbgraderCourse, start_gradebook
from tests.support import frozen, right_answers, saved, variants
from tests.term import command

HAN = re.compile("[\u4e00-\u9fff]")
WORD = re.compile(r"(?<![A-Za-z0-9_])[A-Za-z]{2,}(?![A-Za-z0-9_])")

FAULTS = {
    "hoeffding_bound": variants("mistakes")["one_sided_bound"][1],
    "binomial_tail": "def binomial_tail(m, phi, gamma):\n    return np.full(200, 0.5)",
    "sample_complexity": "def sample_complexity(k, gamma, delta):\n    raise ValueError('错了')",
    "uniform_deviation_bound": variants("mistakes")["root_forgotten"][1],
    "is_shattered": "def is_shattered(points):\n    print(points)",
    "erm_threshold": "def erm_threshold(x, y, thresholds):\n    x += 1\n    return 0",
    "float_sample_complexity": "def float_sample_complexity(p，gamma):\n    return 1",
    "halfplane_labelings": "def halfplane_labelings(points):\n    return {(0,) * len(points)}",
    "vc_dimension": "def vc_dimensions(labelings):\n    return 1",
    "sauer_bound": "def sauer_bound(n, d):\n    import torch",
    "cover_count": "def cover_count(n, d):\n    return object()",
    "interval_labelings": "def interval_labelings(x):\n    import os\n    os._exit(3)",
    "answer_saturation": "z",
    "answer_vc_meaning": next(c for c in "ab" if c != right_answers()["answer_vc_meaning"]),
    "exercise_3a": "见 ![图](图.png)",
    "exercise_3c": "",
    "tweak": "因为 $k$ 变大了。",
}
NAMES = "nan None np array zeros SHA UTC ipynb png"


def chinese(**answers):
    """A model-written notebook that fails in many ways."""
    folder = frozen().folder.in_language("zh")
    made = make_notebook(folder, frozen().suite, right_answers() | FAULTS | answers)
    made["cells"].append(make_cell("code", "raise ValueError('草稿')", "code") | {"id": "own"})
    return saved(made)


def english_in(text):
    """The words in Latin letters that neither the student nor a translator wrote."""
    assert HAN.search(text)
    own = frozen().texts.translations["zh"]
    translations = frozen().texts.catalogue("zh").entries.values()
    known = [re.sub(r"\{.*?\}", "", forms[0]) for forms in translations]
    known += [f"{prompt.text} {prompt.options}" for prompt in own.prompts.values()]
    known += [NAMES, *FAULTS, *FAULTS.values()]
    text = re.sub(r"抛出了 \w+Error: [ -~]*", "", text)  # Python's own words
    text = re.sub(r"[a-z]+ = [ -~]*|(growth|shattering) ?：", "", text)  # inputs, and experiments
    return set(WORD.findall(text)) - set(WORD.findall(" ".join(known)))


def words_of(markup):
    """Less the student's code, and formulas."""
    markup = re.sub(r"(?s)<(pre|math|style)\b.*?</\1>|<code class=\"tex\">.*?</code>", "", markup)
    labels = " ".join(re.findall(r'aria-label="(.*?)"', markup))
    return html.unescape(re.sub("<[^>]*>", " ", markup) + labels)


@pytest.fixture(scope="module")
def graded(runner):
    reading, work = read(frozen(), Submission((("作业.ipynb", chinese()),)))
    return reading, run_work(frozen(), runner, work), work


def test_pages_and_archives_are_chinese_for_the_student_and_english_for_staff(hw3):
    sheet = "Student,ID,Section,HW3 (73)\na,1,A,\n"
    Path("roster.csv").write_text(sheet, "utf-8")
    hw3.hand_in("class", {"a_1_501_hw3.ipynb": chinese()}, "--roster=roster.csv", "--from=canvas")
    command("deadline", "out", "2020-01-01 12:00 UTC", "--penalty", 1)
    hw3.decide("received", 1, "2020-01-03 09:00 UTC")
    hw3.decide("adjust", 1, "cover_count", 1, reason="思路对。")
    hw3.mark_all(1)
    command("feedback", "out", "--hidden")
    command("export", "out", "roster.csv", "--out", "up.csv", "--late=heldout")
    page = Path("out/feedback/1.html").read_text("utf-8")
    (cell,) = json.loads(platforms.canvas_comments("up-feedback.zip")["1", "501"])["cells"]
    assert '<html lang="zh">' in page and "迟交 2 天" in page and "<svg" in page
    for markup in (page, cell["source"] + cell["outputs"][0]["data"]["text/html"]):
        assert not english_in(words_of(markup).replace("A reason.", ""))
    assert "迟交 2 天" in command("show", "out", 1, "--feedback")
    staff = Path("out/report/students/1.html").read_text("utf-8")
    assert '<html lang="en">' in staff and "It raised an error. Not met:" in staff
    assert "Days late: 2" in command("show", "out", 1)
    result = hw3.result("1")
    assert result["language"] == "zh" and result["tasks"][2]["reason"].startswith("It raised")


def test_gradescope_and_otter_show_the_student_only_chinese(graded):
    reading, run, work = graded
    page = grade_results(
        score(frozen().points, reading, run), frozen().texts, work, ["cover_count"]
    )
    theirs = [test for test in page["tests"] if test["visibility"] != "hidden"]
    shown = [page["output"], page["extra_data"]["heading"]]
    shown += [f"{test['name']} {test['output']}" for test in theirs]
    assert not english_in(words_of(" ".join(shown)))
    assert (
        "Hidden case:"
        in next(t for t in page["tests"] if t not in theirs and "status" in t)["output"]
    )


def test_pytest_reports_in_chinese_under_the_same_names(graded):
    grade = score(frozen().points, *graded[:2])
    with speaking(frozen().texts, grade.language):
        verdicts = list(item_results(grade, frozen().points))
    assert [v.name for v in verdicts] == [v.name for v in item_results(grade, frozen().points)]
    assert not english_in(" ".join(verdict.failure for verdict in verdicts))


def test_nbgraders_feedback_is_chinese(tmp_path):
    course = NbgraderCourse(tmp_path, frozen().folder.name)
    start_gradebook(course.root)
    course.place("s01", {f"{course.name}.ipynb": chinese()})
    course.run("autograde", course.name)
    course.run("generate_feedback", course.name)
    assert 'lang="zh"' in course.feedback("s01")
    assert not english_in(words_of(course.feedback("s01")))
    assert "It raised an error." in str(course.result("s01"))


def test_an_unreadable_file_is_explained_in_every_language(hw3):
    hw3.hand_in("class", {"s01.pdf": b"%PDF-1.7", "s02.ipynb": chinese()[:2000]})
    command("feedback", "out")
    reading, _ = read(frozen(), Submission((("s01.pdf", b"%PDF-1.7"),)))
    page = grade_results(score(frozen().points, reading, None), frozen().texts, None)
    for text in (hw3.feedback()["s01"], page["output"], page["extra_data"]["heading"]):
        assert "is a PDF, not a notebook" in text and "是一份 PDF 文档，不是 notebook" in text
    assert "不完整或已损坏" in hw3.feedback()["s02"]


def test_a_run_that_was_stored_as_plain_english_still_shows(graded):
    reading, run, work = graded
    old, new = (
        score(frozen().points, reading, r) for r in (from_json(english_json(run), Run), run)
    )
    assert from_json(english_json(new), Grade) == old == new
    text = "\n".join(page_lines(student_page(old, Audience(), frozen().texts, work)))
    assert "函数抛出了异常" in text and "raised ValueError: 错了" in text


def test_no_template_is_taken_from_a_students_process():
    trap = "{error.__class__} {error:>999999999}"
    message = read_outcome(dumps(["raised", None, [trap, "{error}"], "", 0])).message
    assert frozen().texts.catalogue("zh").translate(message) == f"抛出了 {trap}: {{error}}"
    with pytest.raises(ChildEnded):
        read_outcome(dumps(["raised", None, {"say": trap, "values": {}}, "", 0]))
