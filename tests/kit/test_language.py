"""The Chinese starter in a real kernel, and what a Chinese input method types there."""

import json
import re
import shutil

import pytest

from heldout.supported.characters import LOOKALIKE
from heldout.values.text import text_width
from tests.kit.kernel import formats_of, text_of
from tests.support import frozen, lost, right_answers, submission

HW3 = frozen("hw3").folder
START = f"import math, numpy as np, kit; kit.start('{HW3.name}'{{}})"
WRONG = "def hoeffding_bound(m, gamma):\n    print(*range(9), sep='\\n')\n    return 0.123"
# Three English words in a row are prose that nobody translated.
ENGLISH = re.compile(r"\b[A-Za-z]{2,},? [a-z]{2,},? [a-z]{2,}\b|\b[A-Z]{5,}\b")


def begin(kernel, folder, notebook="zh", files="zh"):
    shutil.copytree(HW3.in_language(files).starter, folder, dirs_exist_ok=True)
    kernel.restart_in(folder)
    return kernel.run(START.format(", language='zh'" if notebook == "zh" else ""))


@pytest.fixture
def chinese(kernel, tmp_path):
    assert begin(kernel, tmp_path) == f"准备就绪：{HW3.name}\n"
    return kernel


def test_all_that_the_kit_says_is_in_chinese(chinese):
    check, table = "kit.check('hoeffding_bound')", "kit.experiment('bound_against_tail')"
    cells = {
        check: "待完成",
        table: "待完成",
        f"{WRONG}\n{check}": "未通过",
        f"def hoeffding_bound(m, gamma): return [][m]\n{check}": "未通过",
        f"def hoeffding_bound(m, gamma): import pandas; pandas.Series\n{check}": "未通过",
        f"{right_answers()['hoeffding_bound']}\n{check}": "通过",
        "kit.check('hoefding')": "未通过",
        "kit.hint('hoeffding_bound')": "提示",
        "kit.selfcheck('half_the_gap')": "待完成",
        "kit.selfcheck('half_the_gap', -7)": "还不对",
        "kit.diagram('any_direction', angel=3)": "已停止",
        "answer_saturation = 'e'; kit.check('answer_saturation')": "未通过",
        "kit.summary()": "还没准备好",
    }
    for cell, verdict in cells.items():
        outputs = chinese.outputs(cell)
        text, page = text_of(outputs), formats_of(outputs).get("text/html", "")
        assert text.startswith(f"{verdict}  "), text
        shown = text + re.sub("<[^>]*>", "|", page)
        assert not ENGLISH.search(shown.replace("list index out of range", "")), shown


def test_a_table_has_the_same_numbers_in_both_languages_and_lines_up(kernel, tmp_path):
    tables = {}
    for language in ("en", "zh"):
        begin(kernel, tmp_path / language, language, language)
        outputs = kernel.outputs(
            f"{right_answers()['sample_complexity']}\nkit.experiment('price_list')"
        )
        assert "image/png" in formats_of(outputs)
        assert all(output.get("name") != "stderr" for output in outputs)
        tables[language] = text_of(o for o in outputs if "text/html" in o.get("data", {}))
    (title, head, *rows), english = tables["zh"].splitlines(), tables["en"].splitlines()
    assert not re.search("[a-z]{2}", title + head)
    assert [row.split() for row in rows] == [row.split() for row in english[2:]]
    assert text_width(head[: head.index("k = 1")]) == rows[0].index(rows[0].split()[1])


@pytest.mark.parametrize(("notebook", "files"), [("zh", "en"), ("en", "zh")])
def test_files_of_the_other_language_work_and_are_pointed_out(kernel, tmp_path, notebook, files):
    text = begin(kernel, tmp_path, notebook, files)
    assert text.startswith("Ready") and "use the checks.json that came with it" in text
    right = right_answers()["hoeffding_bound"]
    assert kernel.run(right, "kit.check('hoeffding_bound')").startswith("PASSED")


def test_a_missing_file_is_asked_for_in_chinese(chinese, tmp_path):
    (tmp_path / "lab.py").unlink()
    assert chinese.run(START.format(", language='zh'")).startswith("缺少 lab.py")


def test_the_check_and_the_grader_read_a_typed_letter_alike(chinese, grade):
    names = [question.name for question in frozen().suite.questions]
    keys = [right_answers()[name] for name in names]
    wide = [chr(ord(key) + 0xFEE0) for key in keys]
    typed = [f'"（{keys[0]}）"', f'"选 {wide[1].upper()}。"', wide[2], f'"“{keys[3]}”"']
    cells = [f"{name} = {text}" for name, text in zip(names, typed)]
    for name, key, cell in zip(names, keys, cells):
        assert f"已记录  {name} 选的是 ({key})" in chinese.run(cell, f"kit.check('{name}')")
    unanswered = [f"{name} = None" for name in names]
    assert lost(grade(submission(after=unanswered + cells))) == []


def test_a_selfcheck_reads_full_width_digits(chinese, tmp_path):
    key = json.loads((tmp_path / "checks.json").read_bytes())["selfchecks"]["half_the_gap"]["key"]
    typed = "".join(chr(ord(character) + 0xFEE0) for character in str(key))
    assert chinese.run(f"kit.selfcheck('half_the_gap', '{typed}')").startswith("答对了")


@pytest.mark.parametrize(
    "line",
    ["max（1, 2)", "max(1，2)", "x = “b”", "x = 0。5", "x = '，', －1", "if x：", "x\u3000= 1"],
)
def test_full_width_punctuation_in_code_is_named(chinese, line):
    chinese.run(START.format(", language='zh'"))
    text = chinese.run(f"# 注释，随意\n{line}")
    character = LOOKALIKE.findall(line)[line.startswith("x = '")]
    (named,) = re.findall("提示  第 2 行：(.*)", text)
    assert character in named or f"U+{ord(character):04X}" in named


def test_another_syntax_error_is_not_blamed_on_a_string_or_comment(chinese):
    for line in ("x = = '，'  # 好。", "x = '，", "x = 1 '，'"):
        assert "SyntaxError" in chinese.run(line) and "提示" not in chinese.run(line)


def test_without_a_chinese_font_a_plot_is_in_english_and_that_is_said_once(kernel, tmp_path):
    diagram = "kit.diagram('any_direction')"
    begin(kernel, tmp_path / "en", "en", "en")
    english = formats_of(kernel.outputs(diagram))["image/png"]
    begin(kernel, tmp_path / "zh")
    first, second = (
        kernel.outputs(f"kit._installed_fonts = list\n{diagram}"),
        kernel.outputs(diagram),
    )
    assert formats_of(first)["image/png"] == english
    assert "没有找到中文字体" in text_of(first) and len(second) == 1
