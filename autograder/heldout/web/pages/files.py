"""Showing what an attempt holds besides one answer: the student's other text, and every file."""

import hashlib
import io
import re

from flask import abort, send_file
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from heldout.gradebook.attempts import Attempt
from heldout.gradebook.stored_gradings import graded_files, stored_work
from heldout.grading.answers import SplitNotebook
from heldout.notebook.model import OtherFile
from heldout.uploads.submission import files_of
from heldout.views.handed_in import is_pdf, previews
from heldout.views.page import render
from heldout.views.render import cells_html
from heldout.web.visit import Routes, Visit

routes = Routes("files")

MAX_PDFS_SHOWN = 10  # each one starts a viewer in the marker's browser


def beside_answer(visit: Visit, attempt: Attempt | None, item: str) -> Markup:
    """Render the attempt's other text and files, which follow the answer to `item` on its page."""
    work = stored_work(visit.site.book, attempt) if attempt else None
    if not (attempt and work):
        return Markup()
    notebook = SplitNotebook(work.cells, visit.records.edition.texts.starter, work.other_files)
    found = previews(notebook, item)
    previewed = {preview.file: preview for preview in found}
    others = [file for file in work.other_files if file not in previewed]

    def link(number: int, file: OtherFile | None) -> tuple[str, str]:
        """Return a file's label and address, which is empty if there are no bytes.

        A `file` of None means the graded file.
        """
        name, sha256 = work.file, work.sha256
        if file:
            name, sha256 = file.name, "" if file.data is None else _sha256(file.data)
        label = name if visit.shows_names else f"File {number}{_suffix(name)}"
        return label, sha256 and visit.url("files.file", attempt=attempt.number, sha256=sha256)

    page = render(
        "web/templates/files.html",
        other_text=cells_html(notebook.text_beside(item), notebook=notebook.all_cells),
        previews=found,
        pdfs=[preview for preview in found if is_pdf(preview.file.data)][:MAX_PDFS_SHOWN],
        others=others,
        versions=list(notebook.versions(item)),
        links={file: link(n, file) for n, file in enumerate([None, *previewed, *others], 1)},
    )
    return Markup(page)


@routes.page("/attempts/<int:attempt>/contents/<sha256>", allow_stale=True)
def file(visit: Visit, attempt: int, sha256: str) -> ResponseReturnValue:
    """Send one file, out of any archive. All but PDFs are downloads, so that no script runs."""
    found = (record.attempt(attempt) for record in visit.records.owners(attempt))
    graded = next((graded_files(visit.site.book, each) for each in found if each), None)
    for name, data in files_of(graded[0]) if graded else ():
        if isinstance(data, bytes) and _sha256(data) == sha256:
            saved_as = download_name(visit, attempt, name)
            if not is_pdf(data):
                return send_file(io.BytesIO(data), "application/octet-stream", True, saved_as)
            response = send_file(io.BytesIO(data), "application/pdf", False, saved_as)
            response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
            return response
    return abort(404, "There is no such file.")


def download_name(visit: Visit, attempt: int, name: str) -> str:
    """Return the name to save a student's file under, which is its own only if names are shown."""
    plain_name = re.sub(r"[^\w. -]", "_", name.rpartition("/")[2]) or "file"
    return plain_name if visit.shows_names else f"attempt-{attempt}{_suffix(name)}"


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _suffix(name: str) -> str:
    """Return the extension, which tells the kind of file without telling whose it is."""
    return "".join(re.findall(r"\.[A-Za-z0-9]{1,5}$", name))
