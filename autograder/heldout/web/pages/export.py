"""Filling in a platform's sheet, and the sheet of the whole term. Neither decides anything."""

import base64
import binascii
import io
from pathlib import PurePosixPath
from typing import Literal

from flask import abort, request, send_file
from flask.typing import ResponseReturnValue

from heldout.errors import UserError
from heldout.exports.feedback import PLATFORMS, Feedback
from heldout.exports.filling import Choices, Filling
from heldout.exports.saving import workbook_suffix
from heldout.exports.term import Term
from heldout.exports.totals import Undecided
from heldout.text import shown
from heldout.views.folder import read_settings
from heldout.views.grades import csv_cell
from heldout.views.location import locate_all
from heldout.web.visit import Routes, Visit, fingerprint

routes = Routes("export")

# The page carries the sheet from one step to the next, within the limit of a form.
_MAX_SHEET_BYTES = 1_400_000
_LATE: dict[str, Literal["heldout", "platform"]] = {"heldout": "heldout", "platform": "platform"}


@routes.page("/export")
def export(visit: Visit) -> str:
    return visit.render("export.html", name="", problem="")


@routes.page("/export/fill", "POST")
def fill(visit: Visit) -> ResponseReturnValue:
    """Show what would change. A download is given only if it is what the page showed."""
    name, data = _sheet(visit)
    if not name or len(data) > _MAX_SHEET_BYTES:
        too_large = "the sheet is over 1.4 MB; use 'heldout export'"
        return visit.render("export.html", name="", problem=too_large if name else "choose a file")
    scale = {"yes": True, "no": False}.get(visit.text("scale"))
    late, zero_missing = _LATE.get(visit.text("late")), bool(visit.text("zero_missing"))
    choices = Choices(visit.text("column"), scale, late, zero_missing)
    filling, question, problem, state = None, None, "", ""
    try:
        filling = Filling(visit.records, name, data, choices)
        filled = filling.file()
        cells = [(entry.total.record.id, entry.row.id, entry.new) for entry in filling.entries]
        state = fingerprint(filling.column.heading, cells, filling.waiting)
        if visit.text("give"):
            visit.require_unchanged(state, "the grades or your choices have changed; look again")
            return _download(visit, filling, filled)
    except Undecided as error:
        question = error
    except UserError as error:
        problem = str(error)
    return visit.render(
        "export.html",
        name=name,
        data=base64.urlsafe_b64encode(data).decode(),
        sent=request.form,
        filling=filling if state else None,
        feedback=Feedback(filling) if filling and filling.platform in PLATFORMS else None,
        question=question,
        problem=problem,
        state=state,
    )


def _sheet(visit: Visit) -> tuple[str, bytes]:
    if file := request.files.get("sheet"):
        return shown(file.filename or ""), file.read()
    try:
        return shown(visit.text("name")), base64.urlsafe_b64decode(visit.text("data").encode())
    except binascii.Error:
        abort(400, "The form is damaged. Load the page again.")


def _download(visit: Visit, filling: Filling, filled: bytes) -> ResponseReturnValue:
    if filling.waiting and not visit.text("leave_out"):
        raise UserError("some students have no grade yet; settle them, or tick the box below")
    path = PurePosixPath(filling.name)
    if visit.text("give") == "feedback" and filling.platform in PLATFORMS:
        archive = Feedback(filling).archive(_shows_hidden(visit))
        return _attachment(archive, f"{path.stem}-feedback.zip")
    suffix = workbook_suffix(path.name) if filling.is_workbook else path.suffix
    return _attachment(filled, f"{path.stem}-filled{suffix}")


def _shows_hidden(visit: Visit) -> bool:
    """As the assignment's feedback pages do."""
    places = locate_all(visit.site.book.folder)
    folders = [place.folder for place in places if place.assignment == visit.room.assignment]
    return all((settings := read_settings(folder)) and settings.hidden for folder in folders)


def _attachment(data: bytes, name: str) -> ResponseReturnValue:
    return send_file(io.BytesIO(data), "application/octet-stream", True, name)


@routes.page("/term")
def term(visit: Visit) -> ResponseReturnValue:
    site, sent = visit.site, request.args
    classes = [room.records for name in site.assignments() if (room := site.classroom(name))]
    maxima = {c.assignment: c.edition.points.max_total for c in classes}
    weights = {name: sent.get(f"weight-{name}", most, float) for name, most in maxima.items()}
    drop, sheet, problem = sent.get("drop", 0, int), None, ""
    try:
        sheet = Term(classes, weights, drop, bool(sent.get("zero_missing")))
        if give := sent.get("give"):
            if sheet.waiting and not sent.get("leave_out"):
                raise UserError(
                    "some students have no percentage yet; settle them, or tick the box"
                )
            if give == "csv":
                return _attachment(sheet.csv(), "term.csv")
            return _attachment(sheet.workbook(), "term.xlsx")
    except UserError as error:
        problem = str(error)
    elsewhere = {place.assignment for place in locate_all(site.book.folder)} - set(maxima)
    return visit.render(
        "totals.html",
        sheet=sheet,
        maxima=maxima,
        weights=weights,
        drop=drop,
        sent=sent,
        problem=problem,
        elsewhere=sorted(elsewhere),
        cell=csv_cell,
    )
