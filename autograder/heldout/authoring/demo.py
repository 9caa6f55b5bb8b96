"""The demo's small class of model-written notebooks: right, partly wrong and broken."""

from pathlib import Path

from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.samples import reference_fill, variant_code
from heldout.course.current import read_suite
from heldout.course.folder import AssignmentFolder
from heldout.course.modules import AuthorModules
from heldout.errors import UserError
from heldout.files import make_private, write_atomically

ASSIGNMENT = "hw3_learning_theory"
EXAMPLE = ("s03", "hoeffding_bound")  # whose diff the demo prints
REPAIRED = "uniform_deviation_bound"  # that student's task whose repair it prints

# The alternatives and mistakes that each student uses in place of the reference.
_VARIANTS = {
    "s01": [],
    "s02": ["bound_with_numpy", "erm_with_loops", "vc_with_bit_masks", "sauer_by_recurrence"],
    "s03": ["one_sided_bound"],
    "s04": ["one_sided_bound", "one_sided_sample_size", "one_sided_deviation"],
    "s05": ["one_sided_bound", "rounded_down", "empty_interval_missing"],
    "s06": ["one_sided_bound", "last_term_missing", "erm_by_accuracy"],
    "s07": ["rounded_down", "collinear_points_free", "bound_as_a_power"],
    "s08": ["rounded_down", "last_term_missing", "threshold_inclusive", "counted_rows"],
    "s09": ["empty_interval_missing"],
    "s10": ["tail_by_convolution"],
}
_WRONG_ANSWERS = {"s04": "a", "s05": "a", "s08": "c"}  # to answer_vc_meaning
# Students take these in turn, so that there is something to mark.
_WRITTEN_ANSWERS = {
    "exercise_3a": [
        "There are at most 2^(64p) settings, so log k = 64p log 2 and m is linear in p.",
        r"""Each of the $p$ parameters is one of $2^{64}$ bit patterns, so $k \le 2^{64p}$.
By Hoeffding and the union bound, some gap exceeds $\gamma$ with probability at most
$2k e^{-2\gamma^2 m}$. Setting that to $\delta$ and solving,

$$m \ge \frac{64p \log 2 + \log(2/\delta)}{2\gamma^2}.$$

So twice the parameters need twice the data, and so does half the tolerance $\gamma$.""",
        r"With $k = 64p$ hypotheses, $m$ grows like $\log p / \gamma^2$.",
    ],
    "exercise_3c": [
        "Linear in p is good news, but the bound shrinks if we only store fewer bits.",
        "It is linear in $p$. But 887,967 examples for 100 parameters is far more than anyone "
        "uses, and most of the bit patterns make the same predictions.",
    ],
    "tweak": [
        "Choose where the run of ones starts and ends, or take none: 1 + n(n+1)/2 ways.",
        r"There are $1 + n + \binom{n}{2}$ runs, and none gives 1, 0, 1. That is Sauer's bound "
        "for $d = 2$ exactly, so no smaller bound holds for every class.",
        "An interval has two ends, so there are $n^2$ labelings.",
        "区间标不出 1, 0, 1，所以 VC 维是 2。",
    ],
}
# One slip that is no known mistake, in two students' own words.
_SLIPS = {
    "s03": "return math.sqrt(math.log(2 * k * delta) / (2 * m))",
    "s07": "confidence = np.log(2 * k * delta)\n    return np.sqrt(0.5 * confidence / m)",
}
_EXITS = "import os\n\n\ndef cover_count(n, d):\n    os._exit(0)\n"

_MARKER = ".heldout-demo"
_OUTPUTS = ("class", "results", "history", "report", "grades.csv", "gradebook.sqlite")


def write_class(folder: AssignmentFolder, out: Path) -> list[Path]:
    """Write the demo's notebooks into `out`/class, and return their paths.

    Refuses a folder in which the demo would replace someone's real work.
    """
    taken = [name for name in _OUTPUTS if (out / name).exists()]
    if taken and not (out / _MARKER).exists():
        raise UserError(f"{out / taken[0]} was not made by the demo; choose another --out")
    make_private(out)
    write_atomically(out / _MARKER, b"'heldout demo' may write in this folder again.\n")
    files = {out / "class" / f"{name}.ipynb": data for name, data in _notebooks(folder).items()}
    for path, data in files.items():
        write_atomically(path, data)
    return list(files)


def _notebooks(folder: AssignmentFolder) -> dict[str, bytes]:
    """Return the bytes of each demo student's notebook, by the student's name."""
    suite, modules = read_suite(folder), AuthorModules(folder)
    right = reference_fill(folder, suite)
    variants = modules.variants("alternatives") + modules.variants("mistakes")
    named = {variant.function.__name__: variant for variant in variants}
    fills = {
        student: right | {named[n].task: variant_code(folder, suite, named[n]) for n in names}
        for student, names in _VARIANTS.items()
    }
    for turn, fill in enumerate(fills.values()):
        fill |= {item: answers[turn % len(answers)] for item, answers in _WRITTEN_ANSWERS.items()}
    for student, letter in _WRONG_ANSWERS.items():
        fills[student]["answer_vc_meaning"] = letter
    for student, body in _SLIPS.items():
        fills[student][REPAIRED] = f"def {REPAIRED}(k, m, delta):\n    {body}\n"
    # The colon that a Chinese keyboard types.
    fills["s09"]["sauer_bound"] = right["sauer_bound"].replace(":\n", "：\n", 1)
    fills["s10"]["cover_count"] = _EXITS
    fills["s11"] = {}  # the untouched starter
    made = {name: notebook_bytes(make_notebook(folder, suite, f)) for name, f in fills.items()}
    return made | {"s12": made["s01"][: len(made["s01"]) // 2]}  # an upload cut short
