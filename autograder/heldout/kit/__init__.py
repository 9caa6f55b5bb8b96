"""The checks, experiments and hints that students call in their notebooks.

A starter gets these modules joined into one file, `kit.py`. Start reading at `start` in
`support.py`, which a notebook calls first, and then at `checks.py`. An assignment's `lab.py`
imports the names below.
"""

from heldout.values.table import Function, Table, plotted
from heldout.values.table import as_diagram as diagram
from heldout.values.table import say_in_lab as say

__all__ = ["Function", "Table", "diagram", "plotted", "say"]
