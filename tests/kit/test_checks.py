"""Ordinary mistakes, made in a real kernel."""

import re

import pytest

from tests.kit.kernel import formats_of
from tests.support import frozen

SOFT = "def soft_threshold(z, lam):\n    return np.sign(z) * np.maximum(np.abs(z) - lam, 0)"
LASSO = """\
def lasso_coordinate_descent(X, y, lam):
    theta = np.zeros(X.shape[1])
    while True:
        old = theta.copy()
        for j, x in enumerate(X.T):
            z = x @ (y - X @ theta + x * theta[j])
            theta[j] = soft_threshold(z, len(y) * lam) / (x @ x)
        if np.abs(theta - old).max() < 1e-8:
            return theta"""
ENDLESS = LASSO.replace("< 1e-8", "< -1e-8")
CHECK = "kit.check('lasso_coordinate_descent')"
SHORTER = "kit.CHECK_SECONDS = kit.CALL_SECONDS = 0.3"


def lasso_table():
    """A small run of an experiment that calls the lasso."""
    lasso = next(t for t in frozen("hw4").suite.tasks if t.name == "relaxed_lasso")
    call = next(group for group in lasso.groups if group.uses).cases[0].call
    return f"kit.experiment({call.name!r}, **{call.arguments!r})"


@pytest.fixture
def hw4(kernel, tmp_path):
    kernel.open(tmp_path, "hw4", soft_threshold=SOFT, lasso_coordinate_descent=LASSO)
    return kernel


def test_an_endless_loop_ends_with_its_input_and_the_students_line(hw4):
    text = hw4.run(SHORTER, ENDLESS, CHECK)
    assert text.startswith("FAILED  lasso_coordinate_descent did not finish")
    assert "X = np.array([[" in text and "kit.py" not in text
    number, line = re.search(r"lasso_coordinate_descent, at line (\d+) .*\n +(.*)", text).groups()
    assert ENDLESS.splitlines()[int(number) - 1].strip() == line
    listed = hw4.run("kit.summary()")
    assert "FAILED    lasso_coordinate_descent: did not finish" in listed
    assert "BLOCKED   relaxed_lasso: mend lasso_coordinate_descent first" in listed
    assert hw4.run(lasso_table()).startswith("STOPPED")
    assert hw4.run(LASSO, CHECK).startswith("PASSED")


@pytest.mark.parametrize("alarm", [True, False], ids=["with an alarm", "as on Windows"])
@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "while True: time.sleep(0.01)",
        "while True:\n        try:\n            np.linalg.svd(np.eye(40))\n        except: pass",
    ],
)
def test_any_kind_of_loop_is_ended_on_any_system(hw4, alarm, body):
    hw4.run(SHORTER, f"import time\ndef soft_threshold(z, lam):\n    {body}")
    if not alarm:
        hw4.run("import types; kit.signal = types.SimpleNamespace()")
    assert "did not finish" in hw4.run("kit.check('soft_threshold')")
    assert hw4.run("import sys; print(sys.gettrace())") == "None\n"


def test_a_slow_first_import_is_not_taken_for_a_loop(hw4):
    (hw4.folder / "slow.py").write_text("import time; time.sleep(0.6)")
    code = SOFT.replace("    return", "    __import__('slow')\n    return")
    assert hw4.run(SHORTER, code, "kit.check('soft_threshold')").startswith("PASSED")


def test_interrupt_shows_the_students_line_and_nothing_of_the_kit(hw4):
    button = "import signal\ndef soft_threshold(z, lam):\n    signal.raise_signal(signal.SIGINT)"
    text = hw4.run(button, "kit.check('soft_threshold')")
    assert "Interrupted" in text and "In soft_threshold, at line" in text and "kit.py" not in text
    assert not hw4.succeeded  # so Run All stops too


@pytest.mark.parametrize("noise", ["print(z)", "display(z)", "print('x' * 999, end='')"])
def test_printing_leaves_a_few_lines_and_a_count(hw4, noise):
    hw4.run(SOFT.replace("    return", f"    {noise}\n    return"))
    for cell in (CHECK, lasso_table()):
        text = hw4.run(cell)
        assert len(text.splitlines()) < 30 and len(text) < 3000
        assert re.search(r"and [\d,]+ more lines", text) or "end=" in noise
    listed = hw4.run("kit.summary()")
    assert len(listed.splitlines()) < 35 and re.search(r"printed [\d,]+ lines", listed)


def test_a_wrong_or_unwritten_earlier_function_is_named_first(hw4):
    text = hw4.run(SOFT.replace("- lam", "- 2 * lam"), CHECK)
    assert text.startswith("BLOCKED  Mend soft_threshold first") and "FAILED" not in text
    text = hw4.run("def soft_threshold(z, lam): raise NotImplementedError", CHECK)
    assert text.startswith("WAITING") and "write soft_threshold first" in text


def test_an_error_is_placed_by_function_and_line(hw4):
    helper = "def sign(z):\n    z = np.asarray(z)\n    return np.sing(z)"
    text = hw4.run(helper, SOFT.replace("np.sign", "sign"), "kit.check('soft_threshold')")
    assert "In sign, at line 3 of its cell:\n    return np.sing(z)" in text
    assert "Called by soft_threshold, at line 2 of its cell:" in text
    # This one passes its check, and fails only on the experiment's larger data.
    picky = LASSO.replace("    while", "    assert len(y) < 12, 'too long'\n    while")
    text = hw4.run(SOFT, picky, lasso_table())
    assert "Your code raised AssertionError: too long" in text
    assert "In lasso_coordinate_descent, at line 3 of its cell:\n    assert len(y)" in text


def test_too_few_results_and_a_number_for_an_array_are_said_plainly(hw4):
    hw4.run("right = gaussian_posterior")
    for part in (0, 1):
        one = f"def gaussian_posterior(*a): return right(*a)[{part}]"
        assert "expected 2 results, got only one" in hw4.run(one, "kit.check(gaussian_posterior)")
    text = hw4.run("def lasso_coordinate_descent(*a): return np.float64(0)", CHECK)
    assert "got a single number" in text and "shape ()" not in text


def test_a_checks_input_can_be_pasted_into_the_function(hw4):
    text = hw4.run("right = lasso_coordinate_descent", "def lasso_coordinate_descent(*a): 0", CHECK)
    pasted = "\n".join(re.findall(r"(\w+ = .*)", text.partition("expected  ")[0]))
    shown = hw4.run(pasted, "print(kit.show(right(X, y, lam)))")
    assert hw4.succeeded and f"expected  {shown}" in text


def test_right_numbers_in_the_wrong_form_say_what_they_earn(hw4):
    text = hw4.run(LASSO.replace("return theta", "return theta[:, None]"), CHECK)
    assert text.startswith("FAILED") and "earn 50% of their points" in text


def test_a_failure_in_a_corner_alone_names_the_corner(kernel, tmp_path):
    kernel.open(tmp_path, "hw1")
    last_of_ties = "right = knn_bias_variance\n"
    last_of_ties += "def knn_bias_variance(x, f, *rest): return right(x[::-1], f[::-1], *rest)"
    assert "one corner: ties" in kernel.run(last_of_ties, "kit.check(knn_bias_variance)")
    wrong = "def knn_bias_variance(*_): return 7.0, 7.0"
    assert "corner" not in kernel.run(wrong, "kit.check(knn_bias_variance)")


def test_a_wrong_choice_is_not_called_a_wrong_sign_or_an_offset(kernel, tmp_path):
    kernel.open(tmp_path, "hw5")
    for name, wrong in (
        ("best_single_feature", "(-right(*a)[0], right(*a)[1])"),
        ("one_standard_error_rule", "right(*a) - 2"),
        ("one_standard_error_rule", "-right(*a)"),
    ):
        text = kernel.run(f"right = {name}\ndef {name}(*a): return {wrong}", f"kit.check({name})")
        kernel.run(f"{name} = right")
        assert text.startswith("FAILED") and "  note" not in text


def test_a_letter_without_quotes_and_a_function_for_its_name_are_understood(hw4):
    question = frozen("hw4").suite.questions[0].name
    assert f"RECORDED  {question} is (b)" in hw4.run(f"{question} = b", f"kit.check('{question}')")
    assert hw4.run("kit.check(soft_threshold)").startswith("PASSED  soft_threshold")
    for unnamed in (question, "soft_threshold(np.ones(2), 1)", "None"):
        assert '"soft_threshold"' in hw4.run(f"kit.check({unnamed})") and hw4.succeeded
    assert "reused its name" in hw4.run("soft_threshold = 3", "kit.check('soft_threshold')")


def test_a_check_is_laid_out_in_jupyter_and_a_students_text_stays_text(hw4):
    hw4.run("def soft_threshold(z, lam):\n    print('<i>')\n    raise ValueError('<script>')")
    markup = formats_of(hw4.outputs("kit.check('soft_threshold')"))["text/html"]
    assert "<table" in markup and "&lt;script&gt;" in markup and "&lt;i&gt;" in markup
    assert "<script" not in markup and "<i>" not in markup


def test_nbgraders_validation_gets_plain_text_and_stderr_only_for_a_failure(hw4):
    noisy = SOFT.replace("    return", "    np.log(np.zeros(1))\n    return")
    check = "os.environ['NBGRADER_VALIDATING'] = '1'\nkit.check('soft_threshold')\n"
    check += "del os.environ['NBGRADER_VALIDATING']"
    for code, stream in ((noisy, "stdout"), ("soft_threshold = max", "stderr")):
        hw4.run(code)
        assert {output.get("name") for output in hw4.outputs(check)} == {stream}


def test_a_long_input_is_cut_short_and_is_whole_under_a_fold(hw4):
    longer = "(case, *_) = kit.public_checks()['tasks']['soft_threshold']['examples']\n"
    longer += "case = kit.Case.unpack(case); case.call.arguments['z'] = np.arange(5000.0)\n"
    longer += "kit.public_cases = lambda name: [case]"
    hw4.run(longer, "def soft_threshold(z, lam): return 0")
    shown = formats_of(hw4.outputs("kit.check('soft_threshold')"))
    above, _, folded = shown["text/html"].partition("<details>")
    assert len(shown["text/plain"]) < 1000 and "4999" not in above and "4999.0])" in folded
