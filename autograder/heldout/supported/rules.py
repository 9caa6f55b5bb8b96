"""The rules for what student code may use, which the notebook's check and the grader share."""

import ast
import functools
import re
from collections.abc import Collection

from heldout.messages import joined, say
from heldout.supported.baseline import BASELINE_MODULES, BASELINE_NAMES
from heldout.supported.releases import baseline_covers

ALLOWED_LIBRARIES = say("the standard library, numpy, matplotlib, scipy.linalg and scipy.special")
SCIPY_PARTS = ("linalg", "special")
_GRADER_PACKAGES = ("numpy", "scipy", "matplotlib", "mpl_toolkits", "pylab", "lab")

# Colab's Python has these, and a grader with an older one supplies its own.
SUPPLIED_NAMES = ("math.cbrt", "math.exp2", "math.fma", "math.sumprod", "itertools.batched")

# Modules that their packages do not list until they have been imported.
_UNLISTED = ("collections.abc", "numpy.matlib", "numpy.version")

# Parameters that functions gained after the oldest supported version.
NEWER_KEYWORDS = {
    "math.nextafter": "steps",
    "numpy.trim_zeros": "axis",
    "numpy.unique": "sorted",
    "statistics.correlation": "method",
    "statistics.fmean": "weights",
    "statistics.linear_regression": "proportional",
}

# These can be imported, but they need another process, a socket or a screen.
_BLOCKED_BY_SANDBOX = (
    *("asyncio", "multiprocessing", "socket", "subprocess", "tkinter", "turtle"),
    *("os.fork", "os.popen", "os.system", "urllib.request"),
    *("concurrent.futures.ProcessPoolExecutor", "concurrent.futures.process"),
)

# The grader has these parts of IPython, and they do nothing there.
_DISPLAY = re.compile(r"IPython(\.get_ipython|(\.core|\.lib)?\.display\w*(\..*)?)?")

_STARRED_INDEX = re.compile(r"[\w)\]]\[(?:.{0,200},)? *\*[^*,]")


@functools.cache
def _baseline(module: str) -> frozenset[str]:
    """Return the names that a module has on every grader, or for "" the standard modules."""
    return frozenset((BASELINE_NAMES[module] if module else BASELINE_MODULES).split())


def is_library(module: str) -> bool:
    """Return whether every grader has a top-level module of this name."""
    return module in _GRADER_PACKAGES or module in _baseline("") or module == "__future__"


def allowed_libraries(packages: Collection[str]) -> str:
    """Return in words which libraries are allowed in an assignment that declares `packages`."""
    return ALLOWED_LIBRARIES + (
        say(", and also {names}", names=joined(packages)) if packages else ""
    )


def missing_part(dotted: str, declared: Collection[str] = ()) -> str:
    """Return the prefix of a name such as "scipy.stats.norm" that some grader lacks, or "".

    `declared` are the modules of the assignment's own packages, which are there whole.
    """
    module, *rest = dotted.split(".")
    if (module in declared and module != "numpy") or _DISPLAY.fullmatch(dotted):
        return ""
    if not is_library(module):
        return module
    for name in rest:
        whole = f"{module}.{name}"
        if name.startswith("_") or whole in SUPPLIED_NAMES:
            break
        if module == "scipy" and name not in SCIPY_PARTS:
            return whole
        is_known = module in BASELINE_NAMES and baseline_covers(module)
        if is_known and name not in _baseline(module) and whole not in _UNLISTED:
            return whole
        module = whole
    return ""


def unusable_part(dotted: str, declared: Collection[str] = ()) -> str:
    """Return the prefix of a name that some grader lacks or that the sandbox blocks, or ""."""
    confined = (name for name in _BLOCKED_BY_SANDBOX if f"{dotted}.".startswith(f"{name}."))
    return missing_part(dotted, declared) or next(confined, "")


def parse_portably(source: str) -> ast.Module:
    """Parse source as `ast.parse` does, but refuse syntax too new for any supported Python."""
    tree = ast.parse(source, feature_version=(3, 10))
    # That lets `x[*index]` through, which differs from `x[(*index,)]` only in where it starts.
    for node in ast.walk(tree) if _STARRED_INDEX.search(source) else ():
        if isinstance(node, ast.Subscript) and isinstance(index := node.slice, ast.Tuple):
            first = index.elts[0] if index.elts else index
            bare = (first.lineno, first.col_offset) == (index.lineno, index.col_offset)
            if bare and any(isinstance(item, ast.Starred) for item in index.elts):
                message = say("a * inside an index needs Python 3.11; write x[(*index,)]")
                raise SyntaxError(message, ("<unknown>", node.lineno, 1, ""))
    return tree
