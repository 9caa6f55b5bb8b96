"""Writing small source notebooks, and giving commands about them in process."""

import json

from typer.testing import CliRunner

from heldout.cli import app


def cell(kind, source, **metadata):
    return {"cell_type": kind, "source": source, "metadata": metadata}


def text(source, **metadata):
    return cell("markdown", source, **metadata)


def code(source, **metadata):
    return cell("code", source, **metadata)


def save(path, cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells, "nbformat": 4}), encoding="utf-8")
    return path


def sources(data):
    return ["".join(cell["source"]) for cell in json.loads(data)["cells"]]


def run(root, *arguments):
    arguments = [*map(str, arguments), "--course", str(root)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)
