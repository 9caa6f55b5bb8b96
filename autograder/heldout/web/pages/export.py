"""Filling in a platform's sheet, and the sheet of the whole term.

Each preview has an address of its own, so that the browser can go back to it. Its form posts either
to change the choices, or to download what the preview showed, which is recorded as an export.
"""

import io
import secrets
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

from flask import redirect, request, send_file
from flask.typing import ResponseReturnValue

from heldout.errors import UserError
from heldout.exports.feedback import Feedback
from heldout.exports.readiness import Undecided
from heldout.exports.sheet_export import ExportChoices, SheetExport
from heldout.exports.term_sheet import TermSheet
from heldout.text import printable_line
from heldout.views.grades import csv_cell
from heldout.views.location import locate_all
from heldout.views.settings import read_settings
from heldout.web.visit import Routes, Visit, form_state

routes = Routes("export")

_SHEETS_KEPT = 20
_LATE: dict[str, Literal["heldout", "platform"]] = {"heldout": "heldout", "platform": "platform"}


@routes.page("/export")
def export(visit: Visit) -> str:
    """Ask for a sheet, or show what filling in the one that the address names would change."""
    sent = request.args
    if sent.get("upload") not in visit.site.sheets:
        return visit.render("export.html", name="", problem="choose the sheet" if sent else "")
    sheet, question, problem = None, None, ""
    try:
        sheet = _sheet_export(visit, sent)
        if sent.get("give"):
            _check_download(sheet, sent)
    except Undecided as error:
        question = error
    except UserError as error:
        problem = str(error)
    feedback = Feedback(sheet) if sheet else None
    return visit.render(
        "export.html",
        name=visit.site.sheets[sent["upload"]][0],
        sent=sent,
        sheet=sheet,
        feedback=feedback,
        steps=_upload_steps(sheet, feedback) if sheet and feedback else [],
        question=question,
        problem=problem,
        state=_preview_state(sheet) if sheet else "",
    )


@routes.page("/export/fill", "POST")
def fill(visit: Visit) -> ResponseReturnValue:
    """Store an uploaded sheet, then send the download or redirect to the preview."""
    sent, sheets = _choices_sent(), visit.site.sheets
    if file := request.files.get("sheet"):
        sent["upload"] = secrets.token_hex(16)
        sheets[sent["upload"]] = printable_line(file.filename or ""), file.read()
        for oldest in list(sheets)[:-_SHEETS_KEPT]:
            del sheets[oldest]
    try:
        if sent.get("give") and sent.get("upload") in sheets:
            return _download(visit, sent)
    except UserError:
        pass  # the preview says why
    return redirect(visit.url("export.export", **{"upload": ""} | sent), 303)


def _choices_sent() -> dict[str, Any]:
    """Return the form's fields that are choices for an export, and are not empty."""
    names = (
        "upload",
        "column",
        "scale",
        "late",
        "zero_missing",
        "leave_out",
        "drop",
        "give",
        "state",
    )
    return {k: v for k, v in request.form.items() if v and (k in names or k.startswith("weight-"))}


def _sheet_export(visit: Visit, sent: Mapping[str, str]) -> SheetExport:
    """Fill in the uploaded sheet with the choices that were sent, or raise UserError."""
    scale, late = (
        {"yes": True, "no": False}.get(sent.get("scale", "")),
        _LATE.get(sent.get("late", "")),
    )
    choices = ExportChoices(
        sent.get("column", "").strip(), scale, late, bool(sent.get("zero_missing"))
    )
    sheet = SheetExport(visit.records, *visit.site.sheets[sent["upload"]], choices)
    sheet.file()  # called only because it may still raise
    return sheet


def _file_names(sheet: SheetExport) -> tuple[str, str]:
    """Return the names under which the sheet and the zip of feedback are downloaded."""
    stem = f"{PurePosixPath(sheet.name).stem}-filled"
    return stem + sheet.suffixes[0], f"{stem}-feedback.zip"


def _upload_steps(sheet: SheetExport, feedback: Feedback) -> list[str]:
    """Return the instructions for uploading the filled sheet and any feedback to the platform."""
    file, archive = _file_names(sheet)
    return sheet.steps(file, archive if feedback.files else "")


def _preview_state(sheet: SheetExport) -> str:
    """Return a fingerprint of what the preview shows."""
    cells = [(entry.total.record.id, entry.row.id, entry.new) for entry in sheet.entries]
    return form_state(sheet.column.heading, cells, sheet.waiting)


def _check_download(sheet: SheetExport, sent: Mapping[str, str]) -> None:
    """Refuse a download that differs from its preview, or leaves students out unasked."""
    if sent.get("state") != _preview_state(sheet):
        raise UserError("the grades or your choices have changed; look again")
    if sheet.waiting and not sent.get("leave_out"):
        raise UserError("some students have no grade yet; settle them, or tick the box below")


def _download(visit: Visit, sent: Mapping[str, str]) -> ResponseReturnValue:
    """Send the zip of feedback, or send the filled sheet and record the export."""
    sheet = _sheet_export(visit, sent)
    _check_download(sheet, sent)
    name, archive = _file_names(sheet)
    if sent["give"] == "feedback":
        return _attachment(Feedback(sheet).archive(_shows_hidden(visit)), archive)
    with visit.site.writing():
        sheet.record(visit.site.term, name, visit.marker)
    visit.site.refresher.ask(visit.classroom.assignment)
    return _attachment(sheet.file(), name)


def _shows_hidden(visit: Visit) -> bool:
    """Return whether the assignment's feedback pages show hidden cases."""
    places = locate_all(visit.site.book.folder)
    folders = [place.folder for place in places if place.assignment == visit.classroom.assignment]
    return all((settings := read_settings(folder)) and settings.hidden for folder in folders)


def _attachment(data: bytes, name: str) -> ResponseReturnValue:
    """Return a response that downloads `data` as a file called `name`."""
    return send_file(io.BytesIO(data), "application/octet-stream", True, name)


@routes.page("/term")
def term(visit: Visit) -> str:
    """Show a preview of the term's sheet."""
    site, sent = visit.site, request.args
    maxima = {name: site.term.records(name).edition.points.max_total for name in site.assignments()}
    sheet, problem = None, ""
    try:
        sheet = _term_sheet(visit, sent)
        if sent.get("give"):
            _check_term_download(sheet, sent)
    except UserError as error:
        problem = str(error)
    elsewhere = {place.assignment for place in locate_all(site.book.folder)} - set(maxima)
    return visit.render(
        "totals.html",
        sheet=sheet,
        maxima=maxima,
        sent=sent,
        problem=problem,
        elsewhere=sorted(elsewhere),
        cell=csv_cell,
    )


@routes.page("/term/make", "POST")
def make_term(visit: Visit) -> ResponseReturnValue:
    """Send the term's sheet and record the export, or else redirect to the preview."""
    sent = _choices_sent()
    try:
        if sent.get("give"):
            sheet = _term_sheet(visit, sent)
            _check_term_download(sheet, sent)
            name = "term.csv" if sent["give"] == "csv" else "term.xlsx"
            with visit.site.writing():
                sheet.record(name, visit.marker)
            visit.site.refresher.ask(*sheet.maxima)
            return _attachment(sheet.csv() if name == "term.csv" else sheet.workbook(), name)
    except UserError:
        pass  # the preview says why
    return redirect(visit.url("export.term", **sent), 303)


def _term_sheet(visit: Visit, sent: Mapping[str, str]) -> TermSheet:
    """Return the term's sheet, with the weights and other choices that were sent."""
    names = visit.site.assignments()
    try:
        weights = {name: float(sent[key]) for name in names if (key := f"weight-{name}") in sent}
        drop = int(sent.get("drop", 0))
    except ValueError:
        raise UserError("give a number for each weight, and a whole one to drop") from None
    return TermSheet(
        dict.fromkeys(names, visit.site.term), weights, drop, bool(sent.get("zero_missing"))
    )


def _check_term_download(sheet: TermSheet, sent: Mapping[str, str]) -> None:
    """Raise UserError if some students have no percentage, unless they are to be left out."""
    if sheet.waiting and not sent.get("leave_out"):
        raise UserError("some students have no percentage yet; settle them, or tick the box")
