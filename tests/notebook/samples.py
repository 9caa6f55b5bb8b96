"""Model-written submissions for the intake tests."""

import io
import json
import zipfile

from heldout.uploads.wanted import WantedWork

WANTED = WantedWork(
    "hw3_theory",
    {
        "hw2_ridge": frozenset({"fit_ridge", "loocv", "kfold"}),
        "hw3_theory": frozenset({"bound", "tail", "fit_ridge"}),
    },
)
NAMES = ("bound", "tail", "fit_ridge")
SOLVED = [f'def {name}(m):\n    """Doc."""\n    return m + 1' for name in NAMES] + ["answer_a = 2"]
STARTER = [
    f'def {name}(m) -> float:\n    """Doc."""\n    raise NotImplementedError  # yours'
    for name in NAMES
] + ["answer_a = None"]


def notebook(code=SOLVED, prose="# Title", encoding="utf-8"):
    cells = [{"cell_type": "markdown", "source": prose}]
    cells += [{"cell_type": "code", "source": c.splitlines(True), "outputs": []} for c in code]
    text = json.dumps({"cells": cells, "nbformat": 4}, indent=1, ensure_ascii=False)
    return text.encode(encoding)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


GOOD = notebook()
OTHER = notebook([source.replace("+ 1", "+ 2") for source in SOLVED])
KIT = {
    "kit.py": "def check(f): pass",
    "lab.py": "def run():\n    def bound(m): 0",
    "checks.json": "{}",
}
