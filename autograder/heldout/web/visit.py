"""The one way in to a page: check who is asking, fetch the class, and record what they decide.

routes = Routes("notes")

@routes.page("/notes")             # GET /a/ASSIGNMENT/notes
def notes(visit): return visit.render("notes.html", ...)

@routes.action("/notes/add")       # POST: all or nothing, and only once
def add(visit):
    visit.decide([...], visit.text("reason"))
    return Save("Noted", next=visit.url("notes.notes"))
"""

import hashlib
import hmac
import math
import re
import secrets
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, TypeVar
from urllib.parse import unquote

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from heldout.encoding import english_json
from heldout.errors import UserError
from heldout.gradebook.changes import Change, NewChange, last_edit, read_changes
from heldout.gradebook.decisions import Action
from heldout.gradebook.student_record import StudentRecord
from heldout.gradebook.summaries import GradeMove
from heldout.text import printable_line
from heldout.views.nbgrader_link import keep_in_step
from heldout.web.classroom import Classroom
from heldout.web.frame import draw
from heldout.web.site import Site


@dataclass(frozen=True)
class Save:
    """The outcome of a form: what it did, and which page comes next."""

    summary: str  # if empty, the change's own summary is used
    next: str
    gives_work: bool = False  # it assigns work, so it needs a preview if it replaces any


_OWN_SAVES = "who = ? AND assignment = ? AND form IS NOT NULL"
_Page = TypeVar("_Page", bound=Callable[..., ResponseReturnValue])
_Action = TypeVar("_Action", bound=Callable[..., Save])


class StaleForm(UserError):
    """The data that a form showed has changed since the form was opened."""


def form_state(*things: object) -> str:
    """Return a digest of what a page shows, for its form to send to `Visit.require_unchanged`."""
    return hashlib.sha256(english_json(things)).hexdigest()[:16]


def form_token(secret: str) -> str:
    """Return the CSRF token for a marker's forms.

    Another site can have the browser send the cookie, but can't know this token.
    """
    return hmac.new(secret.encode(), b"form", "sha256").hexdigest()[:32]


class Visit:
    """One request by a marker, for one assignment."""

    def __init__(self, site: Site, marker: str, classroom: Classroom) -> None:
        self.site, self.marker = site, marker
        self.classroom, self.records = classroom, classroom.records

    @cached_property
    def change(self) -> NewChange:
        """Return the change that this request makes. Use it only inside a transaction."""
        return NewChange(self.site.term, self.classroom.assignment, self.marker)

    @property
    def shows_names(self) -> bool:
        """Return whether this browser has chosen to see students' names while marking."""
        return request.cookies.get(f"{self.site.cookie}-names") == "shown"

    def url(self, endpoint: str, **values: Any) -> str:
        """Return the address of one of this assignment's pages."""
        return url_for(endpoint, assignment=self.classroom.assignment, **values)

    def render(self, template: str, /, **values: object) -> str:
        """Render a template, with the values that every page of an assignment needs."""
        saved = read_changes(
            self.site.book, _OWN_SAVES, self.marker, self.classroom.assignment, limit=1
        )
        return draw(
            template,
            visit=self,
            url=self.url,
            here=self.came_from if request.method == "POST" else _current_address(),
            section=request.blueprint,
            token=form_token(g.secret),
            once=secrets.token_hex(8),
            queued=len(self.classroom.queue),
            last=next(iter(saved), None),
            to_undo=self.to_undo(),
            **values,
        )

    def to_undo(self) -> Change | None:
        """Return the marker's latest save that has not been undone."""
        return last_edit(self.site.book, _OWN_SAVES, self.marker, self.classroom.assignment)

    def student(self) -> StudentRecord:
        """Return the student named in the query, which unlike a path can hold any character."""
        try:
            return self.records[request.args.get("student", "")]
        except KeyError:
            abort(404, "There is no such student. They may have been renamed.")

    def text(self, name: str) -> str:
        """Return a field of the form, stripped, or "" if it is absent."""
        return request.form.get(name, "").strip()

    def number(self, name: str, default: float | None = None) -> float:
        """Return a field as a number, allowing for a decimal comma or full-width digits."""
        typed = unicodedata.normalize("NFKC", self.text(name))
        if not typed and default is not None:
            return default
        try:
            number = float(typed.translate(str.maketrans(",。−", "..-")))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise UserError(
                f"{printable_line(typed, 40)!r} is not a number" if typed else "give the points"
            )
        return number

    def integers(self, name: str) -> list[int]:
        """Return the distinct integers in all fields with that name. One may hold several."""
        words = " ".join(request.form.getlist(name)).split()
        if not all(re.fullmatch("[0-9]{1,15}", word) for word in words):
            abort(400, "The form is damaged. Load the page again.")
        return list(dict.fromkeys(map(int, words)))

    def integer(self, name: str) -> int:
        """Return a field's first integer, or abort with a 400 if it is missing or 0."""
        return next(iter(self.integers(name)), None) or abort(400, f"Choose the {name}.")

    def ids(self, name: str) -> list[str]:
        """Return the students' ids in those fields, which a template put through `urlencode`."""
        return list(dict.fromkeys(map(unquote, request.form.getlist(name))))

    @property
    def came_from(self) -> str:
        """Return the address of the page that the form was on, which is never another site's."""
        page = self.text("page")
        is_own = re.fullmatch(f"{re.escape(request.script_root)}/a/[!-~]*", page)
        return page if is_own else self.url("home.overview")

    def require_unchanged(self, state: str, why: str, field: str = "state") -> None:
        """Raise StaleForm with `why`, unless the form's `field` holds `state`.

        `state` is the present digest of what the form showed, such as `form_state` gives.
        """
        if self.text(field) != state:
            raise StaleForm(why)

    def decide(self, actions: Iterable[Action], reason: str) -> None:
        """Add the actions to this request's change, with a reason that must not be empty."""
        if not reason.strip():
            raise UserError("a decision needs a reason")
        self.change.reason = reason
        self.change.decide_all(actions)


def _current_address() -> str:
    """Return the path and the query of the current request."""
    return url_for(request.endpoint or "", **(request.view_args or {})) + _query_suffix()


def _query_suffix() -> str:
    """Return the request's query string after a "?", or "" if it has none."""
    query = request.query_string.decode("ascii", "replace")
    return f"?{query}" if query else ""


def _visit(assignment: str, allow_stale: bool) -> Visit:
    """Return the current request's visit, or abort with a 404 if the assignment is not served.

    By now app.py has refused anyone who is not signed in, and has set `g.marker`.
    """
    site: Site = g.site
    marker: str = g.marker
    classroom = site.classroom(assignment, allow_stale) or abort(
        404, "There is no such assignment here."
    )
    return Visit(site, marker, classroom)


class Routes(Blueprint):
    """The routes of one module of pages.

    `allow_stale` is for the pages between one mark and the next: see `Term.records`.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name, __name__, url_prefix="/a/<assignment>")

    def page(
        self, rule: str, method: str = "GET", allow_stale: bool = False
    ) -> Callable[[_Page], _Page]:
        """Return a decorator that registers a view which decides nothing."""

        def register(view: _Page) -> _Page:
            @wraps(view)
            def show(assignment: str, **values: object) -> ResponseReturnValue:
                if not allow_stale:
                    keep_in_step(g.site.term)
                return view(_visit(assignment, allow_stale), **values)

            self.add_url_rule(rule, view_func=show, methods=[method])
            return view

        return register

    def action(self, rule: str, allow_stale: bool = False) -> Callable[[_Action], _Action]:
        """Return a decorator that registers a POST view which calls `Visit.decide`.

        The view refuses a form by raising UserError.
        """

        def register(view: _Action) -> _Action:
            @wraps(view)
            def act(assignment: str, **values: object) -> ResponseReturnValue:
                return _save_once(assignment, allow_stale, lambda visit: view(visit, **values))

            self.add_url_rule(rule, view_func=act, methods=["POST"])
            return view

        return register


class _NeedsPreview(Exception):
    """A change was not kept, because the marker has first to see what it moves."""

    def __init__(self, moves: list[GradeMove]) -> None:
        self.moved = [move.in_words() for move in moves]


def _save_once(
    assignment: str, allow_stale: bool, view: Callable[[Visit], Save]
) -> ResponseReturnValue:
    """Run a form's view as one change, and redirect to the page that comes next.

    A form that has been saved already is not run again. A change that would replace a student's
    work is shown as a preview first.
    """
    site: Site = g.site
    form = form_state(request.path, _query_suffix(), sorted(request.form.items(multi=True)))
    try:
        # One transaction, so that nothing changes between the checks and the decisions.
        with site.writing():
            for saved in read_changes(site.book, "form = ?", form):
                return redirect(request.script_root + saved.next, 303)
            visit = _visit(assignment, allow_stale)
            save, change = view(visit), visit.change
            if change.number:
                change.summary = save.summary
                moves = change.finish()
                if save.gives_work and any(move.replaces_work for move in moves):
                    unseen = _NeedsPreview(moves)
                    if visit.text("seen") != form_state(unseen.moved):
                        raise unseen
                # Stored without the app's path, which may differ when the app is next served.
                pages = (p.removeprefix(request.script_root) for p in (visit.came_from, save.next))
                change.note_form(form, *pages)
    except _NeedsPreview as preview:
        fields = [each for each in request.form.items(multi=True) if each[0] != "seen"]
        values = {"moved": preview.moved, "seen": form_state(preview.moved), "fields": fields}
        return _visit(assignment, False).render("preview.html", action=_current_address(), **values)
    site.refresher.ask(*change.redrawn)
    return redirect(save.next, 303)
