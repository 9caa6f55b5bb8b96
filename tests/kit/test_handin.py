"""The first cell and the hand-in list, in a real kernel."""

import shutil

import pytest

from heldout.grading.answers import find_written
from heldout.kit.answers import PLACEHOLDER, answer_marker
from heldout.notebook.model import Cell
from tests.support import frozen, setup_code

LIST = "kit.summary()"
HW1 = frozen("hw1")
TITLES = [item.title for item in HW1.suite.written]
SETUP = setup_code("hw1")
HELPERS = ["HALF = 0.5", "ONE = 2 * HALF", "def mean(x):\n    return ONE * np.mean(x)"]
PARTS = """\
def bias_variance(predictions, f_true):
    return mean((predictions.mean(axis=0) - f_true) ** 2), mean(predictions.var(axis=0))"""


@pytest.fixture
def hw1(kernel, tmp_path):
    kernel.open(tmp_path, "hw1", bias_variance=PARTS)
    kernel.notebook["cells"][:0] = [{"cell_type": "code", "source": code} for code in HELPERS]
    kernel.save()
    kernel.run_all()
    return kernel


def cell(kernel, text):
    return next(cell for cell in kernel.notebook["cells"] if text in cell["source"])


def test_only_a_finished_notebook_that_ran_afresh_is_ready(hw1):
    assert hw1.run(LIST).startswith("READY")
    again = hw1.run("scratch = 1", LIST)
    assert again.startswith("CAUTION") and "can't be sure" in again


def test_blank_answers_are_named_as_the_grader_finds_them(hw1):
    first, second, third = (cell(hw1, answer_marker(title)) for title in TITLES[:3])
    first["source"] = f"{answer_marker(TITLES[0])}\n\n{PLACEHOLDER}"
    second["source"] = ""
    third["source"] = f"{answer_marker(TITLES[2])}\n\n{PLACEHOLDER} Variance."
    hw1.save()
    text = hw1.run(LIST)
    assert text.startswith("NOT READY")
    cells = [Cell(cell["cell_type"], cell["source"]) for cell in hw1.notebook["cells"]]
    graded = [bool(answer.text) for answer in find_written(cells, HW1.texts.starter)]
    assert graded[:3] == [False, False, True]
    for title, found in zip(TITLES, graded):
        assert f"{'WRITTEN' if found else 'BLANK':<10}{title}" in text


def listed_with(kernel, answer, *below, **attachments):
    """Return the list's verdict and its word for the first answer, once that is `answer`."""
    first = cell(kernel, answer_marker(TITLES[0]))
    first.update(source=f"{answer_marker(TITLES[0])}\n\n{answer}", attachments=attachments)
    cells, at = list(kernel.notebook["cells"]), kernel.notebook["cells"].index(first) + 1
    kernel.notebook["cells"][at:at] = [{"cell_type": "code", "source": code} for code in below]
    kernel.save()
    kernel.notebook["cells"] = cells
    lines = kernel.run(LIST).splitlines()
    return lines[0].partition("  ")[0], next(x.split()[0] for x in lines if TITLES[0] in x)


def test_scratch_code_and_leftover_punctuation_are_blank(hw1):
    for answer in ([PLACEHOLDER, "x = 1"], [PLACEHOLDER, "# try\nprint(1)"], ["**"]):
        assert listed_with(hw1, *answer) == ("NOT READY", "BLANK"), answer
    assert listed_with(hw1, "", "print(variance)")[1] == "WRITTEN"


def test_a_picture_or_file_that_is_not_in_the_notebook_is_a_caution(hw1):
    for answer in (
        "![proof](proof.png)",
        r"See ![](C:\Users\me\my proof.jpg)",
        '<img width=300 src="/home/me/proof.png">',
        "![](https://example.org/proof.png)",
        "![](attachment:gone.png)",
        "![](attachment:page.heic)",
        "[My proof](proofs.pdf)",
        "https://example.org/my-proof",
    ):
        heic = {"page.heic": {"image/heic": "AAAA"}}
        assert listed_with(hw1, answer, **heic) == ("CAUTION", "CAUTION"), answer
    for answer in (
        "![](attachment:my%20page.png)",
        '![](attachment:my%20page.png "Page 1")',
        f"![](data:image/png;base64,{'A' * 999})",
        "$E[f](x) = g[0](0.25)$, as in [the lecture](https://example.org/notes.pdf).",
    ):
        pasted = {"my page.png": {"image/png": "AAAA"}}
        assert listed_with(hw1, answer, **pasted)[1] == "WRITTEN", answer


@pytest.mark.parametrize(("name", "source"), list(zip(["HALF", "ONE", "mean"], HELPERS)))
def test_a_deleted_cell_that_the_kernel_remembers_is_a_warning(hw1, name, source):
    hw1.notebook["cells"].remove(cell(hw1, source))
    hw1.save()
    text = hw1.run(LIST)
    assert text.startswith("NOT READY") and f"The kernel still has '{name}'" in text


def test_an_edit_that_was_not_run_or_not_saved_is_a_warning(hw1):
    cell(hw1, "def mean")["source"] += "  # only a comment"
    hw1.save()
    assert "version of" not in hw1.run(LIST)
    cell(hw1, "def mean")["source"] = "def mean(x):\n    return np.sum(x)"
    hw1.save()
    question = HW1.suite.questions[0].name
    assert f"version of '{question}', 'mean' is not" in hw1.run(f"{question} = 'A'", LIST)


def test_among_several_notebooks_it_reads_the_one_that_is_open_or_says_that_it_cannot_know(hw1):
    shutil.copy(HW1.folder.starter / hw1.path.name, hw1.folder / "blank copy.ipynb")
    text = hw1.run(LIST)
    assert text.startswith("CAUTION") and f"UNKNOWN   {TITLES[0]}" in text
    text = hw1.run(f"__session__ = {str(hw1.folder / 'blank copy.ipynb')!r}", LIST)
    assert f"BLANK     {TITLES[0]}" in text and "read blank copy.ipynb" in text


def as_in_colab(kernel, *uploads):
    """Each upload dialog is answered with the next of `uploads`, and then cancelled."""
    kernel.run(f"""
import shutil, sys, types
def upload(waiting={list(uploads)!r}):
    chosen = waiting.pop(0) if waiting else []
    return {{name: shutil.copy({str(HW1.folder.starter)!r} + "/" + name, ".") for name in chosen}}
sys.modules["google.colab"] = types.SimpleNamespace(files=types.SimpleNamespace(upload=upload))
""")


def test_in_colab_it_reads_the_open_notebook_if_colab_will_send_it(hw1):
    as_in_colab(hw1)
    assert f"UNKNOWN   {TITLES[0]}" in hw1.run(LIST)
    reply = {"ipynb": hw1.notebook}
    message = f"types.SimpleNamespace(blocking_request=lambda *_, **__: {reply!r})"
    assert f"WRITTEN   {TITLES[0]}" in hw1.run(
        f"sys.modules['google.colab._message'] = {message}", LIST
    )


def test_after_a_partial_upload_colab_asks_again_for_what_is_missing(kernel, tmp_path):
    kernel.restart_in(tmp_path)
    as_in_colab(kernel, ["checks.json"], ["kit.py"], [], ["lab.py"])
    text = kernel.run(SETUP)
    assert text.count("is not here yet") == 2 and "Still missing: lab.py" in text
    assert not kernel.succeeded and "Ready" not in text
    assert kernel.run(SETUP).endswith(f"Ready: {HW1.folder.name}\n")


@pytest.mark.parametrize("name", ["lab.py", "checks.json"])
@pytest.mark.parametrize("damage", ["missing", "cut short"])
def test_a_missing_or_damaged_file_is_named_without_a_traceback(kernel, tmp_path, name, damage):
    shutil.copytree(HW1.folder.starter, tmp_path, dirs_exist_ok=True)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink() if damage == "missing" else (tmp_path / name).write_bytes(whole[:9])
    kernel.restart_in(tmp_path)
    text = kernel.run(SETUP)
    (message,) = (line for line in text.splitlines() if "is not here yet" not in line)
    assert not kernel.succeeded and name in message
    (tmp_path / name).write_bytes(whole)
    assert kernel.run(SETUP).startswith("Ready")
