"""The whole cycle, once, for a class of model-written submissions."""

import io
import json
import re
import shutil
import zipfile
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from heldout.authoring.starter import starter_files
from heldout.course.answers import read_answer
from heldout.course.folder import PACKAGE
from tests.chromium import chromium, needs_chromium
from tests.kit.kernel import text_of
from tests.platforms.nbgrader_course import NbgraderCourse
from tests.support import find_leaks, frozen, right_answers, saved, submission, write_files

pytest.importorskip("nbgrader")

NAME = "hw2_double_descent"
NOTEBOOK = f"{NAME}.ipynb"
WRONG = "def relu_features(X, W):\n    return np.maximum(X @ W, 0)"
SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
ANSWER = f"My own words: $a_1 < b_1$, 中文.\n\n</div>{SCRIPT}\n\n[link](javascript:window.ran=1)"


def filled(released, **answers):
    """The fetched notebook, as a student who typed these answers would save it."""
    notebook = json.loads((released / NOTEBOOK).read_text())
    for cell in notebook["cells"]:
        own = cell["metadata"]["heldout"]
        if own["role"] in ("task", "question") and own["name"] in answers:
            answer = answers[own["name"]]
            cell["source"] = answer if own["role"] == "task" else f"{own['name']} = {answer!r}"
    return notebook


def class_files(released, trace):
    solved = filled(released, **right_answers(NAME))
    stripped = [{**cell, "metadata": {}} for cell in solved["cells"]]
    script = "\n\n".join("".join(c["source"]) for c in stripped if c["cell_type"] == "code")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("work/mine.ipynb", saved(solved))
    touch = f"open({str(trace)!r}, 'w').close()"
    wrong = json.loads(submission(NAME, relu_features=WRONG, tweak=ANSWER, after=[touch]))
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/html": SCRIPT}}
    wrong["cells"][-1]["outputs"] = [output]
    return {
        "right": {NOTEBOOK: saved(solved)},
        "wrong": {NOTEBOOK: saved(wrong), "kit.py": touch.encode(), "x.html": SCRIPT.encode()},
        "renamed": {"作业 (1).ipynb": saved({**solved, "cells": stripped, "metadata": {}})},
        "doubled": {NOTEBOOK: saved({**solved, "cells": solved["cells"] * 2})},
        "zipped": {"work.zip": archive.getvalue()},
        "script": {"work.py": script.encode()},
        "cut": {NOTEBOOK: saved(solved)[:5000]},
    }


def as_student(course, student, command):
    """With no course config in reach."""
    home = course.home / student
    home.mkdir(exist_ok=True)
    where = [f"--Exchange.root={course.root / 'exchange'}", f"--Exchange.cache={home / 'cache'}"]
    course.run(command, NAME, "--course=ml", f"--student={student}", *where, cwd=home)
    return home / NAME


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    home = tmp_path_factory.mktemp("nbgrader")
    course = NbgraderCourse(home, NAME, "--course-id", "ml", "--timezone", "Asia/Shanghai")
    course.run("generate_assignment", NAME)
    course.run("release_assignment", NAME)
    course.fetched = as_student(course, "fresh", "fetch_assignment")
    course.files = class_files(course.fetched, home / "ran")
    for student, files in course.files.items():
        shutil.copytree(course.fetched, home / student / NAME, ignore=lambda *_: [NOTEBOOK])
        write_files(home / student / NAME, files)
        as_student(course, student, "submit")
    linked = course.root / f"exchange/ml/inbound/linked+{NAME}+2027-01-01 00:00:00.0 UTC+x"
    linked.mkdir()
    (linked / "work.py").symlink_to(frozen(NAME).folder.reference)
    course.run("collect", NAME)
    course.log = course.run("autograde", NAME)
    course.run("generate_feedback", NAME)
    course.run("release_feedback", NAME)
    return course


def test_every_readable_submission_gets_the_engines_scores(course, grade):
    scores = course.scores()
    for student in ("right", "wrong", "renamed", "doubled", "zipped", "script"):
        result = grade(course.folder("submitted", student), NAME)
        assert scores[student] == {task.name: task.score for task in result.tasks}
        assert (result.score == result.max_score) == (student != "wrong")


def test_an_unreadable_submission_is_flagged_with_its_reason_everywhere(course):
    assert course.scores()["cut"] is None and course.scores()["linked"] is None
    with course.gradebook() as gradebook:
        work = gradebook.find_submission_notebook(NAME, NAME, "cut")
        assert work.flagged and all(grade.needs_manual_grade for grade in work.grades)
    row = course.export()["cut"]
    assert (row["score"], row["status"]) == ("", "not graded")
    shown = course.marking_copy("cut")
    assert all("truncated" in t for t in (row["reason"], course.log, shown, course.feedback("cut")))


def test_no_staff_command_runs_or_copies_a_students_files(course):
    submitted = course.folder("submitted", "wrong") / NOTEBOOK
    assert "uncontained" in course.run("validate", submitted, status=1)
    assert "exactly" in course.run("autograde", "hw*", status=1)
    assert not (course.home / "ran").exists()
    for step in ("autograded", "feedback"):
        assert not {"kit.py", "x.html"} & {p.name for p in course.folder(step, "wrong").iterdir()}
        assert (course.root / step).stat().st_mode & 0o077 == 0


def test_nbgrader_stops_when_its_config_is_broken(course, tmp_path):
    root = shutil.copytree(course.root, tmp_path / "course")
    (root / "nbgrader_config.py").write_text("c.oops(\n")
    for command, student, reason in (
        ("generate_assignment", [], "has not loaded"),
        ("generate_feedback", ["--student=wrong"], "needs-heldout"),
        ("autograde", ["--student=wrong"], "needs-heldout"),
    ):
        assert reason in course.run(command, NAME, "--force", *student, cwd=root, status=1)
    assert not (course.home / "ran").exists()
    assert not list(root.glob("feedback/wrong/*/*.html"))


def test_nothing_released_holds_an_answer(course):
    folder, suite = frozen(NAME).folder, frozen(NAME).suite
    for place in ("source", "release", "exchange/ml/outbound"):
        assert find_leaks(folder, suite, course.root / place) == []
    for name, data in starter_files(folder, suite).items():
        assert name == NOTEBOOK or (course.fetched / name).read_bytes() == data
    starter = json.loads(submission(NAME, **dict.fromkeys(frozen(NAME).tasks, "")))
    released = json.loads((course.fetched / NOTEBOOK).read_text())
    assert [cell["id"] for cell in released["cells"]] == [cell["id"] for cell in starter["cells"]]


def test_feedback_explains_and_keeps_hidden_cases_and_rubrics_back(course):
    result = course.result("wrong")
    failed = result["tasks"][0]
    fetched = as_student(course, "wrong", "fetch_feedback")
    (page,) = (path.read_text() for path in fetched.glob("feedback/*/*.html"))
    assert failed["hint"][:30] in page and failed["groups"][0]["behaviour"] in page
    assert "Hidden case:" not in page and "Rubric" not in page and "Model answer" not in page
    leaks = find_leaks(frozen(NAME).folder, frozen(NAME).suite, course.folder("feedback", "cut"))
    assert leaks == []

    course.run(
        "generate_feedback",
        NAME,
        "--student=wrong",
        "--StudentFeedback.show_hidden=True",
    )
    assert "Hidden case:" in course.feedback("wrong") and "Rubric" not in course.feedback("wrong")


def test_a_renamed_notebook_gets_its_feedback(course):
    fetched = as_student(course, "renamed", "fetch_feedback")
    assert [path.name for path in fetched.glob("feedback/*/*")] == ["作业 (1).html"]


def test_validate_agrees_with_the_notebooks_own_checks(course, tmp_path):
    noisy = right_answers(NAME)["noise_amplification"] + (
        "\n\nquiet = noise_amplification\n\ndef noise_amplification(*given):\n"
        "    np.log(0.0)\n    return quiet(*given)"
    )
    notebook = filled(
        course.fetched, relu_features=WRONG, noise_amplification=noisy, answer_spike="a"
    )
    home = shutil.copytree(course.fetched, tmp_path / NAME)
    (home / NOTEBOOK).write_bytes(saved(notebook))
    said = course.run("validate", NOTEBOOK, cwd=home)

    by_hand = nbformat.read(home / NOTEBOOK, 4)
    NotebookClient(by_hand, resources={"metadata": {"path": home}}).execute()  # raises on an error
    checks = {
        cell.source: text_of(cell.outputs).split()[0]
        for cell in by_hand.cells
        if cell.metadata.heldout.role == "check"
    }
    assert set(checks.values()) == {"PASSED", "RECORDED", "FAILED", "WAITING"}
    for source, verdict in checks.items():
        assert (source in said) == (verdict in ("FAILED", "WAITING")), source
    assert "Hint:" in said and "Traceback" not in said


@pytest.fixture(scope="module")
def formgrader(course):
    with course.jupyter() as address:
        yield address


@needs_chromium
def test_a_mark_given_in_formgrader_survives_its_autograde_button(course, formgrader):
    with course.gradebook() as gradebook:
        work = gradebook.find_submission_notebook(NAME, NAME, "wrong").id
    with chromium() as browser:
        page = browser.new_page()
        page.route(lambda url: url.startswith("https:"), lambda route: route.abort())  # MathJax
        page.goto(f"{formgrader}login?next=/formgrader/submissions/{work}/")
        page.fill("#password_input", "test")
        page.keyboard.press("Enter")
        expect(page.locator("#tweak.needs_manual_grade")).to_be_visible(timeout=30_000)
        text = page.inner_text("body")
        rubric = read_answer(frozen(NAME).folder, "tweak").rubric
        assert "Hidden case:" in text and rubric[2:12] in text
        assert "My own words" in text and page.evaluate("window.ran") is None
        assert "b" in page.locator(".nbgrader_cell math").last.text_content()
        for box, value, saves in (
            ("#tweak", "2.5", "grade"),
            ("#tweak-comment", "Why?", "comment"),
        ):
            with page.expect_response(f"**/api/{saves}/*"):
                page.fill(box, value)
                page.locator(box).blur()

        page.goto(f"{formgrader}formgrader/manage_submissions/{NAME}")
        page.locator("tr", has_text="wrong").locator(".autograde a").click()
        expect(page.locator("#success-modal")).to_contain_text("wrong: ", timeout=60_000)

        course.run("generate_feedback", NAME, "--student=wrong")
        page.goto((course.folder("feedback", "wrong") / f"{NAME}.html").as_uri())
        text = page.inner_text("body")
        assert "Test cell" not in text and "awaiting marks" in text
        assert "2.5 / 4" in text and "Why?" in text and page.evaluate("window.ran") is None
    row = course.export()["wrong"]
    assert (row["score"], row["status"]) == ("", "awaiting marks")
    assert row["reason"].endswith(f"is {sum(course.scores()['wrong'].values()) + 2.5:g}")
    assert not (course.home / "ran").exists()


def ask(server, path, body=None, method=None):
    """The status and the JSON that one of Jupyter's buttons would get."""
    data = None if body is None else json.dumps(body).encode()
    request = Request(server + quote(path), data, {"Authorization": "token test"}, method=method)
    try:
        response = build_opener(ProxyHandler({})).open(request)
    except HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response)


def test_formgrader_gives_a_damaged_file_no_score_and_leaves_it_out_of_averages(course, formgrader):
    def rows(path):
        return {row["student"]: row for row in ask(formgrader, f"formgrader/api/{path}")[1]}

    managed, marking = rows(f"submissions/{NAME}"), rows(f"submitted_notebooks/{NAME}/{NAME}")
    assert not managed["cut"]["autograded"] and managed["right"]["autograded"]
    assert re.search("NOT GRADED: .*truncated", managed["cut"]["display_timestamp"])
    assert (marking["cut"]["max_score"], marking["cut"]["flagged"]) == (0, True)
    scores = [row["score"] for student, row in marking.items() if student not in ("cut", "linked")]
    for path in (f"notebooks/{NAME}", "assignments"):
        (row,) = ask(formgrader, f"formgrader/api/{path}")[1]
        assert row["average_score"] == pytest.approx(sum(scores) / len(scores))
    _, pressed = ask(formgrader, f"formgrader/api/submission/{NAME}/cut/autograde", {})
    assert not pressed["success"] and "truncated" in pressed["log"]


def test_formgrader_shows_the_repair_beside_the_diff(course, formgrader):
    course.heldout("explain", course.results, "--task=relu_features")
    with course.gradebook() as gradebook:
        work = gradebook.find_submission_notebook(NAME, NAME, "wrong").id
    address = f"{formgrader}formgrader/submissions/{work}/"
    request = Request(address, headers={"Authorization": "token test"})
    with build_opener(ProxyHandler({})).open(request) as response:
        page = response.read().decode()
    assert re.search(r"(?s)<b>Repair.*<del>.*<ins>.*Hidden case:", page)


def test_a_page_that_was_open_in_formgrader_overwrites_no_mark(course, formgrader):
    with course.gradebook() as gradebook:
        address = f"formgrader/api/grade/{gradebook.find_grade('tweak', NAME, NAME, 'right').id}"
    _, loaded = ask(formgrader, address)
    course.heldout("adjust", course.results, "right", "tweak", "3", "--reason=From the app.")
    ask(formgrader, address, loaded | {"manual_score": "1"}, "PUT")
    (flag,) = course.result("right")["flags"]
    assert "formgrader has 1" in flag["text"] and "heldout has 3" in flag["text"]

    _, loaded = ask(formgrader, address)
    assert (loaded["manual_score"], loaded["needs_manual_grade"]) == (1, True)
    ask(formgrader, address, loaded, "PUT")  # as Resolve does
    result = course.result("right")
    (part,) = (part for part in result["written"] if part["name"] == "tweak")
    assert not result["flags"] and part["mark"]["points"] == 1
    assert part["mark"]["by"].endswith("in formgrader")


def assert_work_is_guarded(course, server, prefix=""):
    (inbound,) = course.root.glob("exchange/ml/inbound/wrong+*")
    for folder in (
        *(course.folder(step, "wrong") for step in ("submitted", "autograded")),
        inbound,
    ):
        file = folder / NOTEBOOK
        path, before = f"{prefix}{file.relative_to(course.root)}", file.read_bytes()
        # Opening it in JupyterLab asks for a kernel; Validate saves it, and then asks to run it.
        session = {"path": path, "type": "notebook", "kernel": {"name": "python3"}}
        assert "uncontained" in ask(server, "api/sessions", session)[1]["message"]
        model = {"type": "notebook", "content": json.loads(before)}
        assert ask(server, f"api/contents/{path}", model, "PUT")[0] == 403
        _, validated = ask(server, "assignments/validate", {"path": path})
        assert not validated["success"] and "uncontained" in validated["value"]
        assert file.read_bytes() == before
    assert ask(server, "api/kernels")[1] == [] and not (course.home / "ran").exists()
    for _ in range(2):
        assert ask(server, f"api/contents/{prefix}mine.ipynb", model, "PUT")[0] in (200, 201)


def test_jupyters_buttons_neither_run_nor_overwrite_a_submitted_notebook(course, formgrader):
    assert_work_is_guarded(course, formgrader)


def test_nor_do_they_when_jupyter_starts_outside_the_course(course):
    installed = json.loads((PACKAGE / "platforms/nbgrader/guard.json").read_text())
    with course.jupyter(course.home, installed["ServerApp"]["jpserver_extensions"]) as server:
        assert_work_is_guarded(course, server, "course/")
