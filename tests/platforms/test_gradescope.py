import json
import math
import os
import shutil
import subprocess
import sys
import time
import zipfile
from base64 import b64encode
from html import escape
from types import SimpleNamespace

import pytest

from heldout.course.folder import PACKAGE
from heldout.gradebook.one_submission import read_paths
from heldout.grading import trials
from heldout.platforms.gradescope import run
from heldout.platforms.gradescope.lateness import late_upload
from heldout.platforms.gradescope.layout import TIMESTAMP, Layout
from heldout.platforms.gradescope.results import grade_results
from heldout.runner import limits, session
from tests.platforms.gradescope_image import Image, scores
from tests.support import (
    ROOT,
    SPIN,
    edit,
    frozen,
    heldout,
    mistaken,
    right_answers,
    submission,
    variants,
    write_files,
)

SELFTEST = ("-m", "heldout.platforms.gradescope.selftest")
HANG = f"def hoeffding_bound(*arguments):\n    {SPIN}"


@pytest.fixture(scope="module")
def image(autograder, tmp_path_factory):
    image = Image(autograder, tmp_path_factory.mktemp("autograder"))
    image.prepare()
    return image


@pytest.fixture
def spare(autograder, tmp_path):
    """An image to break."""
    return Image(autograder, tmp_path / "a folder with spaces")


@pytest.fixture
def page_of(grade, tmp_path):
    """results.json for a notebook's bytes. `change` may alter the result first."""

    def made(notebook, change=lambda result: None):
        change(result := grade(notebook))
        return grade_results(
            result, frozen().texts, read_paths(frozen(), [tmp_path / "work.ipynb"])[1]
        )

    return made


def shown(page, *visibilities):
    """All that a student can see of a results.json."""
    tests = [test for test in page["tests"] if test["visibility"] in visibilities]
    return json.dumps(page | {"tests": tests, "score": None}, ensure_ascii=False)


def assert_not_graded(page, status, why):
    assert (page["score"], page["extra_data"]["status"]) == (0, status)
    [test] = page["tests"]
    assert (test["name"], test["status"], test["visibility"]) == ("NOT GRADED", "failed", "visible")
    assert why in test["output"] and why in page["output"]
    assert ("is not your grade" in page["output"]) == (status == "error")


def test_the_image_has_python_3_10_the_pinned_packages_and_no_heldout(image):
    assert image.python("-V").stdout.startswith("Python 3.10.")
    pins = (image.source / "requirements.txt").read_text().splitlines()[1:]
    listing = "from importlib.metadata import distributions\n"
    listing += "for each in distributions(): print(f'{each.name}=={each.version}')"
    assert sorted(image.python("-I", "-c", listing).stdout.split()) == sorted(pins)
    assert "No module named 'heldout'" in image.python("-I", "-c", "import heldout").stderr


def test_scores_are_the_engines_and_uploaded_modules_are_never_imported(image, grade, tmp_path):
    work = submission(
        before=["%%time\nimport matplotlib"],
        binomial_tail=variants("mistakes")["inclusive_tail"][1],
        answer_vc_meaning="a",
    )
    trap = f"open({str(tmp_path / 'imported')!r}, 'w')".encode()
    modules = dict.fromkeys(["numpy.py", "sitecustomize.py", "heldout/__init__.py"], trap)
    page = image.run({"作业 (1).ipynb": work} | modules)
    result = grade(work)
    assert scores(page) == {task.name: task.score for task in result.tasks}
    assert 0 < page["score"] == result.score < result.max_score
    assert sum(test.get("max_score", 0) for test in page["tests"]) == result.max_score
    assert "作业 (1).ipynb" in page["output"]
    assert not (tmp_path / "imported").exists()


def test_a_script_in_a_legacy_encoding_may_import_matplotlib(image):
    code = right_answers()["sauer_bound"].replace("\n", "\n    import matplotlib.colors\n", 1)
    script = f"# 这是我的作业，第三次，学习理论。\n{code}".encode("gb18030")
    assert scores(image.run({"mine.py": script}))["sauer_bound"] == 3


def test_student_code_reaches_neither_the_answers_nor_the_results(image):
    reference = image.source / "course/solutions/hw3_learning_theory.py"
    thief = f"def sauer_bound(*a):\n    exec(open({str(reference)!r}).read(), found := {{}})\n"
    thief += "    return found['sauer_bound'](*a)"
    forger = f"open({str(image.root / 'results/forged')!r}, 'w')"
    page = image.run({"hw3.ipynb": submission(sauer_bound=thief, after=[forger])})
    assert scores(page)["sauer_bound"] == 0
    assert os.listdir(image.root / "results") == ["results.json"]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (dict, "holds no notebook"),
        (lambda: {"hw3.ipynb": submission()[:5000]}, "hw3.ipynb"),
        (lambda: {"hw3.ipynb": submission("hw4")}, "is work for hw4_regularization"),
    ],
)
def test_an_unreadable_upload_says_why(image, files, why):
    assert_not_graded(image.run(files()), "unreadable", why)


def test_a_machine_that_cannot_contain_fails_the_build_and_grades_nobody(spare):
    (spare.source / "engine/pyseccomp.py").write_text("raise OSError('no libseccomp')")
    assert_not_graded(spare.run({"hw3.ipynb": submission()}), "error", "no libseccomp")
    process = spare.python(*SELFTEST, spare.root)
    assert process.returncode == 1 and "can't contain student code" in process.stderr


def test_the_build_checks_the_reference_in_the_sandbox(spare):
    assert "earns all 50 points, contained by" in spare.python(*SELFTEST, spare.root).stdout
    with open(spare.source / "engine/heldout/runner/limits.py", "a") as file:
        file.write("REPLY_BYTES = 2000\n")
    process = spare.python(*SELFTEST, spare.root)
    assert process.returncode == 1 and "the reference does not pass here" in process.stderr


def test_results_are_left_even_if_python_does_not_start(spare):
    (spare.root / "venv").unlink()
    assert_not_graded(spare.run({"hw3.ipynb": submission()}), "error", "stopped before it finished")


def hanging_on_hidden_cases(task, assignment="hw3"):
    public = [repr([*case.call.arguments.values()]) for case in task.examples]
    return (
        f"{right_answers(assignment)[task.name]}\n\n"
        f"def {task.name}(*a, own={task.name}, **k):\n"
        f"    while repr([*a, *k.values()]) not in {public}:\n        pass\n"
        "    return own(*a, **k)"
    )


def test_when_time_runs_out_the_tasks_that_finished_count(spare, monkeypatch):
    right, tasks = "interval_labelings", frozen().suite.tasks
    hanging = {task.name: hanging_on_hidden_cases(task) for task in tasks if task.name != right}
    write_files(spare.root / "submission", {"hw3.ipynb": submission(**hanging)})

    # The clock stands still until a task is given its full time, and is then past the deadline.
    clock, alone = SimpleNamespace(monotonic=lambda: 0), trials.Trials.alone

    def alone_too_late(self, *arguments):
        if self.seconds == limits.TASK_SECONDS:
            clock.monotonic = lambda: math.inf
        return alone(self, *arguments)

    monkeypatch.setattr(session, "time", clock)
    monkeypatch.setattr(trials.Trials, "alone", alone_too_late)
    for module in ("trials", "tasks"):
        monkeypatch.setattr(f"heldout.grading.{module}.first_turn_seconds", lambda _: 0.1)
    run.main(Layout(spare.root), 540)
    page = json.loads(Layout(spare.root).results.read_bytes())
    earned = frozen().points.automatic
    assert page["score"] == sum(earned[name] for name in (right, *frozen().keys))
    assert scores(page)[right] == earned[right]
    assert "had finished: hoeffding_bound, " in shown(page, "after_published")
    assert page["tests"][0]["status"] == "passed"  # its public check
    assert "ran out" not in shown(page, "visible")


def test_a_grader_that_hangs_is_stopped_before_gradescope_would_and_says_so(spare):
    script = spare.root / "run_autograder"
    script.write_text(script.read_text().replace("timeout 585 ", "timeout 1.5 "))
    page = spare.run({"hw3.ipynb": submission(hoeffding_bound=HANG)})
    assert_not_graded(page, "error", "10 minutes")


def test_staff_alone_see_a_repair_and_lateness_and_neither_moves_a_score(autograder, tmp_path):
    image = Image(autograder, tmp_path, repairs=True)
    Layout(tmp_path).metadata.write_text(metadata())
    page = image.run({"hw3.ipynb": mistaken("one_sided_bound")})
    staff = {test["name"]: test for test in page["tests"] if test["visibility"] == "hidden"}
    assert "<ins>+ " in staff["Staff only: hoeffding_bound"]["output"]
    assert staff["Staff only: 3 days late"]["status"] == "failed"
    students = shown(page, "visible", "after_published")
    assert "Repair" not in students and "days late" not in students

    # Now the grader ends as it would if it were stopped for overtime during the search.
    search = image.source / "engine/heldout/platforms/gradescope/repairs.py"
    edit(search, "    process.start()\n", "    import os; os._exit(124)\n")
    Layout(tmp_path).metadata.write_text("{broken")
    plain = image.run({"hw3.ipynb": mistaken("one_sided_bound")})
    assert shown(plain, "visible", "after_published") == students
    assert plain["score"] == page["score"] > 0 and "<ins>" not in shown(plain, "hidden")


@pytest.mark.parametrize("trouble", [lambda: time.sleep(600), lambda: os._exit(1)])
def test_a_search_that_hangs_or_dies_leaves_the_scores(spare, monkeypatch, trouble):
    monkeypatch.setattr("heldout.insight.repair.extraction.TaskExtractor", lambda *_: trouble())
    write_files(spare.root / "submission", {"hw3.ipynb": mistaken("one_sided_bound")})
    run.main(Layout(spare.root), 540, 0.3)
    assert 40 < json.loads(Layout(spare.root).results.read_bytes())["score"] < 50


def metadata(uploaded="2026-10-03T23:30:00.5-07:00", extension=None):
    dates = {"due_date": "2026-10-01T23:00:00.000000-07:00"}
    user = {"email": "a@example.edu"} | (
        {"assignment": {"due_date": extension}} if extension else {}
    )
    return json.dumps({"created_at": uploaded, "assignment": dates, "users": [user]})


@pytest.mark.parametrize(
    ("text", "stamp", "days"),
    [
        (metadata("2026-10-01T23:00:59-07:00"), "", None),
        (metadata(extension="2026-10-04T00:00:00-07:00"), "", None),
        (metadata(extension="2026-10-03T00:00:00-07:00"), "", (1, 1)),
        (metadata(), "2026-10-02T06:00:00+00:00", (3, 0)),
        (metadata(), "2026-10-02T06:01:00", (3, 1)),
        (metadata(), "0001-01-01T00:00:00+08:00", (3, 3)),
        (metadata(), "9999-12-31T23:59:59-08:00", (3, 3)),
        (metadata("yesterday"), "", None),
        ("[]", "", None),
    ],
)
def test_lateness_by_the_upload_and_by_the_time_of_collection(tmp_path, text, stamp, days):
    write_files(tmp_path, {"submission_metadata.json": text, f"submission/{TIMESTAMP}": stamp})
    late = late_upload(Layout(tmp_path))
    assert (late and (late.days, late.days_when_collected)) == days


def test_what_is_visible_at_once_does_not_depend_on_hidden_results(page_of):
    def fail_all(result):
        for task in result.tasks:
            task.score, task.passed, task.reason, task.hint = 0, False, "a reason", "a hint"
        result.score = 0

    before, page = shown(page_of(submission()), "visible"), page_of(submission(), fail_all)
    assert shown(page, "visible") == before
    assert "a reason" in shown(page, "after_published") and page["stdout_visibility"] == "hidden"


def test_a_right_and_a_wrong_choice_look_alike_until_published(page_of):
    name = "answer_vc_meaning"
    key = frozen().keys[name]
    other = "b" if key == "a" else "a"
    right, wrong = (page_of(submission(**{name: letter})) for letter in (key, other))
    assert (scores(right)[name], scores(wrong)[name]) == (1, 0)
    wrong["extra_data"]["sha256"] = right["extra_data"]["sha256"]
    visible = [shown(page, "visible").replace(f"({other})", f"({key})") for page in (right, wrong)]
    assert visible[0] == visible[1]


def test_hidden_values_and_rubrics_are_for_staff_and_students_text_stays_text(page_of):
    examples = [[*case.call.arguments.values()] for case in frozen().suite.tasks[0].examples]
    spy = f"def hoeffding_bound(*a):\n    assert list(a) in {examples}, 'SPI' + 'ED'\n    return 7"
    page = page_of(submission(hoeffding_bound=spy, tweak="<script>mine</script>"))
    students, staff = shown(page, "visible", "after_published"), shown(page, "hidden")
    for secret in ("SPIED", "Rubric", "&lt;script&gt;mine"):
        assert secret in staff and secret not in students
    assert "<script>" not in json.dumps(page)


def test_the_total_is_stated_once_grades_are_published_and_adds_no_points(page_of):
    page = page_of(submission(hoeffding_bound=variants("mistakes")["one_sided_bound"][1]))
    total = f"Autograder total: {page['score']:g} / 50"
    (test,) = (test for test in page["tests"] if test["name"] == total)
    assert test["visibility"] == "after_published" and "score" not in test and page["score"] < 50
    assert "total" not in shown(page, "visible")


def test_staff_see_an_answers_pictures_and_tables_and_are_told_what_is_left_out(page_of):
    small, large = (b64encode(b"\x89PNG" + bytes(size)).decode() for size in (50, 2_000_000))
    pictures = "".join(f"![proof](data:image/png;base64,{data})\n\n" for data in (small, large))
    rows = r"\begin{align} a &\le b \\ c &\le d \end{align}"
    page = page_of(submission(tweak=f"{pictures}{rows}\n\n| n | m |\n|---|---|\n| 1 | 2 |"))
    (output,) = (test["output"] for test in page["tests"] if small in test["output"])
    assert large not in output and "too large to show here. See the submitted file" in output
    assert escape(rows) in output and "<td>2</td>" in output and "<math" not in json.dumps(page)
    assert small not in shown(page, "visible", "after_published")


def test_a_public_mistake_gets_its_hint_at_once(page_of):
    mistake, code = variants("mistakes")["one_sided_bound"]
    page = page_of(submission(hoeffding_bound=code))
    check = page["tests"][0]
    assert (check["name"], check["status"]) == ("Public check: hoeffding_bound", "failed")
    assert check["visibility"] == "visible" and mistake.hint[:20] in check["output"]


def test_the_zip_has_executable_scripts_and_one_assignments_answers(autograder):
    with zipfile.ZipFile(autograder) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = archive.read(name)
            assert script.startswith(b"#!/bin/bash\n") and b"\r" not in script
            assert archive.getinfo(name).external_attr >> 16 & 0o111
            subprocess.run(["bash", "-n"], input=script, check=True)
        course = [member for member in archive.infolist() if member.filename.startswith("course/")]
    others = [member for member in course if "hw3" not in member.filename]
    assert others and all(member.file_size < 1000 for member in others)
    assert not any("solutions" in member.filename for member in others)


def test_an_installed_package_builds_the_same_zip(autograder, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "heldout")
    for part in ("assignments", "solutions", "student_starter"):
        shutil.copytree(ROOT / part, package / "bundled" / part)
    process = heldout("gradescope", "hw3", "--out", "new/hw3.zip", cwd=tmp_path)
    assert "points to type into Gradescope: 50\n" in process.stdout
    assert "  Exercise 3 (c): 4 points\n" in process.stdout
    assert (tmp_path / "new/hw3.zip").read_bytes() == autograder.read_bytes()


def test_only_a_zip_is_overwritten(tmp_path):
    (tmp_path / "hw3.ipynb").write_text("work")
    process = heldout("gradescope", "hw3", "--out", tmp_path / "hw3.ipynb")
    assert process.returncode == 2 and "must name a .zip file" in process.stderr
    assert (tmp_path / "hw3.ipynb").read_text() == "work"


def test_without_otter_it_says_what_to_install(tmp_path):
    code = "import sys; sys.modules['otter'] = None; from heldout.cli import main; main()"
    command = [sys.executable, "-c", code, "gradescope", "hw3", "--out", tmp_path / "hw3.zip"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 2 and "pip install 'heldout[otter]'" in process.stderr
