"""What a student's page and the class report say, and to whom."""

import copy
import re

import pytest

from heldout.course.points import GroupPoints, Points, TaskPoints
from heldout.gradebook.grade import Flag, Mark
from heldout.gradebook.one_submission import grade_paths
from heldout.gradebook.scoring import score
from heldout.grading.run import Check, GroupRun, Run, TaskRun
from heldout.grading.submission import Reading
from heldout.views.index import index_page
from heldout.views.render import markdown_html
from heldout.views.student import Audience, student_page
from tests.support import frozen, notebook, saved, task
from tests.views.answers import Parsed, code, display, markdown, picture, position, work_of
from tests.views.samples import class_report

STAFF, STUDENT = Audience(hidden=True, staff=True), Audience()
QUESTION = "answer_vc_meaning"
WRONG = "a" if frozen().keys[QUESTION] != "a" else "b"
HELPER = "def exponent(m, gamma):\n    return -m * gamma**2"
# Right on the public cases, which it looks up, and wrong on the others.
ONLY_PUBLIC = """def hoeffding_bound(m, gamma):
    return 2 * math.exp((2 if (m, gamma) in {} else 1) * exponent(m, gamma))"""


@pytest.fixture(scope="module")
def handed_in(runner, tmp_path_factory):
    examples = next(t for t in frozen().suite.tasks if t.name == "hoeffding_bound").examples
    public = [tuple(case.call.arguments.values()) for case in examples]
    made = notebook(
        before=[HELPER], hoeffding_bound=ONLY_PUBLIC.format(public), **{QUESTION: WRONG}
    )
    made["cells"][position(made, "tweak")] = markdown("Mine: ![](attachment:a)", a=picture())
    made["cells"] += [markdown("An aside."), code("plot()", display(image_png=picture("blue")))]
    path = tmp_path_factory.mktemp("pages") / "work.ipynb"
    path.write_bytes(saved(made))
    result = grade_paths(frozen(), runner, [path])
    result.student, result.name = "s01", "学生甲"
    return result, work_of(made)


@pytest.fixture
def result(handed_in):
    return copy.deepcopy(handed_in[0])


@pytest.fixture
def page(handed_in, result):
    return lambda audience: student_page(result, audience, frozen().texts, handed_in[1]).decode()


def part(markup, anchor):
    return re.search(f'(?s)id="{anchor}".*?</article>', markup)[0]


def test_an_answer_stands_with_its_prompt_and_for_staff_its_rubric(page):
    texts = frozen().texts
    for audience in (STAFF, STUDENT, Audience(hidden=True)):
        article = part(page(audience), "written-tweak")
        assert picture() in article and markdown_html(texts.prompts["tweak"].text) in article
        for secret in (texts.answers["tweak"].rubric, texts.answers["tweak"].text):
            assert (markdown_html(secret) in page(audience)) == audience.staff


def test_staff_see_the_whole_notebook_with_the_students_additions_marked(page):
    whole = part(page(STAFF), "notebook")
    own = " ".join(re.findall('(?s)<div class="own">.*?</pre>', whole))
    assert "An aside." in own and "def exponent" in own and picture("blue") in whole
    assert "Before you hand in" in whole and "outside the answers" in whole
    assert page(STAFF).count(picture()) == 1 and 'id="notebook"' not in page(STUDENT)


def test_a_result_with_no_stored_file_shows_its_own_copy_of_the_answers(result):
    text = Parsed(student_page(result, STAFF, frozen().texts, None)).text
    assert "Mine: [Not shown: the picture" in text and "The whole notebook" not in text


def test_a_wrong_question_shows_its_text_and_option_and_to_staff_the_key(page):
    prompt, key = frozen().texts.prompts[QUESTION], frozen().keys[QUESTION]
    for audience in (STAFF, STUDENT):
        article = part(page(audience), f"task-{QUESTION}")
        rows = dict(re.findall(r"(?s)<th>\((\w)\)</th>(.*?)</tr>", article))
        assert markdown_html(prompt.text) in article
        assert markdown_html(prompt.options[WRONG]) in rows[WRONG] and "chosen" in rows[WRONG]
        assert ("✓ key" in rows[key]) == ("Answer:" in article) == audience.staff


def test_when_only_hidden_cases_fail_it_says_that_the_check_passed(page, result):
    assert "The public check passed" in part(page(STUDENT), "task-hoeffding_bound")
    task(result, "hoeffding_bound").check.passed = False
    assert "The public check passed" not in page(STUDENT)


def test_staff_see_the_helper_that_holds_the_bug(page):
    assert HELPER in Parsed(part(page(STAFF), "task-hoeffding_bound")).text


def test_marks_and_flags_reach_only_those_who_may_see_them(page, result):
    result.total, result.max_total = 41.5, 60
    result.flags = [Flag("twin", "The same file as s02.")]
    result.mark = Mark(41.5, "For the *total*.", "marker-1", "2026-10-02")
    result.tasks[1].mark = Mark(0.5, "For the task.", "marker-2", "2026-10-02")
    result.written[-1].mark = Mark(2, "For $x^2$.", "marker-3", "2026-10-02", stale=True)
    for audience in (STAFF, STUDENT):
        text = Parsed(page(audience)).text
        for public in ("41.5 / 60", "For the total.", "For the task.", "0.5 / ", "For x2."):
            assert public in text
        for private in ("s02", "marker-1", "marker-2", "marker-3", "has changed since"):
            assert (private in text) == audience.staff


def test_an_excused_student_is_not_called_ungraded(page, result):
    result.status, result.reason = "excused", "Away."
    assert "Excused: Away." in Parsed(page(STUDENT)).text


@pytest.mark.parametrize("weights", [[1, 1, 1], [1] * 7, [1, 2, 3, 0.5], [1] * 6])
def test_the_parts_of_a_task_add_up_to_its_points(weights):
    worth = TaskPoints("f", 5, False, [GroupPoints("", weight) for weight in weights], {})
    run = Run("graded", tasks=[TaskRun("f", Check(True), [GroupRun("passed")] * len(weights))])
    grade = score(Points("hw", "", "", [worth], [], {}, []), Reading(), run)
    parts = [float(f"{group.max_score:g}") for group in grade.tasks[0].groups]
    assert sum(parts) == pytest.approx(5, abs=1e-9) and grade.score == 5


def test_the_index_names_people_and_tells_groups_apart(result):
    grades = [copy.deepcopy(result) for _ in range(3)]
    for number, grade in enumerate(grades):
        task(grade, "hoeffding_bound").group = f"unknown-{number}"
    markup = class_report(grades)[1]
    titles = re.findall('value="hoeffding_bound--unknown-.">(.*?)<', markup)
    assert len(set(titles)) == 3
    assert "c0000 学生甲" in Parsed(part(markup, "hoeffding_bound--unknown-0")).text
    assert frozen().texts.prompts[QUESTION].options[WRONG].split("$")[0] in Parsed(markup).text


def test_the_index_typesets_a_wrong_option(result):
    texts = copy.deepcopy(frozen().texts)
    texts.prompts[QUESTION].options[WRONG] = "At most $2^5$ <b>."
    markup = index_page(class_report([result])[0], lambda _: result, texts).decode()
    assert "At most <math><msup>" in markup and "</math> &lt;b&gt;." in markup
