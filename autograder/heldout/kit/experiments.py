"""Running an experiment in a notebook, and showing its table and plot."""

import html
import importlib
import sys
from collections.abc import Mapping
from typing import Any

from heldout.kit.checks import status
from heldout.values.call import Call, describe_error, tabulate
from heldout.values.table import Experiment, Table
from heldout.values.text import aligned

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]

_STYLE = {
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "lines.markersize": 4.5,
}


def experiment(name: str, **settings: Any) -> None:
    """Run an experiment of `lab.py` with your functions. Keywords change its settings."""
    namespace = sys._getframe(1).f_globals
    lab = vars(importlib.import_module("lab"))
    problem = _misspelling(name, settings, lab)
    if problem:
        print(problem)
        return
    states = {function: status(function, namespace).state for function in lab[name].functions}
    waiting = [function for function, state in states.items() if state == "waiting"]
    if waiting:
        print(f"WAITING  This experiment needs {', '.join(waiting)}. Run it again once written.")
        return
    failed = [function for function, state in states.items() if state == "failed"]
    if failed:
        print(f"CAUTION  The check of {', '.join(failed)} fails, so this result may be wrong.")
    try:
        _display(lab[name], tabulate(Call(name, settings, True), namespace, lab))
    except Exception as error:
        outcome = describe_error(error, namespace)
        where = f" at line {outcome.line} of one of your cells" if outcome.line else ""
        print(f"STOPPED  The experiment {outcome.message}{where}.")


def _misspelling(name: str, settings: Mapping[str, Any], lab: Mapping[str, Any]) -> str:
    names = [key for key, value in lab.items() if isinstance(value, Experiment)]
    if name not in names:
        return f"There is no experiment named {name!r}. Choose from: {', '.join(names)}."
    known = lab[name].settings
    for setting in settings.keys() - known.keys():
        return f"{name} has no setting {setting!r}. It has: {', '.join(known) or 'none'}."
    return ""


def _display(chosen: Experiment, table: Table) -> None:
    # Imported here so that checks, which draw nothing, start quickly.
    plt = importlib.import_module("matplotlib.pyplot")
    display = importlib.import_module("IPython.display").display
    display({"text/html": _table_html(table), "text/plain": _table_text(table)}, raw=True)
    with plt.rc_context(_STYLE):
        figure = plt.figure(figsize=(8, 3.6), layout="constrained")
        try:
            chosen.plot(table, figure)
            plt.show()
        finally:
            plt.close(figure)


def _cells(table: Table) -> list[list[str]]:
    body = [[str(name), *map(_figure, row)] for name, row in zip(table.rows, table.values)]
    return [[table.index, *table.columns], *body]


def _figure(number: float) -> str:
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number:.4g}"


def _table_text(table: Table) -> str:
    return "\n".join([table.title, *aligned(_cells(table))])


def _table_html(table: Table) -> str:
    head, *body = [[html.escape(cell) for cell in row] for row in _cells(table)]
    rows = "".join(
        f"<tr><th>{name}</th><td>{'</td><td>'.join(cells)}</td></tr>" for name, *cells in body
    )
    return (
        f"<p><b>{html.escape(table.title)}</b></p><table><thead><tr>"
        f"<th>{'</th><th>'.join(head)}</th></tr></thead><tbody>{rows}</tbody></table>"
    )
