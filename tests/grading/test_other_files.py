"""A written answer may be in any file of a submission, and then it is not blank."""

import base64

import jupytext
import nbformat
import pytest

from heldout.errors import Unreadable
from heldout.gradebook.editions import Edition
from heldout.gradebook.scoring import score
from heldout.grading.answers import OTHER_FILES
from heldout.grading.submission import read, run_work
from heldout.platforms.gradescope.results import grade_results
from heldout.platforms.nbgrader.marking import MarkingCopy
from heldout.uploads.submission import Submission
from heldout.views.student import Audience, student_page
from tests.notebook.samples import zipped
from tests.support import (
    CAPSTONE,
    frozen,
    lost,
    notebook,
    right_answers,
    saved,
    submission,
    untouched_starter,
)
from tests.term import WRITTEN
from tests.views.answers import picture, position

UNANSWERED = submission(**dict.fromkeys(WRITTEN, ""))
PHOTOGRAPH = picture(kind="JPEG")
SCRIPT = "\n\n\n".join(right_answers()[task] for task in frozen().tasks).encode()


def read_files(files, assignment="hw3"):
    reading, work = read(frozen(assignment), Submission(tuple(files.items())))
    assert work, reading.reason
    return reading, work


def written(files):
    return {answer.name: answer for answer in read_files(files)[0].written}


def digests(files):
    return [answer.digest for answer in written(files).values()]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("proofs.pdf", b"%PDF-1.7 scanned"),
        ("page 1.JPG", base64.b64decode(PHOTOGRAPH)),
        ("IMG_1.HEIC", b"\0\0\0\x18ftypheic"),
        ("answers.md", b"My proof."),
        ("answers.docx", zipped({"word/document.xml": "My proof."})),
        ("scans.zip", zipped({"1.pdf": "%PDF-1.7"})),
        ("my_lab.py", b"# My proof."),
        ("cut short.ipynb", UNANSWERED[:500]),
        ("video.mov", Unreadable("it is over the limit")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("work", [UNANSWERED, SCRIPT], ids=["notebook", "script"])
def test_no_answer_is_blank_beside_a_file_that_could_hold_it(work, name, data):
    assert {answer.text for answer in written({"hw3": work, name: data}).values()} == {OTHER_FILES}


def test_files_that_hold_nothing_of_the_students_change_no_answer_or_digest():
    made = notebook(exercise_3a="", after=["# A note.\nx = 1"])
    given = {path.name: path.read_bytes() for path in frozen().folder.starter.glob("*.*")}
    beside = given | {
        "ann_1001_501_kit-1.py": given["kit.py"] + b"# An older one.",
        "timestamp.txt": b"2027-03-01 12:00:00 UTC",
        "__zip_filename__": b"hw3.zip",
        "empty.md": b"\n",
        "Untitled.ipynb": b'{"cells": [], "nbformat": 4}',
        "helpers.py": b"def half(x):\n    return x / 2  # exact",
        "copy.py": jupytext.writes(nbformat.from_dict(made), "py:percent").encode(),
    }
    alone = {"mine.ipynb": submission(exercise_3a="", after=["# A note.\nx = 1"])}
    assert written(alone | beside) == written(alone)
    assert not any(answer.text for answer in written({"a.ipynb": UNANSWERED} | given).values())


def test_the_data_that_was_handed_out_is_not_the_students():
    given = frozen(CAPSTONE).folder.starter
    files = {path.name: path.read_bytes() for path in given.rglob("*.*") if path.suffix != ".pyc"}
    assert frozen(CAPSTONE).needs.data
    assert not any(answer.text for answer in read_files(files, CAPSTONE)[0].written)


def test_the_digest_follows_the_other_files_but_not_their_names_order_or_code():
    work, helper = {"hw3.ipynb": submission()}, b"# Why.\n\ndef half(x):\n    return x / 2"
    same = digests(work | {"a.pdf": b"%PDF-1", "b.md": b"One.", "c.py": helper})
    mended = helper.replace(b"/ 2", b"* 0.5")
    assert same == digests({"c.py": mended, "1.md": b"One.", "a-1.pdf": b"%PDF-1"} | work)
    for changed in ({"a.pdf": b"%PDF-2"}, {"b.md": b"Two."}, {"c.py": b"# Why not."}):
        files = work | {"a.pdf": b"%PDF-1", "b.md": b"One.", "c.py": helper} | changed
        assert set(same).isdisjoint(digests(files))


@pytest.mark.parametrize("questions", [True, False], ids=["with questions", "without"])
def test_proofs_in_the_notebook_and_code_in_a_script_are_both_used(runner, questions):
    unanswered = {} if questions else dict.fromkeys(frozen().keys, "")
    proofs = submission(tweak="My proof.", **dict.fromkeys(frozen().tasks, ""), **unanswered)
    reading, work = read_files({"hw3.ipynb": proofs, "hw3_code.py": SCRIPT})
    assert reading.written[-1].text == "My proof."
    grade = score(frozen().points, reading, run_work(frozen(), runner, work))
    assert set(lost(grade)) == set(unanswered)


def test_an_answer_whose_prompt_is_gone_from_the_other_notebook_is_not_blank():
    proofs = notebook(**dict.fromkeys([*frozen().tasks, *frozen().keys], ""))
    at = position(proofs, "tweak")
    del proofs["cells"][at - 1 : at + 1]
    assert written({"hw3.ipynb": saved(proofs), "code.py": SCRIPT})["tweak"].text == OTHER_FILES


def test_two_files_that_answer_one_question_differently_wait_for_a_person():
    question = next(iter(frozen().keys))
    files = {
        "hw3.ipynb": submission(**dict.fromkeys(frozen().tasks, "")),
        "hw3_code.py": SCRIPT + f"\n{question} = 'z'".encode(),
    }
    assert "two different" in read(frozen(), Submission(tuple(files.items())))[0].reason


def test_a_scripts_comments_may_be_its_answers():
    answers = written({"hw3.py": SCRIPT + b'\n"""\nThere are 1 + n runs.\n"""'})
    assert all(
        "1 + n runs" in answer.text and "def " not in answer.text for answer in answers.values()
    )


def test_of_two_notebooks_with_the_same_code_each_different_answer_is_shown():
    final = {"final.ipynb": submission(tweak="Right.", exercise_3c="")}
    draft = {"draft.ipynb": submission(tweak="Right.\n\nAnd a long, wrong afterthought.")}
    both = written(final | draft)
    assert both["tweak"].text.count("Right.") == 2 and "afterthought" in both["tweak"].text
    assert "Version 2 of 2" in both["tweak"].text
    assert [both[name] for name in WRITTEN[:2]] == [written(draft)[name] for name in WRITTEN[:2]]


def test_no_page_calls_an_answer_blank_beside_other_files(runner):
    files = {"page.jpg": base64.b64decode(PHOTOGRAPH), "answers.md": b"My proof."}
    reading, work = read_files({"hw3.ipynb": untouched_starter(), **files})
    grade, texts = score(frozen().points, reading, run_work(frozen(), runner, work)), frozen().texts
    feedback = student_page(grade, Audience(), texts, work).decode()
    gradescope = str(grade_results(grade, texts, work))
    report = student_page(grade, Audience(staff=True), texts, work).decode()
    edition = Edition(1, frozen().points, texts, frozen().wanted)
    formgrader = str(MarkingCopy(edition, grade, work).cells())
    for page in (feedback, gradescope, report, formgrader):
        assert "Blank" not in page and page.count("Other files were handed in too") == len(WRITTEN)
    for page in (report, formgrader):
        assert "My proof." in page and page.count(PHOTOGRAPH) == 1
