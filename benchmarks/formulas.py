"""Compare the formulas on heldout's pages with those that JupyterLab finds and MathJax typesets.

    npm install --prefix NPM @mathjax/src@4.1.3 @jupyterlab/rendermime@4
    python -m benchmarks.formulas NPM [FOLDER ...] [--list]

Each FOLDER holds notebooks, and gets a line of results. So do the model-written proofs in
proofs.md. A formula counts once in each notebook, and only if MathJax reports no error in it.
"""

import argparse
import html
import json
import re
import subprocess
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from heldout.views.formulas import find_formulas, mathml
from heldout.views.tex import defined_commands

HERE = Path(__file__).parent
OUTCOMES = ("typeset", "other letters", "partly source", "all source", "not found")


def markdown_cells(path: Path) -> list[str]:
    """Return the text of a notebook's Markdown cells, or nothing if the file is damaged."""
    try:
        cells = json.loads(path.read_bytes()).get("cells", [])
    except ValueError:
        return []
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]


def letters(markup: str) -> Counter[str]:
    """Count the letters and digits that some MathML draws, whatever their font or accent."""
    text = unicodedata.normalize("NFKD", html.unescape(re.sub("<[^>]*>", "", markup)))
    return Counter(c for c in text if unicodedata.category(c) in ("Lu", "Ll", "Lo", "Nd"))


def outcomes(cells: list[str], theirs: list[list[list[str]]]) -> dict[str, str]:
    """Return what heldout makes of each formula of one notebook that MathJax typesets."""
    commands, results = defined_commands("\n".join(cells)), {}
    for cell, formulas in zip(cells, theirs, strict=True):
        ours = {"".join(found.tex.split()): found for found in find_formulas(cell)}
        for tex, expected in formulas:
            if "<merror" in expected or not tex.strip():
                continue
            if not (found := ours.get("".join(tex.split()))):
                results[tex] = "not found"
            elif (markup := mathml(found.tex, found.display, commands)) is None:
                results[tex] = "all source"
            elif "<merror" in markup:
                results[tex] = "partly source"
            else:
                results[tex] = (
                    "typeset" if letters(markup) == letters(expected) else "other letters"
                )
    return results


def compare(notebooks: list[list[str]], npm: Path) -> Iterator[tuple[str, str]]:
    """Yield the source and the outcome of each formula."""
    lines = "".join(f"{json.dumps(cells)}\n" for cells in notebooks)
    command = ["node", str(HERE.resolve() / "mathjax.mjs")]
    replies = subprocess.check_output(command, input=lines.encode(), cwd=npm).splitlines()
    for cells, reply in zip(notebooks, replies, strict=True):
        yield from outcomes(cells, json.loads(reply)).items()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("npm", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--list", action="store_true", help="print each formula that differs")
    options = parser.parse_args()
    sets = {"proofs.md": [(HERE / "proofs.md").read_text("utf-8").split("\n\n")]}
    for folder in options.folders:
        sets[str(folder)] = [markdown_cells(path) for path in sorted(folder.rglob("*.ipynb"))]
    for name, notebooks in sets.items():
        results = list(compare(notebooks, options.npm))
        counts = Counter(outcome for _, outcome in results)
        share = counts["typeset"] / max(len(results), 1)
        details = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES)
        print(f"{name}: {share:.2%} of {len(results):,} formulas ({details})")
        for tex, outcome in results if options.list else ():
            if outcome != "typeset":
                print(f"  {outcome}: {' '.join(tex.split())}")


if __name__ == "__main__":
    main()
