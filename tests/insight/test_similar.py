"""`heldout similar` and its pages, on a model-written class with one copy of each kind."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from benchmarks import similar as benchmark
from builders.disguises import disguise
from heldout.errors import UserError
from heldout.insight.entries import find_similar
from heldout.insight.pieces import code_pieces
from heldout.insight.similar import Entry, similar_pairs
from heldout.web.app import create_app
from heldout.web.site import open_site
from tests.support import (
    answers_from,
    contents,
    frozen,
    right_answers,
    submission,
    untouched_starter,
    variants,
    write_files,
)
from tests.term import WRITTEN, Class, command, refusal, share_runner
from tests.web.samples import HW3, MARKUP, Marker, photographed

TASKS = tuple(frozen().tasks)
ENGLISH = (
    "When I sort the points, an interval can only pick out one unbroken run of them, so I counted "
    "the runs by their two ends and added the empty one. Three points labelled in, out, in have no "
    f"such run, which is why two is the most that can ever be shattered. {MARKUP}"
)
CHINESE = (
    "把所有的点从小到大排好以后，一个区间只能选中连续的一段，所以只要数一数两个端点的位置，"
    "再加上空集就行了。三个点如果标成正、负、正，就找不到这样的区间，因此最多只能打散两个点。"
)
OLD_WORDS = " ".join(f"old{n}" for n in range(70))
ODD = """
def sample_complexity(k, gamma, delta):
    low, high = 0, 1
    while 2 * k * math.exp(-2 * gamma * gamma * high) > delta:
        high = high * 3
    while high - low > 1:
        middle = low + (high - low) // 2
        if 2 * k * math.exp(-2 * gamma * gamma * middle) > delta:
            low = middle
        else:
            high = middle
    return high
"""
WRONG = "def hoeffding_bound(m, gamma):\n    return 7 * math.exp(-2 * gamma**2 * m)"
WRONG_TOO = "def hoeffding_bound(n, g):\n    return 7.0 / np.power(np.e, n * g * (g + g))"


def work(student, **changes):
    """Everyone quotes the prompt, and most have the reference's small functions."""
    prompts = frozen().texts.prompts
    answers = {item: f"{prompts[item].text}\n\nSays {student}." for item in WRITTEN}
    return submission(**answers | changes)


@pytest.fixture(scope="module")
def graded(runner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("similar")
    starter = untouched_starter()
    files = {f"honest{n}": work(n) for n in range(12)} | {
        "same1": work("same"),
        "same2": work("same"),
        "code1": work(
            "code1", sample_complexity=ODD, **answers_from("alternatives", "erm_with_loops")
        ),
        "code2": work("code2", sample_complexity=disguise(ODD, TASKS, random.Random(1))),
        "wrong1": work("wrong1", hoeffding_bound=WRONG),
        "wrong2": work("wrong2", hoeffding_bound=WRONG_TOO),
        "english1": work("english1", tweak=ENGLISH),
        "english2": work("english2", tweak=ENGLISH.replace("counted", "listed").upper()),
        "chinese1": work("chinese1", tweak=CHINESE),
        "chinese2": work("chinese2", tweak="我觉得" + CHINESE.replace("所以", "于是")),
        "model": work("model", tweak=right_answers()["tweak"]),
        "heir": work("heir", tweak=OLD_WORDS),
        "blank1": starter,
        "blank2": starter,
        "cut": work("cut")[:999],
    }
    with pytest.MonkeyPatch.context() as patch:
        share_runner(patch, runner)
        Class(folder / "now").hand_in(folder / "in", {f"{s}.ipynb": d for s, d in files.items()})
        old = {"senior.ipynb": work("senior", tweak=OLD_WORDS)}
        Class(folder / "2025").hand_in(folder / "old", old)
    return folder


@pytest.fixture
def hw3(ran, graded):
    shutil.copytree(graded / "now", "out")
    return Class()


def pairs(*arguments):
    lines = map(json.loads, command("similar", *arguments, "--json").splitlines())
    return {tuple(line["students"]): line for line in lines}


def test_each_kind_of_copy_is_found_and_nothing_else(graded):
    before = contents(graded)
    found = pairs(graded / "now", "--earlier", graded / "2025")
    strongest = {pair: line["reasons"][0] for pair, line in found.items()}
    assert {
        pair: (reason["kind"], reason["part"]) for pair, reason in strongest.items()
    }.items() >= {
        ("same1", "same2"): ("file", ""),
        ("code1", "code2"): ("code", "sample_complexity"),
        ("english1", "english2"): ("written", "tweak"),
        ("chinese1", "chinese2"): ("written", "tweak"),
        ("model", "(reference)"): ("written", "tweak"),
        ("heir", f"senior ({graded.name}/2025)"): ("written", "tweak"),
        ("wrong1", "wrong2"): ("outputs", "hoeffding_bound"),
    }.items()
    assert next(iter(found)) == ("same1", "same2")
    assert len(found) == 7
    scores = [line["score"] for line in found.values()]
    assert scores == sorted(scores, reverse=True)
    assert contents(graded) == before


def test_a_chinese_starter_and_its_prompts_are_nobodys_words_but_its_model_answers_are(ran):
    prompts = frozen().texts.in_language("zh").prompts
    quoted = {item: prompts[item].text for item in WRITTEN}
    changes = [quoted | {"tweak": f"{n}\n\n{quoted['tweak']}"} for n in range(2)]
    changes += [quoted | {"tweak": right_answers("hw3", "zh")["tweak"]}]
    # The reference's comments are in no starter, so sharing them would rightly be noticed.
    zh, en = (
        {task: re.sub(" *#.*", "", right_answers("hw3", language)[task]) for task in TASKS}
        for language in ("zh", "en")
    )
    files = {
        f"zh{n}.ipynb": submission(language="zh", **zh, **own) for n, own in enumerate(changes)
    }
    Class().hand_in("in", files | {f"honest{n}.ipynb": work(n, **en) for n in range(4)})
    assert list(pairs("out")) == [("zh2", "(reference)")]


def test_the_table_says_why_and_who_was_left_out(graded):
    printed = command("similar", graded / "now", "--top", 3)
    assert "The 3 pairs most alike among 24 submissions" in printed
    assert "the same file, byte for byte, only these two" in printed
    assert "tweak: similar words" in printed and "no readable file: cut." in printed


def test_the_order_is_the_same_in_another_process_with_no_unix(graded):
    script = "import sys; sys.modules.update(fcntl=None, resource=None); import heldout.__main__"
    arguments = [sys.executable, "-c", script, "similar", graded / "now", "--json"]
    done = subprocess.run(arguments, capture_output=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert done.stdout.decode() == command("similar", graded / "now", "--json"), done.stderr


def test_teammates_are_left_out(hw3):
    hw3.decide("team", "same1", "same2")
    hw3.decide("team", "english1", "english2")
    found = pairs("out")
    assert ("same1", "same2") not in found and ("english1", "english2") not in found
    assert ("chinese1", "chinese2") in found


def test_a_file_that_comes_later_under_another_name_is_found(hw3):
    hw3.hand_in("later", {"late.ipynb": work(3)})
    assert pairs("out")["honest3", "late"]["reasons"][0]["kind"] == "file"


def test_a_class_with_nothing_to_compare_has_no_pairs(ran):
    Class().hand_in("in", {"cut.ipynb": work("cut")[:999]})
    assert "No pair stands out among 0 submissions." in command("similar", "out")


def test_a_pasted_picture_is_found_under_other_words(ran):
    photograph = photographed(dpi=10)
    files = {"a": photograph, "b": photograph.replace(b"My page", b"Mine"), "c": work("c")}
    Class().hand_in("in", {f"{student}.ipynb": data for student, data in files.items()})
    assert "picture" in [reason["kind"] for reason in pairs("out")["a", "b"]["reasons"]]


def test_a_wrong_earlier_term_is_refused(hw3):
    write_files(Path("terms"), {"empty/notes.txt": b"", "spoilt/gradebook.sqlite": b"x" * 999})
    assert "own gradebook" in refusal("similar", "out", "--earlier", "out")
    assert "has no gradebook.sqlite" in refusal("similar", "out", "--earlier", "terms/empty")
    spoilt = refusal("similar", "out", "--earlier", "terms/spoilt")
    assert "spoilt" in spoilt and "not a database" in spoilt


def test_the_app_shows_a_pair_side_by_side_and_follows_new_work(hw3, graded, monkeypatch):
    monkeypatch.setattr("heldout.web.site.SECONDS_TO_WAIT", None)
    with open_site(hw3.out) as site:
        site.earlier = [graded / "2025"]
        ta = Marker(create_app(site), site, "TA one")
        listing = ta.open("similar")
        assert "english1" not in listing.text() and "the reference" in listing.text()
        ta.send(listing.form("/names"))
        listing = ta.open("similar")
        assert "senior of" in listing.text()
        page = ta.open(listing.link("code1 and code2").removeprefix(f"{HW3}/"))
        assert "sample_complexity: the same code, only these two" in page.text("#reasons")
        ours, theirs = page.soup.select("#part-sample_complexity pre")
        assert len(ours.select("mark")) == len(theirs.select("mark")) == 9
        page = ta.open(listing.link("english1").removeprefix(f"{HW3}/"))
        assert MARKUP in page.text("#part-tweak") and not page.soup.select("[onerror]")
        hw3.hand_in("later", {"code2.ipynb": work("code2")})
        assert "code1 and code2" not in ta.open("similar").text()


def test_the_app_says_that_a_long_comparison_is_under_way_and_tries_a_failed_one_again(
    hw3, graded, monkeypatch
):
    may_end, faults = threading.Event(), [UserError("The disk is away.")]

    def slowly(*arguments):
        may_end.wait()
        if faults:
            raise faults.pop()
        return find_similar(*arguments)

    monkeypatch.setattr("heldout.web.site.find_similar", slowly)
    monkeypatch.setattr("heldout.web.site.SECONDS_TO_WAIT", 0)
    with open_site(hw3.out) as site:
        ta = Marker(create_app(site), site, "TA one")
        waiting = ta.client.get(f"{HW3}/similar")
        assert "Comparing the class" in waiting.text and waiting.headers["Refresh"] == "1"
        may_end.set()
        monkeypatch.setattr("heldout.web.site.SECONDS_TO_WAIT", None)
        assert "The disk is away" in ta.client.get(f"{HW3}/similar").text
        assert "the reference" in ta.open("similar").text()


def test_reading_on_all_cores_finds_the_same_pairs(hw3, graded, monkeypatch):
    alone = command("similar", hw3.out, "--json")
    monkeypatch.setattr("heldout.grading.pool._WORTH_FORKING", 2)
    monkeypatch.setattr("heldout.grading.pool.threading.active_count", lambda: 1)
    assert alone and command("similar", hw3.out, "--json") == alone


def entries(sources):
    return [Entry(str(n), [str(n)], code_pieces([s], TASKS)) for n, s in enumerate(sources)]


def test_a_match_weighs_less_the_more_students_have_it():
    other = right_answers()["sample_complexity"]
    scores = []
    for sharing in (2, 5, 15):
        found = similar_pairs(entries([ODD] * sharing + [other] * (40 - sharing)), 1)
        assert (found[0].first.key, found[0].reasons[0].others) == ("0", sharing - 2)
        scores.append(found[0].score)
    assert scores[0] > scores[1] > scores[2]
    assert similar_pairs(entries([ODD] * 40), 10) == similar_pairs([], 10) == []


def test_code_from_the_reference_is_found():
    own = [code for _, code in variants("alternatives").values()]
    taken = "\n".join(right_answers()[task] for task in TASKS)
    students = entries([disguise(taken, TASKS, random.Random(2)), *own])
    reference = Entry("reference", [], code_pieces([taken], TASKS), "reference")
    first = similar_pairs([*students, reference], 5)[0]
    assert (first.first.key, first.second.key) == ("0", "reference")


def test_many_with_one_file_do_not_crowd_out_the_rest():
    everyone = entries([WRONG] * 30 + [ODD] * 2)
    for entry in everyone[:30]:
        entry.file = "digest"
    found = [(pair.first.key, pair.second.key) for pair in similar_pairs(everyone, 100)]
    assert found == [("0", str(n)) for n in range(1, 30)] + [("30", "31")]


def test_the_benchmark_reads_a_question_with_several_functions_and_globals(runner, tmp_path):
    def source(n):
        return f"def a(t):\n    return t[0] * {n} + len(t)\ndef b(t):\n    return [a(t)] * {n}\n"

    files = {f"code/wrong/{n}.py": source(n) for n in range(2, 9)} | {
        "code/wrong/broken.py": "def a(t)",
        "code/correct/1.py": source(1),
        "code/reference/reference.py": source(1),
        "code/global.py": "pair = (3, 4)",
        "ans/input_001.txt": "a(pair)\n",
        "ans/output_001.txt": "5\n",
        "ans/input_002.txt": "b(pair)\n",
        "ans/output_002.txt": "[5]\n",
    }
    write_files(tmp_path / "question_2", {name: text.encode() for name, text in files.items()})
    [question] = benchmark.read_questions(tmp_path)
    assert question.tasks == ("a", "b") and len(question.files) == 8
    assert not benchmark.wrong_outputs(runner, question, source(1))
    assert len(benchmark.wrong_outputs(runner, question, source(2))) == 2
    students, planted = benchmark.assemble([question], 8, benchmark.DISGUISED, 0)
    scores = benchmark.heldout_scores(runner, [question], students)
    assert [scores[pair] for pair in planted] == [max(scores.values())]
    assert benchmark.above_the_rest({(0, 1): 3, (2, 3): 2, (4, 5): 2}, {(0, 1), (2, 3)}) == 1
