"""What a starter folder gets as `kit.py`. A `lab.py` imports these names from here."""

from heldout.values.table import Function, Table, plotted
from heldout.values.table import as_diagram as diagram
from heldout.values.table import say_in_lab as say

__all__ = ["Function", "Table", "diagram", "plotted", "say"]
