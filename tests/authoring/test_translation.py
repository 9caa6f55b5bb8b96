"""`heldout translate`, and what `build` and `audit` make of a translation."""

import ast
import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.authoring.comments import remarks_in, translated_code
from heldout.authoring.notebook import make_notebook
from heldout.authoring.samples import reference_fill
from heldout.authoring.scaffold import scaffold, scaffold_notebook
from heldout.authoring.translation import record_as_current, translation_faults
from heldout.authoring.translation.sections import (
    differences_in_facts,
    differences_in_form,
    read_sections,
)
from heldout.course.current import read_suite
from heldout.course.folder import Course, find_course
from heldout.course.wordless import wordless_digest
from heldout.errors import UserError
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.submission import read
from heldout.locales import entry_forms, parse_po
from heldout.locales.updating import update_po
from heldout.messages import Catalogue
from heldout.uploads.submission import Submission
from tests.authoring.notebooks import run, sources
from tests.support import ROOT, frozen, saved, submission, write_files


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def faults(folder):
    return "\n".join(map(str, translation_faults(folder, read_suite(folder))))


@pytest.mark.parametrize("name", find_course().names)
def test_every_assignment_is_whole_and_current_in_chinese(name):
    assert faults(find_course().assignment(name).in_language("zh")) == ""


@pytest.mark.parametrize("name", find_course().names)
def test_a_chinese_starter_has_the_same_code_and_cases_and_no_secret_words(name):
    english = find_course().assignment(name)
    ours, theirs = english.starter, english.in_language("zh").starter
    assert sorted(path.name for path in ours.glob("*.*")) == sorted(
        p.name for p in theirs.glob("*.*")
    )
    labs = [(starter / "lab.py").read_text(encoding="utf-8") for starter in (ours, theirs)]
    assert len({wordless_digest(lab, strings=True) for lab in labs}) == 1
    checks = [json.loads((starter / "checks.json").read_bytes()) for starter in (ours, theirs)]
    assert [t["examples"] for t in checks[0]["tasks"].values()] == [
        t["examples"] for t in checks[1]["tasks"].values()
    ]
    groups = [group for task in read_suite(english).tasks for group in task.groups]
    assert not checks[1]["messages"].keys() & {group.behaviour for group in groups}


def test_the_chinese_guide_for_students_is_whole_and_current():
    english, chinese = (
        read_sections("notebook.md", (ROOT / path).read_text(encoding="utf-8"))
        for path in ("docs/student.md", "docs/zh/student.md")
    )
    assert len(english) == len(chinese)
    recorded = (ROOT / "docs/zh/translated.txt").read_text(encoding="utf-8").splitlines()
    for ours, theirs in zip(english, chinese):
        differences = [*differences_in_form(ours, theirs), *differences_in_facts(ours, theirs)]
        assert not differences, f"docs/zh/student.md, line {theirs.line}"
        line = f"student.md {ours.digest} {ours.heading}"
        assert line in recorded, (
            f"docs/student.md has changed at line {ours.line}. Bring docs/zh/student.md up to "
            f"date, and put this line in docs/zh/translated.txt: {line}"
        )


def pseudo(text):
    """Stands for a translation: only words change, and not those of formulas or directives."""
    kept = r"```.*?```|\$.*?\$|\{.*?\}+|^## \w+$|### Rubric|>>> [^\n]*"
    pattern = re.compile(rf"({kept})|\b[A-Za-z]{{3,}}\b", re.DOTALL | re.MULTILINE)
    return pattern.sub(lambda found: found[1] or f"{found[0].upper()}É", text)


def translate_into_french(root):
    started = run(root, "translate", "demo", "fr")
    assert started.exit_code == 0 and "is not translated" in started.output
    assert "run: heldout messages fr, and fill in" in started.output
    assert run(root, "translate", "demo", "fr", "--done").exit_code == 1
    folder = Course(root).assignment("demo").in_language("fr")
    for path in folder.prose.glob("*.md"):
        text = pseudo(path.read_text(encoding="utf-8")).replace("É: ", "É : ")
        path.write_text(text.replace("## Question\n", "## QUESTION\n"), encoding="utf-8")
    wanted = [entry.id for entry in parse_po(folder.messages, folder.messages.read_bytes())][1:]
    entries = {
        entry_forms(message)[0]: list(map(pseudo, entry_forms(message))) for message in wanted
    }
    update_po(folder.messages, "fr", wanted, Catalogue("fr", entries))
    done = run(root, "translate", "demo", "fr", "--done")
    assert done.exit_code == 0, done.output
    return folder


@pytest.fixture(scope="module")
def translated_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("french")
    scaffold(Course(root), "demo")
    translate_into_french(root)
    run(root, "build")
    return root


@pytest.fixture
def french(translated_once, tmp_path):
    course = Course(shutil.copytree(translated_once, tmp_path / "course"))
    return course.assignment("demo").in_language("fr")


def reading_of(folder, data):
    return read(FrozenAssignment(folder), Submission([("work.ipynb", data)]))[0]


def test_a_third_language_of_a_one_notebook_assignment_needs_no_code(tmp_path):
    scaffold_notebook(Course(tmp_path), "demo")
    tables = Course(tmp_path).assignment("demo").tables.read_bytes()
    folder = translate_into_french(tmp_path)
    label = {"**Your answer ({title}):**": ["**Votre réponse ({title}) :**"]}
    update_po(tmp_path / "locales/fr.po", "fr", list(label), Catalogue("fr", label))
    for command in ("build", "build --check", "audit --quick"):
        result = run(tmp_path, *command.split())
        assert result.exit_code == 0, result.output
    assert folder.tables.read_bytes() == tables
    starter = (tmp_path / "student_starter/fr/demo/demo.ipynb").read_bytes()
    text = "\n".join(sources(starter))
    assert '"""THEÉ MEANÉ of THEÉ ARRAYÉ x MINUSÉ' in text and "**Votre réponse (WHYÉ" in text

    blank = reading_of(folder.english, starter)
    assert (blank.language, [answer.text for answer in blank.written]) == ("fr", [""])
    solved = saved(make_notebook(folder, read_suite(folder), {"why_trim": "Parce que."}))
    assert reading_of(folder.english, solved).written[0].text == "Parce que."

    edit(folder.notebook, "One wild reading", "A single wild reading")
    assert f"changed since it was translated: {folder.notebook} (# demo)" in faults(folder)


DRIFTS = [
    ("notebook.md", "{{task trimmed_mean}}", "", "English has a code cell, {{task trimmed_mean}}"),
    ("notebook.md", "start=1", "start=2", "code cell 1 differs in more than comments"),
    ("notebook.md", '"error_by_cut"', '"erreur"', "code cell 1 differs"),
    ("notebook.md", "**(c)**", "**(d)**", "option (d), where the English has"),
    ("notebook.md", "## QUESTION\n", "", "it lacks the section at"),
    ("notebook.md", "## QUESTION\n", "## Plus\n\n## QUESTION\n", "English has no such section"),
    ("hints.md", " : 4.**", " : 5.**", "its key is 5, and the English one is 4"),
    (
        "hints.md",
        "\n3. ",
        " ",
        "it has hint 1, hint 2, where the English has hint 1, hint 2, hint 3",
    ),
    ("hints.md", "(22.6)", "(22.5)", "the reply to (22.5), where"),
    ("answers.md", " : b.**", " : a.**", "its key is a, and the English one is b"),
    (
        "answers.md",
        "- 1 POINT",
        "- 2 POINT",
        "it has a rubric line of 2, a rubric line of 1, where",
    ),
    ("answers.md", "### Rubric", "### Barème", "its heading must begin '### Rubric'"),
]


@pytest.mark.parametrize("file, old, new, message", DRIFTS)
def test_a_translation_that_sets_other_work_is_named_and_blocked(french, file, old, new, message):
    edit(french.prose / file, old, new)
    found = [fault for fault in translation_faults(french, read_suite(french)) if fault.blocks]
    assert any(message in fault.what and f"fr/{file}" in fault.where for fault in found), found


@pytest.mark.parametrize(
    "file, old, new, message",
    [
        ("notebook.md", "21 READINGS", "12 READINGS", "line 23 (## QUESTION): it lacks 21"),
        ("notebook.md", "MEDIANÉ.", "MEDIANÉ $x_2$.", "it adds $x_2$"),
        ("notebook.md", "3 or 4", "4 or 3", "have been edited since it was last done"),
        ("notebook.md", "THEIRÉ MEANÉ", "THEIRÉ MEDIANÉ", "have been edited since"),
        ("messages.po", 'msgstr "21 ', 'msgstr "20 ', "three of them wild': it adds 20"),
        ("messages.po", 'msgstr "{cut}', 'msgstr "{coupe}', "has other placeholders"),
        ("../notebook.md", "Three of 21", "Some of 21", "demo/notebook.md, line 33 (## Experiment"),
        ("../hints.md", "next to each", "beside each", "line 3 (## trimmed_mean): the English has"),
        (
            "../tasks.py",
            "drops entries",
            "trims",
            "'trims from both ends of unsorted data' is miss",
        ),
        (
            "../lab.py",
            "Each takes",
            "Each needs",
            "Each needs your functions and returns a table.' is",
        ),
    ],
)
def test_other_drift_and_changed_english_are_named(french, file, old, new, message):
    edit(french.prose / file, old, new)
    assert message in faults(french)


def test_changed_english_fails_the_checks_but_not_the_build_until_it_is_done(french):
    root = french.course.root
    edit(french.path / "notebook.md", "One wild reading", "A single wild reading")
    assert "not up to date with English" in run(root, "build").output
    for command in ("build --check", "audit --quick"):
        result = run(root, *command.split())
        assert result.exit_code == 1 and "the English has changed" in result.output
    assert run(root, "translate", "demo", "fr", "--done").exit_code == 0
    assert run(root, "build", "--check").exit_code == 0


def test_a_drifted_translation_is_not_given_out_but_its_notebooks_are_still_graded(french):
    root, suite = french.course.root, read_suite(french)
    handed_in = saved(make_notebook(french, suite, reference_fill(french, suite)))
    edit(french.english.answers, "Answer: b", "Answer: c")
    built = run(root, "build")
    assert built.exit_code == 0 and "NOT BUILT" in built.output
    assert not list(french.starter.iterdir())
    assert run(root, "translate", "demo", "fr", "--done").exit_code == 1
    with pytest.raises(UserError, match="its key is b, and the English one is c"):
        run(root, "solutions", "demo", "--language", "fr", "--out", root / "out")
    texts = FrozenAssignment(french).texts.in_language("fr")
    assert texts.answers["answer_median"].letter == "c" and "É" in texts.answers["trade_off"].text

    answer = reading_of(french.english, handed_in).written[0]
    shutil.rmtree(french.prose)
    later = reading_of(french.english, handed_in)
    assert (later.language, later.written) == ("en", [answer]) and answer.text.startswith("TRIM")


def test_the_audit_finds_a_translated_model_answer_in_a_translated_notebook(french):
    sentence = (
        french.answers.read_text(encoding="utf-8").split("## trade_off\n\n")[1].split(". ")[0]
    )
    edit(french.prose / "notebook.md", "{{setup}}", f"{sentence}.\n\n{{{{setup}}}}")
    output = run(french.course.root, "audit", "--quick").output
    assert "fr/demo.ipynb, as built, holds the model answer or rubric of trade_off" in output


def test_feedback_can_look_up_all_of_an_assignments_words(french):
    assignment = FrozenAssignment(french)
    catalogue, task = assignment.texts.catalogue("fr"), assignment.suite.tasks[0]
    rubric = assignment.texts.answers["trade_off"].items[0].text
    for text in (task.groups[0].behaviour, task.mistakes[0].hint, "Explain the curve", rubric):
        assert catalogue.lookup(text) == pseudo(text)
    rows, columns = task.groups[2].cases[0].labels
    assert catalogue.translate(rows[1]) == pseudo("entries cut from each end = 3")
    assert catalogue.translate(columns[0]) == pseudo("mean error")


@pytest.mark.parametrize("code", ["en", "xx", "../fr", "ZH", "pt-BR", ""])
def test_a_language_needs_its_code(french, code):
    with pytest.raises(UserError, match="language"):
        run(french.course.root, "translate", "demo", code)
    assert [folder.language for folder in french.translations] == ["fr"]


def test_files_as_an_editor_on_windows_saves_them_are_the_same_translation(french):
    files = {p.name: p.read_text(encoding="utf-8") for p in french.prose.iterdir() if p.is_file()}
    write_files(
        french.prose, {n: t.replace("\n", "\r\n").encode("utf-8-sig") for n, t in files.items()}
    )
    assert run(french.course.root, "build", "--check").exit_code == 0
    record_as_current(french)
    assert (french.prose / "translated.txt").read_text(encoding="utf-8") == files["translated.txt"]


@pytest.mark.parametrize(
    "start, released, language",
    [
        ('kit.start("hw3_learning_theory")', "zh", "en"),
        ("kit.start(\n    'hw3_learning_theory',\n    language = 'zh',\n)", "en", "zh"),
        ('# kit.start("hw3", language="zh")\nkit.start("hw3")', "zh", "en"),
        ('kit.start("hw3_learning_theory", language="fr")', "en", "en"),
        ("", "en", "en"),
        ("", "zh", "zh"),
    ],
)
def test_the_set_up_cell_names_the_language_and_else_the_release_does(start, released, language):
    made = json.loads(submission(language="zh"))
    next(cell for cell in made["cells"] if cell["id"].startswith("setup"))["source"] = start
    assert reading_of(frozen().folder.in_language(released), saved(made)).language == language


SOURCE = '''\
"""Module."""
π = "# no comment"  # type: ignore


class Pair:
    """Module."""

    def first(self, é="é"):  # beside
        # above,
        # in two lines
        r"""One \\alpha.

        Two.
        """
        return "Module."
'''


@given(st.text(alphabet='a中 "\\\n#', min_size=1).filter(str.strip))
def test_any_translation_of_a_docstring_or_comment_leaves_the_code_alone(text):
    remarks = [remark.text for remark in remarks_in(SOURCE)]
    assert remarks == [
        "Module.",
        "Module.",
        "beside",
        "above,\nin two lines",
        "One \\alpha.\n\nTwo.",
    ]
    translated = translated_code(SOURCE, Catalogue("zh", dict.fromkeys(remarks, [text])))
    assert wordless_digest(translated, strings=True) == wordless_digest(SOURCE, strings=True)
    assert ast.get_docstring(ast.parse(translated)).split() == text.split()
