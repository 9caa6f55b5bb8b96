"""Hints, self-checks, diagrams and sliders of a new assignment, in a real kernel."""

import base64
import io

import matplotlib.image
import pytest

from heldout.authoring.scaffold import scaffold
from heldout.authoring.starter import starter_files
from heldout.course.current import read_suite
from heldout.course.folder import Course
from heldout.kit.experiments import WIDGET_FORMAT
from tests.kit.kernel import formats_of, text_of
from tests.support import write_files

LETTERS = """
## Which

- **(a)** One.
- **(b)** Two.
- **(c)** Six.

{{selfcheck which}}
"""
SLIDER = "kit.diagram('kept_readings', cut=kit.slider(np.arange(4), start=2))"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"))
    scaffold(course, "demo")
    folder = course.assignment("demo")
    with open(folder.path / "notebook.md", "a") as text:
        text.write(LETTERS)
    with open(folder.path / "hints.md", "a") as text:
        text.write("\n## which\n\n**Answer: b.** As $1 + 1$ is.\n\n- **(a)** Count\n  again.\n")
    return starter_files(folder, read_suite(folder))


@pytest.fixture
def demo(kernel, files, tmp_path):
    write_files(tmp_path, files)
    kernel.restart_in(tmp_path)
    assert kernel.run("import sys, numpy as np, kit; kit.start('demo')") == "Ready: demo\n"
    return kernel


def test_each_call_gives_one_more_hint_up_to_the_last(demo):
    stub = "def trimmed_mean(x, cut): raise NotImplementedError"
    assert 'kit.hint("trimmed_mean")' in demo.run(stub, "kit.check('trimmed_mean')")
    texts = [demo.run("kit.hint('trimmed_mean')") for _ in range(4)]
    assert [text.count("HINT") for text in texts] == [1, 2, 3, 3]
    assert ["next hint" in text for text in texts] == [True, True, False, False]
    assert 'Choose from: "trimmed_mean"' in demo.run("kit.hint('trim')")


@pytest.mark.parametrize(
    ("arguments", "reply"),
    [
        ("'which', None", 'WAITING  Give "a", "b" or "c"'),
        ("'which', 'z'", "WAITING"),
        ("'which', ' (B) '", "RIGHT  As $1 + 1$ is."),
        ("'which', b", "RIGHT"),
        ("'which', 'a'", "NOT YET  Count\nagain."),
        ("'which', 'c'", "NOT YET  Think again"),
        ("'by_hand', a", "RIGHT"),
        ("'by_hand', '4.04'", "RIGHT"),
        ("'by_hand', np.array([4])", "RIGHT"),
        ("'by_hand', 4.05", "NOT YET  Think again"),
        ("'by_hand', 113 / 5", "NOT YET  That is the mean of all five."),
        ("'by_hand', 'four'", "WAITING  Give a number"),
        ("'by_foot', 4", "STOPPED  There is no self-check"),
    ],
)
def test_a_selfcheck_answers_at_once(demo, arguments, reply):
    assert demo.run("a = 4", f"kit.selfcheck({arguments})").startswith(reply)


def test_a_diagram_is_opaque_white_whatever_the_students_style(demo):
    dark = "import matplotlib.style\nwith matplotlib.style.context('dark_background'):\n"
    shown = formats_of(demo.outputs(dark + "    kit.diagram('kept_readings')"))
    pixels = matplotlib.image.imread(io.BytesIO(base64.b64decode(shown["image/png"])))
    assert (pixels[0] == 1).all() and pixels[..., :3].min() < 0.1
    assert shown["text/plain"].startswith("Seven readings on a line")
    assert "The diagram raised TypeError" in demo.run("kit.diagram('kept_readings', cut='x')")


def test_a_slider_redraws_and_leaves_a_still_picture_for_pages(demo):
    demo.run("import ipywidgets; made = []; ipywidgets.Widget.on_widget_constructed(made.append)")
    still = formats_of(demo.outputs("kit.diagram('kept_readings', cut=2)"))["image/png"]
    shown = formats_of(demo.outputs(SLIDER))
    assert WIDGET_FORMAT in shown and shown["image/png"] == still
    move = "(box,) = [w for w in made if isinstance(w, ipywidgets.VBox)]\n"
    move += "control, picture, _ = box.children; control.value = 3\n"
    moved = demo.run(move + "import base64; print(base64.b64encode(picture.value).decode())")
    assert (
        moved.strip()
        == formats_of(demo.outputs("kit.diagram('kept_readings', cut=3)"))["image/png"]
    )
    assert moved.strip() != still


def test_without_ipywidgets_a_slider_is_a_still_picture(demo):
    hide = "from unittest import mock\nwith mock.patch.dict(sys.modules, ipywidgets=None):\n    "
    demo.run("kit.diagram('kept_readings')")  # or the patch would undo matplotlib's import too
    outputs = demo.outputs(hide + SLIDER)
    assert set(formats_of(outputs)) == {"image/png", "text/plain"}
    assert "Shown for cut=2" in text_of(outputs)


def test_an_experiment_ends_though_the_check_passed(demo):
    code = "def trimmed_mean(x, cut):\n    while len(x) == 21: pass\n"
    code += "    return np.sort(x)[cut : len(x) - cut].mean()"
    text = demo.run("kit.CALL_SECONDS = 0.2", code, "kit.experiment('error_by_cut')")
    assert "endless loop" in text and "In trimmed_mean, at line 2" in text


def test_an_experiment_takes_a_wrong_form_and_a_changed_argument_in_its_stride(demo):
    run = "kit.experiment('error_by_cut', runs=5)"
    right = "def trimmed_mean(x, cut):\n    return np.sort(x)[cut : len(x) - cut].mean()"
    table = demo.run(right, run)
    text = demo.run(
        right.replace("return", "x.sort(); return").replace("mean()", "mean(keepdims=True)"), run
    )
    assert text.startswith("CAUTION") and text.endswith(table)
