"""A written answer is found wherever a student would type it, and blank means nothing of theirs."""

import json
import random
from pathlib import Path

import jupytext
import msgspec
import nbformat
import pytest
from nbconvert import PythonExporter

from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.starter import starter_files
from heldout.course.answers import ModelAnswer, RubricItem
from heldout.course.folder import Course
from heldout.course.texts import Texts, read_texts
from heldout.course.written import remember_starter
from heldout.grading.answers import ELSEWHERE, MAX_STORED_LENGTH, find_written
from heldout.grading.submission import read
from heldout.kit.answers import Starter, paragraph_digests
from heldout.notebook.documents import read_document
from heldout.notebook.model import Cell
from heldout.uploads.submission import Submission
from tests.support import ASSIGNMENTS, frozen, saved, write_files
from tests.views.answers import code, display, markdown, picture, position, work_of

FIRST, SECOND, LAST = "exercise_1a", "exercise_1b", "tweak"
MINE = "The cross terms vanish, since $\\mathbb{E}[\\varepsilon] = 0$.\n\nSo the sum stands."
OLD_STARTER = Path(__file__).parent / "stored" / "hw1_starter.ipynb"


def starter(assignment="hw1"):
    return make_notebook(frozen(assignment).folder, frozen(assignment).suite)


def chinese_starter(assignment="hw1"):
    return make_notebook(frozen(assignment).folder.in_language("zh"), frozen(assignment).suite)


def old_starter():
    made = json.loads(OLD_STARTER.read_bytes())
    for cell in made["cells"]:
        cell["source"] = "".join(cell["source"])
    return made


def found(made, assignment="hw1", **how):
    work = work_of(made, assignment, **how)
    answers = find_written(work.cells, frozen(assignment).texts.starter, work.other_files)
    return {answer.name: answer for answer in answers}


def texts(made, **how):
    return {name: answer.text for name, answer in found(made, **how).items() if answer.text}


def in_place_of_placeholder(cell, text):
    return cell["source"].partition("\n\n")[0] + "\n\n" + text


def title_above(cells, at):
    return cells[at - 1]["source"].partition("\n")[0]


def fill(made, name, text):
    cell = made["cells"][position(made, name)]
    cell["source"] = in_place_of_placeholder(cell, text)
    return cell


def typed(cell, text):
    cell["source"] += text


def merge_with_neighbours(cells, at):
    cells[at]["source"] = in_place_of_placeholder(cells[at], MINE)
    cells[at - 1 : at + 2] = [markdown("\n\n".join(c["source"] for c in cells[at - 1 : at + 2]))]


def move_to_the_end(cells, at, heading):
    del cells[at - 1 : at + 1]
    cells += [markdown(heading), markdown(MINE)]


PLACES = {
    "after the placeholder": lambda cells, at: typed(cells[at], f" {MINE}"),
    "over the label": lambda cells, at: cells[at].update(source=MINE),
    "in a new cell below": lambda cells, at: cells.insert(at + 1, markdown(MINE)),
    "in a new cell above": lambda cells, at: cells.insert(at, markdown(MINE)),
    "in the prompt's cell": lambda cells, at: typed(cells[at - 1], f"\n\n{MINE}"),
    "on the prompt's next line": lambda cells, at: typed(cells[at - 1], f"\n{MINE}"),
    "under a heading like the prompt's": lambda cells, at: cells[at].update(
        source=f"{title_above(cells, at)}\n{MINE}"
    ),
    "with the prompt deleted": lambda cells, at: (typed(cells[at], MINE), cells.pop(at - 1)),
    "in merged cells": merge_with_neighbours,
    "at the end": lambda cells, at: move_to_the_end(cells, at, title_above(cells, at)),
}


@pytest.mark.parametrize("begin", [starter, old_starter, chinese_starter])
@pytest.mark.parametrize("place", PLACES)
def test_an_answer_is_found_alone_wherever_it_is_typed(begin, place):
    made = begin()
    PLACES[place](made["cells"], position(made, FIRST))
    assert texts(made) == {FIRST: MINE}


@pytest.mark.parametrize(
    "begin, heading",
    [
        (starter, "## exercise 1a: my proof"),
        (starter, "**Exercise 1(a)**"),
        (chinese_starter, "## 练习1（a）：我的证明"),
        (chinese_starter, "**练习 1(a)：**"),
    ],
)
def test_the_students_own_heading_names_the_item(begin, heading):
    made = begin()
    move_to_the_end(made["cells"], position(made, FIRST), heading)
    assert texts(made) == {FIRST: f"{heading}\n\n{MINE}"}


@pytest.mark.parametrize("begin", [starter, chinese_starter])
@pytest.mark.parametrize("kind", ["raw", "code"])
def test_the_answers_cell_may_have_changed_its_kind(begin, kind):
    made = begin()
    fill(made, FIRST, MINE).update(cell_type=kind)
    assert list(texts(made)) == [FIRST] and MINE in texts(made)[FIRST]


def test_with_prompt_and_label_deleted_all_the_students_text_is_offered():
    made = starter()
    at = position(made, FIRST)
    made["cells"][at - 1 : at + 1] = [markdown(MINE)]
    fill(made, SECOND, "Second.")
    got = texts(made)
    assert got[FIRST].partition("\n\n")[2] == f"{MINE}\n\nSecond."
    assert got[SECOND] == "Second."


def test_an_empty_answer_offers_text_that_is_under_no_prompt():
    made = starter()
    fill(made, FIRST, "First.")
    made["cells"] += [markdown(MINE), code("scratch = 1")]
    notice, _, offered = texts(made)[LAST].partition("\n\n")
    assert offered == MINE and "Nothing was found under this prompt" in notice


def test_an_empty_answer_offers_comments_but_not_scratch_code():
    made = starter()
    made["cells"].append(code("scratch = 1  # try"))
    assert texts(made) == {}
    made["cells"].append(code("# The variance grows.\nprint(1)"))
    assert "The variance grows." in texts(made)[LAST]


def test_an_answer_may_quote_the_starter_and_use_its_headings():
    made = starter()
    prompt = made["cells"][position(made, FIRST) - 1]["source"].split("\n\n")[-1]
    answer = f"{prompt}\n\n## Before you hand in\n\nCheck the signs."
    fill(made, FIRST, answer)
    assert texts(made) == {FIRST: answer}


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
@pytest.mark.parametrize("begin", [starter, chinese_starter])
def test_a_starter_is_blank_whichever_cells_are_deleted(begin, assignment):
    generator, whole = random.Random(0), begin(assignment)["cells"]
    for share in (0, 0.1, 0.3, 0.6, 0.9):
        cells = [cell for cell in whole if generator.random() >= share]
        document = read_document(saved({"cells": cells}), "work.ipynb")
        answers = find_written(document.cells, frozen(assignment).texts.starter)
        assert answers and not any(answer.text for answer in answers)


def colab_script(made):
    cells = (
        f'"""{cell.source}"""' if cell.cell_type == "markdown" else cell.source
        for cell in made.cells
    )
    text = "\n\n".join(['"""work.ipynb\n\nAutomatically generated by Colab.\n"""', *cells])
    return text.replace('"""\n\n"""', "\n\n")


EXPORTS = {
    "light.py": lambda made: jupytext.writes(made, "py:light"),
    "percent.py": lambda made: jupytext.writes(made, "py:percent"),
    "work.md": lambda made: jupytext.writes(made, "md"),
    "myst.md": lambda made: jupytext.writes(made, "md:myst"),
    "jupyter.py": lambda made: PythonExporter().from_notebook_node(made)[0],
    "colab.py": colab_script,
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("begin, language", [(starter, "en"), (chinese_starter, "zh")])
def test_an_export_gives_the_same_answers_and_language(begin, language, name):
    made = begin()
    fill(made, FIRST, MINE)
    fill(made, LAST, "Last.")
    exported = EXPORTS[name](nbformat.from_dict(made))
    for data in (exported.encode(), exported.replace("\n", "\r\n").encode("utf-8-sig")):
        assert texts(data, name=name) == {FIRST: MINE, LAST: "Last."}
    assert read(frozen("hw1"), Submission([(name, data)]))[0].language == language
    padded = texts(exported.replace("\n", " \n").encode(), name=name)
    assert {item: text.split() for item, text in padded.items()} == {
        FIRST: MINE.split(),
        LAST: ["Last."],
    }


def test_the_digest_follows_what_a_marker_sees_and_nothing_else():
    def digest(pasted, plotted, unused="white", elsewhere=""):
        made = starter()
        at = position(made, FIRST)
        made["cells"][at : at + 1] = [
            markdown("$\\a$ ![](attachment:one)", one=picture(pasted), two=picture(unused)),
            code("plot()", display(image_png=picture(plotted))),
        ]
        made["cells"].insert(0, markdown(elsewhere))
        return found(made)[FIRST].digest

    same = digest("red", "red")
    assert same == digest("red", "red", unused="black", elsewhere="A note.")
    assert len({same, digest("blue", "red"), digest("red", "blue")}) == 3
    assert same != digest("red", "red", elsewhere="$\\newcommand{\\a}{b}$")


def test_stored_text_stays_small_and_the_digest_covers_the_rest():
    answers = []
    for ending in ("one", "two"):
        made = starter()
        photograph = picture(None, size=(300, 300))
        fill(made, FIRST, f"![](data:image/png;base64,{photograph}) After. {'x ' * 20_000}{ending}")
        answers.append(found(made)[FIRST])
    assert "After." in answers[0].text[:50] and len(answers[0].text) < MAX_STORED_LENGTH + 100
    assert answers[0].text == answers[1].text and answers[0].digest != answers[1].digest


@pytest.mark.parametrize("begin", [starter, chinese_starter])
@pytest.mark.parametrize("place", PLACES)
def test_digests_are_those_that_release_0_3_0_stored(begin, place):
    """Marks are tied to them, so a change would send every marked answer back."""
    made = begin()
    PLACES[place](made["cells"], position(made, FIRST))
    assert [answer.digest for answer in found(made).values()][:2] == [
        "7a684723e7698c95",
        "e3b0c44298fc1c14",
    ]


def test_digests_of_pictures_code_and_stray_text_are_those_that_release_0_3_0_stored():
    made = starter()
    at = position(made, FIRST)
    made["cells"][at : at + 1] = [
        markdown("### Step 1\n\n$\\a$ ![](attachment:one)", one="AAAA"),
        code("plot()", display(image_png="BBBB")),
    ]
    made["cells"].insert(position(made, SECOND) + 1, code("print(2)"))
    assert found(made)[SECOND].digest == "01c551f1c4f6fb00"
    made["cells"] += [
        markdown("A note. $\\newcommand{\\a}{b}$"),
        code("# Why.\nx = 1"),
        code("y = 2"),
    ]
    assert [found(made)[name].digest for name in (FIRST, LAST)] == [
        "b957f27f39091262",
        "c18fc0dda28e0e20",
    ]


@pytest.mark.parametrize("first", ["", "First."])
def test_a_paragraph_that_cites_another_exercise_stays(first):
    made, citing = starter(), "Start.\n\n**Exercise 1 (a)** says that it splits.\n\nSo it falls."
    fill(made, FIRST, first)
    fill(made, SECOND, citing)
    got = texts(made)
    assert got[SECOND] == citing
    assert got[FIRST] == (first or f"{ELSEWHERE}\n\n{citing.removeprefix('Start.').strip()}")


@pytest.mark.parametrize(
    "title", ["## Exercise 1 (a)", "### Exercise 1 (a)", "**Exercise 1 (a):**"]
)
def test_text_under_one_prompt_and_another_title_is_in_both_answers(title):
    made = starter()
    fill(made, SECOND, "Second.")
    made["cells"].insert(position(made, SECOND) + 1, markdown(f"{title}\n\n{MINE}"))
    assert texts(made) == {FIRST: f"{title}\n\n{MINE}", SECOND: f"Second.\n\n{title}\n\n{MINE}"}


def test_an_answer_cell_copied_from_another_item_is_in_both_answers():
    made = starter()
    copy = in_place_of_placeholder(fill(made, FIRST, "First."), MINE)
    made["cells"].insert(position(made, SECOND) + 1, markdown(copy))
    assert texts(made) == {FIRST: f"First.\n\n{MINE}", SECOND: MINE}


@pytest.mark.parametrize(
    "sources",
    [
        ["### Predict\n\nIt doubles.", "### Run\nIt did not."],
        ["### Predict", "It doubles.", "### Run", "It did not."],
        ["### Predict\n\n### Run\n\nIt did not."],
    ],
)
def test_answer_cells_may_be_headed_as_the_starters_are(sources):
    made = starter()
    fill(made, LAST, "Last.")
    at = position(made, LAST) + 1
    made["cells"][at:at] = map(markdown, sources)
    assert texts(made) == {LAST: "\n\n".join(["Last.", *sources])}


def test_a_note_in_the_starters_next_cell_is_no_part_of_the_answer():
    made = starter()
    fill(made, FIRST, MINE)
    task = made["cells"][position(made, FIRST) + 1]
    task["source"] = task["source"].replace("\n\n", "\n\nMy note.\n\n", 1)
    assert texts(made)[FIRST] == MINE


def test_a_prompt_may_be_a_paragraph_that_opens_with_its_title():
    prompts = ["**Question 1** Why?", "**Question 2** How?"]
    given = Starter(
        [("a", "Question 1"), ("b", "Question 2")], (), " ".join(paragraph_digests(prompts))
    )
    cells = [Cell("markdown", text) for text in (prompts[0], "One.", f"{prompts[1]}\nTwo.")]
    assert [answer.text for answer in find_written(cells, given)] == ["One.", "Two."]


@pytest.mark.parametrize("left", ["**", "*", "$$ $$", "<br>"])
def test_leftover_punctuation_is_blank(left):
    made = starter()
    fill(made, FIRST, left)
    assert texts(made) == {}


def test_a_reworded_notebook_still_knows_the_words_that_it_gave_out(tmp_path):
    source, suite = frozen("hw1").folder, frozen("hw1").suite
    paths = [*source.sources(), source.answers, *source.path.glob("*.*")]
    write_files(tmp_path, {p.relative_to(source.course.root): p.read_bytes() for p in paths})
    folder = Course(tmp_path).assignment("hw1")
    write_files(folder.starter, starter_files(source, suite))
    given = read_document(saved(starter()), "work.ipynb").cells

    text = (folder.path / "notebook.md").read_text(encoding="utf-8")
    (folder.path / "notebook.md").write_text(text.replace(" and ", " & "), encoding="utf-8")
    rebuilt = notebook_bytes(make_notebook(folder, suite))
    remember_starter(folder, rebuilt)
    write_files(folder.starter, {f"{folder.name}.ipynb": rebuilt})
    assert not any(a.text for a in find_written(given, read_texts(folder, suite).starter))


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_texts_hold_every_prompt_option_and_rubric_as_json(assignment):
    suite = frozen(assignment).suite
    stored = msgspec.json.decode(msgspec.json.encode(frozen(assignment).texts), type=Texts)
    for question in suite.questions:
        prompt = stored.prompts[question.name]
        assert prompt.text and "".join(prompt.options) == question.choices
        assert stored.answers[question.name].letter in prompt.options
    for item in suite.written:
        assert stored.prompts[item.name].text
        assert sum(part.points for part in stored.answers[item.name].items) == item.points
    cells = work_of(starter(assignment), assignment).cells
    assert find_written(cells, stored.starter) == list(
        found(starter(assignment), assignment).values()
    )


def test_rubric_items_may_be_long_fractional_or_in_another_language():
    rubric = "Be kind.\n\n- 1.5 points: one,\n  continued.\n- 2 分：两个\n- No points here."
    assert ModelAnswer("", rubric).items == [
        RubricItem(1.5, "one,\n  continued."),
        RubricItem(2, "两个"),
    ]
