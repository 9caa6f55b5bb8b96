"""Working out which packages an imported assignment needs, from what it imports."""

import sys
from importlib import metadata

from packaging.utils import canonicalize_name

from heldout.authoring.importing.source import SourceAssignment
from heldout.grading.cell_tests.scripts import imported_modules
from heldout.notebook.model import Cell
from heldout.notebook.program import parse_program

# Anyone can publish a package under a module's name, so no name outside these is ever guessed.
_SAME_NAME = (
    "altair astropy bokeh cvxpy datascience folium gensim geopandas h5py hypothesis imageio jax "
    "joblib lxml matplotlib mock mpmath networkx nibabel nilearn nltk numba numpy openpyxl pandas "
    "patsy pint plotly plotnine polars pytest pytz regex requests scipy seaborn shapely "
    "sqlalchemy statsmodels sympy tabulate torch torchvision tqdm xarray xgboost xlrd"
)
_KNOWN = {name: name for name in _SAME_NAME.split()} | {
    "Bio": "biopython",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "mpl_toolkits": "matplotlib",
    "nose": "pynose",  # nose itself does not run on Python 3.12
    "PIL": "pillow",
    "pylab": "matplotlib",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
# The grader has stand-ins for the first three. The others would put answers in students' reach.
_NEVER = {
    "IPython",
    "ipywidgets",
    "otter",
    "google",
    "heldout",
    "nbgrader",
    "assignments",
    "solutions",
}
# pandas imports these only when it is asked to.
_USED_BY = {".plot": "matplotlib", ".hist(": "matplotlib", "read_excel": "openpyxl"}


def find_packages(source: SourceAssignment) -> tuple[set[str], list[str]]:
    """Return the packages as pip names them, and the modules that no known package provides."""
    cells = [cell for notebook in source.notebooks for cell in notebook.cells]
    files = source.release | source.private
    texts = [text for c in cells if c.kind == "code" for text in (c.source, c.solved_source)]
    for case in (case for cell in cells if cell.test for case in cell.test.cases):
        texts.append(case.source.replace(">>> ", "").replace("\n... ", "\n"))
    texts += [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]
    programs = (parse_program([Cell("code", text[:400_000])]) for text in texts)
    modules = imported_modules(each.node for program in programs for each in program.statements)
    own = {part.removesuffix(".py") for name in files for part in name.split("/")}
    code = "\n".join(texts)
    tops = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - _NEVER - own
    tops = {top for top in tops if f"file {top}.py" not in code}  # which %%writefile makes
    known = {name.replace("-", "_").lower(): name for name in source.packages} | _KNOWN
    if tops - known.keys():
        known = {top: names[0] for top, names in metadata.packages_distributions().items()} | known
    names = {"numpy", *(known[top] for top in tops & known.keys())}
    names |= {package for use, package in _USED_BY.items() if use in code and "pandas" in names}
    return set(map(canonicalize_name, names)), sorted(tops - known.keys())
