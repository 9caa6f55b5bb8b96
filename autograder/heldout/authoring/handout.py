"""The one file that students get: the starter as a zip, or a notebook that unpacks the rest."""

import base64
import io
import json
import zipfile
from collections.abc import Mapping

from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.starter import starter_files
from heldout.course.folder import AssignmentFolder
from heldout.course.suite import Suite
from heldout.course.written import given_paragraphs
from heldout.errors import UserError
from heldout.kit.answers import paragraph_digests
from heldout.messages import say
from heldout.notebook.support_files import FIRST_LINE, LAST_LINE

# This code leaves no name defined, since the grader would lack that name. The long `packed` line
# stands where no traceback quotes it. The stamp file tells a student's edit, which is kept, from
# another handout's file.
_UNPACKING = """\
# @title {title}
{first_line}
def _unpack_support_files():
    packed = "{packed}"
    import base64
    import io
    import zipfile
    import zlib
    from pathlib import Path

    archive = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed)))
    stamp, version = Path(".heldout-handout"), b"%08x" % zlib.crc32(packed.encode())
    unpacked_before = stamp.exists() and stamp.read_bytes() == version
    for name in archive.namelist():
        path, data = Path(name), archive.read(name)
        if path.exists() and not unpacked_before and path.read_bytes() != data:
            kept = path.replace("%s.%08x.bak" % (name, zlib.crc32(path.read_bytes())))
            print({replaced}.format(name=name, kept=kept))
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            Path(name + ".partial").write_bytes(data)
            Path(name + ".partial").replace(path)
    stamp.write_bytes(version)


_unpack_support_files()
del _unpack_support_files
{last_line}

"""
# Colab reads the first key. JupyterLab and Notebook 7 read the second.
_COLLAPSED = {"cellView": "form", "jupyter": {"source_hidden": True}}


def starter_zip(folder: AssignmentFolder, suite: Suite) -> bytes:
    """Return a zip of the starter's files, in a folder that has the assignment's name."""
    files = starter_files(folder, suite)
    return _zipped({f"{folder.name}/{name}": data for name, data in files.items()})


def single_notebook(folder: AssignmentFolder, suite: Suite) -> bytes:
    """Return the starter's notebook, whose collapsed set-up cell writes the support files."""
    files = starter_files(folder, suite)
    del files[f"{folder.name}.ipynb"]
    translate = folder.catalogue.translate
    title = say("Run this cell first. It sets up the checks, and imports math and numpy (as np).")
    replaced = say(
        "Another {name} was in this folder. It is kept as {kept}.", name="{name}", kept="{kept}"
    )
    notebook = make_notebook(folder, suite, files_beside=False)
    setup = next(c for c in notebook["cells"] if c["metadata"]["heldout"]["role"] == "setup")
    unpacking = _UNPACKING.format(
        title=translate(title),
        first_line=FIRST_LINE,
        packed=base64.b64encode(_zipped(files)).decode(),
        replaced=json.dumps(translate(replaced), ensure_ascii=False),
        last_line=LAST_LINE,
    )
    setup["source"] = unpacking + setup["source"]
    setup["metadata"] |= _COLLAPSED
    return notebook_bytes(notebook)


def require_built(folder: AssignmentFolder, suite: Suite) -> None:
    """Refuse text that was never built, since the grader would take it for the student's own."""
    cells = make_notebook(folder, suite)["cells"]
    if not paragraph_digests(cell["source"] for cell in cells) <= given_paragraphs(folder):
        raise UserError(f"{folder.starter} is out of date; run: heldout build {folder.name}")


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """Return a zip whose bytes do not depend on the time."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=9)
    return buffer.getvalue()
