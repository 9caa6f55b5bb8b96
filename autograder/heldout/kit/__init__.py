"""What a starter folder gets as `kit.py`. A `lab.py` imports these names from here."""

from heldout.messages import joined, plural, say
from heldout.values.table import Function, Table, plotted
from heldout.values.table import as_diagram as diagram

__all__ = ["Function", "Table", "diagram", "joined", "plotted", "plural", "say"]
